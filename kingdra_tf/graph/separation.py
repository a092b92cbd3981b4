"""Whether data falls into groups at all, and whether two groups have a valley between them."""

import numpy as np

from kingdra_tf.arrays import sample_rows
from kingdra_tf.graph.axes import principal_components
from kingdra_tf.graph.neighbours import Neighbourhood, nearest
from kingdra_tf.graph.partitions import group_means, group_members, renumber

HALF_WINDOW = 0.15  # On the line from one centre, at 0, to the other, at 1.
MEASURED_ROWS, MAX_VALLEY_ROWS = 30_000, 2_000
MIN_SEPARATION = 0.12  # Slices of one cloud stay under this.
COMPARED_ROWS, COMPARED_NEIGHBOURS = 2_000, 3
MAX_DISTANCE_RATIO = (
    0.95  # Noise has a ratio of 1, give or take `CHANCE` over the root of its rows.
)
CHANCE = 1.5


def has_structure(near: Neighbourhood, labels: np.ndarray) -> bool:
    """Whether the groups have valleys between them, or the rows clump as no noise would."""
    if near.isolated.any() or mean_separation(near, labels) >= MIN_SEPARATION:
        return True
    chance = CHANCE / min(len(labels), COMPARED_ROWS) ** 0.5
    return distance_ratio(near.rows) < MAX_DISTANCE_RATIO - chance


def mean_separation(near: Neighbourhood, labels: np.ndarray) -> float:
    """Over the rows, the depth of the valley between their cluster and its nearest."""
    drawn = np.arange(len(labels)).repeat(near.repeats)
    drawn = drawn[sample_rows(len(drawn), MEASURED_ROWS)]
    labels = renumber(labels[drawn])
    return float(separation(near.rows[drawn], labels)[labels].mean()) if labels.max() else 0.0


def distance_ratio(rows: np.ndarray) -> float:
    """The usual distance between neighbours, over what it is once each axis is shuffled apart.

    Noise is as likely to be independent along the columns as along the principal axes, so the
    rows must clump more than both.
    """
    rows, rng = rows[sample_rows(len(rows), COMPARED_ROWS)], np.random.default_rng(0)

    def usual(rows: np.ndarray) -> float:
        return float(
            np.median(nearest(np.ascontiguousarray(rows, np.float32), COMPARED_NEIGHBOURS)[1])
        )

    shuffled = (rng.permuted(axes, axis=0) for axes in (rows, principal_components(rows)))
    return (usual(rows) + 1e-9) / (min(map(usual, shuffled)) + 1e-9)


def nearest_clusters(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each cluster, the other cluster with the nearest centre: [clusters]."""
    centres = group_means(rows, labels)
    squares = (centres**2).sum(axis=1)
    distances = np.where(np.bincount(labels) > 0, squares - 2 * centres @ centres.T, np.inf)
    np.fill_diagonal(distances, np.inf)
    return distances.argmin(axis=1)


def separation(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each cluster, the depth of the valley toward its nearest, from 0 to 1."""
    members = group_members(labels)
    members = [own[sample_rows(len(own), MAX_VALLEY_ROWS)] for own in members]
    others = nearest_clusters(rows, labels)
    return np.array(
        [valley(rows[a], rows[members[b]]) for a, b in zip(members, others, strict=True)]
    )


def valley(first: np.ndarray, second: np.ndarray) -> float:
    """One minus the density midway between two groups' centres over that at the thinner centre."""
    if min(len(first), len(second)) < 2:
        return 0.0
    # In many dimensions a row pulls its own centre toward itself enough to fake a valley, so
    # each is placed on the line between the centres of the other rows.
    middle = (first.mean(axis=0) + second.mean(axis=0)) / 2
    first, second = first - middle, second - middle

    def depth_in(own: np.ndarray, other: np.ndarray) -> np.ndarray:
        rest = (own.sum(axis=0) - own) / (len(own) - 1)
        return ((own - (rest + other.mean(axis=0)) / 2) * (rest - other.mean(axis=0))).sum(axis=1)

    low, high = -depth_in(first, second), depth_in(second, first)
    if high.mean() <= low.mean():
        return 0.0
    places = (np.concatenate([low, high]) - low.mean()) / (high.mean() - low.mean())

    def count(centre: float) -> int:
        return int(np.count_nonzero(np.abs(places - centre) < HALF_WINDOW))

    dip, peak = min(count(0.4), count(0.5), count(0.6)), max(min(count(0), count(1)), 1)
    # Less one standard error, or chance alone would dig valleys between small groups.
    return max(0.0, (peak - dip - (peak + dip) ** 0.5) / peak)
