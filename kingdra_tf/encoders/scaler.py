"""Encoded rows to the rows that the default recipe's graph and networks work on."""

import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import FEW_DIMENSIONS, chunks, sample_rows
from kingdra_tf.encoders.base import FittedLayer, serializable
from kingdra_tf.encoders.projection import Projection, as_tensor, fit_pca

TRAINING_WIDTH = 128
CALIBRATION_ROWS = 10_000


@serializable
class Scaler(FittedLayer):
    """Centres the rows, keeps their main axes, and evens out their lengths.

    In many dimensions lengths are squashed toward equal, which gives the benefit of cosine
    distance. In few, length is what tells clusters apart, so it is kept.
    """

    def __init__(self, projection: Projection) -> None:
        super().__init__(projection=projection)

    @classmethod
    def fit(cls, rows: np.ndarray) -> "Scaler":
        projection = fit_pca(rows, TRAINING_WIDTH)
        projected = projection.call(as_tensor(rows[sample_rows(len(rows), CALIBRATION_ROWS)]))
        lengths = np.linalg.norm(projected.numpy().astype(np.float64), axis=1)
        projection.matrix.assign(projection.matrix / (_root_mean_square(lengths) or 1.0))
        return cls(projection)

    def call(self, rows: tf.Tensor) -> tf.Tensor:
        rows = self.projection.call(rows)
        if self.projection.n_out <= FEW_DIMENSIONS:
            return rows * self.projection.n_out**0.5
        squares = tf.reduce_sum(rows**2, axis=1, keepdims=True)
        return rows * tf.sqrt(2 * self.projection.n_out / (1 + squares))

    def apply(self, rows: np.ndarray) -> np.ndarray:
        return np.concatenate([self.call(as_tensor(chunk)) for chunk in chunks(rows)])


def _root_mean_square(lengths: np.ndarray) -> float:
    """With the longest hundredth cut down, so that a few wild rows do not shrink the rest."""
    return float(np.sqrt(np.mean(lengths.clip(max=np.quantile(lengths, 0.99)) ** 2)))
