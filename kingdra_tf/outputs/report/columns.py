"""The texts and cells that the report shows of each sample, cut down to fit the page."""

from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from kingdra_tf.data.cells import as_strings
from kingdra_tf.data.samples import Samples
from kingdra_tf.errors import InputError
from kingdra_tf.outputs.report.script_data import script_json

MAX_CELLS = 1_500_000  # A browser searches this many in a tenth of a second.
FULL_COLUMNS = 8  # Of a table with more cells than that, the columns that every row keeps.
TABLE_COLUMNS = 200  # A wider table is slow to lay out. An open row shows the rest too.
MAX_VECTOR_WIDTH = 32  # The single numbers of a longer vector mean nothing to a reader.
CUT_MARK = " […]"

ShownColumn = dict[str, Any]


def main_text(samples: Samples) -> str | None:
    """The name of the column that is shown as the sample itself, if there is one."""
    if samples.kind == "texts":
        return samples.column or "text"
    if samples.kind != "vectors" or samples.shown is None:
        return None
    names = (c.name for c in samples.schema if c.kind == "text" and c.name in samples.shown)
    return next(names, None)


def shown_columns(
    samples: Samples, rows: np.ndarray, max_bytes: int
) -> tuple[list[ShownColumn], list[str]]:
    """Each column's `name`, `kind` and `cells`, the main text first; and what was left out.

    The cells follow `rows`, and may stop short of their end. Numbers and dates that were read from
    text, such as "$1,200", also have `ranks` to sort by.
    """
    sources, left_out = _sources(samples, rows)
    n_rows = len(rows)
    if n_rows * len(sources) > MAX_CELLS:
        n_rows = max(1, (MAX_CELLS - FULL_COLUMNS * len(rows)) // (len(sources) - FULL_COLUMNS))
        left_out.append(
            f"All {len(sources):,} columns are here for {n_rows:,} rows. "
            f"The other rows have the first {FULL_COLUMNS}."
        )
    cells = [
        _written(source if place < FULL_COLUMNS else source.iloc[:n_rows])
        for place, (_, source) in enumerate(sources)
    ]
    columns = [_heading(samples, name, source, rows) for name, source in sources[:TABLE_COLUMNS]]
    columns += [{"name": name} for name, _ in sources[TABLE_COLUMNS:]]
    cells, longest = _fit_bytes(cells, max_bytes - len(script_json(columns)))
    if longest is not None:
        count = sum(len(cell) > longest for column in cells for cell in column)
        left_out.append(
            f"{count:,} long texts are cut after {longest:,} characters, and marked{CUT_MARK}. "
            "Search does not see the rest."
        )
    return [column | {"cells": own} for column, own in zip(columns, cells, strict=True)], left_out


def _heading(samples: Samples, name: str, source: pd.Series, rows: np.ndarray) -> ShownColumn:
    if source.dtype.kind in "iuf":
        return {"name": name, "kind": "number"}
    column = next((c for c in samples.schema if c.name == name), None)
    heading: ShownColumn = {"name": name, "kind": column.kind if column else "category"}
    fits = len(rows) * len(samples.schema) <= MAX_CELLS
    if column and column.kind in ("number", "date") and fits and main_text(samples) is None:
        is_read = samples.kind == "table" and name in samples.values
        with suppress(InputError):  # A describing column of new rows may hold anything.
            values = samples.values[name].iloc[rows] if is_read else column.read(source)
            heading["ranks"] = pd.factorize(np.asarray(values), sort=True)[0].tolist()
    return heading


def _sources(samples: Samples, rows: np.ndarray) -> tuple[list[tuple[str, pd.Series]], list[str]]:
    """Every column to show, with a cell for each of `rows`; and what was left out."""
    main, left_out = main_text(samples), []
    shown = samples.shown
    sources = [] if shown is None else [(str(n), c) for n, c in shown.iloc[rows].items()]
    sources.sort(key=lambda source: source[0] != main)
    if samples.kind == "texts":
        texts = pd.Series([samples.values[row] for row in rows], dtype=object)
        # A describing column may happen to bear the name that unnamed texts are given.
        sources = [(str(main), texts), *(s for s in sources if s[0] != samples.column)]
    elif samples.kind == "vectors" and main is None:
        width = samples.values.shape[1]
        if width > MAX_VECTOR_WIDTH:
            left_out.append(f"Each row shows the first {FULL_COLUMNS} of its {width:,} numbers.")
            width = FULL_COLUMNS
        first = samples.values[:, :width][rows]
        first = first.toarray() if sparse.issparse(first) else first
        sources += [(f"column {i}", pd.Series(column)) for i, column in enumerate(first.T)]
    return sources, left_out


def _written(cells: pd.Series) -> list[str]:
    if cells.dtype == "str" or cells.dtype in (np.float32, np.float64, np.int64):
        # Ten times as fast, and a float32 keeps its own few digits.
        return pa.array(cells, from_pandas=True).cast(pa.large_string()).fill_null("").to_pylist()
    return (
        cells.tolist() if pd.api.types.infer_dtype(cells, False) == "string" else as_strings(cells)
    )


def _fit_bytes(cells: list[list[str]], max_bytes: int) -> tuple[list[list[str]], int | None]:
    """The cells with the longest cut to one length, and that length if any had to be."""
    lengths = np.fromiter(map(len, chain.from_iterable(cells)), np.int64)
    room = float(max_bytes)  # In characters. What each takes in bytes is found by trying.
    while True:
        longest = longest_within(lengths, room)
        kept = cells
        if longest is not None:
            kept = [[c if len(c) <= longest else c[:longest] + CUT_MARK for c in k] for k in cells]
        size = len(script_json(kept))
        if size <= max_bytes or longest == 0:
            return kept, longest
        room = 0.97 * min(room, lengths.sum()) * max_bytes / size


def longest_within(lengths: np.ndarray, total: float) -> int | None:
    """The largest cap under which the lengths sum to at most `total`; None if they need none."""
    if lengths.sum() <= total:
        return None
    rising = np.sort(lengths)
    # What is left for each of the texts from here on, if all the shorter ones stay whole.
    shares = (total - (np.cumsum(rising) - rising)) // np.arange(len(rising), 0, -1)
    return int(shares[np.argmax(shares < rising)])
