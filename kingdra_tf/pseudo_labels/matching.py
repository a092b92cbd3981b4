"""Matching one numbering of clusters to another. Each member numbers its outputs its own way."""

import numpy as np

from kingdra_tf.graph.partitions import UNLABELLED, match


def targets_for_members(
    labels: np.ndarray, votes: np.ndarray, n_clusters: int, fill_missing: bool = False
) -> np.ndarray:
    """The pseudo-labels in each member's own numbering: [members, samples], -1 for none.

    Args:
        labels: [samples], pseudo-classes.
        votes: [samples, members].
        fill_missing: Whether a member's cluster that matches no pseudo-class keeps its
            unlabelled rows as targets, so that training does not empty it.
    """
    targets = []
    for own in votes.T:
        target = np.where(labels == UNLABELLED, UNLABELLED, match(labels, own, n_clusters)[labels])
        if fill_missing:
            target = np.where((target == UNLABELLED) & ~np.isin(own, target), own, target)
        targets.append(target)
    return np.stack(targets)


def align_members(votes: np.ndarray, n_clusters: int) -> np.ndarray:
    """For each shared cluster, each member's output: [members, clusters].

    The shared numbering is that of the member that the others agree with most.
    """
    by_member = votes.T
    orders = np.array([[match(a, b, n_clusters) for b in by_member] for a in by_member])
    agreeing = [
        (order[:, a] == by_member).sum() for order, a in zip(orders, by_member, strict=True)
    ]
    return orders[np.argmax(agreeing)]


def majority(votes: np.ndarray, n_clusters: int) -> tuple[np.ndarray, float]:
    """The commonest matched vote for each sample, and the share of votes that agree with it."""
    shared = np.take_along_axis(np.argsort(align_members(votes, n_clusters)), votes.T, axis=1).T
    backers = np.stack([(shared == own[:, None]).sum(axis=1) for own in shared.T], axis=1)
    winners = shared[np.arange(len(shared)), backers.argmax(axis=1)]
    return winners, float(backers.max(axis=1).mean() / votes.shape[1])


def support(clusters: np.ndarray, votes: np.ndarray, n_clusters: int) -> np.ndarray:
    """For each sample, the share of the votes that are for its cluster, once matched to them."""
    return np.mean([match(clusters, own, n_clusters)[clusters] == own for own in votes.T], axis=0)
