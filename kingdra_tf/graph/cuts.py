"""Scoring and improving a partition of a weighted graph.

The aim is a low mean conductance (the share of a cluster's edge weight that leaves it), traded
against unequal cluster sizes.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from kingdra_tf.graph.partitions import renumber

# Conductances below this differ by a few stray edges, which should not decide anything.
FLOOR = 0.005
TINY = 1e-12


def contract(graph: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """The weight between each pair of groups: dense [groups, groups]."""
    rows = np.repeat(labels, np.diff(graph.indptr))
    count = labels.max() + 1
    return np.bincount(rows * count + labels[graph.indices], graph.data, count**2).reshape(
        count, -1
    )


def unevenness(sizes: np.ndarray) -> float:
    """The KL of the groups' shares from equal ones."""
    shares = sizes / sizes.sum()
    return float(xlogy(shares, shares * len(shares)).sum())


@dataclass(frozen=True)
class Measures:
    """
    Attributes:
        log_conductance: Of the mean cluster.
        log_cut: Of the share of all edge weight that is cut.
        unevenness: Of the clusters' volumes.
    """

    log_conductance: float
    log_cut: float
    unevenness: float

    @classmethod
    def of(cls, graph: sparse.csr_array, labels: np.ndarray) -> "Measures":
        between = contract(graph, labels)
        volumes = between.sum(axis=1)
        shares, conductances = volumes / volumes.sum(), 1 - between.diagonal() / volumes
        return cls(
            np.log(conductances.mean() + FLOOR),
            np.log(shares @ conductances + FLOOR),
            unevenness(volumes),
        )


def _objective(inner: np.ndarray, volume: np.ndarray, pull: float) -> np.ndarray:
    """A cluster's part in the aim, to be maximised. Weights are shares of the total."""
    return inner / volume - pull * volume * np.log(volume)


def merge(graph: sparse.csr_array, labels: np.ndarray, n_clusters: int, pull: float) -> np.ndarray:
    """Joins the best pair of groups until `n_clusters` remain. `pull` favours equal sizes."""
    between = contract(graph, labels)
    between /= between.sum()
    inner, volume = between.diagonal().copy(), between.sum(axis=1) + TINY
    owner = np.arange(len(between))

    def gains_of(groups: np.ndarray) -> np.ndarray:
        objective = _objective(inner, volume, pull)
        joined = inner[groups, None] + inner + 2 * between[groups], volume[groups, None] + volume
        gains = _objective(*joined, pull) - objective[groups, None] - objective
        others = np.arange(len(owner))
        return np.where((owner == others) & (others != groups[:, None]), gains, -np.inf)

    gains = gains_of(owner)
    for _ in range(len(owner) - n_clusters):
        kept, gone = divmod(gains.argmax(), len(owner))
        inner[kept] += inner[gone] + 2 * between[kept, gone]
        volume[kept] += volume[gone]
        between[kept] = between[:, kept] = between[kept] + between[gone]
        owner[owner == gone] = kept
        gains[kept] = gains[:, kept] = gains_of(np.array([kept]))[0]
        gains[gone] = gains[:, gone] = -np.inf
    return renumber(owner)[labels]


def polish(graph: sparse.csr_array, labels: np.ndarray, pull: float, turns: int = 8) -> np.ndarray:
    """Moves the nodes that gain most to other clusters, keeping only moves that help overall."""
    graph = graph / graph.sum()
    degrees, loops = graph.sum(axis=1)[:, None], graph.diagonal()
    nodes, n_clusters = np.arange(len(labels)), labels.max() + 1
    identity = np.eye(n_clusters, dtype=np.float32)

    def survey(labels: np.ndarray) -> tuple[float, np.ndarray]:
        """The partition's objective, and what each node would add to each cluster."""
        links = graph @ identity[labels]
        volume = np.bincount(labels, degrees[:, 0], n_clusters) + TINY
        inner = np.bincount(labels, links[nodes, labels], n_clusters)
        links[nodes, labels] -= loops
        slopes = (2 * links + loops[:, None] - degrees * inner / volume) / volume
        return _objective(inner, volume, pull).sum(), slopes - pull * degrees * np.log(volume)

    objective, slopes = survey(labels)
    n_moves = len(labels)
    for _ in range(turns):
        gains = slopes.max(axis=1) - slopes[nodes, labels]
        n_moves = min(n_moves, int(np.count_nonzero(gains)))
        if not n_moves:
            break
        movers = np.argsort(-gains)[:n_moves]
        moved = labels.copy()
        moved[movers] = slopes[movers].argmax(axis=1)
        new_objective, new_slopes = survey(moved)
        if new_objective > objective and len(np.unique(moved)) == n_clusters:
            labels, objective, slopes = moved, new_objective, new_slopes
        else:
            n_moves //= 3
    return labels
