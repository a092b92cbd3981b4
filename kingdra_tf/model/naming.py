"""Numbering and naming the clusters: by size, by known labels, by keywords."""

from collections.abc import Mapping
from numbers import Integral

import numpy as np

from kingdra_tf.errors import InputError
from kingdra_tf.graph.partitions import match
from kingdra_tf.model.assigner import Assigner
from kingdra_tf.model.descriptions import describe_groups
from kingdra_tf.model.results import Assignment, Level
from kingdra_tf.runtime.limits import LIMITS


def number_known_labels(
    known_labels: Mapping[int, object], n_samples: int, n_clusters: int | None
) -> tuple[np.ndarray, list[str]]:
    """[samples] classes from 0 with -1 for unknown, and each class's name."""
    names, most = sorted(set(map(str, known_labels.values()))), n_clusters or LIMITS["clusters"]
    if len(names) > most:
        raise InputError(
            f"There are {len(names)} different known labels, but only {most} clusters."
        )
    known, number_of = np.full(n_samples, -1), {name: i for i, name in enumerate(names)}
    for row, label in known_labels.items():
        if not isinstance(row, Integral) or not 0 <= row < n_samples:
            raise InputError(f"known_labels takes rows from 0 to {n_samples - 1}; got {row!r}.")
        known[row] = number_of[str(label)]
    return known, names


def sort_and_name(
    assigner: Assigner, assignment: Assignment, known: np.ndarray, known_names: list[str]
) -> Level:
    """Gives rows their known label and numbers the clusters largest first, in place.

    Returns:
        Each cluster's name.
    """
    clusters, readable = assignment.clusters, assignment.clusters >= 0
    kept = readable & (known >= 0)
    cluster_of_known = match(known[kept], clusters[kept], assigner.n_clusters)
    clusters[kept], assignment.confidence[kept] = cluster_of_known[known[kept]], 1
    sizes = np.bincount(clusters[readable], minlength=assigner.n_clusters)
    by_size = np.argsort(-sizes, kind="stable")
    assigner.order.assign(assigner.order.numpy()[:, by_size])
    place_of = np.argsort(by_size)
    clusters[readable] = place_of[clusters[readable]]

    assignment.levels[:, 0] = clusters
    ((names, traits),) = describe_groups(
        assignment.samples, assignment.vectors, [clusters], assigner.encoder
    )
    for cluster, name in zip(place_of[cluster_of_known], known_names, strict=False):
        names[cluster] = name
    quality = [float(assignment.confidence[clusters == c].mean()) for c in range(len(names))]
    return Level(
        names, [-1] * len(names), np.bincount(clusters[readable]).tolist(), quality, traits
    )
