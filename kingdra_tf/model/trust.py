"""How far a clustering and each of its clusters can be trusted, from measures without labels."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kingdra_tf.graph import cuts
from kingdra_tf.graph.neighbours import NARROW_NEIGHBOURS, Neighbourhood
from kingdra_tf.graph.partitions import group_means, overlaps
from kingdra_tf.graph.separation import has_structure, mean_separation, nearest_clusters
from kingdra_tf.graph.start import graph_width

CUT_FLOOR = 0.01  # A cluster that loses less of its edges than this is as good as apart.
# The lowest score of each verdict.
MIN_SCORES = {"clear": 0.8, "partial": 0.62, "weak": 0.0}
SCORE_WITHOUT_STRUCTURE = 0.3  # Of the score: searches agree on how to slice noise, too.
NO_GROUPS = "No clear structure was found, so all the samples are in one cluster."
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
        cls, near: Neighbourhood, clusters: np.ndarray, opinions: np.ndarray, stability: float
    ) -> "Trust":
        """`opinions` are the independent searches' partitions, [samples, searches]."""
        if not clusters.max():
            return cls(0.0, 1.0, 0.0, "none")
        parts = _apartness(near, clusters), *_agreement(clusters, opinions)
        score = float(np.mean(parts, axis=0)[clusters].mean())
        level = next(name for name, lowest in MIN_SCORES.items() if score >= lowest)
        # A few values that are each repeated often are too few to clump, and are groups even so.
        if clusters.max() + 1 < len(clusters) and not has_structure(near, clusters):
            score, level = SCORE_WITHOUT_STRUCTURE * score, "none"
        return cls(mean_separation(near, clusters), stability, score, level)

    @property
    def verdict(self) -> str:
        return NO_GROUPS if self.score == 0 else VERDICTS[self.level]


def group_quality(near: Neighbourhood, labels: np.ndarray, opinions: np.ndarray) -> np.ndarray:
    """For each group, from 0 to 1: how far it lies apart, stays whole in searches, and is tight."""
    squares = ((near.rows - group_means(near.rows, labels)[labels]) ** 2).sum(axis=1)
    scatter = np.bincount(labels, squares) / np.bincount(labels).clip(1)
    tightness = (1 - scatter / near.rows.var(axis=0).sum()).clip(0)
    return np.mean([_apartness(near, labels), _agreement(labels, opinions)[0], tightness], axis=0)


def _apartness(near: Neighbourhood, labels: np.ndarray) -> np.ndarray:
    """For each group, 1 if it loses none of its edges, falling to 0 with the log of that share."""
    between = cuts.contract(near.narrow_graph(graph_width(len(labels), labels.max() + 1)), labels)
    lost = 1 - between.diagonal() / (between.sum(axis=1) + cuts.TINY)
    # The copies of one value would have been each other's neighbours.
    lost[(np.bincount(labels) == 1) & (np.bincount(labels, near.weights) > NARROW_NEIGHBOURS)] = 0
    return (np.log(lost + CUT_FLOOR) / np.log(CUT_FLOOR)).clip(0, 1)


def _agreement(labels: np.ndarray, opinions: np.ndarray) -> np.ndarray:
    """For each group, over the searches: the share that stays together, and the best Jaccard."""
    sizes, found = np.bincount(labels).clip(1)[:, None], []
    for opinion in opinions.T:
        shared = overlaps(labels, opinion)
        union = sizes + shared.sum(axis=0) - shared
        found.append([(shared / sizes).max(axis=1), (shared / union).max(axis=1)])
    return np.mean(found, axis=0)


def most_confused(rows: np.ndarray, graph: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """For each cluster, the one that holds most of its rows' other neighbours; else the nearest."""
    if not labels.max():
        return np.array([-1])
    between = cuts.contract(graph, labels)
    np.fill_diagonal(between, 0)
    return np.where(between.any(axis=1), between.argmax(axis=1), nearest_clusters(rows, labels))
