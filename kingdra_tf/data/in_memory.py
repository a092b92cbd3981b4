"""Python objects to `Samples`."""

import itertools
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from scipy import sparse
from sklearn.utils import check_array

from kingdra_tf.data.cells import as_strings, unique_names
from kingdra_tf.data.folders import read_files
from kingdra_tf.data.images import ImagesInMemory, SpooledImages
from kingdra_tf.data.json_files import table_from_records
from kingdra_tf.data.samples import Samples
from kingdra_tf.errors import InputError
from kingdra_tf.runtime import limits

JUDGED_ROWS = 100


def known_rows(known_labels: Any, data: Any) -> dict[int, Any]:
    """`fit`'s `known_labels` as {row number: label}. A Series is aligned with `data` by index."""
    if not isinstance(known_labels, pd.Series):
        return dict({} if known_labels is None else known_labels)
    rows: Any = known_labels.index
    if isinstance(data, pd.DataFrame | pd.Series):
        if rows.equals(data.index):
            rows = range(len(data))
        else:
            known_labels = known_labels.dropna()
            rows = _positions(known_labels.index, data.index)
    elif len(known_labels) == (data.shape[0] if hasattr(data, "shape") else _length(data)):
        rows = range(len(known_labels))  # A whole column, beside rows that have lost their index.
    return {row: label for row, label in zip(rows, known_labels, strict=True) if pd.notna(label)}


def _length(data: Any) -> int | None:
    return len(data) if isinstance(data, list | tuple | Samples) else None


def _positions(wanted: pd.Index, index: pd.Index) -> list[int]:
    counts = index.value_counts().reindex(wanted, fill_value=0)
    for label, count in counts[(counts != 1).to_numpy() | wanted.duplicated()].items():
        raise InputError(
            f"Each index label of known_labels must appear once, and match one row of X; "
            f"{label!r} matches {count}."
        )
    return [int(row) for row in index.get_indexer_for(wanted)]


def as_samples(data: Any, describe: Any = None) -> Samples:
    """Takes vectors, sparse rows, images, strings, paths, a DataFrame or a `tf.data.Dataset`.

    Args:
        describe: Strings or a DataFrame with a row for each sample, to show and to name by.
    """
    if describe is not None:
        return _described(as_samples(data), describe)
    if isinstance(data, Samples):
        return data
    if isinstance(data, str | Path):
        raise InputError(
            "Expected a collection of samples; got a single string or path. "
            "Put one text in a list, or read a file with kingdra_tf.data.inputs.read_input."
        )
    if isinstance(data, pd.DataFrame):
        table = _plain_table(data)
        return Samples("table", table, original=table)
    if "tensorflow" in sys.modules and isinstance(data, sys.modules["tensorflow"].data.Dataset):
        return _from_dataset(data)
    if sparse.issparse(data):
        limits.require("rows", data.shape[0])  # Converting takes memory even for empty rows.
        return _vectors(sparse.csr_array(data) if data.ndim == 2 else data)
    if isinstance(data, Mapping):
        raise InputError("Expected a collection of samples; got a dict. Make it a DataFrame.")
    if isinstance(data, Iterator):
        return from_stream(data)
    if isinstance(data, pd.Series):
        data = data.tolist()
    elif not isinstance(data, list | tuple):
        data = np.asarray(data)
    if getattr(data, "ndim", 1) == 0 or not len(data):
        limits.require_enough_rows(0)
    try:
        return _from_sequence(data)
    except ValueError as error:  # NumPy's, for lists of unequal lengths.
        raise InputError(str(error)) from None


def _from_sequence(data: Any) -> Samples:
    first = data[0]
    if isinstance(first, Path):
        return read_files([Path(path) for path in data], [str(path) for path in data])
    if isinstance(first, Mapping):
        return as_samples(table_from_records(data))
    if isinstance(first, Image.Image):
        return Samples("images", ImagesInMemory(data))
    if np.ndim(first) >= 2:
        return _from_grids(data)
    if np.ndim(first) == 0 and any(isinstance(item, str | bytes) for item in data):
        return Samples("texts", as_strings(pd.Series(list(data), dtype=object)))
    is_numeric = isinstance(first, np.ndarray) and first.dtype.kind not in "OUS"
    if np.ndim(first) == 1 and not is_numeric and _holds_strings(data[:JUDGED_ROWS]):
        return as_samples(pd.DataFrame(list(data)).infer_objects())  # Such as `df.values`.
    return _vectors(data)


