"""Where the members start: each from its own partition of the neighbour graph."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans

from kingdra_tf.graph import cuts
from kingdra_tf.graph.coarse import CoarseGraph, vote_among_neighbours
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
FREE = Search(0.0, (1.5, 2, 3, 4), 3)
FREE_IN_DEPTH = Search(0.0, (3, 3, 4, 4, 6, 6, 8, 8), 10)
MAX_EXTRA_GROUPS = 150
# Freeing the sizes always cuts fewer edges, by trading a hard boundary for an outlying clump.
# Sizes are believed unequal only if the log of the cut falls by more than their KL from equal
# explains: that happens when the even partition had to slice through a solid cluster.
CUT_PER_KL, UNEXPLAINED_CUT = 0.6, 0.28
# With few rows a cluster, every cut is large, and tighter clusters are the better evidence.
CUT_PER_SCATTER = 5.0
# Unequal clusters that lose this share of their edges are too small for the graph to outline.
HOPELESS_CUT = 0.2


def find_start(
    rows: np.ndarray, graph: sparse.csr_array, n_clusters: int, n_members: int, seed: int
) -> np.ndarray:
    """[members, samples]. Searches with near-equal and with free sizes, and keeps one kind."""
    rngs = [np.random.default_rng([seed, member, 2]) for member in range(n_members)]
    graphs = [CoarseGraph(rows, graph, n_clusters, rng) for rng in rngs]
    chosen = [_search(coarse, n_clusters, EVEN) for coarse in graphs]
    free = [_search(coarse, n_clusters, FREE) for coarse in graphs]
    unexplained = np.median([*map(_unexplained_cut, graphs, chosen, free)])
    hopeless = cuts.Measures.of(graphs[0].graph, free[0]).log_cut > np.log(HOPELESS_CUT)
    if hopeless and unexplained > UNEXPLAINED_CUT / 2:  # K-means risks little, so half will do.
        seeds = [int(rng.integers(2**31)) for rng in rngs]
        return np.stack([KMeans(n_clusters, random_state=s).fit_predict(rows) for s in seeds])
    if unexplained > UNEXPLAINED_CUT:
        pairs = zip(graphs, free, strict=True)
        chosen = [_search(coarse, n_clusters, FREE_IN_DEPTH, [found]) for coarse, found in pairs]
    pairs = zip(graphs, chosen, strict=True)
    return np.stack([_smooth(graph, labels[coarse.part_of]) for coarse, labels in pairs])


def _unexplained_cut(coarse: CoarseGraph, even: np.ndarray, free: np.ndarray) -> float:
    before, after = (cuts.Measures.of(coarse.graph, labels) for labels in (even, free))
    tighter = max(coarse.log_scatter(even) - coarse.log_scatter(free), 0)
    saving = before.log_cut - after.log_cut + CUT_PER_SCATTER * tighter
    return saving - CUT_PER_KL * after.unevenness


def _search(
    coarse: CoarseGraph, n_clusters: int, search: Search, earlier: Sequence[np.ndarray] = ()
) -> np.ndarray:
    """The cheapest of several partitions of the parts, and of their crossings."""
    sizes = [min(round(n_clusters * f), n_clusters + MAX_EXTRA_GROUPS) for f in search.tries]
    drafts = [*earlier, coarse.by_geometry(n_clusters), *map(coarse.by_reseeding, sizes)]
    # The slope of the logarithm turns `evenness` into a weight on the sum of conductances.
    least = min(cuts.Measures.of(coarse.graph, draft).log_conductance for draft in drafts)
    pull = search.evenness * n_clusters * np.exp(least)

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


def _smooth(graph: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Lets single rows follow their neighbours across a part's edge, unless a cluster would go."""
    for _ in range(3):
        moved = vote_among_neighbours(graph, labels)
        if np.count_nonzero(np.bincount(moved)) == labels.max() + 1:
            labels = moved
    return labels
