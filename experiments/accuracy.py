"""How well the default recipe clusters real data.

python -m experiments.accuracy STUDY --data=FOLDER [--sets=mnist,usps] [--seeds=0,1,2]

A seed decides the order of the rows too.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import spearmanr
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score, roc_auc_score

from experiments import data_sets, records
from experiments.data_sets import labels_of
from experiments.peers import peer_partitions
from kingdra_tf import Kingdra, Recipe
from kingdra_tf.data.samples import Samples
from kingdra_tf.fitting import fit_features
from kingdra_tf.graph.partitions import overlaps
from kingdra_tf.metrics import accuracy, correct_rows
from kingdra_tf.pseudo_labels.matching import majority
from kingdra_tf.runtime.context import RunContext
from kingdra_tf.training.rounds import Round

KNOWN_PER_CLASS, MIN_RANKED_CLUSTERS = 5, 5
TEST_SPLIT_ROWS = {"mnist": 10_000, "stl10": 8_000}
Figures = dict[str, Any]


def _model(samples: Samples, seed: int, **arguments: Any) -> Kingdra:
    return Kingdra(int(labels_of(samples).max()) + 1, random_state=seed, **arguments)


def scored(labels: np.ndarray, clusters: np.ndarray) -> Figures:
    """Over the rows with a class. A row without a cluster counts as in one more."""
    labels, clusters = labels[labels >= 0], clusters[labels >= 0]
    return {
        "accuracy": accuracy(labels, clusters),
        "ami": float(adjusted_mutual_info_score(labels, clusters)),
        "ari": float(adjusted_rand_score(labels, clusters)),
    }


def default(samples: Samples, seed: int) -> Figures:
    """The default recipe at the true K, stage by stage, with k-means on the same vectors."""
    labels, model, rounds = labels_of(samples), _model(samples, seed), list[Round]()
    with tempfile.TemporaryDirectory() as folder:
        vectors = model.fit_assign(samples, checkpoint=folder, on_round=rounds.append).vectors
        with np.load(Path(folder, "start.npz")) as prepared:
            starts = prepared["starts"][:, prepared["row_of"]]
    count, trained, known = model.n_clusters_, labels[rounds[0].rows], labels >= 0
    kmeans = KMeans(count, n_init=3, random_state=seed).fit_predict(np.nan_to_num(vectors))
    right = correct_rows(labels[known], model.labels_[known])
    sure = np.argsort(-model.confidence_[known], kind="stable")[: len(right) // 2]
    shared = overlaps(model.labels_[known] + 1, labels[known])[1:]
    purity = shared.max(axis=1) / shared.sum(axis=1).clip(1)
    trust, quality = model.summary_.trust, model.summary_.answer.quality[: len(purity)]
    figures = {
        **scored(labels, model.labels_),
        **{f"kmeans_{name}": value for name, value in scored(labels, kmeans).items()},
        "start": scored(trained, majority(starts.T, count)[0])["accuracy"],
        "networks": scored(trained, rounds[0].clusters)["accuracy"],
        "confident_half": float(right[sure].mean()),
        "verdict": trust.level,
        "score": trust.score,
        "flagged": float(model.outliers_.mean()),
    }
    if count >= MIN_RANKED_CLUSTERS and np.ptp(purity) and np.ptp(quality):
        figures["quality_correlation"] = float(spearmanr(quality, purity)[0])
    if not known.all():
        figures["noise_auc"] = float(roc_auc_score(known, model.score_samples(samples)))
    return figures


def plain(samples: Samples, seed: int) -> Figures:
    """K-means on pixels, tf-idf or an array as it is. A table has no plainer form than ours."""
    typed, _, encoder = fit_features(samples, Recipe(encoder="none"), RunContext())
    rows, labels = encoder.encode(typed.values), labels_of(samples)
    model = KMeans(labels.max() + 1, n_init=3, random_state=seed)
    return scored(labels, model.fit_predict(np.nan_to_num(rows)))


def decoder_on(samples: Samples, seed: int) -> Figures:
    model = _model(samples, seed, recipe=Recipe(reconstruction_weight=1.0))
    return scored(labels_of(samples), model.fit_predict(samples))


def auto(samples: Samples, seed: int) -> Figures:
    labels, model = labels_of(samples), Kingdra("auto", random_state=seed).fit(samples)
    return {
        "classes": int(labels.max()) + 1,
        "clusters": model.n_clusters_,
        "levels": [int(level.max()) + 1 for level in model.levels_.T],
        **scored(labels, model.labels_),
        "best_ari": max(scored(labels, level)["ari"] for level in model.levels_.T),
        "verdict": model.summary_.trust.level,
    }


def peers(samples: Samples, seed: int) -> Figures:
    """On the default's own encoded rows."""
    labels = labels_of(samples)
    typed, _, encoder = fit_features(samples, Recipe(), RunContext())
    rows = np.nan_to_num(encoder.encode(typed.values))
    found = peer_partitions(rows, int(labels.max()) + 1, seed)
    return {
        f"{peer} {name}": value
        for peer, clusters in found.items()
        for name, value in scored(labels, clusters).items()
    }


