"""Deciding what each column of a table holds, and how it is written."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from kingdra_tf.data import column_names, dates, number_styles, numbers
from kingdra_tf.data.cells import (
    MIN_READABLE_SHARE,
    arrow_strings,
    as_string,
    as_strings,
    judged_cells,
    string_series,
)
from kingdra_tf.data.column import Column
from kingdra_tf.data.vector_cells import is_vector_column
from kingdra_tf.errors import InputError

MAX_CATEGORIES = 100
MIN_SERIAL_ROWS = 11  # Fewer whole numbers may well be distinct and close by chance.
MIN_CODE_DIGITS = 4
MIN_PROSE_WORDS, MIN_PHRASE_WORDS = 3, 1.5  # In a cell, on average.
UNSPACED_SCRIPT = "[\u0e00-\u0e7f\u3040-\u9fff]{5}"  # Thai, Japanese and Chinese.
NAME_PART = r"(\p{Lu}[\pL'’.-]*,?|van|von|der?|den|da|di|del|la|le|bin|al)"
PROPER_NAME = rf"^{NAME_PART}( {NAME_PART}){{0,4}}$"
COMPACT_DATES = (1900_01_01, 2100_12_31)


def category_names(column: pd.Series) -> pd.Series:
    """Cells without the differences of case and outer space that do not make another category."""
    return string_series(column).str.normalize("NFKC").str.strip().str.lower()


def infer_columns(table: pd.DataFrame, chosen: bool, strict: bool = True) -> list[Column]:
    """Each column's kind and style, with the role that such a column has among others.

    Args:
        chosen: Whether the user named these columns, so that none is taken for an id.
        strict: Whether a number that could be read in two ways is refused.
    """
    found = [(cells, _number_style(cells)) for _, cells in table.items()]
    marks = {style["decimal"] for _, style in found if style} - {None}
    # A table made from an array has no names, and is to be clustered as that array is.
    from_array = all(name.isdigit() for name in table) and all(style for _, style in found)
    columns = []
    for cells, style in found:
        if style is None:
            columns.append(_from_words(cells, chosen))
            continue
        if style["decimal"] is None:
            style["decimal"] = next(iter(marks)) if len(marks) == 1 else _mark(cells, strict)
        is_index = cells.name == "column_1" and "column_2" not in table and len(found) > 1
        columns.append(_from_numbers(cells, style, chosen or from_array, is_index))
    return columns


def _number_style(cells: pd.Series) -> numbers.Style | None:
    return None if _is_boolean(cells) else number_styles.infer_style(cells)


def _mark(cells: pd.Series, strict: bool) -> str:
    try:
        return number_styles.likely_decimal_mark(cells)
    except InputError:
        if strict:
            raise
        return "."


def _is_boolean(cells: pd.Series) -> bool:
    if cells.dtype.kind != "O":
        return cells.dtype.kind == "b"
    words = {"true", "false"}
    if not len(cells) or as_string(cells.iloc[0]).strip().lower() not in {*words, ""}:
        return False
    return set() < set(category_names(judged_cells(cells))) - {""} <= words


def _from_numbers(cells: pd.Series, style: dict[str, Any], chosen: bool, is_index: bool) -> Column:
    name, values = str(cells.name), numbers.read_numbers(cells, style)
    filled = values[~np.isnan(values)]
    if len(filled) < len(values) and set(filled[:1]) == {1} and (filled == 1).all():
        return Column(name, "number", "feature", style | {"blank": 0})
    if not len(filled) or filled.min() == filled.max():
        return Column(name, "constant", "ignored", style if len(filled) == len(values) else {})
    if "unit" in style or not (np.isfinite(filled).all() and (filled == np.floor(filled)).all()):
        return Column(name, "number", "feature", style)
    in_range = COMPACT_DATES[0] <= filled.min() and filled.max() <= COMPACT_DATES[1]
    if in_range and (date_style := dates.infer_style(cells)):
        return Column(name, "date", "feature", date_style)
    n_distinct = len(np.unique(filled))
    is_code = is_index or column_names.suggests_code(name) or _is_zero_padded(cells)
    repeats = n_distinct <= len(filled) / 2
    is_label = isinstance(cells.dtype, pd.CategoricalDtype) or (is_code and not is_index)
    if is_label and repeats and (chosen or n_distinct <= MAX_CATEGORIES):
        return Column(name, "category", "feature", {"digits": True})
    serial = n_distinct == len(values) >= MIN_SERIAL_ROWS and np.ptp(filled) < 1.5 * len(values)
    if (is_code or serial) and not chosen:
        return Column(name, "id", "ignored")
    return Column(name, "number", "feature", style)


def _is_zero_padded(cells: pd.Series) -> bool:
    """No one writes an amount as 02134. Fewer digits may be a month or a bearing."""
    if cells.dtype != "str":
        return False
    strings = arrow_strings(cells).unique()
    padded = strings.filter(compute.starts_with(strings, "0")).to_pylist()
    return any(len(cell) >= MIN_CODE_DIGITS and cell.isdigit() for cell in padded)


def _from_words(cells: pd.Series, chosen: bool) -> Column:
    name = str(cells.name)
    if is_vector_column(cells):
        return Column(name, "vector", "feature")
    folded = category_names(cells)
    if folded.nunique() < 2:
        return Column(name, "constant", "ignored")
    if _is_boolean(cells):
        return Column(name, "category", "feature", {"boolean": True})
    if date_style := dates.infer_style(cells):
        return Column(name, "date", "feature", date_style)
    counts = folded[folded != ""].value_counts()
    repeats = len(counts) <= counts.sum() / 2 or len(counts) == 1
    if repeats and len(counts) <= MAX_CATEGORIES:
        return Column(name, "category", "feature")
    written = _filled_cells(cells)
    is_name = _holds_names(name, written)
    min_words = MIN_PHRASE_WORDS if column_names.suggests_prose(name) else MIN_PROSE_WORDS
    if _is_prose(written, min_words) and not is_name:
        return Column(name, "text", "feature")
    is_code = column_names.suggests_code(name) or _share(written, r"[\d@]") > 0.5
    mostly_common = counts.iloc[:MAX_CATEGORIES].sum() >= counts.sum() / 2
    if repeats and (chosen or (mostly_common and not is_code and not is_name)):
        return Column(name, "category", "feature")
    if chosen:
        return Column(name, "text", "feature")
    return Column(name, "id", "ignored") if is_code else Column(name, "name", "description")


def _filled_cells(cells: pd.Series) -> pa.Array:
    stripped = (
        re.sub(r"\s+", " ", cell[:1000]).strip() for cell in as_strings(judged_cells(cells))
    )
    return pa.array([cell for cell in stripped if cell] or [""], pa.string())


def _share(written: pa.Array, pattern: str) -> float:
    return compute.mean(compute.match_substring_regex(written, pattern)).as_py()


def _mean_count(written: pa.Array, pattern: str) -> float:
    return compute.mean(compute.count_substring_regex(written, pattern)).as_py()


def _is_prose(written: pa.Array, min_words: float) -> bool:
    """Words need letters, so that phone numbers and dates are not prose."""
    words = min(_mean_count(written, " ") + 1, _mean_count(written, r"[\pL\pM]+"))
    return words >= min_words or _share(written, UNSPACED_SCRIPT) > 0.5


def _holds_names(name: str, written: pa.Array) -> bool:
    if column_names.suggests_prose(name):
        return False
    is_short = _mean_count(written, " ") < (8 if _share(written, r"\d") > 0.5 else 3)
    if column_names.suggests_person_or_place(name) and is_short:
        return True
    return _share(written, PROPER_NAME) >= MIN_READABLE_SHARE and _mean_count(written, " ") > 0.5


def as_lone_column(column: Column, cells: pd.Series) -> Column:
    """With nothing else to go by, short texts such as job titles are read for their meaning."""
    if column.kind not in ("category", "name", "id") or column.style:
        return column
    if column.kind == "name" or _is_prose(_filled_cells(cells), MIN_PHRASE_WORDS):
        return replace(column, kind="text", role="feature")
    return column
