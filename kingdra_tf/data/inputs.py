"""A user's file or folder to `Samples`."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError
from scipy import sparse

from kingdra_tf.data import folders, images, roles, tables
from kingdra_tf.data.cells import as_string, as_strings, find_column
from kingdra_tf.data.header import NO_HEADER
from kingdra_tf.data.in_memory import as_samples
from kingdra_tf.data.samples import Samples
from kingdra_tf.data.schema import only_text_column
from kingdra_tf.data.text_files import TextFile, require_encoding, suffix_of
from kingdra_tf.data.vector_cells import read_vectors
from kingdra_tf.errors import InputError
from kingdra_tf.runtime import limits

ARRAY_SUFFIXES = {".npy", ".npz"}
# Each library reports a damaged file in its own way.
DAMAGE = (ValueError, EOFError, OSError, RecursionError, zlib.error, zipfile.BadZipFile)


@dataclass(frozen=True)
class Columns:
    """Which columns of a table, or arrays of an `.npz` file, play which part."""

    text: str | None = None
    features: Sequence[str] = ()
    id: str | None = None
    label: str | None = None
    vector: str | None = None
    describe: Sequence[str] = ()


ALL_COLUMNS = Columns()


def read_input(
    path: str | Path, columns: Columns = ALL_COLUMNS, encoding: str | None = None
) -> Samples:
    """Reads a folder of images or texts, a table, a text file of one document a line, or arrays.

    Args:
        encoding: That of the text files, in place of the detected one.
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if encoding:
        require_encoding(encoding)
    if columns != ALL_COLUMNS and (
        path.is_dir() or suffix_of(path) not in {*tables.SUFFIXES, ".npz"}
    ):
        raise InputError(f"Columns can be named only in a table or an .npz file; got {path}.")
    with _explaining_damage(path):
        return replace(_read(path, columns, encoding), source=as_string(path.resolve().name))


@contextmanager
def _explaining_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*DAMAGE, CalamineError, pa.ArrowException) as error:
        kind = "folder" if path.is_dir() else f"{suffix_of(path)} file"
        raise InputError(f"{path} cannot be read as a {kind}: {error}") from None


def _read(path: Path, columns: Columns, encoding: str | None) -> Samples:
    suffix = suffix_of(path)
    if path.is_dir():
        return folders.read_folder(path, encoding)
    if suffix in tables.SUFFIXES:
        notes: list[str] = []
        table = tables.read_table(path, notes, encoding)
        if NO_HEADER in notes and _names_first_cell(columns, table):
            table = table[1:].set_axis(table.iloc[0], axis=1).reset_index(drop=True)
            notes.remove(NO_HEADER)
        return replace(_from_table(table, columns), notes=notes)
    if suffix in ARRAY_SUFFIXES:
        return _from_arrays(path, columns)
    if suffix in images.SUFFIXES or suffix == ".eml":
        return folders.read_files([path], [path.name], encoding)
    if suffix in folders.TEXT_SUFFIXES:
        file = TextFile.open(path, encoding)
        file.require_few_rows(line for line in file.lines() if line.strip())
        lines = enumerate(file.lines(), start=1)
        texts = {str(number): line.rstrip("\r\n") for number, line in lines if line.strip()}
        return Samples("texts", list(texts.values()), list(texts), notes=file.notes)
    known = ", ".join(sorted(tables.SUFFIXES | ARRAY_SUFFIXES | folders.TEXT_SUFFIXES))
    raise InputError(f"The input must be a folder, an image, or one of {known}; got {path}.")


def _names_first_cell(columns: Columns, table: pd.DataFrame) -> bool:
    """Whether the flags show a lone column's first text to be its header, such as a question."""
    is_lone = list(table) == ["column_1"] and len(table) > 0
    return is_lone and table.iloc[0, 0] in [columns.text, *columns.features]


