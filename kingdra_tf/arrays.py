"""Taking rows a slice or a sample at a time, which keeps memory and time bounded."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

CHUNK = 1024
CHUNK_CELLS = 2**22
FEW_DIMENSIONS = 32  # Up to here a row's length tells groups apart; past it, its direction does.


def chunks(items: Any, size: int = CHUNK) -> list[Any]:
    """Consecutive slices of an array or a sequence."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def row_chunks(matrix: Any) -> Iterator[tuple[int, Any]]:
    """(first row, rows) for slices of a few megabytes of a dense or sparse matrix of any width."""
    per_row = matrix.nnz // max(matrix.shape[0], 1) if sparse.issparse(matrix) else matrix.shape[1]
    size = int(np.clip(CHUNK_CELLS // max(per_row, 1), 1, 8 * CHUNK))
    return ((start, matrix[start : start + size]) for start in range(0, matrix.shape[0], size))


def sample_rows(n_samples: int, count: int, seed: int = 0) -> np.ndarray:
    """Up to `count` row numbers drawn at random, in rising order."""
    if n_samples <= count:
        return np.arange(n_samples)
    return np.sort(np.random.default_rng(seed).choice(n_samples, count, replace=False))
