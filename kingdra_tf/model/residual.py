"""How much of a row lies outside the directions in which the training rows vary."""

import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import chunks, sample_rows
from kingdra_tf.encoders.base import FittedLayer, serializable
from kingdra_tf.encoders.projection import Projection, as_tensor, fit_pca

# With more axes for its rows, the training data would fit them far better than new data does.
ROWS_PER_AXIS, MIN_AXES, MAX_AXES = 25, 8, 128
MEASURED_ROWS = 5_000
# In many dimensions all rows are about equally far apart, and a stray shows far more in what the
# main axes cannot reconstruct. So that counts this many times as much as a distance does.
WEIGHT = 4.0


@serializable
class Residual(FittedLayer):
    """A row's squared reconstruction error, weighted, in the units of the scaled rows."""

    def __init__(self, projection: Projection, weight: float) -> None:
        super().__init__(projection=projection, weight=weight)

    @classmethod
    def fit(cls, vectors: np.ndarray, rows: np.ndarray) -> "Residual":
        """From the encoded rows, and the same rows as the networks take them."""
        n_axes = int(np.clip(len(vectors) // ROWS_PER_AXIS, MIN_AXES, MAX_AXES))
        some = sample_rows(len(vectors), MEASURED_ROWS)
        scaled, encoded = (a[some].var(axis=0, dtype=np.float64).sum() for a in (rows, vectors))
        weight = WEIGHT * scaled / encoded if vectors.shape[1] > n_axes and encoded else 0.0
        return cls(fit_pca(vectors[some], n_axes), float(weight))

    def call(self, vectors: tf.Tensor) -> tf.Tensor:
        total = tf.reduce_sum(tf.square(vectors - self.projection.mean.value), axis=1)
        explained = tf.reduce_sum(tf.square(self.projection.call(vectors)), axis=1)
        return self.weight * tf.nn.relu(total - explained)

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        return np.concatenate([self.call(as_tensor(chunk)) for chunk in chunks(vectors)])
