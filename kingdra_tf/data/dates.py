"""Dates as points in time, in seconds since 1970. One without a time zone counts as UTC.

A column's style has `day_first`, for dates such as 03/04/2024, and the `format` of most cells.
"""

import re
import warnings
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
from dateutil import parser
from pandas.tseries.api import guess_datetime_format

from kingdra_tf.data.cells import (
    MIN_READABLE_SHARE,
    as_strings,
    is_missing,
    judged_cells,
    string_series,
)

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
DAY = r"\d\d?(?:st|nd|rd|th)?"
# The parser would also take "May", "3" or the version "1.2.10" for a date, so shape comes first.
DATE = re.compile(
    r"(?:[a-z]{3,9},? )?(?:\d{4}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d(?:-\d\d|\d{4})"
    r"|\d\d?[-/]\d\d?[-/]\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
    rf"|(?:{DAY}[-/. ]+)?{MONTH}[-/, ]+\d\d(?:\d\d)?|{MONTH} +{DAY}(?: [\d:]{{8}})?,? \d{{4}})"
    r"(?:(?:t|,? +(?:at )?)\d[\d:.,+\-/() a-z]{0,32})?",
    re.IGNORECASE,
)
DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d/.:-])(\d\d?)([-/.])(\d\d?)\2\d\d")


def read_dates(cells: pd.Series, style: dict[str, Any]) -> np.ndarray:
    """float64, with NaN for a cell that holds no date. Each depends on its own cell alone."""
    if cells.dtype.kind == "M":
        return _seconds(cells)
    places, distinct = pd.factorize(string_series(cells).str.strip())
    seconds = np.full(len(distinct), np.nan)
    left = np.array(distinct.str.fullmatch(DATE.pattern, case=False), bool)
    for form in filter(None, (style.get("format"), "ISO8601")):
        dates = pd.to_datetime(distinct[left], format=form, errors="coerce", utc=True)
        seconds[left] = _seconds(pd.Series(dates))
        left &= np.isnan(seconds)
    seconds[left] = [_parse(cell, style.get("day_first", False)) for cell in distinct[left]]
    return seconds[places]


def _seconds(dates: pd.Series) -> np.ndarray:
    naive = pd.to_datetime(dates, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
    return (naive - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _parse(cell: str, day_first: bool) -> float:
    try:
        date = parser.parse(
            cell,
            default=EPOCH,
            dayfirst=day_first and not cell[:4].isdigit(),
            tzinfos=lambda name, offset: offset or 0,  # Else "EST" would depend on the machine.
        )
        return date.timestamp()
    except (ValueError, OverflowError):
        return np.nan


def infer_style(column: pd.Series) -> dict[str, Any] | None:
    """None if the column is not of dates."""
    if column.dtype.kind == "M":
        return {"day_first": False}
    cells = [cell.strip() for cell in as_strings(judged_cells(column)) if not is_missing(cell)]
    shaped = [cell for cell in cells if DATE.fullmatch(cell)]
    if not shaped or len(shaped) < MIN_READABLE_SHARE * len(cells):
        return None
    day_first = _day_comes_first(shaped)
    style: dict[str, Any] = {"day_first": day_first}
    with warnings.catch_warnings(action="ignore"):  # It warns of an order that was not asked for.
        form = guess_datetime_format(shaped[0], dayfirst=day_first)
    # The format is only a quick way to the parser's answer, so it must have the same order.
    if form and "%Z" not in form and (form.find("%d") < form.find("%m")) == day_first:
        style["format"] = form
    read = ~np.isnan(read_dates(pd.Series(shaped, dtype="str"), style))
    return style if read.sum() >= MIN_READABLE_SHARE * len(cells) else None


def _day_comes_first(cells: list[str]) -> bool:
    found = [match for cell in cells if (match := DAY_OR_MONTH_FIRST.search(cell))]
    if not found:
        return False
    first, second = (np.array([int(match[group]) for match in found]) for group in (1, 3))
    if max(first.max(), second.max()) > 12:
        return bool((first > 12).sum() > (second > 12).sum())
    # With no day past the 12th: points are a day-first habit, and monthly dates fall on the 1st.
    return found[0][2] == "." or bool(first.max() == 1 < second.max())
