"""The same rows on other axes."""

import numpy as np

from kingdra_tf.arrays import sample_rows
from kingdra_tf.graph.neighbours import Neighbourhood

MEASURED_ROWS = 3_000  # Enough for a covariance of 128 columns.


def principal_components(rows: np.ndarray, count: int | None = None) -> np.ndarray:
    """The rows on their own axes, or on the first `count` of them, widest first."""
    centred = rows - rows.mean(axis=0)
    sample = centred[sample_rows(len(rows), MEASURED_ROWS)].astype(np.float64)
    return centred @ np.linalg.eigh(sample.T @ sample)[1][:, ::-1][:, :count]


def whitened(near: Neighbourhood, width: int) -> np.ndarray:
    """Shrinks the directions in which even neighbours differ, since those are not what groups."""
    chosen = sample_rows(len(near.rows), MEASURED_ROWS)
    steps = near.rows[chosen, None] - near.rows[near.found[chosen, : min(width, 10) : 3]]
    steps = steps.reshape(-1, steps.shape[-1]).astype(np.float64)
    spreads, axes = np.linalg.eigh(steps.T @ steps / len(steps))
    # Half the mean is added, or axes with hardly any spread would be blown up.
    return near.rows @ (axes / np.sqrt(spreads + spreads.mean() / 2 + 1e-12)).astype(np.float32)
