"""Rewrites the tables in `docs/` from the stored measurements.

python -m experiments.tables
"""

import re
from pathlib import Path

import pandas as pd

from experiments import records
from experiments.comparison import cells
from experiments.comparison import table as comparison
from experiments.markdown import markdown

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


def runs(study: str) -> dict[str, pd.DataFrame]:
    """By data set title, a row for each seed."""
    table = pd.DataFrame(records.read(study)).T.infer_objects()
    names = table.index.str.split().str[0]
    return {title: table[names == name] for name, title in TITLES.items() if name in names}


def entries(study: str, kind: str) -> list[tuple[str, dict]]:
    """The study's measurements whose key starts with `kind`, by the rest of the key."""
    stored = records.read(study).items()
    return [(key.removeprefix(f"{kind} "), f) for key, f in stored if key.startswith(kind)]


def percent(values: pd.Series, spread: bool = False) -> str:
    mean = f"{100 * values.mean():.1f}"
    return f"{mean} ± {100 * values.std():.1f}" if spread and len(values) > 1 else mean


def tables() -> dict[str, str]:
    default, thirds, off = map(runs, ("default", "thirds", "decoder_off"))

    def removed(run: pd.DataFrame, start: str) -> str:
        return f"{1 - (1 - run['accuracy'].mean()) / (1 - run[start].mean()):.0%}"

    return {
        "accuracy": markdown(
            "Data | K-means | Kingdra | Worst seed | A third: k-means | A third: Kingdra",
            (
                [title, percent(r["kmeans"], True), f"**{percent(r['accuracy'], True)}**"]
                + [f"{100 * r['accuracy'].min():.1f}"]
                + [percent(thirds[title][key]) for key in ("kmeans", "accuracy")]
                for title, r in default.items()
            ),
        ),
        "ablation": markdown(
            "Data | One start | Starts' vote | Networks | Rounds | Decoder off | "
            "Error removed: from one start | from the vote",
            (
                [
                    title,
                    *(percent(r[key]) for key in ("one_start", "start", "networks", "accuracy")),
                    percent(off[title]["accuracy"]),
                    removed(r, "one_start"),
                    removed(r, "start"),
                ]
                for title, r in default.items()
            ),
        ),
        "trust": markdown(
            "Data | Error | Error of the confident half | Separation | Stability | Verdicts",
            (
                [
                    title,
                    *(f"{100 - 100 * r[key].mean():.2f}" for key in ("accuracy", "confident_half")),
                    *(f"{r[key].mean():.2f}" for key in ("separation", "stability")),
                    ", ".join(sorted(set(r["verdict"]))),
                ]
                for title, r in default.items()
            ),
        ),
        "auto": markdown(
            "Data | K found | NMI | NMI at the true K",
            (
                [
                    title,
                    ", ".join(map(str, r["clusters"].astype(int))),
                    percent(r["nmi"]),
                    percent(default[title]["nmi"]),
                ]
                for title, r in runs("auto").items()
            ),
        ),
        "steered": markdown(
            "Data | Unsteered | Logistic regression | Steered",
            (
                [
                    title,
                    *(
                        percent(v, True)
                        for v in (default[title]["accuracy"], r["logistic"], r["accuracy"])
                    ),
                ]
                for title, r in runs("steered").items()
            ),
        ),
        "new_data": markdown(
            "Data | Train split | Test split | Unseen class, AUC",
            (
                [
                    title,
                    percent(r["train"]),
                    percent(r["test"]),
                    f"{r['unseen_class_auc'].mean():.3f}",
                ]
                for title, r in runs("new_data").items()
            ),
        ),
        "process": markdown(
            "Input | Seconds | Peer seconds | Ratio | Accuracy | Peer accuracy | Report's share",
            (
                [
                    key,
                    *(f"{f[name]:.0f}" for name in ("seconds", "peer_seconds")),
                    f"{f['ratio']:.2f}",
                    *(f"{100 * f[name]:.1f}" for name in ("accuracy", "peer_accuracy")),
                    f"{f['report_share']:.0%}",
                ]
                for key, f in entries("speed", "process")
            ),
        ),
        "encoders": markdown(
            "Input | Samples a second | Times the plain call | Least cosine to it",
            (
                [key, f"{f['per_second']:.0f}", f"{f['ratio']:.2f}", f"{f['least_cosine']:.4f}"]
                for key, f in entries("speed", "encoder")
            ),
        ),
        "step": markdown(
            "Products in | Samples a second | GFLOP/s | Times the official code",
            (
                [key, f"{f['samples_per_second']:,.0f}", f"{f['gflops']:.0f}", f"{f['ratio']:.2f}"]
                for key, f in entries("speed", "step")
            ),
        ),
        "graph": markdown(
            "`t_pos`, `t_neg` | Seconds | Times 100,000 rows | Peak MB, votes included",
            (
                [key, f"{f['seconds']:.2f}", f"{f['ratio']:.1f}", f"{f['megabytes']:.0f}"]
                for key, f in entries("speed", "graph")
            ),
        ),
    }


