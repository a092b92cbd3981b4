"""A neighbour graph shrunk to some hundreds of small, pure parts, where searching is cheap."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import euclidean_distances

from kingdra_tf.graph.cuts import contract
from kingdra_tf.graph.neighbours import kmeans_cells
from kingdra_tf.graph.partitions import group_means, one_hot, renumber

# Parts must be small enough to be pure, and few enough for dense [parts, parts] work to be quick.
PARTS, MAX_PARTS, PARTS_PER_CLUSTER = 800, 4_000, 15
RESEEDING_TURNS = 40  # Seeds multiply a little each turn, so that the groups can still move.


def vote_among_neighbours(
    graph: sparse.csr_array, labels: np.ndarray, damping: float = 0.0
) -> np.ndarray:
    """Gives each node its neighbours' heaviest label, weighed by `group size ** -damping`."""
    weights = np.bincount(labels).clip(1).astype(np.float32) ** -damping
    votes = graph @ one_hot(labels)
    scores = votes.data * weights[votes.indices]
    voters = np.repeat(np.arange(len(labels)), np.diff(votes.indptr))
    best = scores == np.maximum.reduceat(scores, votes.indptr[:-1])[voters]
    winners = labels.copy()
    winners[voters[best]] = votes.indices[best]
    return winners


def smooth_partition(graph: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Lets single rows follow their neighbours across a part's edge, unless a cluster would go."""
    for _ in range(3):
        moved = vote_among_neighbours(graph, labels)
        if np.count_nonzero(np.bincount(moved)) == labels.max() + 1:
            labels = moved
    return labels


def link(points: np.ndarray, method: str) -> np.ndarray:
    """SciPy's linkage, with the distances from one matrix product in place of its own loop."""
    return linkage(squareform(euclidean_distances(points), checks=False), method)


class CoarseGraph:
    """One random coarsening of the neighbour graph.

    Attributes:
        part_of: [samples].
        graph: [parts, parts], with the weight inside a part on the diagonal.
    """

    def __init__(
        self, rows: np.ndarray, graph: sparse.csr_array, n_clusters: int, rng: np.random.Generator
    ) -> None:
        self.rng = rng
        wanted = min(max(PARTS, PARTS_PER_CLUSTER * n_clusters), MAX_PARTS)
        self.part_of = np.arange(len(rows))
        if len(rows) > wanted:
            cells = kmeans_cells(rows, wanted, int(rng.integers(2**31)))
            tidied = vote_among_neighbours(graph, vote_among_neighbours(graph, cells, 0.5), 0.5)
            cells = tidied if len(np.unique(tidied)) >= 2 * n_clusters else cells
            # A row with a loop stands for an isolated group, which no part may swallow.
            self.part_of = renumber(np.where(graph.diagonal() > 0, -1 - self.part_of, cells))
        between = contract(graph, self.part_of)
        self.graph = sparse.csr_array(between.astype(np.float32))
        self.volumes = between.sum(axis=1)
        self._sizes, self._centres = np.bincount(self.part_of), group_means(rows, self.part_of)
        self._squares = np.einsum("ij,ij->", rows, rows, dtype=np.float64)

    @cached_property
    def _reach(self) -> np.ndarray:
        """How much of a short random walk from each part ends in each, for its volume."""
        volumes = self.volumes.astype(np.float32)
        return np.linalg.matrix_power(self.graph.toarray() / volumes[:, None], 4) / volumes

    @cached_property
    def _tree(self) -> np.ndarray:
        return link(self._centres, "ward")

    def log_scatter(self, labels: np.ndarray) -> float:
        """The log of the k-means objective of a partition of the parts."""
        sums = one_hot(labels).T @ (self._sizes[:, None] * self._centres)
        explained = np.sum(sums**2 / np.bincount(labels, self._sizes)[:, None])
        return np.log(max(self._squares - explained, 1e-6 * self._squares))

    def by_geometry(self, n_groups: int) -> np.ndarray:
        """Ward's grouping of the parts' centres, which sees across gaps in the graph: [parts]."""
        return renumber(fcluster(self._tree, n_groups, "maxclust"))

    def by_reseeding(self, n_groups: int) -> np.ndarray:
        """Incremental reseeding (Bresson et al., 2014): [parts].

        Each turn draws seeds from every group, more each time, and gives each part to the group
        whose seeds reach it most by a short random walk.
        """
        n_parts = len(self.volumes)
        labels = self.rng.integers(n_groups, size=n_parts)
        for n_seeds in np.geomspace(1, max(2, n_parts / n_groups), RESEEDING_TURNS).astype(int):
            order = np.argsort(labels, kind="stable")
            ends = np.cumsum(self.volumes[order])
            sizes = np.bincount(labels, self.volumes, n_groups)
            # An empty group draws its seeds from the whole graph.
            low = np.where(sizes > 0, np.cumsum(sizes) - sizes, 0)[:, None]
            span = np.where(sizes > 0, sizes, ends[-1])[:, None]
            draws = low + span * self.rng.random((n_groups, n_seeds))
            seeds = order[np.searchsorted(ends, draws).clip(max=n_parts - 1)]
            reach = self._reach[seeds].sum(axis=1)
            labels = np.where(reach.any(axis=0), reach.argmax(axis=0), labels)
        return renumber(labels)
