"""The ways to partition one neighbour graph."""

from functools import cached_property

import numpy as np
from scipy import linalg, sparse
from scipy.cluster.hierarchy import fcluster
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from kingdra_tf.graph.axes import principal_components
from kingdra_tf.graph.coarse import CoarseGraph, link, smooth_partition
from kingdra_tf.graph.hierarchy import MAX_LEAVES, Hierarchy
from kingdra_tf.graph.neighbours import Neighbourhood
from kingdra_tf.graph.partitions import group_means, renumber
from kingdra_tf.graph.search import Search, search_partition

LLOYD_STEPS = 12  # On all the rows, from centres that the parts have already placed.
MIXTURE_ROWS = 3_000  # More change a mixture little, and it is slow.
ROWS_PER_AXIS = 8  # With fewer rows than this for each axis, a covariance is mostly chance.
MAX_OWN_AXES, MAX_SHARED_AXES = 16, 48
MIN_BRIDGE = 0.05  # A narrow edge this light is nearly twice as long as those around it.


class Partitioner:
    """Most of its methods work on one random coarsening of the graph, where they are cheap."""

    def __init__(
        self,
        near: Neighbourhood,
        graph: sparse.csr_array,
        n_clusters: int,
        rng: np.random.Generator,
    ) -> None:
        self.near, self.graph, self.n_clusters, self.rng = near, graph, n_clusters, rng
        self.coarse = CoarseGraph(near.rows, graph, n_clusters, rng)
        self.part_of = self.coarse.part_of

    def kmeans(self, rows: np.ndarray) -> np.ndarray:
        centres = self._kmeans_of_parts(group_means(rows, self.part_of)).cluster_centers_
        model = KMeans(len(centres), init=centres, max_iter=LLOYD_STEPS)
        return model.fit_predict(rows, sample_weight=self.near.weights)

    def linkage(self, rows: np.ndarray, method: str) -> np.ndarray:
        tree = link(group_means(rows, self.part_of), method)
        return self._to_rows(fcluster(tree, self.n_clusters, "maxclust"))

    def search(self, search: Search) -> np.ndarray:
        return self._to_rows(search_partition(self.coarse, self.n_clusters, search))

    def pieces(self) -> np.ndarray:
        """The graph's connected pieces: long, thin shapes, along which a search is too slow."""
        piece_of = connected_components(self.graph > MIN_BRIDGE, directed=False)[1]
        by_size = np.argsort(np.argsort(-np.bincount(piece_of), kind="stable"))[piece_of]
        return Hierarchy.of(self.graph, by_size.clip(max=MAX_LEAVES - 1)).partition(self.n_clusters)

    def mixture(self, labels: np.ndarray, covariance: str) -> np.ndarray:
        """A Gaussian mixture on the main axes, from the partition `labels`."""
        labels, is_tied = renumber(labels), covariance == "tied"
        count, n_rows = labels.max() + 1, min(len(labels), MIXTURE_ROWS)
        n_axes = min(n_rows // ROWS_PER_AXIS, MAX_SHARED_AXES)
        if not is_tied:
            n_axes = min(n_rows // (ROWS_PER_AXIS * count), MAX_OWN_AXES)
        rows = self._components[:, : max(n_axes, 2)]
        means, floor = group_means(rows, labels), 1e-3 * rows.var(axis=0).mean()
        offsets = rows - means[labels]
        precision = linalg.pinvh(offsets.T @ offsets / len(rows) + floor * np.eye(rows.shape[1]))
        model = GaussianMixture(
            count,
            covariance_type=covariance,
            reg_covar=floor,
            max_iter=25,
            init_params="random_from_data",
            weights_init=np.bincount(labels) / len(labels),
            means_init=means,
            precisions_init=precision if is_tied else np.stack([precision] * count),
            random_state=self._seed(),
        )
        # It takes no weights, so rows are drawn as often as they weigh.
        ends = np.cumsum(self.near.weights, dtype=np.float64)
        drawn = np.searchsorted(
            ends, np.linspace(0.5, ends[-1] - 0.5, int(min(ends[-1], MIXTURE_ROWS)))
        )
        return model.fit(rows[drawn]).predict(rows)

    @cached_property
    def _components(self) -> np.ndarray:
        return principal_components(self.near.rows, MAX_SHARED_AXES)

    def _kmeans_of_parts(self, points: np.ndarray) -> KMeans:
        tries = int(np.clip(100 // self.n_clusters, 1, 6))  # Among many clusters luck evens out.
        model = KMeans(min(self.n_clusters, len(points)), n_init=tries, random_state=self._seed())
        return model.fit(points, sample_weight=np.bincount(self.part_of, self.near.weights))

    def _to_rows(self, part_labels: np.ndarray) -> np.ndarray:
        return smooth_partition(self.graph, renumber(part_labels)[self.part_of])

    def _seed(self) -> int:
        return int(self.rng.integers(2**31))
