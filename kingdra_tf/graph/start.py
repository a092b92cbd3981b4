"""Where the members start: each from its own weighted vote among partitions of many kinds.

No threshold picks a kind. A partition's weight falls smoothly with its cost, so one that is plainly
best decides, and otherwise the good ones outvote each other's mistakes, row by row.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from kingdra_tf.graph.candidates import candidate_partitions
from kingdra_tf.graph.neighbours import Neighbourhood
from kingdra_tf.graph.partitions import fill_empty, match
from kingdra_tf.graph.weighing import vote_weights

MAX_WIDTH = 20
JITTER = 0.5  # How far the log of a weight varies between members. More, and their votes get worse.
MIN_WEIGHT = 0.01  # Of the heaviest vote. Lighter ones cannot change the outcome.


@dataclass(frozen=True)
class Start:
    """
    Attributes:
        partitions: [members, samples], numbered alike.
        consensus: [samples], the vote with the weights as they are.
        candidates: [kinds, samples], each kind's own partition, numbered in its own way.
    """

    partitions: np.ndarray
    consensus: np.ndarray
    candidates: np.ndarray


def graph_width(n_samples: int, n_clusters: int) -> int:
    """Rows of a small cluster must not have to find most of their neighbours outside it."""
    return int(np.clip(n_samples // (3 * n_clusters), min(2, n_samples - 1), MAX_WIDTH))


def find_start(near: Neighbourhood, n_clusters: int, n_members: int, seed: int) -> Start:
    n_samples = len(near.rows)
    if n_clusters in (1, n_samples):
        only = np.arange(n_samples) % n_clusters
        return Start(np.tile(only, (n_members, 1)), only, only[None])
    width, rng = graph_width(n_samples, n_clusters), np.random.default_rng([seed, 2])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # A poor partition gets little weight.
        by_kind = candidate_partitions(near, width, n_clusters, rng)
    candidates = list(by_kind.values())
    weights = vote_weights(near, near.narrow_graph(width), by_kind)

    def vote(weights: np.ndarray, reference: np.ndarray) -> np.ndarray:
        labels = weighted_vote(candidates, weights, reference, n_clusters)
        return fill_empty(labels, near.rows, n_clusters)

    consensus = vote(weights, vote(weights, candidates[weights.argmax()]))
    partitions = [
        vote(weights * _jitter(m, len(weights), seed), consensus) for m in range(n_members)
    ]
    return Start(np.stack(partitions), consensus, np.stack(candidates).astype(np.int16))


def _jitter(member: int, n_kinds: int, seed: int) -> np.ndarray:
    """Factors on the weights, so that members differ just where the evidence is split.

    The first member has none and the rest come in opposite pairs, so that their majority cannot
    overturn the weights by chance.
    """
    draws = np.random.default_rng([seed, (member + 1) // 2, 2]).normal(0, JITTER, n_kinds)
    return np.exp(draws * (-1) ** member * (member > 0))


def weighted_vote(
    partitions: Sequence[np.ndarray], weights: np.ndarray, reference: np.ndarray, n_clusters: int
) -> np.ndarray:
    """Each row's heaviest cluster, once every partition is matched to `reference`."""
    heard = np.flatnonzero(weights >= MIN_WEIGHT * weights.max()).tolist()
    votes = np.stack([match(partitions[i], reference, n_clusters)[partitions[i]] for i in heard])
    backing = np.stack([weights[heard] @ (votes == own) for own in votes])
    return votes[backing.argmax(axis=0), np.arange(len(reference))]
