"""The one record that every source of data is read into."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from kingdra_tf.arrays import row_chunks
from kingdra_tf.errors import InputError

Kind = Literal["vectors", "images", "texts", "table"]
MOST_ROWS = 20_000_000
MOST_COLUMNS = 1_000_000


@dataclass(frozen=True)
class Samples:
    """Rows to cluster, and what is known about them.

    Attributes:
        values: By kind: a 2-D array or CSR matrix, `Images`, a list of strings, a DataFrame.
        ids: A name for each row; the row numbers if None.
        labels: True labels, for scoring only. A row without one holds None.
        column: The table column that texts came from.
        chosen: Whether the user picked the table's columns, so that none is dropped as an id.
        notes: What the reader did that the user should know.
    """

    kind: Kind
    values: Any
    ids: list[str] | None = None
    labels: np.ndarray | None = None
    column: str | None = None
    chosen: bool = False
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if len(self) > MOST_ROWS:
            raise InputError(f"The limit is {MOST_ROWS:,} rows; the data has {len(self):,}.")
        if self.kind == "vectors":
            if self.values.shape[1] > MOST_COLUMNS:
                width = self.values.shape[1]
                raise InputError(f"The limit is {MOST_COLUMNS:,} columns; the data has {width:,}.")
            _require_finite(self.values)

    def __len__(self) -> int:
        return self.values.shape[0] if self.kind == "vectors" else len(self.values)

    def id_of(self, row: int) -> str:
        return str(row) if self.ids is None else self.ids[row]

    def describe(self) -> str:
        if self.kind in ("vectors", "table"):
            return f"{len(self):,} rows of {self.values.shape[1]:,} columns"
        return f"{len(self):,} {self.kind}" + (
            f" from column {self.column!r}" if self.column else ""
        )

    def digest(self) -> str:
        """Changes when any value, id or label does."""
        labels = None if self.labels is None else self.labels.tolist()
        digest = hashlib.sha256(repr((self.describe(), self.ids, labels)).encode())
        if self.kind == "images":
            parts: Any = map(self.values.digest, range(len(self)))
        elif self.kind == "texts":
            parts = (repr(text).encode() for text in self.values)
        elif self.kind == "table":
            rows = pd.util.hash_pandas_object(self.values, index=False).to_numpy()
            parts = repr(list(self.values)).encode(), rows
        elif sparse.issparse(self.values):
            parts = self.values.data, self.values.indices, self.values.indptr
        else:
            parts = (np.ascontiguousarray(chunk) for _, chunk in row_chunks(self.values))
        for part in parts:
            digest.update(part)
        return digest.hexdigest()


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
