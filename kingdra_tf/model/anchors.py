"""Means of small groups of training rows: where the data lies, without any of its rows.

A softmax is sure even far from any data, and the rounds make the members agree, so the networks
alone can neither doubt a row nor tell that it fits nothing.
"""

import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import chunks, sample_rows
from kingdra_tf.encoders.base import FittedLayer, serializable
from kingdra_tf.graph.neighbours import kmeans_cells
from kingdra_tf.graph.partitions import group_means, group_medians, one_hot, renumber
from kingdra_tf.graph.repeats import distinct_rows

MAX_ANCHORS, ROWS_PER_ANCHOR = 1024, 12
MIN_ROWS = 5  # Behind each anchor, so that no row can be read back from one.
NEAR_ANCHORS = 3  # A clump of junk may get an anchor of its own, but not three.
MIN_BELIEF = 0.01
ONE_DEVIATION = 0.84  # The quantile that lies a standard deviation above the median.
MIN_SPREAD = 0.03  # Of the log distances. Rows that differ by less are all equally typical.
FAR = 1e9  # Added to the squared distance of another cluster's anchor.


@serializable
class Anchors(FittedLayer):
    """
    Attributes:
        support: [anchors], how far the starts agreed on the rows there, from 0 to 1.
        cluster, leaf: [anchors], each one's cluster and its group at the finest level.
        reach: The distance that halves belief, and the width over which it falls.
        usual: [clusters], the usual log distance of a row from its cluster's near anchors.
        spread: How far that log distance varies, as a standard deviation.
    """

    def __init__(self, n_anchors: int, n_features: int, n_clusters: int, n_near: int) -> None:
        super().__init__(
            n_anchors=n_anchors, n_features=n_features, n_clusters=n_clusters, n_near=n_near
        )
        self.centres = self.constant(n_anchors, n_features)
        self.support = self.constant(n_anchors)
        self.cluster = self.constant(n_anchors, dtype="int64")
        self.leaf = self.constant(n_anchors, dtype="int64")
        self.reach = self.constant(2)
        self.usual = self.constant(n_clusters)
        self.spread = self.constant(1)

    @classmethod
    def fit(
        cls,
        rows: np.ndarray,
        residuals: np.ndarray,
        row_of: np.ndarray,
        clusters: np.ndarray,
        leaves: np.ndarray,
        support: np.ndarray,
        familiar: np.ndarray | None = None,
    ) -> "Anchors":
        """
        Args:
            residuals: [samples], from a `Residual`.
            row_of: [samples], each row's set of copies or near-copies.
            clusters, leaves, support: For each of those sets.
            familiar: For each set, whether it is known not to be junk.
        """
        chosen = sample_rows(len(leaves), 16 * MAX_ANCHORS)
        chosen = np.union1d(chosen, np.unique(leaves, return_index=True)[1])
        sets, counts = group_means(rows, row_of)[chosen], np.bincount(row_of)[chosen]
        clusters, leaves, support = clusters[chosen], leaves[chosen], support[chosen]
        anchor_of = _cells(sets, counts, leaves)
        inside = anchor_of >= 0
        firsts = np.flatnonzero(inside)[np.unique(anchor_of[inside], return_index=True)[1]]
        anchors = cls(len(firsts), rows.shape[1], int(clusters.max()) + 1, NEAR_ANCHORS)
        anchors.centres.assign(_centres(sets, counts, anchor_of))
        anchors.support.assign(group_means(support[inside, None], anchor_of[inside])[:, 0])
        anchors.cluster.assign(clusters[firsts])
        anchors.leaf.assign(leaves[firsts])
        # Near-copies show how widely a set's rows lie. Exact copies would show nothing.
        measured = np.flatnonzero(np.isin(row_of, chosen))
        measured = measured[distinct_rows(rows[measured])[0]]
        measured = measured[sample_rows(len(measured), 16 * MAX_ANCHORS)]
        place = np.searchsorted(chosen, row_of[measured])
        if familiar is not None:
            # A small cluster that the user merged into a distant one must not look like junk.
            is_familiar = group_means(1.0 * familiar[chosen][inside, None], anchor_of[inside]) > 0.5
            is_lonely = anchors._lonely(rows[measured], clusters[place], anchor_of[place])
            anchors = anchors._repeated(np.flatnonzero(is_familiar[:, 0] & is_lonely))
        cell_sizes = np.bincount(anchor_of[inside], minlength=anchors.n_anchors)
        anchors._calibrate(
            rows[measured], residuals[measured], clusters[place], anchor_of[place], cell_sizes
        )
        return anchors

    def _lonely(self, rows: np.ndarray, clusters: np.ndarray, anchor_of: np.ndarray) -> np.ndarray:
        """For each anchor, whether its rows lie unusually far from their cluster's next anchors."""
        nearest, near = [], []
        for part in chunks(np.arange(len(rows))):
            squares = self._squares(tf.constant(rows[part]))
            nearest.append(np.sqrt(np.min(squares, axis=1)))
            near.append(self._near(squares, tf.constant(clusters[part], tf.int64))[0])
        usual, far = np.quantile(np.concatenate(nearest), [0.5, ONE_DEVIATION])
        excess = np.concatenate(near) - np.concatenate(nearest)
        medians = group_medians(excess, anchor_of + 1, self.n_anchors + 1)[1:]
        return medians > np.median(excess) + far - usual

    def _repeated(self, chosen: np.ndarray) -> "Anchors":
        """With enough copies of the chosen anchors for each to vouch for its rows alone."""
        copies = np.r_[np.arange(self.n_anchors), chosen.repeat(self.n_near - 1)]
        anchors = Anchors(len(copies), self.n_features, self.n_clusters, self.n_near)
        for name in ("centres", "support", "cluster", "leaf"):
            getattr(anchors, name).assign(getattr(self, name).numpy()[copies])
        return anchors

    def _calibrate(
        self,
        rows: np.ndarray,
        residuals: np.ndarray,
        clusters: np.ndarray,
        anchor_of: np.ndarray,
        sizes: np.ndarray,
    ) -> None:
        """Measures each row from the mean of the others in its cell, as a new row would be."""
        nearest, near = [], []
        stretch = np.where(sizes > 1, (sizes / (sizes - 1).clip(1)) ** 2 - 1, 0).astype(np.float32)
        for part in chunks(np.arange(len(rows))):
            own = one_hot(anchor_of[part] + 1, len(sizes) + 1).toarray()[:, 1:]
            squares = self._squares(tf.constant(rows[part])) * (1 + own * stretch)
            nearest.append(np.sqrt(np.min(squares, axis=1)))
            own_cluster = tf.constant(clusters[part], tf.int64)
            near.append(self._near(squares + residuals[part, None], own_cluster)[0])
        usual, far = np.quantile(np.concatenate(nearest), [0.5, 0.95])
        width = max(far - usual, 0.1 * far, 1e-3)
        self.reach.assign([far + width, width / 3])

        # A stray tends to land in a loose cluster, so that must not excuse it. Only a cluster that
        # is far looser than the rest gets a yardstick of its own.
        logs = self._log(tf.concat(near, 0)).numpy()
        overall = np.median(logs)
        medians = group_medians(logs, clusters, self.n_clusters)
        within = max(np.quantile(logs - medians[clusters], ONE_DEVIATION), MIN_SPREAD)
        usual = np.maximum(overall, medians - within)
        self.usual.assign(usual)
        self.spread.assign([max(np.quantile(logs - usual[clusters], ONE_DEVIATION), MIN_SPREAD)])

    def call(
        self, rows: tf.Tensor, residuals: tf.Tensor, clusters: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """For rows and the clusters that the networks gave them: belief, typicality and leaf.

        Belief, from 0 to 1, is low far from the training data and where it was disputed.
        Typicality is in standard deviations, and 0 for a usual row.
        """
        squares = self._squares(rows)
        nearest = tf.argmin(squares, axis=1)
        halfway, width = tf.unstack(self.reach.value)
        distance = tf.norm(rows - tf.gather(self.centres.value, nearest), axis=1)
        belief = tf.sigmoid((halfway - distance) / width) * tf.gather(self.support.value, nearest)
        near, own = self._near(squares + residuals[:, None], clusters)
        usual, spread = (tf.cast(v.value, tf.float64) for v in (self.usual, self.spread))
        typicality = tf.cast((tf.gather(usual, clusters) - self._log(near)) / spread, tf.float32)
        return tf.maximum(belief, MIN_BELIEF), typicality, tf.gather(self.leaf.value, own)

    def _squares(self, rows: tf.Tensor) -> tf.Tensor:
        centres = self.centres.value
        lengths = tf.reduce_sum(tf.square(rows), axis=1, keepdims=True)
        lengths += tf.reduce_sum(tf.square(centres), axis=1)
        return tf.nn.relu(lengths - 2 * tf.matmul(rows, centres, transpose_b=True))

    def _near(self, squares: tf.Tensor, clusters: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The mean distance to the nearest anchors of the row's own cluster, and the nearest."""
        others = FAR * tf.cast(clusters[:, None] != self.cluster.value, tf.float32)
        closest, which = tf.math.top_k(-squares - others, min(self.n_near, self.n_anchors))
        counted = tf.cast(closest >= closest[:, :1] - FAR / 2, tf.float64)
        # In float32, roots, logarithms and quotients round differently by their place in the batch.
        distances = tf.sqrt(tf.cast(tf.gather(squares, which, batch_dims=1), tf.float64))
        return tf.reduce_sum(counted * distances, 1) / tf.reduce_sum(counted, 1), which[:, 0]

    def _log(self, distances: tf.Tensor) -> tf.Tensor:
        """With a floor, since being right on an anchor makes a row no more typical."""
        return tf.math.log(distances + tf.cast(self.reach.value[1], tf.float64))


def _cells(rows: np.ndarray, counts: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    """Each row's cell within its leaf, or -1 where too few rows would share one."""
    n_cells = int(np.clip(len(rows) // ROWS_PER_ANCHOR, 1, MAX_ANCHORS))
    cells = renumber(leaves * n_cells + kmeans_cells(rows, n_cells, 0))
    kept = np.bincount(cells, counts)[cells] >= MIN_ROWS
    # A leaf that would be left without an anchor is a single cell.
    whole = np.bincount(leaves, kept)[leaves] == 0
    cells, kept = np.where(whole, -1 - leaves, cells), kept | whole
    cells[kept], cells[~kept] = renumber(cells[kept]), -1
    return cells


def _centres(rows: np.ndarray, counts: np.ndarray, cell_of: np.ndarray) -> np.ndarray:
    inside = cell_of >= 0
    centres = group_means(rows[inside], cell_of[inside])
    n_rows, n_distinct = np.bincount(cell_of[inside], counts[inside]), np.bincount(cell_of[inside])
    for cell in np.flatnonzero(n_distinct < MIN_ROWS):
        nearest = np.argsort(((rows - centres[cell]) ** 2).sum(axis=1))[:MIN_ROWS]
        # A value that enough rows repeat is no one's own, so it need only be blurred.
        share = 0.02 if n_rows[cell] >= MIN_ROWS else 1.0
        centres[cell] += share * (rows[nearest].mean(axis=0) - centres[cell])
    return centres
