"""Columns whose every cell is a list of numbers, such as embeddings."""

from typing import Any

import numpy as np
import pandas as pd

from kingdra_tf.data.cells import as_string
from kingdra_tf.errors import InputError

JUDGED_VECTORS = 20


def is_vector_column(column: pd.Series) -> bool:
    """Whether its first cells are lists of numbers, most of them of one length above 1."""
    if column.dtype.kind != "O":
        return False
    filled = column[column != ""] if column.dtype == "str" else column
    cells = filled.dropna().iloc[:JUDGED_VECTORS].tolist()
    lists = [c for c in cells if not isinstance(c, str) or c.lstrip().startswith(("[", "{", "("))]
    lengths = [len(vector) for vector in map(_vector, lists) if vector is not None]
    usual = max(lengths, key=lengths.count, default=0)
    return usual > 1 and lengths.count(usual) >= 0.8 * len(cells)


def read_vectors(cells: pd.Series) -> np.ndarray:
    """float32, [samples, features]."""
    rows = np.empty((0, 0), np.float32)
    for row, cell in enumerate(cells):
        vector = _vector(cell)
        where = f"Row {row} (counting from 0) of column {cells.name!r}"
        if vector is None or not len(vector):
            raise InputError(f"{where} must be a list of numbers; got {as_string(cell)[:40]!r}.")
        if not row:
            rows = np.empty((len(cells), len(vector)), np.float32)
        if len(vector) != rows.shape[1]:
            raise InputError(f"{where} has {len(vector)} numbers, and row 0 has {rows.shape[1]}.")
        rows[row] = vector
    return rows


def _vector(cell: Any) -> np.ndarray | None:
    """Text may be as JSON, NumPy or PostgreSQL writes it."""
    if isinstance(cell, str):
        cell = cell.strip().strip("[]{}()").replace(",", " ").split()
    elif not np.iterable(cell) or isinstance(cell, bytes):
        return None
    try:
        vector = np.asarray(cell, np.float64)
    except (ValueError, TypeError, OverflowError):
        return None
    return vector.ravel() if vector.ndim and vector.size == max(vector.shape) else None
