"""How far a clustering and each of its clusters can be trusted, from measures without labels."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kingdra_tf.graph import cuts
from kingdra_tf.graph.neighbours import Neighbourhood
from kingdra_tf.graph.separation import has_structure, mean_separation, nearest_clusters

CUT_FLOOR = 0.01  # A cluster that loses less of its edges than this is as good as apart.
# The lowest score of each verdict.
MIN_SCORES = {"clear": 0.75, "partial": 0.5, "weak": 0.0}
VERDICTS = {
    "clear": "The groups are clear. They lie well apart, and independent searches agree on them.",
    "partial": "The groups are real but overlap. Check the doubtful samples before you use them.",
    "weak": "The data has structure, but other groupings fit it about as well. "
    "Rely on the clusters of high quality, and check the rest.",
    "none": "No clear structure was found. Treat these groups as arbitrary slices of the data.",
}


@dataclass(frozen=True)
class Trust:
    """
    Attributes:
        separation: How far the data thins out between a cluster and its nearest, from 0 to 1.
        stability: The share of the independent searches that put a row where it ended up.
        score: From 0 to 1, how far the run as a whole can be believed.
        level: A key of `VERDICTS`.
        caveats: Sentences for the user, such as that the clusters only repeat one column.
    """

    separation: float
    stability: float
    score: float
    level: str
    caveats: tuple[str, ...] = ()

    @classmethod
    def measure(
        cls, near: Neighbourhood, graph: sparse.csr_array, clusters: np.ndarray, support: np.ndarray
    ) -> "Trust":
        """`support` is each row's share of the independent searches."""
        if not clusters.max():
            return cls(0.0, 1.0, 0.0, "none")
        score = float(group_quality(graph, clusters, support)[clusters].mean())
        # A few values that are each repeated often are too few to clump, and are groups even so.
        is_real = clusters.max() + 1 == len(clusters) or has_structure(near, clusters)
        level = next(name for name, lowest in MIN_SCORES.items() if score >= lowest)
        return cls(
            mean_separation(near, clusters),
            float(support.mean()),
            score,
            level if is_real else "none",
        )

    @property
    def verdict(self) -> str:
        return VERDICTS[self.level]


def group_quality(graph: sparse.csr_array, labels: np.ndarray, support: np.ndarray) -> np.ndarray:
    """For each group, from 0 to 1: the mean of how few edges it loses and of its rows' support."""
    between = cuts.contract(graph, labels)
    lost = 1 - between.diagonal() / (between.sum(axis=1) + cuts.TINY)
    apart = (np.log(lost + CUT_FLOOR) / np.log(CUT_FLOOR)).clip(0, 1)
    return (apart + np.bincount(labels, support) / np.bincount(labels).clip(1)) / 2


def most_confused(rows: np.ndarray, graph: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """For each cluster, the one that holds most of its rows' other neighbours; else the nearest."""
    if not labels.max():
        return np.array([-1])
    between = cuts.contract(graph, labels)
    np.fill_diagonal(between, 0)
    return np.where(between.any(axis=1), between.argmax(axis=1), nearest_clusters(rows, labels))
