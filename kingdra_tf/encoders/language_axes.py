"""Removing what is left of the language in a multilingual embedding."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from kingdra_tf.encoders.base import FittedLayer, serializable

MIN_TEXTS = 20  # For a language's mean to say more about the language than about its texts.
# A language moves a unit embedding by about this much. Where its texts lie further off, they are
# about other things, and the rest of the distance is kept.
MAX_SHIFT = 0.1


@serializable
class LanguageAxes(FittedLayer):
    """Shrinks the directions along which the languages' mean embeddings differ."""

    def __init__(self, n_axes: int, n_features: int) -> None:
        super().__init__(n_axes=n_axes, n_features=n_features)
        self.axes = self.constant(n_axes, n_features)

    @classmethod
    def fit(cls, meanings: np.ndarray, languages: Sequence[str]) -> "LanguageAxes | None":
        """None unless two languages have enough texts."""
        codes, row_codes, counts = np.unique(languages, return_inverse=True, return_counts=True)
        common = np.flatnonzero((codes != "") & (counts >= MIN_TEXTS))
        if len(common) < 2:
            return None
        means = np.stack([meanings[row_codes == code].mean(axis=0) for code in common])
        _, sizes, axes = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)
        shifts = sizes[:-1] / len(means) ** 0.5
        layer = cls(len(shifts), meanings.shape[1])
        layer.axes.assign(axes[:-1] * (MAX_SHIFT / shifts.clip(MAX_SHIFT))[:, None] ** 0.5)
        return layer

    def call(self, meanings: tf.Tensor) -> tf.Tensor:
        return meanings - tf.matmul(meanings, self.axes.value, transpose_b=True) @ self.axes.value
