"""Whether clusters are parted by a thinning of the data, or are just slices of one cloud."""

import numpy as np

from kingdra_tf.graph.partitions import group_means

HALF_WINDOW = 0.15  # On the line from one centre, at 0, to the other, at 1.
MIN_SEPARATION = 0.12


def nearest_clusters(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each cluster, the other cluster with the nearest centre: [clusters]."""
    centres = group_means(rows, labels)
    squares = (centres**2).sum(axis=1)
    distances = np.where(np.bincount(labels) > 0, squares - 2 * centres @ centres.T, np.inf)
    np.fill_diagonal(distances, np.inf)
    return distances.argmin(axis=1)


def separation(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each cluster, the depth of the valley toward its nearest, from 0 to 1."""
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    others = nearest_clusters(rows, labels)
    return np.array(
        [_valley(rows[a], rows[members[b]]) for a, b in zip(members, others, strict=True)]
    )


def _valley(first: np.ndarray, second: np.ndarray) -> float:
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

    valley, peak = min(count(0.4), count(0.5), count(0.6)), max(min(count(0), count(1)), 1)
    # Less one standard error, or chance alone would dig valleys between small groups.
    return max(0.0, (peak - valley - (peak + valley) ** 0.5) / peak)
