"""The fitted model: encoded rows in; clusters, levels, confidence and outliers out."""

import keras
import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import chunks
from kingdra_tf.encoders.base import Encoder, FittedLayer
from kingdra_tf.encoders.projection import as_tensor
from kingdra_tf.encoders.scaler import Scaler
from kingdra_tf.ladder.model import Ladder
from kingdra_tf.model.anchors import Anchors
from kingdra_tf.model.residual import Residual

OUTLIER_TYPICALITY = -3.0  # Standard deviations, as in the usual three-sigma rule.
NO_CONTENT_TYPICALITY = -100.0  # Below any row's, yet finite, so that scores can be averaged.


@keras.saving.register_keras_serializable("kingdra_tf", "ClusterModel")
class Assigner(FittedLayer, keras.Model):
    """The members' mean probabilities, flattened toward uniform as far as belief is lacking.

    Flattening never changes which cluster is likeliest.

    Args:
        n_numbers: One more than the highest cluster number, retired ones included.

    Attributes:
        order: [members, clusters], each member's output for each cluster.
        numbers: [clusters], the number that users know each cluster by.
        groups: [leaves, levels], each leaf's number at each level.
    """

    def __init__(
        self,
        encoder: Encoder,
        scaler: Scaler | None,
        ladder: Ladder,
        anchors: Anchors,
        residual: Residual,
        n_numbers: int,
        n_leaves: int,
        n_levels: int,
    ) -> None:
        parts = {"encoder": encoder, "scaler": scaler, "ladder": ladder, "anchors": anchors}
        super().__init__(
            **parts, residual=residual, n_numbers=n_numbers, n_leaves=n_leaves, n_levels=n_levels
        )
        self.n_clusters = ladder.sizes[-1]
        self.order = self.constant(ladder.n_members, self.n_clusters, dtype="int32")
        self.numbers = self.constant(self.n_clusters, dtype="int64")
        self.groups = self.constant(n_leaves, n_levels, dtype="int64")

    def call(self, vectors: tf.Tensor) -> dict[str, tf.Tensor]:
        return self.outputs(vectors)

    def outputs(self, vectors: tf.Tensor) -> dict[str, tf.Tensor]:
        """All that the model says of each row. A row of NaN has no content, and gets cluster -1."""
        empty = tf.math.is_nan(vectors[:, :1])
        vectors = tf.where(empty, 0.0, vectors)
        rows = self.scaler.call(vectors) if self.scaler else vectors
        mean = self.ladder.mean_probabilities(rows, self.order.value)
        cluster = tf.argmax(mean, axis=1)
        belief, typicality, leaf = self.anchors.call(rows, self.residual.call(vectors), cluster)
        flattened = belief[:, None] * mean + (1 - belief[:, None]) / self.n_clusters
        shape = self.n_numbers, tf.shape(rows, tf.int64)[0]
        by_number = tf.scatter_nd(self.numbers.value[:, None], tf.transpose(flattened), shape)
        none = tf.constant(-1, tf.int64)
        return {
            "cluster": tf.where(empty[:, 0], none, tf.gather(self.numbers.value, cluster)),
            "probabilities": tf.where(empty, 0.0, tf.transpose(by_number)),
            "levels": tf.where(empty, none, tf.gather(self.groups.value, leaf)),
            "score": tf.where(empty[:, 0], NO_CONTENT_TYPICALITY, typicality),
            "outlier": ~empty[:, 0] & (typicality < OUTLIER_TYPICALITY),
        }

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        return np.concatenate([self.call(as_tensor(c))["probabilities"] for c in chunks(vectors)])

    def assign(self, vectors: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each row's cluster, confidence, levels, typicality and outlier flag."""
        parts = []
        for chunk in chunks(vectors):
            found = self.call(as_tensor(chunk))
            found["confidence"] = tf.reduce_max(found["probabilities"], axis=1)
            parts.append(
                [found[k] for k in ("cluster", "confidence", "levels", "score", "outlier")]
            )
        return tuple(np.concatenate(part) for part in zip(*parts, strict=True))
