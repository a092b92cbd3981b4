"""JSON and JSON Lines files, with nested fields as columns named like `user.age`."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from kingdra_tf.data.text_files import TextFile
from kingdra_tf.errors import InputError
from kingdra_tf.runtime import limits

BETWEEN_VALUES = re.compile(r"(?:[\s,]+|//.*)*")


def read_json(file: TextFile, notes: list[str]) -> pd.DataFrame:
    """Goes by the content, since either suffix is used for either layout."""
    file.require_few_rows(line for line in file.lines() if line.lstrip().startswith("{"))
    text = "".join(file.lines())
    values = list(_values(text, file))
    if len(values) == 1:
        return table_from_records(_records_of(values[0][1], notes))
    for start, value in values:
        if isinstance(value, dict) != isinstance(values[0][1], dict):
            line = text.count("\n", 0, start) + 1
            raise InputError(f"Line {line} of {file.path} is another kind of value than the first.")
    return table_from_records(value for _, value in values)


def _values(text: str, file: TextFile) -> Iterator[tuple[int, Any]]:
    """Each top-level value, after where it starts."""
    decoder, end = json.JSONDecoder(strict=False), 0
    while (gap := BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        try:
            value, end = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise InputError(
                f"Line {error.lineno} of {file.path} is not valid JSON: {error.msg}."
            ) from None
        yield gap.end(), value


def _records_of(document: Any, notes: list[str]) -> list[Any]:
    """The rows of a file that is one value: a list, a list under a key, or pandas's layouts."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if {"columns", "data"} <= document.keys() <= {"columns", "data", "index"}:
        return [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
    parts = list(document.values())
    if parts and all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        if all(key.isdigit() for key in parts[0]):
            return [{name: part[key] for name, part in document.items()} for key in parts[0]]
        if len(parts) > 1:
            return [{"key": key} | part for key, part in document.items()]
    tables = [
        key
        for key, part in document.items()
        if isinstance(part, list) and part and all(isinstance(item, dict) for item in part)
    ]
    if len(tables) == 1:
        notes.append(f"Read the records under {tables[0]!r}.")
        return document[tables[0]]
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    return [document]


def table_from_records(records: Iterable[Any]) -> pd.DataFrame:
    """Cells keep their Python types, so that a long whole number beside a null stays exact."""
    rows = [dict(_fields(record)) for record in records]
    limits.require("columns in a table", len(set().union(*rows)))
    return pd.DataFrame(rows, dtype=object)


def _fields(record: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if not isinstance(record, Mapping):
        yield "vector" if isinstance(record, list) else "text", record
        return
    for key, value in record.items():
        if isinstance(value, Mapping):
            yield from _fields(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
