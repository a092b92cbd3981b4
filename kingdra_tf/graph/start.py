"""Where the members start: each from its own weighted vote among partitions of many kinds.

No threshold picks a kind. A partition's weight falls smoothly with its cost, so one that is plainly
best decides, and otherwise the good ones outvote each other's mistakes, row by row.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from kingdra_tf.graph import cuts
from kingdra_tf.graph.candidates import NARROW_KINDS, candidate_partitions, principal_components
from kingdra_tf.graph.neighbours import Neighbourhood
from kingdra_tf.graph.partitions import fill_empty, group_means, match

MAX_WIDTH = 20
# The cost's weights and floors were fitted together, for the accuracy of the vote on some hundred
# labelled tasks of every kind and balance.
CLEAN_CUT_WEIGHT = 1.7  # The cut against chance, which tells a gap from a mere thinning.
CUT_WEIGHT, CUT_FLOOR = 2.8, 0.03  # The plain cut, which decides where clusters touch.
VOLUME_WEIGHT = 1.2  # The clusters' volume, which decides where the graph cannot.
LARGEST_WEIGHT = 2.7  # The largest cluster's share: lumping rows together always cuts little.
STRAY_EDGES, STRAY_SHARE = 1.5, 0.001  # Cuts that differ by this much differ by chance.
# Some kinds search the very graph that judges them, and so profit from its chance gaps.
OPTIMISM = 1.0
SHARPNESS = 0.8  # From 0.6 to 1.5 does as well on average, and the low end is steadier.
STEADINESS = 4  # A weight varies by half between members. More, and their own vote gets worse.
MAX_VOLUME_AXES = 32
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
    costs = partition_costs(near, near.narrow_graph(width), candidates)
    weights = softmax(-SHARPNESS * (costs + OPTIMISM * np.isin(list(by_kind), NARROW_KINDS)))

    def vote(weights: np.ndarray, reference: np.ndarray) -> np.ndarray:
        labels = weighted_vote(candidates, weights, reference, n_clusters)
        return fill_empty(labels, near.rows, n_clusters)

    consensus = vote(weights, vote(weights, candidates[weights.argmax()]))
    # Each member jitters the weights, so that members differ just where the evidence is split.
    partitions = [
        vote(
            weights * np.random.default_rng([seed, member, 2]).gamma(STEADINESS, size=len(weights)),
            consensus,
        )
        for member in range(n_members)
    ]
    return Start(np.stack(partitions), consensus, np.stack(candidates).astype(np.int16))


def partition_costs(
    near: Neighbourhood, graph: sparse.csr_array, partitions: Sequence[np.ndarray]
) -> np.ndarray:
    """For each partition, minus the log of its weight, up to a constant."""
    n_samples, shares = len(near.rows), near.weights / near.weights.sum()
    n_axes = int(np.clip(n_samples // 10, 2, MAX_VOLUME_AXES))
    rows = principal_components(near.rows)[:, :n_axes]
    floor = 1e-3 * rows.var(axis=0).mean() * np.eye(rows.shape[1])
    costs = []
    for labels in partitions:
        between, sizes = cuts.contract(graph, labels), np.bincount(labels, shares)
        cut = max(1 - between.trace() / between.sum(), 0)
        against_chance = cut / (1 - sizes @ sizes + cuts.TINY)
        means = group_means(rows * shares[:, None], labels) * (np.bincount(labels) / sizes)[:, None]
        offsets = rows - means[labels]
        log_volume = np.linalg.slogdet((offsets.T * shares) @ offsets + floor)[1] / 2
        costs.append(
            CLEAN_CUT_WEIGHT * np.log(against_chance + STRAY_SHARE + STRAY_EDGES / n_samples)
            + CUT_WEIGHT * np.log(cut + CUT_FLOOR)
            + VOLUME_WEIGHT * log_volume
            + LARGEST_WEIGHT * np.log(sizes.max())
        )
    return np.array(costs)


def weighted_vote(
    partitions: Sequence[np.ndarray], weights: np.ndarray, reference: np.ndarray, n_clusters: int
) -> np.ndarray:
    """Each row's heaviest cluster, once every partition is matched to `reference`."""
    heard = np.flatnonzero(weights >= MIN_WEIGHT * weights.max()).tolist()
    votes = np.stack([match(partitions[i], reference, n_clusters)[partitions[i]] for i in heard])
    backing = np.stack([weights[heard] @ (votes == own) for own in votes])
    return votes[backing.argmax(axis=0), np.arange(len(reference))]