def steered(samples: Samples, seed: int) -> Figures:
    """Five known rows a class. Clusters are scored by their names, on the other rows."""
    labels, rng, model = labels_of(samples), np.random.default_rng(seed), _model(samples, seed)
    classes = [np.flatnonzero(labels == c) for c in range(labels.max() + 1)]
    known = np.concatenate([rng.choice(rows, KNOWN_PER_CLASS, replace=False) for rows in classes])
    vectors = model.fit_assign(samples, {row: labels[row] for row in known}).vectors
    vectors = np.nan_to_num(vectors)
    # Light regularisation suits rows of unit length.
    baseline = LogisticRegression(C=100, max_iter=1000).fit(vectors[known], labels[known])
    named = np.array([*model.summary_.names, -1]).astype(int)[model.labels_]
    return {
        "accuracy": float(np.delete(named == labels, known).mean()),
        "logistic": float(np.delete(baseline.predict(vectors) == labels, known).mean()),
    }


def new_data(name: str, folder: Path, seed: int) -> Figures:
    """Fits on the train split and scores the test split; then again without one class."""
    samples = data_sets.LOADERS[name](folder)  # In the loader's order: train, then test.
    parts = np.split(np.arange(len(samples)), [len(samples) - TEST_SPLIT_ROWS[name]])
    train, test = (samples.take(np.random.default_rng(0).permutation(rows)) for rows in parts)
    model = _model(train, seed).fit(train)
    fewer = train.take(np.flatnonzero(labels_of(train) != seed))
    typicality = _model(fewer, seed).fit(fewer).score_samples(test)
    return {
        "train": accuracy(labels_of(train), model.labels_),
        "test": accuracy(labels_of(test), model.predict(test)),
        "unseen_class_auc": float(roc_auc_score(labels_of(test) == seed, -typicality)),
    }


STUDIES: dict[str, Callable[[Samples, int], Figures]] = {
    study.__name__: study for study in (default, plain, peers, decoder_on, auto, steered)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", help=f"Any of {', '.join(STUDIES)}; or new_data.")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--sets", default="held_out,suite,first", help="Names, or those groups.")
    parser.add_argument("--seeds", default="0,1,2")
    flags = parser.parse_args()
    seeds = [int(seed) for seed in flags.seeds.split(",")]
    groups = {
        "held_out": data_sets.HELD_OUT,
        "suite": data_sets.SUITE,
        "first": list(data_sets.LOADERS),
    }
    for name in [n for given in flags.sets.split(",") for n in groups.get(given, [given])]:
        if flags.studies == "new_data":
            for seed in seeds:
                records.store("new_data", f"{name} {seed}", new_data(name, flags.data, seed))
            continue
        samples = data_sets.load(name, flags.data)
        for study in flags.studies.split(","):
            for seed in seeds:
                figures = STUDIES[study](data_sets.shuffled(samples, seed), seed)
                records.store(study, f"{name} {seed}", figures)


if __name__ == "__main__":
    main()
