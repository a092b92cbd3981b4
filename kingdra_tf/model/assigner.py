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

    def assign(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cluster and its probability; -1 and 0 for a sample that could not be read."""
        clusters, confidence = [], []
        for chunk in chunks(vectors):
            probabilities = self.call(as_tensor(chunk)).numpy()
            readable = ~np.isnan(chunk[:, 0])
            clusters.append(np.where(readable, probabilities.argmax(axis=1), -1))
            confidence.append(np.where(readable, probabilities.max(axis=1), 0))
        return np.concatenate(clusters), np.concatenate(confidence)
