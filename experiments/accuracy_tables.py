"""The manual's tables of accuracy, levels, trust and names, from the stored measurements."""

from collections.abc import Sequence

import pandas as pd

from experiments import records
from experiments.data_sets import HELD_OUT, SUITE
from experiments.markdown import markdown
from experiments.peers import WITH_K, WITHOUT_K

TITLES = {
    "mnist": "MNIST",
    "stl10": "STL-10",
    "cifar10": "CIFAR-10",
    "20news": "20 Newsgroups",
    "stackoverflow": "StackOverflow",
    "banking77": "Banking77",
    "usps": "USPS",
    "pendigits": "Pen digits",
    "reuters_r8": "Reuters R8",
    "stl10_tail": "STL-10, long tail 1:20",
    "usps_tail": "USPS, long tail 1:10",
    "single_cell": "Mouse bladder cells",
}
GROUPS = {"Held out": HELD_OUT, "The suite": SUITE}


def runs(study: str, names: Sequence[str] = (*HELD_OUT, *SUITE, *TITLES)) -> pd.DataFrame:
    """A row for each run of those sets, in their order, indexed by the set's name."""
    table = pd.DataFrame.from_dict(records.read(study), orient="index")
    table.index = table.index.str.split().str[0]
    return table.loc[[name for name in names if name in table.index]]


def means(study: str, names: Sequence[str] = SUITE) -> pd.DataFrame:
    return runs(study, names).groupby(level=0, sort=False).mean(numeric_only=True)


def title(name: str) -> str:
    return TITLES.get(name, f"`{name}`")


def percent(values: pd.Series | float) -> str:
    """With the standard deviation, if there are several values."""
    values = pd.Series(values)
    spread = f" ± {100 * values.std():.1f}" if len(values) > 1 else ""
    return f"{100 * values.mean():.1f}{spread}"


def _beside_peers(names: Sequence[str]) -> str:
    peers = means("peers", names)[[f"{peer} accuracy" for peer in WITH_K]]
    peers.columns = list(WITH_K)
    ours, rows = means("default", names), []
    for name, own in runs("default", names).groupby(level=0, sort=False):
        best = f"{percent(peers.loc[name].max())} ({peers.loc[name].idxmax()})"
        others = percent(own["kmeans_accuracy"]), percent(peers.at[name, "UMAP + k-means"]), best
        rows.append([title(name), f"**{percent(own['accuracy'])}**", *others])
    columns = ours["kmeans_accuracy"], peers["UMAP + k-means"], peers.max(axis=1)
    total = [
        "Mean",
        f"**{percent(ours['accuracy'].mean())}**",
        *(percent(c.mean()) for c in columns),
    ]
    return markdown("Data | Kingdra | K-means | UMAP + k-means | Strongest peer", [*rows, total])


def _classic() -> str:
    return markdown(
        "Data | Kingdra | K-means | Runs",
        (
            [
                title(name),
                f"**{percent(own['accuracy'])}**",
                percent(own["kmeans_accuracy"]),
                len(own),
            ]
            for name, own in runs("default", list(TITLES)).groupby(level=0, sort=False)
        ),
    )


def _stages() -> str:
    def row(group: str) -> list[str]:
        ours = means("default", GROUPS[group])
        stages = (
            means("plain", GROUPS[group])["accuracy"],
            ours["kmeans_accuracy"],
            ours["start"],
            ours["accuracy"],
        )
        worst = (ours["accuracy"] - ours["start"]).min()
        return [group, *(percent(stage.mean()) for stage in stages), f"{100 * worst:+.1f}"]

    return markdown(
        "Sets | K-means, plain features | K-means, our features | The start | Networks and rounds"
        " | Their worst change to a set",
        map(row, GROUPS),
    )


def _decoder() -> str:
    on, off = pd.DataFrame(records.read("decoder_on")).T, pd.DataFrame(records.read("default")).T
    change = on["accuracy"].astype(float) - off.loc[on.index, "accuracy"].astype(float)
    figures = (f"{100 * value:+.1f}" for value in (change.mean(), change.min(), change.max()))
    return markdown("Sets | Mean change with the decoder on | Worst | Best", [[len(on), *figures]])


def _levels() -> str:
    peers, known, rows = means("peers"), means("default", (*SUITE, *TITLES)), []
    for name, run in runs("auto").iterrows():
        counts = (f"**{k}**" if k == run["clusters"] else str(k) for k in run["levels"])
        others = [f"{peers.at[name, f'{p} ami']:.2f}" if name in SUITE else "" for p in WITHOUT_K]
        aris = f"{run['best_ari']:.2f}", f"{known.at[name, 'ari']:.2f}"
        rows.append(
            [title(name), run["classes"], ", ".join(counts), f"{run['ami']:.2f}", *others, *aris]
        )
    ours = means("auto").mean()
    totals = (
        ours["ami"],
        *(peers[f"{p} ami"].mean() for p in WITHOUT_K),
        ours["best_ari"],
        means("default")["ari"].mean(),
    )
    rows.insert(len(SUITE), ["**Mean of the suite**", "", "", *(f"**{t:.3f}**" for t in totals)])
    header = "Data | Classes | Levels | AMI", *WITHOUT_K, "Best level's ARI | ARI with K given"
    return markdown(" | ".join(header), rows)


def _trust() -> str:
    suite, everything = means("default"), runs("default")
    figures = {
        "Rank correlation of a run's score with its accuracy, over the suite": (
            suite["score"].corr(suite["accuracy"], method="spearman")
        ),
        "Rank correlation of a cluster's quality with its purity, mean over the suite": (
            suite["quality_correlation"].mean()
        ),
        "Accuracy of the more confident half of the rows, mean over the suite": suite[
            "confident_half"
        ].mean(),
        "AUC of the outlier score for the noise in `noise_hdbscan`": suite["noise_auc"].mean(),
        "Share of rows flagged as outliers, mean over the suite": suite["flagged"].mean(),
        "Share of MNIST flagged": everything.loc[["mnist"], "flagged"].mean(),
    }
    return markdown("Measure | Value", ([name, f"{value:.3f}"] for name, value in figures.items()))


def _verdicts() -> str:
    by_verdict = runs("default").groupby("verdict")["accuracy"]
    return markdown(
        "Verdict | Runs | Mean accuracy | Lowest | Highest",
        (
            [name, len(own), *map(percent, (own.mean(), own.min(), own.max()))]
            for name, own in by_verdict
        ),
    )


def _by_set(study: str, header: str, *columns: str) -> str:
    return markdown(
        f"Data | {header}",
        (
            [title(name), *(percent(own[column]) for column in columns)]
            for name, own in runs(study).groupby(level=0, sort=False)
        ),
    )


def tables() -> dict[str, str]:
    return {
        "held_out": _beside_peers(HELD_OUT),
        "suite": _beside_peers(SUITE),
        "classic": _classic(),
        "stages_added": _stages(),
        "decoder": _decoder(),
        "levels": _levels(),
        "trust": _trust(),
        "verdicts": _verdicts(),
        "names": _by_set("names", "Names nearest to their class", "accuracy"),
        "new_data": _by_set(
            "new_data",
            "Train | Test | AUC for an unseen class",
            "train",
            "test",
            "unseen_class_auc",
        ),
        "steered": _by_set("steered", "Logistic regression | Steered", "logistic", "accuracy"),
    }
