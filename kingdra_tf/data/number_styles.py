"""Deciding whether a column is of numbers, and in which style of `numbers` they are written."""

import re
from collections import Counter

import pandas as pd
from pyarrow import compute

from kingdra_tf.data.cells import (
    JUDGED_CELLS,
    MIN_READABLE_SHARE,
    arrow_strings,
    as_string,
    is_missing,
    judged_cells,
)
from kingdra_tf.data.numbers import Style, as_machine_numbers, parse, plain_numbers
from kingdra_tf.data.vector_cells import is_vector_column
from kingdra_tf.errors import InputError

# A column of many different numbers stays one however often it says "unknown" or "pending".
MAX_PLACEHOLDERS, MIN_VALUES_BESIDE_PLACEHOLDERS = 2, 10


def infer_style(column: pd.Series) -> Style | None:
    """None if the column is not of numbers. Its `decimal` is None if no cell shows the mark."""
    if column.dtype == object:
        column = as_machine_numbers(column)
    if column.dtype.kind == "m":
        return {"decimal": None, "unit": "second"}
    if column.dtype.kind == "M":
        return None
    if column.dtype.kind in "biuf":
        return {"decimal": None}
    if column.dtype == "str" and plain_numbers(strings := arrow_strings(column)) is not None:
        certain = compute.match_substring_regex(
            strings.slice(0, JUDGED_CELLS).unique(), r"\.(\d?\d?$|\d{4})|^-?0?\."
        )
        return {"decimal": "." if compute.any(certain).as_py() else None}
    if is_vector_column(column):
        return None
    cells = [cell for cell in judged_cells(column).tolist() if not is_missing(as_string(cell))]
    parsed = [parse(cell) for cell in cells]
    units = Counter(amount.unit for amount in parsed if amount)
    unit = max(units, key=lambda name: (units[name], name), default="")
    read = [amount if amount and amount.unit in ("", unit) else None for amount in parsed]
    amounts = [amount for amount in read if amount]
    strays = {as_string(cell) for cell, amount in zip(cells, read, strict=True) if not amount}
    n_values = len({tuple(amount.values.values()) for amount in amounts})
    placeholders = len(strays) <= MAX_PLACEHOLDERS and n_values >= MIN_VALUES_BESIDE_PLACEHOLDERS
    if len(amounts) < MIN_READABLE_SHARE * len(cells) and not placeholders:
        return None
    marks = Counter(mark for amount in amounts if len(amount.values) == 1 for mark in amount.values)
    style = {"unit": unit, "strays": bool(strays)}
    decimal = max(marks, key=lambda mark: (marks[mark], mark), default=None)
    return {"decimal": decimal} | {key: value for key, value in style.items() if value}


def likely_decimal_mark(column: pd.Series) -> str:
    """For a column in which every mark has three digits after it, as in 1,200 or 1.200.

    The cells without a mark show what it means: beside 950, 1,200 is a thousand and more; beside
    5400, it is not.
    """
    if column.dtype.kind != "O":
        return "."
    cells = judged_cells(column)
    cells = arrow_strings(cells).unique().to_pylist() if cells.dtype == "str" else cells.tolist()
    written = "\n".join(cell for cell in cells if isinstance(cell, str))
    commas, points = re.findall(r"\d+,\d{3}", written), re.findall(r"\d+\.\d{3}", written)
    if not (commas or points):
        return "."
    plain = {int(digits) for digits in re.findall(r"(?<![\d.,-])\d{3,18}(?![\d.,])", written)}
    if commas and max(plain, default=0) >= 1000:
        raise _ambiguous(column, commas[0], ",")
    if commas or not 100 <= max(plain, default=0) < 1000:
        return "."
    # A program that writes 950.000 as 950 would write 1.200 as 1.2.
    keeps_zeros = any(cell.endswith("0") for cell in points)
    if keeps_zeros and len(plain) > 1:
        return ","
    if keeps_zeros or max(map(float, points)) < max(plain) / 2:
        raise _ambiguous(column, points[0], ".")
    return "."


def _ambiguous(column: pd.Series, cell: str, mark: str) -> InputError:
    return InputError(
        f"Column {column.name!r} is ambiguous: the {mark!r} in {cell!r} could mark thousands or "
        "decimals. Write its numbers without thousands separators, and with a decimal point."
    )
