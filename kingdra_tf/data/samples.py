"""The one record that every source of data is read into."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from kingdra_tf.arrays import chunks, row_chunks
from kingdra_tf.data.column import Column
from kingdra_tf.data.images import ImageSubset
from kingdra_tf.errors import InputError
from kingdra_tf.runtime import limits

Kind = Literal["vectors", "images", "texts", "table"]


@dataclass(frozen=True)
class Samples:
    """Rows to cluster, and what is known about them.

    Attributes:
        values: By kind: a 2-D array or CSR matrix, `Images`, a list of strings, a DataFrame.
        ids: A name for each row; the row numbers if None.
        labels: True labels, for scoring only. A row without one holds None.
        column: The table column that texts or vectors came from.
        chosen: Whether the user picked the table's columns, so that none is dropped as an id.
        notes: What the reader did that the user should know.
        shown: Columns to show beside each sample, as written. Before `apply_schema` these are the
            describing columns; after it, a table's feature columns too, bar one of vectors.
        schema: After `apply_schema`, how to read each column of `shown`.
        source: The input's name, for the report.
        original: Every column of the user's table as written, for `--write_table` alone.
        files: Each sample's own file, if it has one.
        published_places: Each row's place in a public data set's original file, if that is known
            and mixes the classes.
    """

    kind: Kind
    values: Any
    ids: list[str] | None = None
    labels: np.ndarray | None = None
    column: str | None = None
    chosen: bool = False
    notes: list[str] = field(default_factory=list)
    shown: pd.DataFrame | None = None
    schema: tuple[Column, ...] = ()
    source: str | None = None
    original: pd.DataFrame | None = None
    files: list[Path] | None = None
    published_places: np.ndarray | None = None

    def __post_init__(self) -> None:
        limits.require("rows", len(self))
        if self.kind == "vectors":
            limits.require("columns", self.values.shape[1])
            _require_finite(self.values)
        elif self.kind == "table":
            limits.require("columns in a table", self.values.shape[1])
            for _, cells in self.values.select_dtypes(["str", "object"]).items():
                self._require_short(cells)
        elif self.kind == "texts":
            self._require_short(self.values)

    def _require_short(self, cells: Any) -> None:
        if getattr(cells, "dtype", None) == "str":
            if cells.array.nbytes <= limits.LIMITS["characters in a text"]:
                return
            lengths = cells.str.len().fillna(0).to_numpy(int)
        else:
            lengths = np.array([len(cell) if isinstance(cell, str) else 0 for cell in cells])
        if len(lengths):
            row = int(lengths.argmax())
            limits.require("characters in a text", int(lengths[row]), f"text {self.id_of(row)}")

    def __len__(self) -> int:
        return self.values.shape[0] if self.kind == "vectors" else len(self.values)

    def take(self, rows: range | np.ndarray) -> "Samples":
        """Those rows, with their labels but without their ids."""
        values: Any
        if self.kind == "images":
            values = ImageSubset(self.values, rows)
        elif self.kind == "texts":
            values = [self.values[row] for row in rows]
        else:
            values = self.values.iloc[rows] if self.kind == "table" else self.values[rows]
        places = self.published_places
        return replace(
            self,
            values=values,
            ids=None,
            labels=None if self.labels is None else self.labels[rows],
            shown=None if self.shown is None else self.shown.iloc[rows].reset_index(drop=True),
            original=None,
            files=None,
            published_places=None if places is None else places[rows],
        )

    def id_of(self, row: int) -> str:
        return str(row) if self.ids is None else self.ids[row]

    def rows_of(self, ids: list[str], what: str) -> list[int]:
        """The row of each id. `what` says, in an error, where the ids came from."""
        found: dict[str, list[int]] = {name: [] for name in ids}
        for row in range(len(self)):
            found.get(self.id_of(row), []).append(row)
        for name, rows in found.items():
            if len(rows) != 1:
                raise InputError(
                    f"{what} {name!r} matches {len(rows)} rows, and must match one. "
                    f"The input's ids look like {self.id_of(0)!r}."
                )
        return [found[name][0] for name in ids]

    def describe(self) -> str:
        if self.kind in ("vectors", "table"):
            return f"{len(self):,} rows of {self.values.shape[1]:,} columns"
        return f"{len(self):,} {self.kind}" + (
            f" from column {self.column!r}" if self.column else ""
        )

    def digest(self) -> str:
        """Changes when any value, id, label, describing cell or choice of columns does."""
        labels = None if self.labels is None else self.labels.tolist()
        facts = self.describe(), self.column, self.chosen, self.ids, labels
        digest = hashlib.sha256(repr(facts).encode())
        if self.published_places is not None:
            digest.update(self.published_places.tobytes())
        if self.kind == "images":
            parts: Any = map(self.values.digest, range(len(self)))
        elif self.kind == "texts":
            parts = (repr(text).encode() for text in self.values)
        elif self.kind == "table":
            parts = _table_bytes(self.values)
        elif sparse.issparse(self.values):
            parts = self.values.data, self.values.indices, self.values.indptr
        else:
            parts = (np.ascontiguousarray(chunk) for _, chunk in row_chunks(self.values))
        for part in chain(parts, () if self.shown is None else _table_bytes(self.shown)):
            digest.update(part)
        return digest.hexdigest()


def _table_bytes(table: pd.DataFrame) -> Iterator[bytes]:
    for name, cells in table.items():
        yield repr((name, str(cells.dtype))).encode()
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind != "O":
            yield cells.to_numpy().tobytes()
            continue
        for some in chunks(np.asarray(cells.array, object)):
            if cells.dtype != "str":  # An array's repr leaves out digits, and even numbers.
                some = [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in some]
            yield repr(list(some)).encode()


def _require_finite(matrix: Any) -> None:
    largest = np.finfo(np.float32).max
    for start, chunk in row_chunks(matrix):
        if not (np.abs(chunk.data if sparse.issparse(chunk) else chunk) <= largest).all():
            cells = sparse.coo_array(chunk.astype(np.float64))
            first = np.flatnonzero(~(np.abs(cells.data) <= largest))[0]
            value = "NaN" if np.isnan(cells.data[first]) else cells.data[first]
            raise InputError(
                f"Every value must be finite; row {start + cells.row[first]}, "
                f"column {cells.col[first]} (counting from 0) holds {value}."
            )