def _holds_strings(rows: Any) -> bool:
    return any(isinstance(cell, str) for row in rows if np.iterable(row) for cell in row)


def _from_grids(data: Any) -> Samples:
    """Samples with two axes or more: images, unless each is one vector with a spare axis."""
    shape, some = np.shape(data[0]), [np.asarray(grid) for grid in data[:JUDGED_ROWS]]
    if np.prod(shape) == max(shape) and all(grid.shape == shape for grid in some):
        return _vectors(np.reshape(data, (len(data), -1)))
    floats = [grid for grid in some if grid.dtype.kind == "f" and grid.ndim == 2 and grid.size]
    low, high = min(map(np.min, floats), default=0), max(map(np.max, floats), default=0)
    if low < 0 or high > 255:
        raise InputError(
            f"Samples of shape {shape} are taken as images. Pixels must run from 0 to 255, or from "
            f"0 to 1; got {low:.3g} to {high:.3g}. For series or other numbers, make each sample "
            "one row: X.reshape(len(X), -1)."
        )
    return Samples("images", ImagesInMemory(data))


def _plain_table(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(unique_names(table.columns), axis=1).reset_index(drop=True)


def _described(samples: Samples, describe: Any) -> Samples:
    if isinstance(describe, str) or not np.iterable(describe):
        raise InputError(f"describe must be strings or a DataFrame, a row each; got {describe!r}.")
    if not isinstance(describe, pd.DataFrame):
        name = getattr(describe, "name", None)
        describe = pd.DataFrame({"text" if name is None else name: list(describe)})
    if len(describe) != len(samples):
        raise InputError(f"describe must have {len(samples)} rows, as X does; got {len(describe)}.")
    shown = _plain_table(describe)
    taken = list(samples.values) if samples.kind == "table" else [samples.column or ""]
    if samples.kind == "table":  # A feature is shown anyway.
        shown = shown.drop(columns=[n for n in taken if samples.values[n].equals(shown.get(n))])
    shown = pd.concat([samples.shown, shown], axis=1)
    names = unique_names([*taken, *shown])[len(taken) :]
    return replace(samples, shown=shown.set_axis(names, axis=1))


def _vectors(data: Any) -> Samples:
    try:
        return Samples("vectors", check_array(data, accept_sparse="csr", ensure_all_finite=False))
    except ValueError as error:
        raise InputError(str(error)) from None


def from_stream(items: Iterator[Any]) -> Samples:
    """Samples from single items that can be gone through only once."""
    first = list(itertools.islice(items, 1))
    items = itertools.chain(first, items)
    if first and np.ndim(first[0]) >= 2 and np.size(first[0]) > max(np.shape(first[0])):
        return Samples("images", SpooledImages(items))
    return as_samples(list(items))


def _from_dataset(dataset: Any) -> Samples:
    """Takes the first of each (sample, label) pair, and undoes batching."""
    if isinstance(dataset.element_spec, tuple):
        dataset = dataset.map(lambda sample, *_: sample)
    spec = dataset.element_spec
    if isinstance(spec, Mapping) and (key := min({"image", "text"} & set(spec), default=None)):
        return _from_dataset(dataset.map(lambda example: example[key]))
    specs = list(spec.values()) if isinstance(spec, Mapping) else [spec]
    one, rank = specs[0], min(each.shape.rank or 0 for each in specs)
    if isinstance(spec, Mapping) or one.dtype.name == "string":
        batched = rank == 1 and len({each.shape[0] for each in specs}) == 1
    else:
        unsized = rank >= 2 and one.shape[0] is None and one.shape[1] is not None
        batched = rank == 4 or unsized or (rank == 3 and one.shape[-1] not in (1, 3, 4, None))
    batched = batched or (rank > 0 and _was_batched(dataset))
    return from_stream((dataset.unbatch() if batched else dataset).as_numpy_iterator())


def _was_batched(dataset: Any) -> bool:
    """Looks back along the pipeline, since a full batch of vectors has the shape of an image."""
    step = type(dataset).__name__.lower()
    if "batch" in step:
        return "unbatch" not in step
    return any(map(_was_batched, dataset._inputs()))
