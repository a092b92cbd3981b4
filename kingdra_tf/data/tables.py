"""Table files to a DataFrame whose text cells are exactly as written."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from kingdra_tf.data.cells import as_string, unique_names
from kingdra_tf.data.delimited import read_delimited
from kingdra_tf.data.grids import table_from_rows
from kingdra_tf.data.json_files import read_json
from kingdra_tf.data.text_files import TextFile, suffix_of
from kingdra_tf.runtime import limits

DELIMITED = {".csv", ".tsv", ".tab"}
SPREADSHEETS = {".xlsx", ".xlsm", ".xls", ".ods"}
JSON = {".json", ".jsonl", ".ndjson"}
SUFFIXES = DELIMITED | SPREADSHEETS | JSON | {".parquet"}


def read_table(path: Path, notes: list[str], encoding: str | None = None) -> pd.DataFrame:
    """Reads by suffix, and adds to `notes` anything that was left out."""
    suffix = suffix_of(path)
    if suffix == ".parquet":
        return _read_parquet(path)
    if suffix in SPREADSHEETS:
        return _read_workbook(path, notes)
    file = TextFile.open(path, encoding)
    notes += file.notes
    return read_json(file, notes) if suffix in JSON else read_delimited(file, notes)


def _read_parquet(path: Path) -> pd.DataFrame:
    with parquet.ParquetFile(path) as file:
        limits.require("rows", file.metadata.num_rows, str(path))
        columns = file.read()
    while any(pa.types.is_struct(field.type) for field in columns.schema):
        columns = columns.flatten()
    # As floats, which is how pandas makes room for a null, long ids would be rounded.
    table = columns.to_pandas(integer_object_nulls=True)
    table = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
    return table.set_axis(unique_names(table.columns), axis=1)


def _read_workbook(path: Path, notes: list[str]) -> pd.DataFrame:
    book = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="calamine")
    name = max(book, key=lambda sheet: book[sheet].size)
    if sum(sheet.size > 0 for sheet in book.values()) > 1:
        notes.append(f"Read the largest sheet, {name!r}, of {len(book)}.")
    typed = [[None if cell == "" else cell for cell in row] for row in book[name].to_numpy()]
    return table_from_rows(([as_string(cell) for cell in row] for row in typed), path, notes, typed)
