"""The time of each feature through each interface, on made-up inputs. Use a quiet machine.

python -m experiments.features startup,readers,kinds
"""

import os
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf
from scipy import sparse

from experiments import made_up, records
from experiments.processes import COMMAND, figures_in, measure
from experiments.studies import run_named
from kingdra_tf import Kingdra, Recipe
from kingdra_tf.data.inputs import read_input
from kingdra_tf.fitting import fit_features
from kingdra_tf.runtime.context import RunContext


def best_of(count: int, work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=count))


def startup(_: Path) -> None:
    reference = min(measure("-c", "import tensorflow").seconds for _ in range(2))
    flags = {"--help": 0, "--clustres=3": 2, "--input=missing.csv": 2}
    for flag, status in flags.items():
        seconds = measure(*COMMAND, flag, status=status).seconds
        records.store(
            "features", f"startup {flag}", {"seconds": seconds, "ratio": seconds / reference}
        )


def readers(folder: Path) -> None:
    """From a table file to encoded rows, against pandas just reading the file."""

    def encode(path: Path) -> None:
        samples, _, encoder = fit_features(read_input(path), Recipe(), RunContext())
        encoder.encode(samples.values)

    formats: dict[str, tuple[Callable, Callable]] = {
        "csv": (partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
        "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
        "jsonl": (
            partial(pd.DataFrame.to_json, orient="records", lines=True),
            partial(pd.read_json, lines=True),
        ),
        "xlsx": (
            partial(pd.DataFrame.to_excel, index=False),
            partial(pd.read_excel, engine="calamine"),
        ),
    }
    for suffix, (write, read) in formats.items():
        for count in (500, 20_000):
            write(made_up.table(count), path := folder / f"{count}.{suffix}")
            ours, theirs = (best_of(2, partial(work, path)) for work in (encode, read))
            records.store(
                "features",
                f"reader {suffix}, {count:,} rows",
                {"seconds": ours, "ratio": ours / theirs},
            )


def _inputs(folder: Path) -> Iterator[tuple[str, Path, Any, list[str]]]:
    """A title, the file, the same samples in memory, and any flags."""
    for count in (500, 50_000):
        made_up.blobs(folder / "rows.npy", count, 384, 8, apart=10)
        yield f"{count:,} vectors", folder / "rows.npy", np.load(folder / "rows.npy"), []
    rates = np.random.default_rng(0).gamma(0.1, 0.5, (6, 4_000))[np.arange(5_000) % 6]
    counts = sparse.csr_array(np.random.default_rng(0).poisson(rates))
    sparse.save_npz(folder / "counts.npz", counts)
    yield "5,000 sparse counts", folder / "counts.npz", counts.toarray().astype(np.float32), []
    made_up.table(20_000).to_csv(folder / "table.csv", index=False)
    yield "20,000 table rows", folder / "table.csv", made_up.table(20_000), []
    for count, encoder in ((20_000, "lexical"), (2_000, "minilm")):
        (folder / "texts.txt").write_text("\n".join(texts := made_up.texts(count)))
        yield f"{count:,} texts, {encoder}", folder / "texts.txt", texts, [f"--encoder={encoder}"]
    for title, pictures in (
        ("10,000 grey images", made_up.images(10_000, 28, 1)),
        ("200 photos", made_up.images(200, 128, 3)),
    ):
        yield title, made_up.image_folder(folder / title, pictures), pictures, []


def kinds(folder: Path) -> None:
    """The command with `auto`, stage by stage; then its model, in Python and as a SavedModel."""
    for number, (title, path, data, flags) in enumerate(_inputs(folder)):
        out, many = folder / f"out-{number}", min(len(data) // 4, 5_000)
        os.environ["KINGDRA_CACHE_DIR"] = f"{out}-cache"
        figures = {
            "command": measure(*COMMAND, f"--input={path}", f"--output_dir={out}", *flags).seconds
        }
        model = Kingdra.load(out / "model")
        loaded = tf.saved_model.load(str(out / "saved_model"))

        def serve(rows: Any, model: Kingdra = model, loaded: Any = loaded) -> None:
            columns = rows if isinstance(rows, pd.DataFrame) else {"inputs": rows}
            signature = loaded.signatures["serving_default"]
            specs = signature.structured_input_signature[1]
            signature(
                **{name: tf.constant(columns[name], spec.dtype) for name, spec in specs.items()}
            )

        os.environ["KINGDRA_CACHE_DIR"] = f"{out}-empty"
        for name, predict in (("predict", model.predict), ("serve", serve)):
            predict(data[:1])
            ones = [best_of(1, partial(predict, data[row : row + 1])) for row in range(1, 8)]
            figures[f"{name}_one"] = float(np.median(ones))
            figures[f"{name}_rate"] = many / best_of(1, partial(predict, data[-many:]))
        records.store("features", f"kind {title}", figures | figures_in(out)["seconds"])


if __name__ == "__main__":
    run_named(__doc__, startup, readers, kinds)
