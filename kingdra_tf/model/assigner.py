"""The fitted model: encoded rows in, cluster probabilities out."""

import keras
import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import chunks
from kingdra_tf.encoders.base import Encoder, FittedLayer, serializable
from kingdra_tf.encoders.projection import as_tensor
from kingdra_tf.encoders.scaler import Scaler
from kingdra_tf.ladder.model import Ladder
from kingdra_tf.model.confidence import Confidence


@serializable
class Assigner(FittedLayer, keras.Model):
    """The members' mean probabilities, flattened toward uniform as far as belief is lacking.

    Flattening never changes which cluster is likeliest.

    Attributes:
        order: [members, clusters], each member's output for each cluster.
    """

    def __init__(
        self, encoder: Encoder, scaler: Scaler | None, ladder: Ladder, belief: Confidence
    ) -> None:
        super().__init__(encoder=encoder, scaler=scaler, ladder=ladder, belief=belief)
        self.n_clusters = ladder.sizes[-1]
        self.order = self.constant(ladder.n_members, self.n_clusters, dtype="int32")

    def call(self, vectors: tf.Tensor) -> tf.Tensor:
        """Encoded rows to probabilities, [batch, clusters]."""
        rows = self.scaler.call(vectors) if self.scaler else vectors
        matched = tf.gather(self.ladder.call(rows), self.order.value, axis=2, batch_dims=1)
        belief = self.belief.call(rows)[:, None]
        return belief * tf.reduce_mean(matched, axis=0) + (1 - belief) / self.n_clusters

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        return np.concatenate([self.call(as_tensor(chunk)) for chunk in chunks(vectors)])

    def outputs(self, vectors: tf.Tensor) -> dict[str, tf.Tensor]:
        """All that the model says of each row. A row of NaN has no content, and gets cluster -1."""
        has_content = ~tf.math.is_nan(vectors[:, 0])
        probabilities = self.call(tf.where(has_content[:, None], vectors, 0.0))
        cluster = tf.where(has_content, tf.argmax(probabilities, axis=1), tf.constant(-1, tf.int64))
        probabilities = tf.where(has_content[:, None], probabilities, 0.0)
        return {
            "cluster": cluster,
            "probabilities": probabilities,
            "levels": cluster[:, None],
            "score": tf.reduce_max(probabilities, axis=1),
            "outlier": tf.zeros_like(has_content),
        }

    def assign(self, vectors: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each row's cluster, confidence, levels, typicality and outlier flag."""
        parts = []
        for chunk in chunks(vectors):
            found = self.outputs(as_tensor(chunk))
            found["confidence"] = tf.reduce_max(found["probabilities"], axis=1)
            parts.append(
                [found[k] for k in ("cluster", "confidence", "levels", "score", "outlier")]
            )
        return tuple(np.concatenate(part) for part in zip(*parts, strict=True))
