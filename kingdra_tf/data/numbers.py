"""Numbers as people write them: decimal commas, grouped thousands, currencies, units, durations.

A column's style is `{"decimal": "." or ","}`, with these where they apply: `unit`; `blank`, the
value of an empty cell in a flag; `strays`, if some cells held words.
"""

import re
import unicodedata
from contextlib import suppress
from decimal import Decimal
from functools import cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from babel import Locale
from babel.numbers import list_currencies, parse_decimal
from pyarrow import compute

from kingdra_tf.data.cells import (
    arrow_strings,
    as_string,
)

Style = dict[str, Any]

LOCALES = {".": "en", ",": "de"}  # One for each decimal mark; the other mark groups thousands.
WELL_FORMED = {
    ".": re.compile(r"(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|\d*)(?:\.\d*)?(?:[eE][+-]?\d{1,3})?"),
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?(?:[eE][+-]?\d{1,3})?"),
}
AMOUNT = re.compile(
    r"(?P<sign>[+-]?) ?(?P<before>[^\d\s+.,-]{1,4}\.? ?)??(?P<inner_sign>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,]|[ '’](?=\d{3}(?!\d)))*(?:[eE][+-]?\d+)?)"
    r"(?P<after> ?/?[^\d\s.,+/:_#@()\[\]-][^\d\s,@-]{0,10}[23]?)?\+?"
)
DURATION = re.compile(r"(?i)(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?")
MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "bn": 1e9}
LETTERED_CURRENCIES = {"Rs", "Rp", "RM", "kr", "Fr", "zł", "Kč", "Ft"}
WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "-inf": -np.inf, "infinity": np.inf}


class Amount(NamedTuple):
    """A cell's value for each decimal mark that could be its own, and its unit."""

    values: dict[str, float]
    unit: str = ""


def parse(cell: Any) -> Amount | None:
    """None if the cell is not a number in any style."""
    if isinstance(cell, Real | Decimal | np.bool_):
        value = float(str(cell)) if type(cell) is int else float(cell)  # An int may overflow.
        return None if np.isnan(value) else Amount(dict.fromkeys(LOCALES, value))
    text = unicodedata.normalize("NFKC", as_string(cell)).strip().replace("\u2212", "-")
    if text.lower() in WORDS:
        return Amount(dict.fromkeys(LOCALES, WORDS[text.lower()]))
    if duration := DURATION.fullmatch(text):
        days, hours, minutes, seconds = (float(part or 0) for part in duration.groups()[:4])
        if duration[5]:
            hours = hours % 12 + (12 if duration[5].lower() == "pm" else 0)
        total = ((days * 24 + hours) * 60 + minutes) * 60 + seconds
        return Amount(dict.fromkeys(LOCALES, total), "second")
    match = AMOUNT.fullmatch(re.sub(r"^\((.*)\)$", r"-\1", text))
    if not match or (match["before"] and not _is_currency(match["before"])):
        return None
    factor, unit = -1.0 if "-" in match["sign"] + match["inner_sign"] else 1.0, match["after"] or ""
    if unit in MULTIPLES:
        factor, unit = factor * MULTIPLES[unit], ""
    elif unit.strip() == "%" or _is_currency(f"{unit.strip()} "):
        unit = ""
    digits = re.sub("[ '’]", "", match["digits"])
    values = {
        mark: factor * float(parse_decimal(digits, _locale(mark)))
        for mark, form in WELL_FORMED.items()
        if form.fullmatch(digits)
    }
    return Amount(values, re.sub(r"(?<=\w\w)s$", "", unit.strip(" .").lower())) if values else None


@cache
def _locale(mark: str) -> Locale:
    return Locale(LOCALES[mark])


@cache
def _is_currency(text: str) -> bool:
    """A code needs a space after it, since `CAD001` is more likely an id than a price."""
    return (
        any(unicodedata.category(character) == "Sc" for character in text)
        or text.strip(". ") in LETTERED_CURRENCIES
        or (text.endswith(" ") and text.strip() in list_currencies())
    )


def read_numbers(cells: pd.Series, style: Style) -> np.ndarray:
    """float64, with NaN for a cell that holds no number. Each depends on its own cell alone."""
    mark = style["decimal"]
    if cells.dtype == object:
        cells = as_machine_numbers(cells)
    if cells.dtype.kind == "m":
        values = cells.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
    elif cells.dtype.kind in "biuf":
        values = cells.to_numpy(np.float64, na_value=np.nan)
    elif cells.dtype == "str":
        values = _read_strings(arrow_strings(cells), mark, style.get("unit", ""))
    else:
        values = np.array([_value(cell, mark, style.get("unit", "")) for cell in cells], np.float64)
    return np.where(np.isnan(values), style["blank"], values) if "blank" in style else values


def as_machine_numbers(cells: pd.Series) -> pd.Series:
    """Python numbers, as JSON and workbooks give, in bulk; any other objects as they are."""
    if pd.api.types.infer_dtype(cells) in ("floating", "integer", "mixed-integer-float"):
        with suppress(OverflowError, TypeError):
            return cells.astype(np.float64)
    return cells


def _read_strings(cells: pa.Array, mark: str, unit: str) -> np.ndarray:
    """Casts the commonest forms in bulk, and parses each other cell once."""
    if mark == "." and (values := plain_numbers(cells)) is not None:
        return values
    group = "," if mark == "." else r"\."
    digits = rf"([0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+)([{mark}][0-9]+)?"
    form = rf"^-?([$€£¥₹] ?)?{digits}( ?[%€])?$"
    plain = compute.match_substring_regex(cells, form).fill_null(False)
    bare = compute.replace_substring_regex(
        compute.if_else(plain, cells, None), f"[^0-9{mark}-]", ""
    )
    values = np.array(compute.replace_substring(bare, mark, ".").cast(pa.float64()), np.float64)
    others = cells.filter(compute.invert(plain)).fill_null("")
    distinct = others.unique()
    parsed = np.array([_value(cell, mark, unit) for cell in distinct.to_pylist()], np.float64)
    values[~np.array(plain, bool)] = parsed[np.array(compute.index_in(others, distinct), int)]
    return values


def plain_numbers(cells: pa.Array) -> np.ndarray | None:
    """The quick way, if every cell is as a program writes a number."""
    try:
        return np.array(cells.cast(pa.float64()), np.float64)
    except pa.ArrowInvalid:
        return None


def _value(cell: Any, mark: str, unit: str) -> float:
    amount = parse(cell)
    if amount is None or amount.unit not in ("", unit):
        return np.nan
    # A cell such as "1,5" has one reading, whatever the column's style.
    return amount.values.get(mark, next(iter(amount.values.values())))
