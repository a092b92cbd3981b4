"""How much each candidate partition's vote counts. Its weight falls smoothly with its cost."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.special import softmax

from kingdra_tf.graph import cuts
from kingdra_tf.graph.axes import principal_components
from kingdra_tf.graph.candidates import EVEN_KINDS, NARROW_KINDS
from kingdra_tf.graph.neighbours import Neighbourhood
from kingdra_tf.graph.partitions import group_means

# These were chosen together, for the accuracy of the vote on some hundred labelled tasks of every
# kind and balance.
CLEAN_CUT_WEIGHT = 1.7  # The cut against chance, which tells a gap from a mere thinning.
CUT_WEIGHT = 5.0  # The plain cut, which decides where clusters touch.
VOLUME_WEIGHT = 1.0  # The clusters' volume, which decides where the graph cannot.
LARGEST_WEIGHT = 1.5  # The largest cluster's share: lumping rows together always cuts little.
OPTIMISM = 2.5  # Some kinds search the very graph that judges them, and exploit its chance gaps.
SMALL_CUT = 0.03  # Of the edges. Clusters that lose fewer hardly touch.
STRAY_EDGES, STRAY_SHARE = 1.5, 0.001  # Cuts that differ by this much differ by chance.
MAX_VOLUME_AXES = 32  # Further axes hold little but noise.

# Unevenness is the KL of a partition's sizes from equal ones. Most kinds lean toward equal sizes,
# so the truth may be twice as uneven as the usual candidate. One that is more so has lumped.
PLAUSIBLE_FACTOR, PLAUSIBLE_FLOOR = 2.0, 0.05
TOO_UNEVEN_WEIGHT, TOO_EVEN_WEIGHT = 10.0, 1.0
# A search for equal sizes ends this uneven on data that is neither clearly even nor uneven.
NEUTRAL_UNEVENNESS, NEUTRAL_FLOOR = 0.04, 0.01
# The weight on unevenness goes from one limit to the other as that figure grows from 0.03 to 0.09.
UNEVENNESS_SLOPE, MIN_UNEVENNESS_WEIGHT, MAX_UNEVENNESS_WEIGHT = 20, -14, 4


def vote_weights(
    near: Neighbourhood, graph: sparse.csr_array, by_kind: Mapping[str, np.ndarray]
) -> np.ndarray:
    """[kinds], summing to 1. `graph` is the narrow one."""
    kinds, partitions = np.array(list(by_kind)), list(by_kind.values())
    cut_shares = np.array([_cut_share(graph, labels) for labels in partitions])
    uneven = np.array([cuts.unevenness(np.bincount(p, near.weights)) for p in partitions])
    costs = partition_costs(near, partitions, cut_shares) + size_costs(kinds, uneven, cut_shares)
    return softmax(-costs - OPTIMISM * np.isin(kinds, NARROW_KINDS))


def size_costs(kinds: np.ndarray, uneven: np.ndarray, cut_shares: np.ndarray) -> np.ndarray:
    """What each partition's unevenness costs, given what all of them say of the true sizes."""
    usual = np.median(uneven[kinds != "pieces"])  # Pieces are uneven on almost any data.
    excess = np.log((uneven + PLAUSIBLE_FLOOR) / (usual + PLAUSIBLE_FLOOR))
    beyond = np.maximum(np.abs(excess) - np.log(PLAUSIBLE_FACTOR), 0)
    costs = beyond * np.where(excess > 0, TOO_UNEVEN_WEIGHT, TOO_EVEN_WEIGHT)
    if (is_even := np.isin(kinds, EVEN_KINDS)).any():
        weight = unevenness_weight(uneven[is_even].mean(), cut_shares[is_even].mean())
        costs += weight * (uneven if weight > 0 else uneven.clip(max=PLAUSIBLE_FACTOR * usual))
    return costs


def unevenness_weight(unevenness: float, cut_share: float) -> float:
    """What unequal sizes cost, given how the searches for equal ones ended.

    If they reached equal sizes, an unequal partition has probably traded a hard boundary for an
    outlying clump. If gaps forced them apart, the sizes do differ; and if they still cut many
    edges, by more than they found.
    """
    ratio = (NEUTRAL_UNEVENNESS + NEUTRAL_FLOOR) / (unevenness + NEUTRAL_FLOOR)
    weight = np.clip(UNEVENNESS_SLOPE * np.log(ratio), MIN_UNEVENNESS_WEIGHT, MAX_UNEVENNESS_WEIGHT)
    return float(weight if weight > 0 else weight * cut_share / (cut_share + SMALL_CUT))


def partition_costs(
    near: Neighbourhood, partitions: Sequence[np.ndarray], cut_shares: np.ndarray
) -> np.ndarray:
    """The part of each partition's cost that does not depend on the other partitions."""
    n_samples, shares = len(near.rows), near.weights / near.weights.sum()
    n_axes = int(np.clip(n_samples // 10, 2, MAX_VOLUME_AXES))
    rows = principal_components(near.rows, n_axes)
    floor = 1e-3 * rows.var(axis=0).mean() * np.eye(rows.shape[1])
    weighted = rows * shares[:, None]
    moments, costs = weighted.T @ rows, []
    for labels, cut in zip(partitions, cut_shares, strict=True):
        sizes = np.bincount(labels, shares)
        sums = group_means(weighted, labels) * np.bincount(labels)[:, None]
        within = moments - (sums.T / sizes) @ sums
        against_chance = cut / (1 - sizes @ sizes + cuts.TINY)
        costs.append(
            CLEAN_CUT_WEIGHT * np.log(against_chance + STRAY_SHARE + STRAY_EDGES / n_samples)
            + CUT_WEIGHT * np.log(cut + SMALL_CUT)
            + VOLUME_WEIGHT * np.linalg.slogdet(within + floor)[1] / 2
            + LARGEST_WEIGHT * np.log(sizes.max())
        )
    return np.array(costs)


def _cut_share(graph: sparse.csr_array, labels: np.ndarray) -> float:
    between = cuts.contract(graph, labels)
    return max(1 - between.trace() / between.sum(), 0)
