"""Rows of strings to columns that take little more memory than the file did."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

# Cells become Arrow strings a strip at a time, since as Python objects they take 60 bytes more.
# Strips are turned into columns a block at a time, since each piece of a column takes 500 bytes.
STRIP_CELLS, STRIPS_IN_BLOCK = 10_000, 20
# A string's offset takes 8 bytes, which in a wide table of counts is four times the cell itself.
MIN_COUNT_COLUMNS = 100
COUNT = "^(0|[1-9][0-9]{0,3})$"  # Fits 16 bits, and is written in only this way.


def compact_columns(rows: Iterator[list[str]], width: int) -> list[Any]:
    """Each is a `str` array, or in a wide table an integer one if that loses nothing."""
    strips = _strips(rows, max(STRIP_CELLS // width, 1))
    strings: list[dict[int, pa.Array]] = [{} for _ in range(width)]  # By block.
    counts: list[np.ndarray] = []  # [columns, rows] for each block.
    while block := list(islice(strips, STRIPS_IN_BLOCK)):
        cells = pa.concat_arrays(block)
        places = np.arange(len(cells)).reshape(-1, width).T
        height, as_text, values = places.shape[1], np.arange(width), np.empty((0, 0), np.int16)
        if width >= MIN_COUNT_COLUMNS:
            is_count = compute.match_substring_regex(cells, COUNT)
            as_text = np.flatnonzero(~np.array(is_count)[places].all(axis=1))
            if len(as_text) < width:
                values = np.array(compute.if_else(is_count, cells, "0").cast(pa.int16()))[places]
        by_column = cells.take(places[as_text].ravel())
        for number, column in enumerate(as_text.tolist()):
            strings[column][len(counts)] = by_column.slice(number * height, height)
        counts.append(values)
    return [_joined(column, pieces, counts) for column, pieces in enumerate(strings)]


def _strips(rows: Iterator[list[str]], height: int) -> Iterator[pa.Array]:
    while cells := list(chain.from_iterable(islice(rows, height))):
        yield pa.array(cells, pa.large_string())


def _joined(column: int, strings: dict[int, pa.Array], counts: list[np.ndarray]) -> Any:
    if counts and not strings:
        return np.concatenate([block[column] for block in counts])
    pieces = [
        strings[number] if number in strings else pa.array(block[column]).cast(pa.large_string())
        for number, block in enumerate(counts)
    ]
    return pd.array(pa.chunked_array(pieces, pa.large_string()), dtype="str")
