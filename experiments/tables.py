"""Rewrites the tables in the README and `docs/` from the stored measurements.

python -m experiments.tables
"""

import re
from pathlib import Path

from experiments import accuracy_tables, records
from experiments.comparison import cells
from experiments.comparison import table as comparison
from experiments.markdown import markdown


def entries(study: str, kind: str) -> list[tuple[str, dict]]:
    """The study's measurements whose key starts with `kind`, by the rest of the key."""
    stored = records.read(study).items()
    return [(key.removeprefix(f"{kind} "), f) for key, f in stored if key.startswith(kind)]


def speed_tables() -> dict[str, str]:
    return {
        "process": markdown(
            "Input | Seconds | Times UMAP + mixture | Times EVōC | Accuracy | UMAP's | EVōC's"
            " | Report's share",
            (
                [key, f"{f['seconds']:.1f}"]
                + [f"{f['seconds'] / f[f'{peer}_seconds']:.2f}" for peer in ("umap", "evoc")]
                + [f"{100 * f[f'{who}accuracy']:.1f}" for who in ("", "umap_", "evoc_")]
                + [f"{f['report_share']:.0%}"]
                for key, f in entries("speed", "process")
            ),
        ),
        "second_fit": markdown(
            "First fit, seconds | A later one | Times `import tensorflow`",
            (
                [f"{value:.2f}" for value in (f["first"], f["later"], f["later"] / f["import"])]
                for _, f in entries("speed", "second fit")
            ),
        ),
        "auto_cost": markdown(
            "Input | Seconds with K given | With `auto` | Ratio",
            (
                [key, f"{f['given']:.1f}", f"{f['auto']:.1f}", f"{f['auto'] / f['given']:.2f}"]
                for key, f in entries("speed", "levels")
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
        parts = (
            f["command"],
            f["read"],
            f["encode"],
            f["start"],
            f["train"],
            f["assign"] + f["name"],
        )
        return [f"{part:.1f}" for part in (*parts, f["export"], f["report"], written)]

    return {
        "blobs": markdown(
            "Rows x columns | Seconds | Peak MB | Accuracy | K-means",
            (
                [key, f"{f['seconds']:.0f}", f"{f['megabytes']:,.0f}"]
                + [f"{100 * f[name]:.2f}" if name in f else "" for name in ("accuracy", "kmeans")]
                for key, f in sorted(entries("scale", "blobs"), reverse=True)
            ),
        ),
        "table": markdown(
            "CSV file, MB | Memory that reading adds, MB | Ratio",
            (
                [f"{f['file']:.0f}", f"{f['added']:.0f}", f"{f['added'] / f['file']:.1f}"]
                for _, f in entries("scale", "table")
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
    made = accuracy_tables.tables() | speed_tables() | scale_tables()
    made |= comparison.tables(cells.read(records.CELLS))
    pattern = r"(<!-- (\w+) -->\n)(\|.*\n)*"
    return {
        page: re.sub(pattern, lambda m: f"{m[1]}{made[m[2]]}\n", page.read_text())
        for page in [records.DOCS.parent / "README.md", *records.DOCS.glob("*.md")]
    }


def main() -> None:
    for page, text in pages().items():
        page.write_text(text)


if __name__ == "__main__":
    main()
