"""A user's file or folder to `Samples`."""

import os
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError
from scipy import sparse

from kingdra_tf.data import images, tables
from kingdra_tf.data.cells import as_string, as_strings, find_column
from kingdra_tf.data.in_memory import as_samples
from kingdra_tf.data.samples import Samples
from kingdra_tf.errors import InputError
from kingdra_tf.runtime import limits

TEXT_SUFFIXES = {".txt", ".md", ".text", ".rst", ".eml"}
ARRAY_SUFFIXES = {".npy", ".npz"}
RUN_MARKER = ".kingdra-run.json"


@dataclass(frozen=True)
class Columns:
    """Which columns of a table, or arrays of an `.npz` file, play which part."""

    text: str | None = None
    features: Sequence[str] = ()
    id: str | None = None
    label: str | None = None


ALL_COLUMNS = Columns()


def read_input(path: str | Path, columns: Columns = ALL_COLUMNS) -> Samples:
    """Reads a folder of images or texts, a table, a text file of one document a line, or arrays."""
    path = Path(path).expanduser()
    suffix = tables.suffix_of(path)
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if columns != ALL_COLUMNS and (path.is_dir() or suffix not in {*tables.SUFFIXES, ".npz"}):
        raise InputError(f"Columns can be named only in a table or an .npz file; got {path}.")
    try:
        if path.is_dir():
            return _from_folder(path)
        if suffix in tables.SUFFIXES:
            return _from_table(path, columns)
        if suffix in ARRAY_SUFFIXES:
            return _from_arrays(path, columns)
    except InputError:
        raise
    except (ValueError, EOFError, zipfile.BadZipFile, CalamineError) as error:
        raise InputError(f"{path} cannot be read as a {suffix} file: {error}") from None
    if suffix in images.SUFFIXES:
        return Samples("images", images.ImageFiles([path]), [path.name])
    if suffix in TEXT_SUFFIXES:
        lines = enumerate(tables.read_lines(path), start=1)
        texts = {str(number): line for number, line in lines if line.strip()}
        return Samples("texts", list(texts.values()), list(texts))
    known = ", ".join(sorted(tables.SUFFIXES | ARRAY_SUFFIXES | TEXT_SUFFIXES))
    raise InputError(f"The input must be a folder, an image, or one of {known}; got {path}.")


def _from_folder(folder: Path) -> Samples:
    paths, skipped = [], Counter[str]()
    for root, folders, names in os.walk(folder):
        folders[:] = [f for f in folders if f[0] != "." and not Path(root, f, RUN_MARKER).exists()]
        paths += [Path(root, name) for name in names if name[0] != "."]
        skipped.update("hidden" for name in names if name[0] == ".")
    pictures = sorted(path for path in paths if path.suffix.lower() in images.SUFFIXES)
    documents = sorted(path for path in paths if path.suffix.lower() in TEXT_SUFFIXES)
    # A caption or label file beside each image does not make it a folder of texts.
    used = pictures if 2 * len(pictures) >= len(documents) else documents
    skipped.update(path.suffix.lower() or "no extension" for path in set(paths) - set(used))
    counts = ", ".join(f"{count} {kind}" for kind, count in sorted(skipped.items()))
    if not used:
        raise InputError(f"{folder} holds 0 images or text files{counts and f' (only {counts})'}.")
    ids = [as_string(path.relative_to(folder).as_posix()) for path in used]
    notes = [f"Skipped files: {counts}."] if skipped else []
    if used is pictures:
        return Samples("images", images.ImageFiles(used), ids, notes=notes, files=used)
    return Samples("texts", [tables.read_text(path) for path in used], ids, notes=notes, files=used)


def _from_table(path: Path, columns: Columns) -> Samples:
    notes: list[str] = []
    table = as_samples(tables.read_table(path, notes)).values
    if table.empty:
        limits.require_enough_rows(0)
    text, id_column, label = (
        name and find_column(name, table) for name in (columns.text, columns.id, columns.label)
    )
    chosen = [find_column(name, table) for name in columns.features]
    if label and label in [text, *chosen]:
        raise InputError(f"Column {label!r} holds the true labels, so it cannot be an input too.")
    ids = as_strings(table[id_column]) if id_column else None
    labels = _labels(table[label]) if label else None
    if text and set(chosen) <= {text}:
        return Samples(
            "texts", as_strings(table[text]), ids, labels, text, notes=notes, original=table
        )
    used = list(dict.fromkeys([text, *chosen] if text else chosen))
    features = table[used or [name for name in table if name not in (id_column, label)]]
    return Samples("table", features, ids, labels, text, bool(used), notes, original=table)


def _labels(column: pd.Series) -> np.ndarray:
    return np.array([label.strip() or None for label in as_strings(column)], dtype=object)


def _from_arrays(path: Path, columns: Columns) -> Samples:
    if path.suffix.lower() == ".npy":
        return as_samples(np.load(path, mmap_mode="r"))
    with np.load(path) as arrays:
        _require_within_limits(arrays.zip, path)
        if {"format", "shape", "data"} <= set(arrays) and columns == ALL_COLUMNS:
            return as_samples(sparse.load_npz(path))
        names = [find_column(name, arrays) for name in (columns.text, *columns.features) if name]
        id_name, label = (
            name and find_column(name, arrays) for name in (columns.id, columns.label)
        )
        rest = [name for name in arrays if name not in (id_name, label)]
        loaded = {name: arrays[name] for name in names or rest}
        names = [name for name, array in loaded.items() if array.ndim > 1 or len(loaded) == 1]
        if len(names) != 1 or label in names:
            raise InputError(f"{path} holds arrays {', '.join(arrays)}; pick one with --columns.")
        samples = as_samples(loaded[names[0]])
        for name in filter(None, (id_name, label)):
            if arrays[name].shape != (len(samples),):
                shape = arrays[name].shape
                raise InputError(f"{name!r} must have shape ({len(samples)},); got {shape}.")
        return replace(
            samples,
            ids=as_strings(pd.Series(arrays[id_name])) if id_name else None,
            labels=_labels(pd.Series(arrays[label])) if label else None,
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
    if not Path(path).is_file() or tables.suffix_of(Path(path)) not in tables.SUFFIXES:
        raise InputError(f"Known labels must be a table file with columns id,label; got {path}.")
    table = tables.read_table(Path(path), [])
    names, labels = (as_strings(table[find_column(name, table)]) for name in ("id", "label"))
    rows_of: dict[str, list[int]] = {name: [] for name in names}
    for row in range(len(samples)):
        rows_of.get(samples.id_of(row), []).append(row)
    known: dict[int, str] = {}
    for name, label in zip(names, map(str.strip, labels), strict=True):
        rows = rows_of[name]
        if len(rows) != 1:
            raise InputError(
                f"Known label id {name!r} matches {len(rows)} rows, and must match one. "
                f"The input's ids look like {samples.id_of(0)!r}."
            )
        if rows[0] in known:
            raise InputError(
                f"Known label id {name!r} is given twice, as {known[rows[0]]!r} and {label!r}."
            )
        if not label:
            raise InputError(f"Known label id {name!r} has an empty label.")
        known[rows[0]] = label
    return known
