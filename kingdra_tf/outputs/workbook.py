"""Writing a table as an Excel workbook, with numbers and dates as such and no formulas."""

import re
from collections.abc import Callable, Collection
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from kingdra_tf.errors import InputError
from kingdra_tf.outputs.table_cells import as_texts, exact_number

MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARACTERS = 1_048_575, 16_384, 32_767  # Excel's, bar the header.
COLUMN_WIDTHS = 10, 50
MEASURED_ROWS = 200
FIRST_DATE = datetime(1900, 3, 1)  # Excel has no earlier years, and a leap day too many in 1900.
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d)?", re.ASCII)
MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def check(table: pd.DataFrame, added_columns: int) -> None:
    """Refuses a table that a sheet cannot hold whole."""
    remedy = "Write a .csv or .parquet file instead."
    sizes = ("rows", len(table), MAX_ROWS), ("columns", table.shape[1] + added_columns, MAX_COLUMNS)
    for what, size, limit in sizes:
        if size > limit:
            raise InputError(f"A workbook holds at most {limit:,} {what}; got {size:,}. {remedy}")
    for name, column in table.items():
        if column.dtype.kind == "O":
            longest = max(map(len, as_texts(column)), default=0)
            if longest > MAX_CELL_CHARACTERS:
                raise InputError(
                    f"A workbook's cell holds at most {MAX_CELL_CHARACTERS:,} characters; column "
                    f"{name!r} has one of {longest:,}. {remedy}"
                )


def write(path: Path, table: pd.DataFrame, numeric: Collection[str]) -> None:
    """`numeric` names the columns of strings that are known to have a decimal point."""
    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        style = cache(lambda pattern: book.add_format({"num_format": pattern}))
        bold = book.add_format({"bold": True})
        texts = [as_texts(table[name]) for name in table]
        pairs = zip(table, texts, strict=True)
        values = [_values(table[name], own, name in numeric) for name, own in pairs]
        for place, name in enumerate(table):
            longest = max(map(len, [name, *texts[place][:MEASURED_ROWS]]))
            sheet.set_column(place, place, sorted([longest + 3, *COLUMN_WIDTHS])[1])
            _write_text(sheet, 0, place, name, bold)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
        for row in range(len(table)):
            for place, (own_texts, own_values) in enumerate(zip(texts, values, strict=True)):
                _write_cell(sheet, row + 1, place, own_texts[row], own_values[row], style)


def _values(column: pd.Series, texts: list[str], known_numeric: bool) -> list[Any]:
    """Each cell's value, or None where it stays text. A column of codes stays text whole."""
    held = pd.api.types.infer_dtype(column[np.array(texts, object) != ""])
    if held == "boolean":
        return [text == "True" if text else None for text in texts]
    filled = [text for text in texts if text]
    if all(map(ISO_DATE.fullmatch, filled)):
        return [_date(text) for text in texts]
    numbers = [exact_number(text) for text in texts]
    others = [text for text, number in zip(texts, numbers, strict=True) if text and number is None]
    dotted = [text for text in filled if "." in text]
    holds_codes = any(text.lstrip("+-").isdigit() for text in others)
    may_group = held == "string" and not known_numeric
    doubtful = may_group and dotted and all(map(MAYBE_THOUSANDS.fullmatch, dotted))
    if holds_codes or doubtful or 2 * len(others) > len(filled):
        return [None] * len(texts)
    return numbers


def _date(text: str) -> datetime | None:
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        return None
    return date if date >= FIRST_DATE else None


class _AllDigits(float):
    """XlsxWriter formats numbers to 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return repr(self)


def _write_cell(
    sheet: Any, row: int, place: int, text: str, value: Any, style: Callable[[str], Any]
) -> None:
    if isinstance(value, datetime):
        pattern = "yyyy-mm-dd hh:mm:ss" if ":" in text else "yyyy-mm-dd"
        sheet.write_datetime(row, place, value, style(pattern))
    elif isinstance(value, bool):
        sheet.write_boolean(row, place, value)
    elif isinstance(value, int):  # Without a format, 12 digits or more are shown as 1.23E+11.
        sheet.write_number(row, place, value, style("0"))
    elif value is not None:
        padded = text.endswith("0") and "e" not in text
        pattern = "0." + "0" * len(text.partition(".")[2]) if padded else "General"
        sheet.write_number(row, place, _AllDigits(value), style(pattern))
    elif text:
        _write_text(sheet, row, place, text)


def _write_text(sheet: Any, row: int, place: int, text: str, style: Any = None) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy such a string into the file as markup. It escapes one in pieces.
        sheet.write_rich_string(row, place, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, place, text, style)
