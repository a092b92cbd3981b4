"""Which small patterns an image shows, and roughly where. The patterns are learned from the set."""

import numpy as np
import tensorflow as tf
from sklearn.preprocessing import normalize

from kingdra_tf.arrays import sample_rows
from kingdra_tf.encoders.base import FittedLayer, serializable, unit_length

PATCH_SIDE, PATTERNS, GRID = 3, 32, 5
FLAT_VARIANCE = 0.02  # Contrast is evened out above this, and fades below it, where noise lies.
WHITENING_FLOOR = 0.3  # Keeps whitening from raising the faintest, noisiest directions.
WINNING_SHARE = 0.7  # A pattern responds only where it fits nearly as well as the best one.
FITTED_PATCHES, ITERATIONS = 20_000, 10


@serializable
class Patches(FittedLayer):
    """Spherical k-means on whitened patches of even contrast, with responses pooled on a grid."""

    def __init__(self, side: int) -> None:
        super().__init__(side=side)
        self.n_features = PATTERNS * GRID**2
        self.filters = self.constant(PATCH_SIDE, PATCH_SIDE, 1, PATTERNS)
        self._pool = gaussian_pool(side, GRID, side / GRID / 2)

    @classmethod
    def fit(cls, figures: np.ndarray) -> "Patches":
        """From [images, side, side], with the background at zero."""
        windows = np.lib.stride_tricks.sliding_window_view(figures, (PATCH_SIDE,) * 2, axis=(1, 2))
        patches = windows.reshape(-1, PATCH_SIDE**2)
        patches = patches - patches.mean(axis=1, keepdims=True)
        variances = patches.var(axis=1)
        marked = np.flatnonzero(variances >= variances.mean())  # Most of the rest is background.
        rows = marked[sample_rows(len(marked), FITTED_PATCHES)]
        patches = patches[rows] / np.sqrt(variances[rows, None] + FLAT_VARIANCE)
        spreads, axes = np.linalg.eigh(patches.T @ patches / len(patches))
        whitening = axes / np.sqrt(spreads + WHITENING_FLOOR) @ axes.T
        patches = patches @ whitening
        patterns = normalize(patches[np.random.default_rng(0).choice(len(patches), PATTERNS)])
        for _ in range(ITERATIONS):
            nearest = np.argmax(patches @ patterns.T, axis=1)
            patterns = normalize(np.eye(PATTERNS)[nearest].T @ patches)
        layer = cls(figures.shape[1])
        layer.filters.assign((whitening @ patterns.T).reshape(layer.filters.shape))
        return layer

    def call(self, figures: tf.Tensor) -> tf.Tensor:
        """[batch, side, side] to rows of unit length."""
        padded = tf.pad(figures, [[0, 0], *[[PATCH_SIDE // 2] * 2] * 2])[..., None]
        mean, square = (tf.nn.avg_pool2d(x, PATCH_SIDE, 1, "VALID") for x in (padded, padded**2))
        # Each filter sums to zero, so a patch's brightness is already left out.
        fits = tf.nn.conv2d(padded, self.filters.value, 1, "VALID")
        responses = tf.nn.relu(fits - WINNING_SHARE * tf.reduce_max(fits, axis=-1, keepdims=True))
        responses *= tf.math.rsqrt(square - mean**2 + FLAT_VARIANCE)
        pooled = tf.matmul(self._pool.T, tf.reshape(responses, (-1, self.side**2, PATTERNS)))
        return unit_length(tf.sqrt(tf.reshape(pooled, (-1, self.n_features))))


def gaussian_pool(side: int, grid: int, sigma: float) -> np.ndarray:
    """Weights that average a square image around each cell of a grid: [pixels, cells]."""
    cells = (np.arange(grid, dtype=np.float32) + 0.5) * side / grid - 0.5
    windows = np.exp(-((np.arange(side, dtype=np.float32)[:, None] - cells) ** 2) / (2 * sigma**2))
    return np.kron(*[windows / windows.sum(axis=0)] * 2)
