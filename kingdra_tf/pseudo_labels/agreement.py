"""The agreement graph and the greedy extraction of pseudo-classes from it.

Edges depend only on two samples' votes, so samples with equal votes are one weighted node, and
no samples x samples matrix is ever formed.
"""

from collections.abc import Callable
from itertools import combinations
from math import comb

import numpy as np

from kingdra_tf.graph.partitions import UNLABELLED

MAX_CELLS = 2**26  # The largest working array, in elements.

# From each node's weight to the total weight of its positive neighbours, itself included.
DegreeCounter = Callable[[np.ndarray], np.ndarray]


def extract_pseudo_labels(
    votes: np.ndarray,
    n_clusters: int,
    t_pos: int,
    t_neg: int,
    confident: np.ndarray | None = None,
) -> np.ndarray:
    """Picks up to `n_clusters` groups that the members agree on and agree to keep apart.

    Each turn takes the remaining sample with the most strong positive edges to remaining samples
    (the earliest, in a tie), labels it and those neighbours, and removes them along with every
    sample that has no strong negative edge to it.

    Args:
        votes: [samples, members], each member's cluster for each sample.
        n_clusters: The most pseudo-classes to extract.
        t_pos: A strong positive edge needs this many members to put two samples together.
        t_neg: A strong negative edge needs this many to put them apart.
        confident: [samples]; a sample marked False takes no part.

    Returns:
        [samples], pseudo-classes from 0 in the order found, and -1 for the rest.
    """
    n_samples, n_members = votes.shape
    for name, threshold in (("t_pos", t_pos), ("t_neg", t_neg)):
        if not 1 <= threshold <= n_members:
            raise ValueError(f"{name} must be from 1 to {n_members} members; got {threshold}.")
    labels = np.full(n_samples, UNLABELLED)
    rows = np.arange(n_samples) if confident is None else np.flatnonzero(confident)
    if not len(rows):
        return labels

    # A narrow, contiguous copy stays in the processor's cache at a million rows.
    narrow = votes.astype(np.min_scalar_type(-1 - max(-int(votes.min()), int(votes.max()))))
    columns = np.ascontiguousarray((narrow if confident is None else narrow[rows]).T)
    node_of = _group_equal(columns)
    weights = np.bincount(node_of)
    first_row = np.full(len(weights), len(rows))
    np.minimum.at(first_row, node_of, np.arange(len(rows)))
    nodes = np.ascontiguousarray(columns[:, first_row])  # [members, nodes]
    degrees_of = _degree_counter(nodes, t_pos)
    node_labels = np.full(len(weights), UNLABELLED)
    for label in range(n_clusters):
        if not weights.any():
            break
        degrees = np.where(weights > 0, degrees_of(weights), -1)
        tied = np.flatnonzero(degrees == degrees.max())
        together = (nodes == nodes[:, tied[first_row[tied].argmin()], None]).sum(axis=0)
        node_labels[(weights > 0) & (together >= t_pos)] = label
        weights = np.where((together < t_pos) & (n_members - together >= t_neg), weights, 0)
    labels[rows] = node_labels[node_of]
    return labels


def _group_equal(columns: np.ndarray) -> np.ndarray:
    """Numbers the distinct vote patterns of [members, samples] from 0: [samples]."""
    keys, span = np.zeros(columns.shape[1], np.int64), 1
    for column in columns:
        low = int(column.min())
        base = int(column.max()) - low + 1
        if span * base >= 2**63:
            keys, span = np.unique(keys, return_inverse=True)[1], len(keys)
        keys, span = keys * base + column - low, span * base
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)


def _degree_counter(nodes: np.ndarray, t_pos: int) -> DegreeCounter:
    """The cheaper of two exact counts. Thresholds near the member count take linear time."""
    n_members, n_nodes = nodes.shape
    n_subsets = sum(comb(n_members, size) for size in range(t_pos, n_members + 1))
    if n_subsets <= min(n_nodes, MAX_CELLS // n_nodes) or t_pos >= n_members - 1:
        return _by_subsets(nodes, t_pos)
    return _by_pairs(nodes, t_pos)


def _by_subsets(nodes: np.ndarray, t_pos: int) -> DegreeCounter:
    """Inclusion and exclusion over the sets of at least `t_pos` members that could agree."""
    terms = [
        ((-1) ** (size - t_pos) * comb(size - 1, t_pos - 1), _group_equal(nodes[list(subset)]))
        for size in range(t_pos, len(nodes) + 1)
        for subset in combinations(range(len(nodes)), size)
    ]

    def degrees(weights: np.ndarray) -> np.ndarray:
        total = np.zeros(len(weights), np.int64)
        for factor, group in terms:
            total += factor * np.bincount(group, weights).astype(np.int64)[group]
        return total

    return degrees


def _by_pairs(nodes: np.ndarray, t_pos: int) -> DegreeCounter:
    """Compares nodes in blocks, and after the first call only with those whose weight changed."""
    counted = np.zeros(nodes.shape[1], np.int64)
    total = np.zeros(nodes.shape[1], np.int64)
    block = max(1, MAX_CELLS // (8 * nodes.size))

    def degrees(weights: np.ndarray) -> np.ndarray:
        changed = np.flatnonzero(weights != counted)
        for start in range(0, len(changed), block):
            part = changed[start : start + block]
            together = (nodes[:, part, None] == nodes[:, None, :]).sum(axis=0, dtype=np.int16)
            total[:] += (weights - counted)[part] @ (together >= t_pos)
        counted[:] = weights
        return total

    return degrees
