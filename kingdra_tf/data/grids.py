"""Rows of cells, from a delimited file or a sheet, to a table under its header."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from kingdra_tf.data.cells import as_string, unique_names
from kingdra_tf.data.compact_columns import compact_columns
from kingdra_tf.data.header import JUDGED_COLUMNS, JUDGED_ROWS, MIN_JUDGED_ROWS, find_header
from kingdra_tf.errors import InputError
from kingdra_tf.runtime import limits

TOTALS = ("total", "totals", "grand total")


class MalformedRow(InputError):
    """A row that does not fit the table, perhaps because its quotes were misread."""


def table_from_rows(
    rows: Iterator[list[str]], path: Path, notes: list[str], typed: Sequence[list[Any]] = ()
) -> pd.DataFrame:
    """Drops titles, units, repeats of the header, a total or footnote, and blank rows and columns.

    Args:
        typed: The same rows with their numbers and dates as such, to take the cells from.
    """
    numbered = enumerate(rows, start=1)
    filled = (item for item in numbered if not _is_blank(item[1]))
    top = list(islice(filled, MIN_JUDGED_ROWS))
    if top and len(top[-1][1]) <= JUDGED_COLUMNS:
        top += islice(filled, JUDGED_ROWS - MIN_JUDGED_ROWS)
    named = [place for place, (_, row) in enumerate(top) if any(map(str.strip, row))]
    if not named:
        limits.require_enough_rows(0)
    limits.require("columns in a table", max(len(row) for _, row in top), str(path))
    header = find_header([top[place][1] for place in named])
    notes += header.notes
    start = named[header.first_data_row - 1] + 1 if header.first_data_row else 0
    body = _data_rows(chain(top[start:], numbered), header.names, path, notes)
    width = len(header.names)
    if typed:
        cells = pd.DataFrame([typed[number - 1][:width] for number, _ in body], dtype=object)
        columns = [column.infer_objects() for _, column in cells.items()]
    else:
        columns = compact_columns((row for _, row in body), width)
    names = unique_names(name or f"column_{n}" for n, name in enumerate(header.names, start=1))
    kept = {
        name: column
        for name, written, column in zip(names, header.names, columns, strict=False)
        if written or any(as_string(cell).strip() for cell in column)
    }
    return pd.DataFrame(kept, copy=False)


def _is_blank(row: list[str]) -> bool:
    """A lone `""` is how a table of one column writes an empty cell."""
    return row != [""] and not any(map(str.strip, row))


def _data_rows(
    numbered: Iterator[tuple[int, list[str]]], names: list[str], path: Path, notes: list[str]
) -> Iterator[tuple[int, list[str]]]:
    width, last, after_gap = len(names), None, False
    for number, row in numbered:
        first = row[0].strip() if row else ""
        if not first and (_is_blank(row) or (row == [""] and width > 1)):
            continue
        if first == names[0] and width > 1 and [cell.strip() for cell in row] == names:
            continue
        if len(row) != width:
            if any(map(str.strip, row[width:])):
                raise MalformedRow(
                    f"Row {number} of {path} has {len(row)} cells, but the header has {width}. "
                    "Put quotes around text that holds the separator."
                )
            row = (row + [""] * width)[:width]
        if last:
            yield last
            after_gap = number > last[0] + 1
        last = number, row
    if last and width > 1 and next(filter(None, last[1])).strip(" :").lower() in TOTALS:
        notes.append(f"Skipped row {last[0]}, a total.")
    elif last and width > 1 and after_gap and " " in last[1][0] and not any(last[1][1:]):
        notes.append(f"Skipped row {last[0]}, a footnote.")
    elif last:
        yield last
