"""How far the networks' answer for a row should be believed."""

import keras
import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import sample_rows
from kingdra_tf.encoders.base import FittedLayer
from kingdra_tf.graph.neighbours import kmeans_cells
from kingdra_tf.graph.partitions import group_means

MAX_ANCHORS, ROWS_PER_ANCHOR = 1024, 12
MIN_BELIEF = 0.01


@keras.saving.register_keras_serializable("kingdra_tf", "Belief")
class Confidence(FittedLayer):
    """From 0 to 1 for each row: low far from the training data, and where it was disputed.

    The rounds make the members agree, and a softmax is sure even far from any data, so the
    networks alone are overconfident. Anchors are means of small groups of training rows.
    """

    def __init__(self, n_anchors: int, n_features: int) -> None:
        super().__init__(n_anchors=n_anchors, n_features=n_features)
        self.anchors = self.constant(n_anchors, n_features)
        self.support = self.constant(n_anchors)
        self.reach = self.constant(2)  # The distance that halves belief, and how fast it falls.

    @classmethod
    def fit(cls, rows: np.ndarray, support: np.ndarray) -> "Confidence":
        """From the training rows, and how well each one's cluster is supported, from 0 to 1."""
        chosen = sample_rows(len(rows), 16 * MAX_ANCHORS)
        rows, support = rows[chosen], support[chosen]
        cell_of = kmeans_cells(rows, int(np.clip(len(rows) // ROWS_PER_ANCHOR, 1, MAX_ANCHORS)), 0)
        anchors, sizes = group_means(rows, cell_of), np.bincount(cell_of)[cell_of]
        # A row's distance from the mean of the others in its group is what a new row's would be.
        distances = np.linalg.norm(rows - anchors[cell_of], axis=1) * sizes / (sizes - 1).clip(1)
        usual, far = np.quantile(distances, [0.5, 0.95])
        width = max(far - usual, 0.1 * far, 1e-6)
        belief = cls(*anchors.shape)
        belief.anchors.assign(anchors)
        belief.support.assign(group_means(support[:, None], cell_of)[:, 0])
        belief.reach.assign([far + width, width / 3])
        return belief

    def call(self, rows: tf.Tensor) -> tf.Tensor:
        anchors = self.anchors.value
        offsets = tf.reduce_sum(anchors**2, axis=1) - 2 * tf.matmul(rows, anchors, transpose_b=True)
        nearest = tf.argmin(offsets, axis=1)
        halfway, width = tf.unstack(self.reach.value)
        familiar = tf.sigmoid(
            (halfway - tf.norm(rows - tf.gather(anchors, nearest), axis=1)) / width
        )
        return tf.maximum(familiar * tf.gather(self.support.value, nearest), MIN_BELIEF)
