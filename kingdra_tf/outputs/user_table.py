"""`--write_table`: the user's own table, with the result's columns added."""

import gzip
import json
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet
from scipy import sparse

from kingdra_tf.data.column import Column
from kingdra_tf.data.samples import Samples
from kingdra_tf.errors import InputError
from kingdra_tf.model.results import Assignment, Summary
from kingdra_tf.outputs import workbook
from kingdra_tf.outputs.assignments import result_columns
from kingdra_tf.outputs.delimited import escape_formula, write_columns
from kingdra_tf.outputs.destinations import require_writable_parent
from kingdra_tf.outputs.table_cells import as_json_values, as_texts, exact_number
from kingdra_tf.runtime.files import atomic_write

DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
TEXT_FORMATS = [*DELIMITERS, ".jsonl", ".ndjson", ".json"]
FORMATS = [*TEXT_FORMATS, ".xlsx", ".parquet"]
MAX_ADDED_COLUMNS = 16  # Four, and one for each level.
MAX_ARRAY_COLUMNS = 100  # A wider array is not one that people read as a table.
CLASH_PREFIX = "kingdra_"


def check(path: str | Path, samples: Samples) -> None:
    """Refuses what `write` could not do, or could do only at a loss."""
    path = Path(path).expanduser()
    suffix = _format_of(path)
    _require_new(path)
    require_writable_parent(path)
    if suffix == ".xlsx":
        workbook.check(_own_table(samples), MAX_ADDED_COLUMNS)


def write(path: str | Path, assignment: Assignment, summary: Summary) -> None:
    path = Path(path).expanduser()
    suffix, table = _format_of(path), _own_table(assignment.samples)
    numbers = _known_numbers(table, summary.schema) if suffix not in DELIMITERS else {}
    table = _with_columns(table, result_columns(assignment, summary.names))
    with atomic_write(path) as draft:
        if suffix in DELIMITERS:
            _write_delimited(draft, table, DELIMITERS[suffix])
        elif suffix == ".xlsx":
            workbook.write(draft, table, numbers)
        else:
            for name, values in numbers.items():
                table[name] = values
            if suffix == ".parquet":
                parquet.write_table(pa.table({n: _as_arrow(table[n]) for n in table}), draft)
            else:
                _write_json(draft, table, as_array=suffix == ".json")
        _require_new(path)  # It may have appeared since `check`.


def _format_of(path: Path) -> str:
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in (TEXT_FORMATS if name.endswith(".gz") else FORMATS):
        raise InputError(f"--write_table must end in one of {', '.join(FORMATS)}; got {path}.")
    return suffix


def _require_new(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and would be lost. Give --write_table a new path.")


def _own_table(samples: Samples) -> pd.DataFrame:
    """The input if it was a table; else each sample's id, and its content if that fits in cells."""
    if samples.original is not None:
        return samples.original.reset_index(drop=True)
    ids = np.arange(len(samples)) if samples.ids is None else samples.ids
    table, values = pd.DataFrame({"file" if samples.files else "id": ids}), samples.values
    content = {} if samples.shown is None else dict(samples.shown.items())
    if samples.kind == "table":
        content = dict(values.items()) | content
    elif samples.kind == "texts" and not samples.files:
        content = {samples.column or "text": values} | content
    elif samples.kind == "vectors" and values.shape[1] <= MAX_ARRAY_COLUMNS:
        dense = values.toarray() if sparse.issparse(values) else values
        content |= {f"column_{place}": column for place, column in enumerate(dense.T)}
    if samples.labels is not None:
        content = content | {"label": samples.labels}
    return _with_columns(table, content)


def _with_columns(table: pd.DataFrame, columns: dict) -> pd.DataFrame:
    """Adds the columns at the end, under other names where the table has theirs already."""
    taken, added = {name.strip().casefold() for name in table}, {}
    for name, values in columns.items():
        free = _free_name(name, taken)
        taken.add(free.casefold())
        added[free] = values
    return pd.concat([table, pd.DataFrame(added)], axis=1)


def _free_name(name: str, taken: Collection[str]) -> str:
    choices = [name, CLASH_PREFIX + name]
    choices += [f"{CLASH_PREFIX}{name}_{count + 2}" for count in range(len(taken))]
    return next(choice for choice in choices if choice.casefold() not in taken)


def _known_numbers(table: pd.DataFrame, schema: Sequence[Column]) -> dict[str, pd.Series]:
    """The columns of strings that the model reads as numbers, and that plainly are those."""
    found = {}
    for column in schema:
        if column.kind == "number" and column.name in table and table[column.name].dtype == "str":
            texts = as_texts(table[column.name])
            numbers = [exact_number(text) for text in texts]
            if numbers.count(None) == texts.count("") and np.allclose(
                np.array(numbers, np.float64), column.read(table[column.name]), equal_nan=True
            ):
                found[column.name] = pd.Series(numbers, dtype=object)
    return found


def _open(path: Path, encoding: str) -> TextIO:
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "wt", encoding=encoding, newline="")
    return path.open("w", encoding=encoding, newline="")


def _write_delimited(path: Path, table: pd.DataFrame, delimiter: str) -> None:
    columns = {name: as_texts(table[name]) for name in table}
    # Without a byte order mark, Excel takes UTF-8 for the local code page.
    is_ascii = all(all(map(str.isascii, [name, *cells])) for name, cells in columns.items())
    with _open(path, "utf-8" if is_ascii else "utf-8-sig") as file:
        escaped = {name: map(escape_formula, cells) for name, cells in columns.items()}
        write_columns(file, escaped, delimiter)


def _write_json(path: Path, table: pd.DataFrame, as_array: bool) -> None:
    names, encoder = list(table), json.JSONEncoder(ensure_ascii=False)
    rows = zip(*(as_json_values(table[name]) for name in names), strict=True)
    start, between, end = ("[\n", ",\n", "\n]\n") if as_array else ("", "\n", "\n")
    with _open(path, "utf-8") as file:
        for number, row in enumerate(rows):
            file.write(between if number else start)
            file.write(encoder.encode(dict(zip(names, row, strict=True))))
        file.write(end)


def _as_arrow(column: pd.Series) -> pa.Array:
    """The column in its own type, or as text if Parquet has none for it, as for mixed JSON."""
    try:
        array = pa.array(column, from_pandas=True)
        if "struct<>" not in str(array.type):
            return array
    except (pa.ArrowException, OverflowError, UnicodeError):
        pass
    return pa.array(as_texts(column), mask=column.isna().to_numpy())
