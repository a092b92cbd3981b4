"""Writing CSV and TSV files in which text stays text."""

import csv
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TextIO

from kingdra_tf.runtime.files import atomic_write

FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
# A spreadsheet reads these as values: signed amounts in any locale, and a dash for "nothing".
SIGNED_NUMBER = re.compile(
    r" *[+-][$€£¥₹]?[.,]?\d+(?:[.,]\d+|[\s'’]\d{3})*(?:[eE][+-]?\d+)?\s?[%$€£¥₹]?|-"
)


def escape_formula(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{text}" if FORMULA_START.match(text) and not SIGNED_NUMBER.fullmatch(text) else text


def write_columns(file: TextIO, columns: Mapping[str, Iterable[Any]], delimiter: str = ",") -> None:
    """Writes a header and the rows. The caller has escaped the cells that may hold users' text."""
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerow(map(escape_formula, columns))
    writer.writerows(zip(*columns.values(), strict=True))


def write_csv(path: Path, columns: Mapping[str, Iterable[Any]]) -> None:
    """`write_columns` to a UTF-8 file that appears whole or not at all."""
    with atomic_write(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        write_columns(file, columns)
