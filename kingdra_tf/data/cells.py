"""A table's columns: finding them by name, and reading their cells as text or numbers."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from kingdra_tf.errors import InputError

MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "–", "—"]
NUMERIC_SHARE = 0.9
PYTHON_NUMBERS = ("floating", "integer", "mixed-integer-float")
POINT_STYLE = r"[+-]?(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|\d*)(?:\.\d*)?(?:e[+-]?\d+)?"
COMMA_STYLE = r"[+-]?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?(?:e[+-]?\d+)?"


def find_column(name: str, columns: Collection[str]) -> str:
    """The column called `name`; letter case and outer spaces matter only if two columns clash."""
    if name in columns:
        return name
    columns = list(columns)
    alike = [c for c in columns if c.strip().casefold() == name.strip().casefold()]
    if len(alike) != 1:
        shown = ", ".join(map(repr, columns[:20])) + (", ..." if len(columns) > 20 else "")
        raise InputError(f"There is no single column called {name!r}. The columns are {shown}.")
    return alike[0]


def as_string(cell: Any) -> str:
    """A cell as it was written; an empty one is ""."""
    if isinstance(cell, str):
        return cell if cell.isascii() else cell.encode(errors="replace").decode()
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if np.ndim(cell) == 0 and pd.isna(cell):
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def as_strings(column: pd.Series) -> list[str]:
    return [as_string(cell) for cell in column.tolist()]


def as_numbers(column: pd.Series) -> np.ndarray | None:
    """float64 values with NaN for empty or stray cells, or None if the column is not numeric.

    Currency and percent signs, grouped thousands and decimal commas are understood.
    """
    if column.dtype.kind in "mM" or isinstance(column.dtype, pd.CategoricalDtype):
        return None
    if column.dtype.kind in "biuf" or pd.api.types.infer_dtype(column) in PYTHON_NUMBERS:
        return column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype == "str" and (plain := _plain_numbers(pa.array(column))) is not None:
        return plain
    cells = pd.Series(as_strings(column), dtype="str").str.normalize("NFKC").str.strip().str.lower()
    filled = ~cells.isin(MISSING)
    cells = cells.str.replace("[\\s$€£¥%'\u2019]", "", regex=True)
    cells = cells.str.replace("\u2212", "-").str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    as_point, as_comma = (cells.str.fullmatch(s) & filled for s in (POINT_STYLE, COMMA_STYLE))
    if max(as_point.sum(), as_comma.sum()) < NUMERIC_SHARE * filled.sum():
        return None
    if as_point.sum() == as_comma.sum():
        _refuse_if_ambiguous(cells[as_point & as_comma], column.name)
    if as_comma.sum() > as_point.sum():
        cells = cells.where(as_comma).str.replace(".", "").str.replace(",", ".")
    else:
        cells = cells.where(as_point).str.replace(",", "")
    return pd.to_numeric(cells, errors="coerce").to_numpy(np.float64, na_value=np.nan)


def _plain_numbers(cells: pa.Array) -> np.ndarray | None:
    """The quick way, for cells that are all as a program writes them and leave no doubt."""
    try:
        values = compute.if_else(compute.equal(cells, ""), None, cells).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    dotted = cells.filter(compute.match_substring(cells, "."))
    grouped = (
        len(dotted) and compute.all(compute.match_substring_regex(dotted, r"\.\d{3}$")).as_py()
    )
    numbers = values.to_numpy(zero_copy_only=False)
    return None if grouped or np.isinf(numbers).any() else numbers


def _refuse_if_ambiguous(cells: pd.Series, name: object) -> None:
    """For cells that both styles can read, and that are about to be read with a decimal point.

    Every mark in them has three digits after it. The cells without one show what it means: beside
    950, a 1,200 is a thousand and more; beside 5400, it is not.
    """
    plain = pd.to_numeric(cells[cells.str.isdigit()]).max()
    for mark, contradicts in ((",", plain >= 1000), (".", 100 <= plain < 1000)):
        marked = cells[cells.str.contains(mark, regex=False)]
        below = mark == "," or pd.to_numeric(marked, errors="coerce").max() < plain / 2
        if len(marked) and contradicts and below:
            raise InputError(
                f"Column {name!r} is ambiguous: the {mark!r} in {marked.iloc[0]!r} could mark "
                "thousands or decimals. Write its numbers without thousands separators, and with "
                "a decimal point."
            )