def _from_table(table: pd.DataFrame, columns: Columns) -> Samples:
    if table.empty:
        limits.require_enough_rows(0)
    text, id_column, label, vector = (
        name and find_column(name, table)
        for name in (columns.text, columns.id, columns.label, columns.vector)
    )
    chosen, described = (
        list(dict.fromkeys(find_column(name, table) for name in names))
        for names in (columns.features, columns.describe)
    )
    if label and label in [text, vector, *chosen, *described]:
        raise InputError(f"Column {label!r} holds the true labels, so it cannot be an input too.")
    if both := [name for name in described if name in [vector or text, *chosen]]:
        raise InputError(f"Column {both[0]!r} cannot both shape the clusters and only describe.")
    if vector and set(chosen) - {vector}:
        raise InputError("--vector_column is all the features. Use --describe_columns for others.")
    rest = [name for name in table if name not in (id_column, label, vector, *described)]
    if vector and not text:
        others = table[rest]
        text = only_text_column(others, roles.infer_columns(others, chosen=False, strict=False))
    if vector and text:
        described = list(dict.fromkeys([text, *described]))
    shared: dict[str, Any] = {
        "ids": as_strings(table[id_column]) if id_column else None,
        "labels": _labels(table[label]) if label else None,
        "shown": table[described] if described else None,
        "original": table,
    }
    if vector:
        return Samples("vectors", read_vectors(table[vector]), column=vector, **shared)
    if text and set(chosen) <= {text}:
        return Samples("texts", as_strings(table[text]), column=text, **shared)
    used = list(dict.fromkeys([text, *chosen] if text else chosen))
    return Samples("table", table[used or rest], column=text, chosen=bool(used), **shared)


def _labels(column: pd.Series) -> np.ndarray:
    return np.array([label.strip() or None for label in as_strings(column)], dtype=object)


def _from_arrays(path: Path, columns: Columns) -> Samples:
    if path.suffix.lower() == ".npy":
        return as_samples(np.load(path, mmap_mode="r"))
    with np.load(path) as arrays:
        _require_within_limits(arrays.zip, path)
        if {"format", "shape", "data"} <= set(arrays) and columns == ALL_COLUMNS:
            return as_samples(sparse.load_npz(path))
        asked = (columns.vector or columns.text, *columns.features)
        names = [find_column(name, arrays) for name in asked if name]
        beside = (columns.vector and columns.text, *columns.describe)
        described = [find_column(name, arrays) for name in beside if name]
        id_name, label = (
            name and find_column(name, arrays) for name in (columns.id, columns.label)
        )
        rest = [name for name in arrays if name not in (id_name, label, *described)]
        loaded = {name: arrays[name] for name in names or rest}
        names = [name for name, array in loaded.items() if array.ndim > 1 or len(loaded) == 1]
        if len(names) != 1 or label in [*names, *described]:
            raise InputError(f"{path} holds arrays {', '.join(arrays)}; pick one with --columns.")
        samples = as_samples(loaded[names[0]])
        for name in filter(None, (id_name, label, *described)):
            if arrays[name].shape != (len(samples),):
                shape = arrays[name].shape
                raise InputError(f"{name!r} must have shape ({len(samples)},); got {shape}.")
        return replace(
            samples,
            ids=as_strings(pd.Series(arrays[id_name])) if id_name else None,
            labels=_labels(pd.Series(arrays[label])) if label else None,
            shown=pd.DataFrame({name: arrays[name] for name in described}) if described else None,
            notes=[f"Using array {names[0]!r}."],
        )


def _require_within_limits(archive: zipfile.ZipFile, path: Path) -> None:
    """Judges by the arrays' headers, since a small file may unpack to any size."""
    for entry in archive.infolist():
        with archive.open(entry) as file:
            old = np.lib.format.read_magic(file) == (1, 0)
            read = (
                np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
            )
            shape = read(file)[0]
        if len(shape) > 1:
            limits.require("rows", shape[0], str(path))
        if len(shape) == 2:
            limits.require("columns", shape[1], str(path))
        limits.require_memory(entry.file_size, f"Unlike an .npy file, {path} is read whole, which")


def read_known_labels(path: str | Path, samples: Samples) -> dict[int, str]:
    """A table of `id,label` to {row: label}."""
    path = Path(path).expanduser()
    if not path.is_file() or suffix_of(path) not in tables.SUFFIXES:
        raise InputError(f"Known labels must be a table file with columns id,label; got {path}.")
    with _explaining_damage(path):
        table = tables.read_table(path, [])
    names, labels = (as_strings(table[find_column(name, table)]) for name in ("id", "label"))
    known: dict[int, str] = {}
    rows = samples.rows_of(names, "Known label id")
    for row, name, label in zip(rows, names, map(str.strip, labels), strict=True):
        if row in known:
            raise InputError(
                f"Known label id {name!r} is given twice, as {known[row]!r} and {label!r}."
            )
        if not label:
            raise InputError(f"Known label id {name!r} has an empty label.")
        known[row] = label
    return known
