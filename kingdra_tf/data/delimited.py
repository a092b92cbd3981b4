"""CSV and TSV files."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import pandas as pd

from kingdra_tf.data.grids import MalformedRow, table_from_rows
from kingdra_tf.data.header import MAX_ROWS_TO_HEADER
from kingdra_tf.data.text_files import TextFile, suffix_of
from kingdra_tf.runtime import limits

SEPARATORS = ",;\t|"
SNIFFED_LINES, SNIFFED_CHARACTERS = 100, 20_000
BYTES_PER_FILE_BYTE = 4  # While it is read: each cell takes its characters and an 8-byte offset.
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*')  # Excel's.
NO_SEPARATOR = "\x1f"  # A control character, which no text holds.
MAX_FOOTER_SHARE = (
    0.1  # Of the lines of a table with several columns, those that may have one cell.
)
DECIMAL_COMMA = re.compile(r"-?\d+(,\d+)?\s*")
BACKSLASHED = re.compile(r'\\([\\"])')


def read_delimited(file: TextFile, notes: list[str]) -> pd.DataFrame:
    """Takes the first way of quoting under which the whole file is a table."""
    needed = BYTES_PER_FILE_BYTE * file.path.stat().st_size
    limits.require_memory(needed, f"Unlike a Parquet file, {file.path}")
    errors = []
    with _long_fields():
        dialect = _sniff(file)
        may_be_bare = dialect["delimiter"] in ("\t", NO_SEPARATOR)
        quotings = ["doubled", "backslashed", *(["none"] if may_be_bare else [])]
        for quoting in quotings:
            found: list[str] = []
            try:
                file.require_few_rows(islice(filter(None, _rows(file, dialect, quoting)), 1, None))
                table = table_from_rows(_rows(file, dialect, quoting), file.path, found)
            except MalformedRow as error:
                errors.append(error)
            else:
                notes += found
                return table
    raise errors[0]


def _sniff(file: TextFile) -> dict[str, Any]:
    import clevercsv  # Slow to load, which other inputs should not pay for.

    lines = [line for line in islice(file.lines(), SNIFFED_LINES) if line.strip()] or [""]
    sample = "".join(lines)[:SNIFFED_CHARACTERS]
    if declared := SEPARATOR_LINE.fullmatch(lines[0]):
        separator = declared[1]
    else:
        unspaced = re.sub(r'(?<=[,;|]) +"', '"', sample)  # The sniffer knows no padded quotes.
        dialect = sample and clevercsv.Sniffer().sniff(unspaced, delimiters=list(SEPARATORS))
        usual = "," if suffix_of(file.path) == ".csv" else "\t"
        separator = (dialect and dialect.delimiter) or usual
        if _is_one_column(lines, separator):
            separator = NO_SEPARATOR
    is_padded = lines[0].count(separator) == lines[0].count(f"{separator} ") > 0
    has_padded_quote = re.search(f'{re.escape(separator)} +"[^"]', sample) is not None
    return {"delimiter": separator, "skipinitialspace": is_padded or has_padded_quote}


def _is_one_column(lines: list[str], separator: str) -> bool:
    """Whether the separator is only punctuation in texts, or the decimal mark of one column."""
    header, *rows = csv.reader(lines, delimiter=separator)
    lower = rows[min(len(rows) // 2, MAX_ROWS_TO_HEADER) :]
    is_sentence = all(cell.startswith(" ") for cell in header[1:]) and any(
        " " in cell.strip() for cell in header
    )
    if (len(header) > 1 and not is_sentence) or not lower:
        return False
    has_whole_lines = sum(len(row) == 1 for row in lower) > MAX_FOOTER_SHARE * len(lower) + 1
    return has_whole_lines or all(DECIMAL_COMMA.fullmatch(line) for line in lines[1:])


def _rows(file: TextFile, dialect: dict[str, Any], quoting: str) -> Iterator[list[str]]:
    lines = file.lines()
    if quoting == "backslashed":  # The `csv` module's own escapes would drop every backslash.
        lines = (BACKSLASHED.sub(lambda m: '""' if m[1] == '"' else "\\", line) for line in lines)
    mode: Any = csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL
    reader = csv.reader(lines, quoting=mode, strict=True, **dialect)
    try:
        first = next(reader, [])
        yield [] if SEPARATOR_LINE.fullmatch(dialect["delimiter"].join(first)) else first
        yield from reader
    except csv.Error as error:
        raise MalformedRow(
            f"{file.path} has an unbalanced quote by line {reader.line_num}: {error}."
        ) from None


@contextmanager
def _long_fields() -> Iterator[None]:
    """Lifts the `csv` module's limit on a cell's length, which is global, for the block alone."""
    before = csv.field_size_limit(2**30)
    try:
        yield
    finally:
        csv.field_size_limit(before)
