"""Searching a coarse graph for a partition that cuts few edges."""

from dataclasses import dataclass

import numpy as np

from kingdra_tf.graph import cuts
from kingdra_tf.graph.coarse import CoarseGraph
from kingdra_tf.graph.partitions import renumber


@dataclass(frozen=True)
class Search:
    """
    Attributes:
        evenness: The weight of equal sizes in the cost.
        tries: How many groups each try makes before merging, as multiples of the clusters wanted.
        crossings: How often the best partition is overlaid with another and merged back.
    """

    evenness: float
    tries: tuple[float, ...]
    crossings: int


EVEN = Search(5.0, (1, 1, 1, 1, 1.2, 1.5), 4)
MILD = Search(1.0, (1, 1.2, 1.5, 2, 3), 4)
FREE = Search(0.0, (2, 3, 4, 4, 6, 6, 8), 8)
MAX_EXTRA_GROUPS = 150  # Merging takes time with the square of the groups.


def search_partition(coarse: CoarseGraph, n_clusters: int, search: Search) -> np.ndarray:
    """The cheapest of several partitions of the parts, and of their crossings: [parts]."""
    sizes = [min(round(n_clusters * f), n_clusters + MAX_EXTRA_GROUPS) for f in search.tries]
    drafts = [coarse.by_geometry(n_clusters), *map(coarse.by_reseeding, sizes)]
    # The slope of the logarithm turns `evenness` into a weight on the sum of conductances.
    lowest = min(cuts.Measures.of(coarse.graph, draft).log_conductance for draft in drafts)
    pull = search.evenness * n_clusters * np.exp(lowest)

    def finish(labels: np.ndarray) -> tuple[float, np.ndarray]:
        labels = cuts.polish(coarse.graph, cuts.merge(coarse.graph, labels, n_clusters, pull), pull)
        if labels.max() + 1 != n_clusters:
            return np.inf, labels
        measures = cuts.Measures.of(coarse.graph, labels)
        cost = measures.log_conductance + search.evenness * measures.unevenness
        if not search.evenness:
            # Mean conductance steers the merges well, but as a judge it favours tiny clumps.
            cost = measures.log_cut + measures.unevenness
        # Scatter decides where the graph cannot, as between pieces that no edge joins.
        return cost + coarse.log_scatter(labels), labels

    pool = [finish(draft) for draft in drafts]
    for _ in range(search.crossings):
        pool.sort(key=lambda entry: entry[0])
        other = pool[coarse.rng.integers(1, len(pool))]
        pool.append(finish(renumber(pool[0][1] * n_clusters + other[1])))
    return min(pool, key=lambda entry: entry[0])[1]
