"""How well the default recipe clusters real data.

python -m experiments.accuracy STUDY --data=FOLDER [--sets=mnist,usps] [--seeds=0,1,2]
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from experiments import data_sets, records
from experiments.data_sets import labels_of
from kingdra_tf import Kingdra, Recipe
from kingdra_tf.arrays import sample_rows
from kingdra_tf.data.samples import Samples
from kingdra_tf.metrics import accuracy, correct_rows, scores
from kingdra_tf.pseudo_labels.matching import majority
from kingdra_tf.training.preparation import prepare
from kingdra_tf.training.rounds import Round

KNOWN_PER_CLASS = 5
TEST_SPLIT_ROWS = {"mnist": 10_000, "stl10": 8_000}
Figures = dict[str, Any]


def _model(samples: Samples, seed: int, **arguments: Any) -> Kingdra:
    return Kingdra(int(labels_of(samples).max()) + 1, random_state=seed, **arguments)


def default(samples: Samples, seed: int) -> Figures:
    """The default recipe at the true K, stage by stage, with k-means on the same vectors."""
    labels, model, rounds = labels_of(samples), _model(samples, seed), list[Round]()
    vectors = model.fit_assign(samples, on_round=rounds.append).vectors
    count, scaler = model.n_clusters_, model.assigner_.scaler
    assert scaler is not None
    prepared = prepare(scaler.apply(vectors)[None], count, None, Recipe(), seed)
    assert prepared.data.start is not None
    start = prepared.data.start[:, prepared.row_of]
    sure = np.argsort(-model.confidence_, kind="stable")[: len(labels) // 2]
    return {
        "kmeans": accuracy(labels, KMeans(count, n_init=3, random_state=seed).fit_predict(vectors)),
        "one_start": float(np.mean([accuracy(labels, partition) for partition in start])),
        "start": accuracy(labels, majority(start.T, count)[0]),
        "networks": accuracy(labels[rounds[0].rows], rounds[0].clusters),
        **scores(labels, model.labels_, ("accuracy", "nmi")),
        "confident_half": float(correct_rows(labels, model.labels_)[sure].mean()),
        "verdict": model.summary_.trust.level,
        "separation": model.summary_.trust.separation,
        "stability": model.summary_.trust.stability,
        "seconds": sum(model.seconds_.values()) - model.seconds_["encode"],
    }


def thirds(samples: Samples, seed: int) -> Figures:
    return default(samples.take(sample_rows(len(samples), len(samples) // 3, seed)), seed)


def decoder_off(samples: Samples, seed: int) -> Figures:
    model = _model(samples, seed, recipe=Recipe(reconstruction_weight=0.0))
    return {"accuracy": accuracy(labels_of(samples), model.fit_predict(samples))}


def auto(samples: Samples, seed: int) -> Figures:
    model = Kingdra("auto", random_state=seed).fit(samples)
    return {
        "clusters": model.n_clusters_,
        **scores(labels_of(samples), model.labels_, ("nmi",)),
        "seconds": sum(model.seconds_.values()) - model.seconds_["encode"],
    }


def steered(samples: Samples, seed: int) -> Figures:
    """Five known rows a class. Clusters are scored by their names, on the other rows."""
    labels, rng, model = labels_of(samples), np.random.default_rng(seed), _model(samples, seed)
    classes = [np.flatnonzero(labels == c) for c in range(labels.max() + 1)]
    known = np.concatenate([rng.choice(rows, KNOWN_PER_CLASS, replace=False) for rows in classes])
    vectors = model.fit_assign(samples, {row: labels[row] for row in known}).vectors
    # Light regularisation suits rows of unit length.
    baseline = LogisticRegression(C=100, max_iter=1000).fit(vectors[known], labels[known])
    named = np.array(model.summary_.names).astype(int)[model.labels_]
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
    confidence = _model(fewer, seed).fit(fewer).assign(test).confidence
    return {
        "train": accuracy(labels_of(train), model.labels_),
        "test": accuracy(labels_of(test), model.predict(test)),
        "unseen_class_auc": float(roc_auc_score(labels_of(test) == seed, -confidence)),
    }


STUDIES: dict[str, Callable[[Samples, int], Figures]] = {
    study.__name__: study for study in (default, thirds, decoder_off, auto, steered)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", help=f"Any of {', '.join(STUDIES)}; or new_data.")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--sets", default=",".join(data_sets.LOADERS))
    parser.add_argument("--seeds", default="0,1,2")
    flags = parser.parse_args()
    seeds = [int(seed) for seed in flags.seeds.split(",")]
    for name in flags.sets.split(","):
        if flags.studies == "new_data":
            for seed in seeds:
                records.store("new_data", f"{name} {seed}", new_data(name, flags.data, seed))
            continue
        samples = data_sets.load(name, flags.data)
        for study in flags.studies.split(","):
            for seed in seeds:
                records.store(study, f"{name} {seed}", STUDIES[study](samples, seed))


if __name__ == "__main__":
    main()
