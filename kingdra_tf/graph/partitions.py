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


def renumber(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 without gaps."""
    return np.unique(labels, return_inverse=True)[1]


def match(labels: np.ndarray, votes: np.ndarray, n_clusters: int) -> np.ndarray:
    """For each label, the cluster in `votes` it is matched to: a permutation of the clusters."""
    labelled = labels != UNLABELLED
    pairs = labels[labelled].astype(np.int64) * n_clusters + votes[labelled]
    overlap = np.bincount(pairs, minlength=n_clusters**2).reshape(n_clusters, n_clusters)
    return linear_sum_assignment(overlap, maximize=True)[1]
