"""A tree of groups over the neighbour graph, from small communities up to a single group."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.metrics import euclidean_distances

from kingdra_tf.graph import cuts
from kingdra_tf.graph.partitions import group_means, renumber

LEAF_RESOLUTION = 10.0  # Ten times plain modularity's, so that a leaf seldom mixes two classes.
MAX_LEAVES = 2_000  # As many clusters as a fit may have.


@dataclass(frozen=True)
class Hierarchy:
    """
    Attributes:
        leaf_of: [samples].
        merges: [leaves - 1, 2]. In turn, the group that a leaf stands for takes in another's.
    """

    leaf_of: np.ndarray
    merges: np.ndarray

    @classmethod
    def of(
        cls,
        graph: sparse.csr_array,
        leaf_of: np.ndarray | None = None,
        rows: np.ndarray | None = None,
    ) -> "Hierarchy":
        """Merges the pair that is linked most over chance, until one group is left.

        Args:
            leaf_of: The groups to start from; by default, small Louvain communities.
            rows: Among groups that no edge joins, the nearest go first; without rows, the smallest.
        """
        if leaf_of is None:
            leaf_of = communities(graph)
        between = cuts.contract(graph, leaf_of)
        volumes = between.sum(axis=1) + cuts.TINY
        faint = 1e-9 * between.mean()
        if rows is not None:
            squares = euclidean_distances(group_means(rows, leaf_of), squared=True) + cuts.TINY
            sizes = np.outer(volumes, volumes) / volumes.mean() ** 2
            faint = faint * sizes / (squares / squares.mean() + 1e-4)
        between += faint
        links, merges = between / volumes / volumes[:, None], []
        np.fill_diagonal(links, -np.inf)
        for _ in range(len(links) - 1):
            kept, gone = divmod(links.argmax(), len(links))
            shares = volumes[[kept, gone]] / volumes[[kept, gone]].sum()
            links[kept] = links[:, kept] = shares[0] * links[kept] + shares[1] * links[gone]
            links[gone] = links[:, gone] = -np.inf
            volumes[kept] += volumes[gone]
            merges.append((kept, gone))
        return cls(leaf_of, np.array(merges, int).reshape(-1, 2))

    @property
    def n_leaves(self) -> int:
        return len(self.merges) + 1

    def partition(self, count: int) -> np.ndarray:
        """Each row's group when there are `count` groups."""
        group_of = np.arange(self.n_leaves)
        for kept, gone in self.merges[: max(self.n_leaves - count, 0)]:
            group_of[group_of == gone] = kept
        return renumber(group_of)[self.leaf_of]


def communities(graph: sparse.csr_array) -> np.ndarray:
    """Small Louvain communities: [samples]."""
    from sknetwork.clustering import Louvain  # Slow to load, and not needed when K is given.

    # In a small graph a high resolution would leave single rows.
    resolution = min(LEAF_RESOLUTION, max(1, graph.shape[0] / 100))
    matrix = sparse.csr_matrix(graph, dtype=np.float64)
    labels = Louvain(resolution, return_probs=False, return_aggregate=False).fit_predict(matrix)
    return renumber(labels.clip(max=MAX_LEAVES - 1))  # They come largest first.
