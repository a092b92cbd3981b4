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

from kingdra_tf.data.cells import as_strings
from kingdra_tf.data.images import ImageFiles, ImagesInMemory, SpooledImages
from kingdra_tf.data.samples import Samples
from kingdra_tf.errors import InputError
from kingdra_tf.runtime import limits


def known_rows(known_labels: Any, data: Any) -> dict[int, Any]:
    """`fit`'s `known_labels` as {row number: label}."""
    return dict({} if known_labels is None else known_labels)


def as_samples(data: Any, describe: Any = None) -> Samples:
    """Takes vectors, sparse rows, images, strings, a DataFrame or a `tf.data.Dataset`.

    Args:
        describe: Strings or a DataFrame with a row for each sample, to show and to name by.
    """
    if describe is not None:
        shown = describe if isinstance(describe, pd.DataFrame) else pd.DataFrame({"text": describe})
        return replace(as_samples(data), shown=shown.reset_index(drop=True))
    if isinstance(data, Samples):
        return data
    if isinstance(data, str | Path):
        raise InputError(
            "Expected a collection of samples; got a single string or path. "
            "Put one text in a list, or read a file with kingdra_tf.data.inputs.read_input."
        )
    if isinstance(data, pd.DataFrame):
        table = data.set_axis([str(name) for name in data.columns], axis=1)
        if table.columns.has_duplicates:
            name = table.columns[table.columns.duplicated()][0]
            raise InputError(f"Column names must differ; {name!r} appears more than once.")
        return Samples("table", table.reset_index(drop=True))
    if "tensorflow" in sys.modules and isinstance(data, sys.modules["tensorflow"].data.Dataset):
        return _from_dataset(data)
    if sparse.issparse(data):
        limits.require("rows", data.shape[0])  # Converting takes memory even for empty rows.
        return _vectors(sparse.csr_array(data) if data.ndim == 2 else data)
    if isinstance(data, pd.Series):
        data = data.tolist()
    elif not isinstance(data, list | tuple):
        data = np.asarray(data)
    if getattr(data, "ndim", 1) == 0 or not len(data):
        limits.require_enough_rows(0)
    if isinstance(data[0], Path):
        return Samples("images", ImageFiles(list(data)), [str(path) for path in data])
    if isinstance(data[0], Image.Image) or np.ndim(data[0]) >= 2:
        return Samples("images", ImagesInMemory(data))
    if np.ndim(data[0]) == 0 and any(isinstance(item, str | bytes) for item in data):
        return Samples("texts", as_strings(pd.Series(list(data), dtype=object)))
    return _vectors(data)


def _vectors(data: Any) -> Samples:
    try:
        return Samples("vectors", check_array(data, accept_sparse="csr", ensure_all_finite=False))
    except ValueError as error:
        raise InputError(str(error)) from None


def from_stream(items: Iterator[Any]) -> Samples:
    """Samples from single items that can be gone through only once."""
    first = list(itertools.islice(items, 1))
    items = itertools.chain(first, items)
    if first and isinstance(first[0], Mapping):
        return as_samples(pd.DataFrame(items))
    if first and np.ndim(first[0]) >= 2:
        return Samples("images", SpooledImages(items))
    return as_samples(list(items))


def _from_dataset(dataset: Any) -> Samples:
    """Takes the first of each (sample, label) pair, and undoes batching where it can be seen."""
    if isinstance(dataset.element_spec, tuple):
        dataset = dataset.map(lambda sample, *_: sample)
    spec = dataset.element_spec
    if isinstance(spec, Mapping) and (key := min({"image", "text"} & set(spec), default=None)):
        return _from_dataset(dataset.map(lambda example: example[key]))
    one = next(iter(spec.values())) if isinstance(spec, Mapping) else spec
    rank = one.shape.rank or 0
    if isinstance(spec, Mapping) or one.dtype.name == "string":
        batched = rank == 1
    else:
        unsized = rank >= 2 and one.shape[0] is None and one.shape[1] is not None
        batched = rank == 4 or unsized or (rank == 3 and one.shape[-1] not in (1, 3, 4, None))
    return from_stream((dataset.unbatch() if batched else dataset).as_numpy_iterator())
