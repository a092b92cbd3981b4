"""A table's columns: finding them by name, and reading their cells as text."""

import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kingdra_tf.arrays import sample_rows
from kingdra_tf.errors import InputError

# What people, pandas, R, databases and spreadsheets write where a number or a date is missing.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "nil", "missing", "\\n"}
    | {"?", ".", "-", "--", "–", "—"}
    | {"#n/a", "#value!", "#div/0!", "#ref!", "#name?", "#num!", "#null!", "#error!"}
)
# A column's kind is judged on this many cells, which shows a one-in-a-thousand form of writing.
JUDGED_CELLS = 5_000
MIN_READABLE_SHARE = 0.9  # Of a column's cells, for it to be one of numbers, dates or vectors.


def matching_column(name: str, columns: Collection[str]) -> str | None:
    """The column called `name`; case, spaces and underscores matter only if two columns clash."""
    if name in columns:
        return name
    alike = [c for c in columns if _folded(c) == _folded(name)]
    return alike[0] if len(alike) == 1 else None


def _folded(name: str) -> list[str]:
    return unicodedata.normalize("NFC", name).casefold().replace("_", " ").split()


def find_column(name: str, columns: Collection[str]) -> str:
    """`matching_column`, for a column that must be there."""
    found = matching_column(name, columns)
    if found is None:
        names = list(columns)
        shown = ", ".join(map(repr, names[:20])) + (", ..." if len(names) > 20 else "")
        raise InputError(f"There is no single column called {name!r}. The columns are {shown}.")
    return found


def unique_names(names: Iterable[object]) -> list[str]:
    """The names as strings, with repeats numbered as pandas does: `a`, `a.1`, `a.2`."""
    written = [str(name) for name in names]
    taken, repeats, unique = set(written), dict[str, int](), []
    for name in written:
        new = name
        while name in repeats and new in taken:
            repeats[name] += 1
            new = f"{name}.{repeats[name]}"
        repeats.setdefault(name, 0)
        taken.add(new)
        unique.append(new)
    return unique


def as_string(cell: Any) -> str:
    """A cell as it was written; an empty one is ""."""
    if isinstance(cell, str):
        return cell if cell.isascii() else cell.encode(errors="replace").decode()
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, np.ndarray):
        return str(cell.tolist())
    if pd.isna(cell) is True:
        return ""
    return str(int(cell) if isinstance(cell, float | np.floating) and cell.is_integer() else cell)


def as_strings(column: pd.Series) -> list[str]:
    if column.dtype == "str":
        return column.fillna("").tolist()
    return [as_string(cell) for cell in column.tolist()]


def string_series(column: pd.Series) -> pd.Series:
    """`as_strings`, as a `str` column."""
    return (
        column.fillna("") if column.dtype == "str" else pd.Series(as_strings(column), dtype="str")
    )


def arrow_strings(column: pd.Series) -> pa.Array:
    """A `str` column in one piece, since Arrow compiles a pattern anew for each."""
    strings = pa.array(column.array, pa.large_string())
    return strings.combine_chunks() if isinstance(strings, pa.ChunkedArray) else strings


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def judged_cells(column: pd.Series) -> pd.Series:
    """The cells that a column's kind is decided on: a sample of those that are not empty."""
    if len(column) <= JUDGED_CELLS:
        return column
    filled = column[column != ""] if column.dtype == "str" else column
    filled = filled.dropna()
    return filled.iloc[sample_rows(len(filled), JUDGED_CELLS)]
