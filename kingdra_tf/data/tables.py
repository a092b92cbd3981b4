"""Table files to a DataFrame whose text cells are exactly as written."""

import csv
import gzip
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import clevercsv
import pandas as pd
from pyarrow import parquet

from kingdra_tf.data.cells import as_numbers, as_string
from kingdra_tf.errors import InputError
from kingdra_tf.runtime import limits

DELIMITED = {".csv", ".tsv", ".tab"}
SPREADSHEETS = {".xlsx", ".xlsm", ".xls", ".ods"}
JSON_LINES = {".jsonl", ".ndjson"}
SUFFIXES = DELIMITED | SPREADSHEETS | JSON_LINES | {".parquet"}
SNIFFED_CHARACTERS = 20_000
BYTES_PER_CELL = 130  # While a delimited file is read.
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")  # StringIO would take four bytes a character.


def suffix_of(path: Path) -> str:
    """In lower case. Text formats may be gzipped, and go by the suffix before `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_text(path: Path) -> str:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        limits.require("bytes in a file of text", file.seek(0, io.SEEK_END), str(path))
        file.seek(0)
        data = file.read()
    match = charset_normalizer.from_bytes(data, preemptive_behaviour=False).best()
    if match is None:
        raise InputError(f"{path} is not text in any known encoding.")
    return str(match).replace("\0", "")


def read_lines(path: Path) -> Iterator[str]:
    text = read_text(path)
    _require_few_rows(text, (line for line in _lines(text) if line.strip()), path)
    return (line.rstrip("\r\n") for line in _lines(text))


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in LINE.finditer(text))


def _require_few_rows(text: str, rows: Iterator[object], path: Path) -> None:
    """Counts the rows without keeping them, if there are line ends enough for too many."""
    if max(text.count("\n"), text.count("\r")) > limits.LIMITS["rows"]:
        limits.require("rows", sum(1 for _ in rows), str(path))


def read_table(path: Path, notes: list[str]) -> pd.DataFrame:
    """Reads by suffix, and adds to `notes` anything that was left out."""
    suffix = suffix_of(path)
    if suffix == ".parquet":
        metadata = parquet.read_metadata(path)
        limits.require("rows", metadata.num_rows, str(path))
        table = pd.read_parquet(path)
        return table.reset_index(drop=not any(table.index.names))
    if suffix in JSON_LINES:
        return pd.DataFrame(_records(path), dtype=object)
    if suffix in DELIMITED:
        with _long_fields():
            return _under_header(_delimited(path), path, notes)
    book = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="calamine")
    name = max(book, key=lambda sheet: book[sheet].size)
    if sum(sheet.size > 0 for sheet in book.values()) > 1:
        notes.append(f"Read the largest sheet, {name!r}, of {len(book)}.")
    grid = [[as_string(cell) for cell in row] for row in book[name].to_numpy().tolist()]
    return _under_header(grid, path, notes)


def _records(path: Path) -> list[dict]:
    records = []
    for number, line in enumerate(read_lines(path), start=1):
        try:
            records += [dict(json.loads(line).items())] if line.strip() else []
        except (json.JSONDecodeError, AttributeError):
            raise InputError(f"Line {number} of {path} is not a JSON object.") from None
    return records


@contextmanager
def _long_fields() -> Iterator[None]:
    """Lifts the `csv` module's limit on a cell's length, which is global, for the block alone."""
    before = csv.field_size_limit(2**30)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _delimited(path: Path) -> list[list[str]]:
    text = read_text(path)
    dialect = clevercsv.Sniffer().sniff(text[:SNIFFED_CHARACTERS], delimiters=list(",;\t|"))
    delimiter = (dialect and dialect.delimiter) or ","
    # In tab-separated files a quote is usually just a character.
    unquoted = dialect and delimiter == "\t" and not dialect.quotechar
    quoting: Any = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
    filled = filter(None, csv.reader(_lines(text), delimiter=delimiter, quoting=quoting))
    _require_few_rows(text, islice(filled, 1, None), path)
    limits.require_memory(BYTES_PER_CELL * text.count(delimiter), f"Unlike a Parquet file, {path}")
    reader = csv.reader(_lines(text), delimiter=delimiter, quoting=quoting, strict=True)
    try:
        return list(reader)
    except csv.Error as error:
        raise InputError(
            f"{path} has an unbalanced quote by line {reader.line_num}: {error}."
        ) from None


def _under_header(grid: list[list[str]], path: Path, notes: list[str]) -> pd.DataFrame:
    """Finds the header below any title, and drops blank rows and columns."""
    numbered = [(n, row) for n, row in enumerate(grid, start=1) if any(map(str.strip, row))]
    if not numbered:
        limits.require_enough_rows(0)
    filled = [sum(bool(cell.strip()) for cell in row) for _, row in numbered[:200]]
    usual = max(Counter(filled).items(), key=lambda item: item[::-1])[0]
    # A header may leave one cell empty, above an index column.
    first = next(i for i, count in enumerate(filled) if count >= min(usual, max(usual - 1, 2)))
    if first:
        notes.append(f"Skipped {first} line(s) above the header.")
    top = numbered[first][1]
    limits.require("columns in a table", len(top), str(path))
    header = [cell.strip() for cell in top]
    named = [cell for cell in header if cell]
    numbers = as_numbers(pd.Series(named))
    years = all(len(cell) == 4 and cell.isdigit() for cell in named) and named == sorted(set(named))
    if numbers is None or years or named == [str(i) for i in range(len(named))]:
        body = [(n, row) for n, row in numbered[first + 1 :] if row != top]
    else:
        notes.append("The first row holds numbers, so it was taken as data, not as a header.")
        header, body = [""] * len(header), numbered[first:]
    for number, row in body:
        if any(map(str.strip, row[len(header) :])):
            raise InputError(
                f"Row {number} of {path} has {len(row)} cells, but the header has {len(header)}. "
                "Put quotes around text that holds the separator."
            )
    if body and "".join(body[-1][1][:1]).strip(" :").lower() in ("total", "totals", "grand total"):
        notes.append(f"Skipped row {body.pop()[0]}, a total.")
    names = [name or f"column_{place}" for place, name in enumerate(header, start=1)]
    rows = [(row + [""] * len(names))[: len(names)] for _, row in body]
    table = pd.DataFrame(rows, columns=names, dtype="str")
    return table.loc[:, [bool(name) or table.iloc[:, i].any() for i, name in enumerate(header)]]
