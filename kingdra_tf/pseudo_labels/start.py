"""Where the members start: each from its own partition of the neighbour graph."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kingdra_tf.pseudo_labels import cuts
from kingdra_tf.pseudo_labels.coarse import CoarseGraph, vote_among_neighbours
from kingdra_tf.pseudo_labels.neighbours import renumber

EVENNESS = 5.0
# Freeing the sizes always lowers the cut a little, by trading a hard boundary for an outlying
# clump. It has to lower the cost by this much (a factor of 1.7 in conductance) to be believed.
FREE_SIZES_MARGIN = 0.55
# How many groups each try makes before merging, as multiples of the clusters wanted.
EVEN_TRIES, FREE_TRIES = (1, 1, 1, 1, 1.2, 1.5), (1.5, 2, 3, 4)
MOST_EXTRA_GROUPS = 150
CROSSINGS = 4


@dataclass(frozen=True)
class Start:
    """
    Attributes:
        partitions: [members, samples].
        even: Whether the clusters were taken to be of about equal size.
    """

    partitions: np.ndarray
    even: bool


def find_start(
    rows: np.ndarray, graph: sparse.csr_array, n_clusters: int, n_members: int, seed: int
) -> Start:
    """Searches for each member twice, for near-equal and for free sizes, and keeps one kind."""
    even, free = [], []
    for member in range(n_members):
        coarse = CoarseGraph(rows, graph, n_clusters, np.random.default_rng([seed, member, 2]))
        for found, evenness, tries in ((even, EVENNESS, EVEN_TRIES), (free, 0.0, FREE_TRIES)):
            cost, labels = _search(coarse, n_clusters, evenness, tries)
            found.append((cost, labels[coarse.part_of]))
    saving = np.median([a[0] - b[0] for a, b in zip(even, free, strict=True)])
    import os

    os.environ.get("SAV") and print("saving %.2f" % saving, end=" ")
    is_even = bool(saving < FREE_SIZES_MARGIN)
    return Start(np.stack([_tidy(graph, p) for _, p in (even if is_even else free)]), is_even)


def _search(
    coarse: CoarseGraph, n_clusters: int, evenness: float, tries: tuple[float, ...]
) -> tuple[float, np.ndarray]:
    """The cheapest of several partitions and of their crossings, with its cost."""

    def cost(labels: np.ndarray, evenness: float) -> float:
        size = max(n_clusters, labels.max() + 1)
        return cuts.cost(cuts.contract(coarse.graph, labels, size), evenness)

    def finish(labels: np.ndarray) -> tuple[float, np.ndarray]:
        labels = cuts.polish(coarse.graph, cuts.merge(coarse.graph, labels, n_clusters, pull), pull)
        return cost(labels, evenness), labels

    sizes = [min(round(n_clusters * f), n_clusters + MOST_EXTRA_GROUPS) for f in tries]
    drafts = [coarse.by_geometry(n_clusters), *map(coarse.by_reseeding, sizes)]
    # The slope of the logarithm turns `evenness` into a weight on the sum of conductances.
    pull = evenness * n_clusters * np.exp(min(cost(draft, 0) for draft in drafts))
    pool = [finish(draft) for draft in drafts]
    for _ in range(CROSSINGS):
        pool.sort(key=lambda entry: entry[0])
        other = pool[coarse.rng.integers(1, len(pool))]
        pool.append(finish(renumber(pool[0][1] * n_clusters + other[1])))
    return min(pool, key=lambda entry: entry[0])


def _tidy(graph: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Lets single rows follow their neighbours across a part's edge, unless a cluster would go."""
    for _ in range(3):
        moved = vote_among_neighbours(graph, labels)
        if len(np.unique(moved)) == len(np.unique(labels)):
            labels = moved
    return labels