def scale_tables() -> dict[str, str]:
    def stages(f: dict) -> list[str]:
        written = sum(f[name] for name in ("save", "tensorboard", "write"))
        parts = f["command"], f["read"], f["encode"], f["start"], f["train"], f["assign"]
        return [f"{part:.1f}" for part in (*parts, f["export"], f["report"], written)]

    return {
        "blobs": markdown(
            "Rows x columns | Seconds | Peak MB | Accuracy | K-means",
            (
                [key, f"{f['seconds']:.0f}", f"{f['megabytes']:,.0f}"]
                + [f"{100 * f[name]:.2f}" for name in ("accuracy", "kmeans")]
                for key, f in sorted(entries("scale", "blobs"), reverse=True)
            ),
        ),
        "images": markdown(
            "Images | Their pixels, MB | Peak MB",
            (
                [key, f"{f['raw']:,.0f}", f"{f['megabytes']:,.0f}"]
                for key, f in entries("scale", "images")
            ),
        ),
        "refusals": markdown(
            "Too large in | Seconds | Peak MB",
            (
                [key.replace("_", " "), f"{f['seconds']:.1f}", f"{f['megabytes']:,.0f}"]
                for key, f in entries("scale", "refusal")
            ),
        ),
        "kills": markdown(
            "Killed while encoding | starting or training | writing | Runs | Identical at the end",
            (
                [
                    f.get(name, 0)
                    for name in ("encoding", "training", "writing", "runs", "identical")
                ]
                for _, f in entries("scale", "kills")
            ),
        ),
        "startup": markdown(
            "Flag | Seconds | Times `import tensorflow`",
            (
                [f"`{key}`", f"{f['seconds']:.2f}", f"{f['ratio']:.2f}"]
                for key, f in entries("features", "startup")
            ),
        ),
        "readers": markdown(
            "File | Seconds | Times pandas",
            (
                [key, f"{f['seconds']:.2f}", f"{f['ratio']:.1f}"]
                for key, f in entries("features", "reader")
            ),
        ),
        "stages": markdown(
            "Input | All | Read | Encode | Start | Train | Assign | Export | Report | Other files",
            ([key, *stages(f)] for key, f in entries("features", "kind")),
        ),
        "prediction": markdown(
            "Model of | One row, ms: Python | SavedModel | Rows a second: Python | SavedModel",
            (
                [key]
                + [f"{1000 * f[f'{name}_one']:.1f}" for name in ("predict", "serve")]
                + [f"{f[f'{name}_rate']:,.0f}" for name in ("predict", "serve")]
                for key, f in entries("features", "kind")
            ),
        ),
    }


def pages() -> dict[Path, str]:
    """Each page of the manual, with its tables made afresh."""
    made = tables() | scale_tables() | comparison.tables(cells.read(records.CELLS))
    pattern = r"(<!-- (\w+) -->\n)(\|.*\n)*"
    return {
        page: re.sub(pattern, lambda m: f"{m[1]}{made[m[2]]}\n", page.read_text())
        for page in records.DOCS.glob("*.md")
    }


def main() -> None:
    for page, text in pages().items():
        page.write_text(text)


if __name__ == "__main__":
    main()
