"""Copies and bursts of near-copies as single rows with weights.

Left as they are, they fill each other's neighbour lists and cut the graph into pieces.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kingdra_tf.graph.neighbours import Neighbourhood, nearest
from kingdra_tf.graph.partitions import renumber

MAX_BURST = 32  # A larger clump has enough rows to be judged in the graph like any other group.
BURST_GAP = 2.0  # A burst ends where the next neighbour is this many times further away.
MIN_BURSTS_PER_CLUSTER = 10  # A clump that could be a tenth of a cluster may well be a cluster.
# Any data has a few close pairs, which do no harm. Bursts are merged once they take 30% off the
# rows, or once those large enough to fill a neighbour list hold a twentieth of them.
MAX_SHARE_LEFT, LARGE_BURST, MIN_SHARE_IN_LARGE = 0.7, 8, 0.05
# A value that is repeated amid other rows pulls on its cluster, but may not claim one for itself.
MAX_WEIGHT_OVER_MEAN = 5
MIN_ISOLATED_ROWS = 5
ISOLATION = 1.5  # A group's distance from the rest, over the width of their neighbourhoods.


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each set of equal ones, in order, and each row's set."""
    numbers: dict[int, int] = {}
    keys = (hash((row + 0).tobytes()) for row in rows)  # Adding 0 turns -0.0 into 0.0.
    row_of = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    return np.unique(row_of, return_index=True)[1], row_of


def merge_repeats(
    rows: np.ndarray, n_clusters: int, n_neighbours: int
) -> tuple[Neighbourhood, np.ndarray]:
    """The first row of each set of copies or near-copies, weighted, and each row's set."""
    firsts, row_of = distinct_rows(rows)
    found, distances = nearest(rows[firsts], MAX_BURST)
    burst_of = find_bursts(found, distances, len(firsts) // (MIN_BURSTS_PER_CLUSTER * n_clusters))
    sizes = np.bincount(burst_of)
    in_large = sizes[sizes >= LARGE_BURST].sum() / len(firsts)
    if len(sizes) < MAX_SHARE_LEFT * len(firsts) or in_large > MIN_SHARE_IN_LARGE:
        firsts, row_of = firsts[np.unique(burst_of, return_index=True)[1]], burst_of[row_of]
        found, distances = nearest(rows[firsts], n_neighbours)
    found, distances = found[:, :n_neighbours], distances[:, :n_neighbours]

    counts = np.bincount(row_of).astype(np.float32)
    widths = distances[:, :5].max(axis=1)
    is_far = distances[:, 0] > ISOLATION * np.median(widths[found], axis=1)
    isolated = is_far & (counts >= MIN_ISOLATED_ROWS)
    weights = np.where(isolated, counts, counts.clip(max=MAX_WEIGHT_OVER_MEAN * counts.mean()))
    return Neighbourhood(rows[firsts], found, distances, weights, isolated), row_of


def find_bursts(neighbours: np.ndarray, distances: np.ndarray, max_size: int) -> np.ndarray:
    """Numbers the groups of up to `max_size` rows that lie far closer together than to the rest.

    Returns:
        [samples]; a row in no burst has a number of its own.
    """
    n_samples = len(neighbours)
    distances = distances[:, : max(max_size, 1)]
    gaps = distances[:, 1:] > BURST_GAP * distances[:, :-1]
    inside = np.logical_or.accumulate(gaps[:, ::-1], axis=1)[:, ::-1]

    def components(is_linked: np.ndarray, connection: str) -> np.ndarray:
        rows, ranks = np.nonzero(is_linked)
        edges = np.ones(len(rows)), (rows, neighbours[rows, ranks])
        links = sparse.csr_array(edges, shape=(n_samples, n_samples))
        return connected_components(links, connection=connection)[1]

    # A looser burst has no sharp gap, but still is a small piece of the graph all by itself.
    piece_of = components(np.ones_like(neighbours[:, : LARGE_BURST - 1]), "weak")
    is_small = np.bincount(piece_of)[piece_of] <= max_size
    return renumber(np.where(is_small, -1 - piece_of, components(inside, "strong")))
