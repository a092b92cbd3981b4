"""Small operations on a partition: an array that gives each row's group."""

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

UNLABELLED = -1


def one_hot(labels: np.ndarray, n_groups: int | None = None) -> sparse.csr_array:
    """[samples, groups]."""
    entries = np.ones(len(labels), np.float32), labels, np.arange(len(labels) + 1)
    return sparse.csr_array(entries, shape=(len(labels), n_groups or labels.max() + 1))


def group_means(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """[groups, features]; zero for a group without rows."""
    return (one_hot(labels).T @ rows) / np.bincount(labels).clip(1)[:, None].astype(np.float32)


def group_members(labels: np.ndarray, n_groups: int = 0) -> list[np.ndarray]:
    """Each group's row numbers, in rising order."""
    ends = np.cumsum(np.bincount(labels, minlength=n_groups))[:-1]
    return np.split(np.argsort(labels, kind="stable"), ends)


def group_medians(values: np.ndarray, labels: np.ndarray, n_groups: int = 0) -> np.ndarray:
    """[groups]; zero for a group without rows."""
    groups = (values[own] for own in group_members(labels, n_groups))
    return np.array([np.median(group) if len(group) else 0.0 for group in groups])


def renumber(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 without gaps."""
    return np.unique(labels, return_inverse=True)[1]


def fill_empty(labels: np.ndarray, rows: np.ndarray, n_clusters: int) -> np.ndarray:
    """Gives each empty cluster half of the cluster with the most scatter. Rows must be distinct."""
    empties = np.flatnonzero(np.bincount(labels, minlength=n_clusters) == 0)
    if not len(empties):
        return labels
    labels = labels.copy()
    squares = ((rows - group_means(rows, labels)[labels]) ** 2).sum(axis=1)
    for empty in empties:
        scatter = np.where(np.bincount(labels) > 1, np.bincount(labels, squares), -1)
        own = np.flatnonzero(labels == scatter.argmax())
        first = own[squares[own].argmax()]
        from_first = ((rows[own] - rows[first]) ** 2).sum(axis=1)
        from_second = ((rows[own] - rows[own[from_first.argmax()]]) ** 2).sum(axis=1)
        labels[[first, *own[from_first < from_second]]] = empty
        half = (labels[own] == empty).astype(int)
        squares[own] = ((rows[own] - group_means(rows[own], half)[half]) ** 2).sum(axis=1)
    return labels


def overlaps(
    first: np.ndarray, second: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """The rows that each group of one partition shares with each group of another."""
    shape = int(first.max()) + 1, int(second.max()) + 1
    pairs = first.astype(np.int64) * shape[1] + second
    return np.bincount(pairs, weights, shape[0] * shape[1]).reshape(shape)


def match(labels: np.ndarray, votes: np.ndarray, n_clusters: int) -> np.ndarray:
    """For each label, the cluster in `votes` it is matched to: a permutation of the clusters."""
    labelled = labels != UNLABELLED
    pairs = labels[labelled].astype(np.int64) * n_clusters + votes[labelled]
    overlap = np.bincount(pairs, minlength=n_clusters**2).reshape(n_clusters, n_clusters)
    return linear_sum_assignment(overlap, maximize=True)[1]
