"""A start that keeps an earlier model's clusters, with corrections and room for new groups."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from kingdra_tf.arrays import sample_rows
from kingdra_tf.errors import InputError
from kingdra_tf.graph import cuts
from kingdra_tf.graph.hierarchy import communities
from kingdra_tf.graph.neighbours import Neighbourhood
from kingdra_tf.graph.partitions import UNLABELLED, fill_empty, group_medians, overlaps, renumber
from kingdra_tf.graph.start import MAX_WIDTH, find_start

NEIGHBOURS = 10  # Few enough for a small new group to keep most of its edges.
MIN_NEW_ROWS = 8
NEW_TYPICALITY = -2.0  # In standard deviations, for the median row of a new group.
MAX_NEW_CONDUCTANCE = 0.5  # Stray rows are atypical too, but are not each other's neighbours.
MIN_LINK = 0.02  # New communities that share this much of their edges are one group.
EXAMPLES_PER_CLUSTER = 30  # Enough to learn a small cluster that a sample of the rows would miss.


@dataclass(frozen=True)
class Inheritance:
    """What an earlier model and the user say of the rows.

    Attributes:
        clusters, typicality: [samples], by that model, with merges already made.
        splits: The parts wanted of some clusters.
        next_number: The lowest number that no cluster has ever had.
        find_new: Whether to look for groups that the model has not seen.
    """

    clusters: np.ndarray
    typicality: np.ndarray
    splits: dict[int, int]
    next_number: int
    find_new: bool

    def take(self, rows: np.ndarray) -> "Inheritance":
        return replace(self, clusters=self.clusters[rows], typicality=self.typicality[rows])

    def examples(self) -> np.ndarray:
        """Some rows of every cluster."""
        own = (np.flatnonzero(self.clusters == number) for number in np.unique(self.clusters))
        return np.concatenate([rows[sample_rows(len(rows), EXAMPLES_PER_CLUSTER)] for rows in own])


def inherit(
    near: Neighbourhood, given: Inheritance, moved: np.ndarray, n_clusters: int | None, seed: int
) -> np.ndarray:
    """Each row's cluster number.

    Args:
        given: With an entry for each row of `near`.
        moved: [samples], the cluster number that the user moved a row to, else -1.
        n_clusters: If more than that gives, the widest clusters are split to make it up.
    """
    numbers, unused = given.clusters, given.next_number
    if given.find_new:
        new = new_groups(near, np.where(moved == UNLABELLED, given.typicality, 0))
        numbers = np.where(new == UNLABELLED, numbers, unused + new)
        unused += new.max() + 1
    numbers = np.where(moved == UNLABELLED, numbers, moved)
    numbers = _split(near, numbers, given.splits, unused, seed)
    present, labels = np.unique(numbers, return_inverse=True)
    # Rough halving only decides how many parts each cluster gets.
    halved = fill_empty(labels, near.rows, max(n_clusters or 0, len(present)))
    counts = np.count_nonzero(overlaps(labels, halved), axis=1)
    extra = {int(number): int(n) for number, n in zip(present, counts, strict=True) if n > 1}
    return _split(near, numbers, extra, max(unused, present[-1] + 1), seed)


def _split(
    near: Neighbourhood, numbers: np.ndarray, splits: dict[int, int], unused: int, seed: int
) -> np.ndarray:
    """Each cluster's largest part keeps its number, and the others take numbers from `unused`."""
    numbers = numbers.copy()
    for number, n_parts in splits.items():
        own = np.flatnonzero(numbers == number)
        if len(own) < n_parts:
            raise InputError(
                f"Cluster {number} has {len(own)} distinct rows, too few to split into {n_parts}."
            )
        parts = find_start(Neighbourhood.of(near.rows[own], MAX_WIDTH), n_parts, 1, seed).consensus
        rank = np.argsort(np.argsort(-np.bincount(parts, near.weights[own])))[parts]
        numbers[own] = np.where(rank == 0, number, unused + rank - 1)
        unused += n_parts - 1
    return numbers


def new_groups(near: Neighbourhood, typicality: np.ndarray) -> np.ndarray:
    """Numbers the groups of rows that lie together and mostly fit no cluster; -1 for the rest."""
    graph = near.wide_graph(NEIGHBOURS)
    leaf_of = communities(graph)
    is_new = group_medians(typicality, leaf_of) < NEW_TYPICALITY
    between = cuts.contract(graph, leaf_of)
    linked = (between > MIN_LINK * between.sum(axis=1)) & is_new & is_new[:, None]
    group_of = connected_components(linked, directed=False)[1][leaf_of]
    between = cuts.contract(graph, group_of)
    holds = between.diagonal() > (1 - MAX_NEW_CONDUCTANCE) * between.sum(axis=1)
    sizes = np.bincount(group_of, near.weights)
    # Among many small communities, some are odd by chance.
    is_sure = group_medians(typicality, group_of) < NEW_TYPICALITY * (1 + sizes**-0.5)
    kept = (holds & is_sure & (sizes >= MIN_NEW_ROWS))[group_of]
    groups = np.full(len(leaf_of), UNLABELLED)
    groups[kept] = renumber(group_of[kept])
    return groups
