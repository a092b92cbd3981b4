"""The fitted model: raw samples or encoded rows in, cluster probabilities out."""

import keras
import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import chunks, spread_rows
from kingdra_tf.encoders.base import Encoder, Stored, serializable
from kingdra_tf.encoders.projection import Projection, as_tensor, principal
from kingdra_tf.ladder.model import Ladder
from kingdra_tf.pseudo_labels.matching import align_members
from kingdra_tf.pseudo_labels.neighbours import group_means, quantise

TRAINING_WIDTH, FEW_DIMENSIONS = 128, 32
MOST_ANCHORS, ROWS_PER_ANCHOR, CALIBRATION_ROWS = 1024, 12, 10_000
LEAST_BELIEF = 0.01


@serializable
class Scaler(Stored):
    """Centres the rows, keeps their main axes, and evens out their lengths.

    In many dimensions lengths are squashed toward equal, which gives the benefit of cosine
    distance. In few, length is what tells clusters apart, so it is kept.
    """

    def __init__(self, projection: Projection) -> None:
        super().__init__(projection=projection)

    @classmethod
    def fit(cls, rows: np.ndarray) -> "Scaler":
        projection = principal(rows, TRAINING_WIDTH)
        projected = projection.call(as_tensor(rows[spread_rows(len(rows), CALIBRATION_ROWS)]))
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


@serializable
class Assigner(Stored, keras.Model):
    """The members' mean probabilities, flattened toward uniform where they should not be believed.

    Belief falls with a row's distance from the anchors, which are means of small groups of
    training rows, and is low everywhere if the data showed no structure. Flattening never changes
    which cluster is likeliest.
    """

    def __init__(
        self, encoder: Encoder, scaler: Scaler | None, ladder: Ladder, n_anchors: int
    ) -> None:
        super().__init__(encoder=encoder, scaler=scaler, ladder=ladder, n_anchors=n_anchors)
        self.n_clusters = ladder.sizes[-1]
        self.order = self.constant(ladder.n_members, self.n_clusters, dtype="int32")
        self.anchors = self.constant(n_anchors, ladder.sizes[0])
        # The distance at which belief is halved, how fast it falls there, and its greatest value.
        self.belief = self.constant(3)

    @classmethod
    def fit(
        cls,
        encoder: Encoder,
        scaler: Scaler | None,
        ladder: Ladder,
        rows: np.ndarray,
        votes: np.ndarray,
    ) -> "Assigner":
        """From the members' training rows and their last votes on them."""
        sample = rows[spread_rows(len(rows), 16 * MOST_ANCHORS)]
        cell_of = quantise(sample, int(np.clip(len(sample) // ROWS_PER_ANCHOR, 1, MOST_ANCHORS)), 0)
        anchors, sizes = group_means(sample, cell_of), np.bincount(cell_of)[cell_of]
        assigner = cls(encoder, scaler, ladder, len(anchors))
        assigner.order.assign(align_members(votes, assigner.n_clusters))
        assigner.anchors.assign(anchors)
        # A row's distance from the mean of the others in its group is what a new row's would be.
        distances = np.linalg.norm(sample - anchors[cell_of], axis=1) * sizes / (sizes - 1).clip(1)
        usual, far = np.quantile(distances, [0.5, 0.95])
        width = max(far - usual, 0.1 * far, 1e-6)
        assigner.belief.assign([far + width, width / 3, 1.0])
        return assigner

    def limit_belief(self, most: float) -> None:
        self.belief.assign([*self.belief.numpy()[:2], most])

    def renumber(self, old_numbers: np.ndarray) -> None:
        """Makes cluster `old_numbers[i]` cluster `i`."""
        self.order.assign(self.order.numpy()[:, old_numbers])

    def call(self, samples: tf.Tensor) -> tf.Tensor:
        return self.from_vectors(self.encoder.call(samples))

    def from_vectors(self, vectors: tf.Tensor) -> tf.Tensor:
        """Encoded rows to probabilities, [batch, clusters]."""
        rows = self.scaler.call(vectors) if self.scaler else vectors
        matched = tf.gather(self.ladder.call(rows), self.order.value, axis=2, batch_dims=1)
        anchors = self.anchors.value
        offsets = tf.reduce_sum(anchors**2, axis=1) - 2 * tf.matmul(rows, anchors, transpose_b=True)
        distance = tf.norm(rows - tf.gather(anchors, tf.argmin(offsets, axis=1)), axis=1)[:, None]
        halfway, width, most = tf.unstack(self.belief.value)
        belief = tf.maximum(most * tf.sigmoid((halfway - distance) / width), LEAST_BELIEF)
        return belief * tf.reduce_mean(matched, axis=0) + (1 - belief) / self.n_clusters

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        return np.concatenate([self.from_vectors(as_tensor(chunk)) for chunk in chunks(vectors)])

    def assign(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cluster and its probability; -1 and 0 for a sample that could not be read."""
        clusters, confidence = [], []
        for chunk in chunks(vectors):
            probabilities = self.from_vectors(as_tensor(chunk)).numpy()
            readable = ~np.isnan(chunk[:, 0])
            clusters.append(np.where(readable, probabilities.argmax(axis=1), -1))
            confidence.append(np.where(readable, probabilities.max(axis=1), 0))
        return np.concatenate(clusters), np.concatenate(confidence)


def _root_mean_square(lengths: np.ndarray) -> float:
    """With the longest hundredth cut down, so that a few wild rows do not shrink the rest."""
    return float(np.sqrt(np.mean(lengths.clip(max=np.quantile(lengths, 0.99)) ** 2)))
