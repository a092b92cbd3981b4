"""Choosing the number of clusters, and the nested levels around it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import entr

from kingdra_tf.arrays import sample_rows
from kingdra_tf.graph import cuts
from kingdra_tf.graph.hierarchy import MAX_LEAVES, Hierarchy
from kingdra_tf.graph.neighbours import Neighbourhood
from kingdra_tf.graph.partitions import group_members, one_hot, overlaps, renumber
from kingdra_tf.graph.separation import has_structure, valley

MAX_LEVELS = 4
MAX_WIDTH, ROWS_PER_NEIGHBOUR = 15, 20
NARROW_SHARE = 0.8  # Of the graph's weight: narrow edges find thin shapes, wide ones tie them up.
VALLEY_ROWS = 600  # On each side of a split.
# The score's weights were chosen by AMI on some hundred labelled tasks, and lean toward more
# clusters, since a user can merge more easily than split. Those for pieces and distances were set
# on made-up shapes.
SPREAD_WEIGHT, CUT_WEIGHT = 60, 70  # Together, about modularity.
ENTROPY_WEIGHT = 1
# The next split would part far closer groups than the last.
LINK_GAP_WEIGHT, LINK_FLOOR = 10, 0.005
CUT_GAP_WEIGHT, CUT_FLOOR = 6, 0.002  # The next split would multiply the cut.
SLICE_WEIGHT, REAL_VALLEY = 10, 0.15  # Splits with a shallower valley only slice a solid cloud.
SPECTRAL_WEIGHT, SPECTRAL_FLOOR = 45, 0.004
TOUCHING_RATE = 0.008  # The share of its walks that a group loses at each step.
FEW_EIGENVALUES = 5  # The first few lie far apart in any graph, so their gaps count for less.
# Large pieces that no edge joins are the answer, unless one has a deeper valley than a curve fakes.
PIECES_WEIGHT, PIECE_CUT, CURVE_VALLEY = 30, 0.0005, 0.5
CHEAP_LINK = 0.1  # Of chance.
MISSED_WEIGHT = 20  # The next split would part two large groups with a valley between them.
# Finer levels lie about this many times the answer. Classes often have two or three kinds each.
FINER_FACTORS, WINDOW = (1.75, 3.0), 1.12
MIN_FINER_VALLEY = 0.03
MIN_COARSER_FACTOR = 1.5
DISTANCE_GAP_WEIGHT = 40  # Halving the distance outweighs any gain in spread past two groups.
MIN_ROWS_PER_BURST = 5  # On average. Then the bursts themselves are a level.
FEW_VALUES = 12  # No more distinct values than this, each repeated, are each a cluster.


@dataclass(frozen=True)
class Splits:
    """The hierarchy from the top down. Entry `i` is the split that makes `i + 2` groups.

    Attributes:
        between: The share of the edge weight that it cuts.
        volumes: [splits, 2], the two sides' shares of the edge weight.
        valleys: The depth of the valley between the sides, from 0 to 1.
        distances: Between the sides' centres.
    """

    between: np.ndarray
    volumes: np.ndarray
    valleys: np.ndarray
    distances: np.ndarray

    @classmethod
    def of(cls, tree: Hierarchy, graph: sparse.csr_array, rows: np.ndarray) -> "Splits":
        between = cuts.contract(graph, tree.leaf_of)
        between /= between.sum()
        volumes, found = between.sum(axis=1), []
        members = group_members(tree.leaf_of)
        for kept, gone in tree.merges:
            first, second = (
                rows[own[sample_rows(len(own), VALLEY_ROWS)]]
                for own in (members[kept], members[gone])
            )
            gap = valley(first, second), np.linalg.norm(first.mean(axis=0) - second.mean(axis=0))
            found.append((2 * between[kept, gone], volumes[kept], volumes[gone], *gap))
            between[kept] = between[:, kept] = between[kept] + between[gone]
            volumes[kept] += volumes[gone]
            members[kept] = np.r_[members[kept], members[gone]]
        table = np.array(found[::-1]).reshape(-1, 5)
        return cls(table[:, 0], table[:, 1:3], table[:, 3], table[:, 4])

    def scores(self) -> np.ndarray:
        """For each split, how good it is to stop after it."""
        spread, cut = 2 * self.volumes.prod(axis=1), np.cumsum(self.between)
        entropy = entr(self.volumes).sum(axis=1) - entr(self.volumes.sum(axis=1))
        links = np.log(self.between / spread + LINK_FLOOR)
        # No split follows the last. If its groups are barely linked, any would be a plain slice.
        next_links = np.append(links[1:], max(links[-1], 0))
        next_cut = cut + np.append(self.between[1:], 0)
        # A slice through thin data cuts few edges, so modularity would welcome it.
        is_cheap = (1 - self.between / spread / CHEAP_LINK).clip(0)
        slices = entropy * (1 - self.valleys / REAL_VALLEY).clip(0) * (1 + is_cheap)
        sizeable = (self.volumes.min(axis=1) * (np.arange(len(cut)) + 2)).clip(max=1)
        next_valleys = np.append((sizeable * self.valleys)[1:], 0)
        are_pieces = np.exp(-cut / PIECE_CUT) * (2 * np.cumsum(spread)).clip(max=1)
        return (
            SPREAD_WEIGHT * np.cumsum(spread)
            - CUT_WEIGHT * cut
            + ENTROPY_WEIGHT * np.cumsum(entropy)
            + LINK_GAP_WEIGHT * (next_links - links)
            + CUT_GAP_WEIGHT * np.log((next_cut + CUT_FLOOR) / (cut + CUT_FLOOR))
            - SLICE_WEIGHT * np.cumsum(slices)
            - MISSED_WEIGHT * next_valleys
            + PIECES_WEIGHT * are_pieces * (1 - next_valleys / CURVE_VALLEY).clip(0)
        )


def choose_levels(near: Neighbourhood) -> tuple[int, np.ndarray]:
    """The number of clusters, and up to three partitions with other numbers: [levels, samples]."""
    n_samples = len(near.rows)
    none, singles = np.zeros((0, n_samples), int), np.arange(n_samples)
    all_repeated = np.median(near.weights) >= MIN_ROWS_PER_BURST and n_samples <= MAX_LEAVES
    if all_repeated and n_samples <= FEW_VALUES:
        return n_samples, none
    wide = near.wide_graph(int(np.clip(n_samples // ROWS_PER_NEIGHBOUR, 2, MAX_WIDTH)))
    narrow = near.narrow_graph()
    graph = (1 - NARROW_SHARE) * wide / wide.sum() + NARROW_SHARE * narrow / narrow.sum()
    tree = Hierarchy.of(graph, rows=near.rows)
    if tree.n_leaves == 1:
        return n_samples if all_repeated else 1, none
    splits = Splits.of(tree, graph, near.rows)
    scores = splits.scores() + SPECTRAL_WEIGHT * _spectral_gaps(wide, tree.leaf_of)
    answer = int(scores.argmax()) + 2
    if not has_structure(near, tree.partition(answer)):
        return n_samples if all_repeated else 1, none
    others = [tree.partition(count) for count in _other_counts(splits, scores, answer)]
    others = [singles, *others] if all_repeated else others
    return answer, np.array(others[: MAX_LEVELS - 1], int).reshape(-1, n_samples)


def _spectral_gaps(graph: sparse.csr_array, leaf_of: np.ndarray) -> np.ndarray:
    """For K from 2: how much more slowly a random walk leaves K groups than any further one.

    Unlike the tree's own gaps, these do not hang on the order of its merges.
    """
    between = cuts.contract(graph, leaf_of)
    scale = (between.sum(axis=1) + cuts.TINY) ** -0.5
    rates = 1 - np.linalg.eigvalsh(scale[:, None] * between * scale)[::-1]
    gaps = np.diff(np.log(rates.clip(0) + SPECTRAL_FLOOR), append=np.nan)[1:]
    counts = np.arange(len(gaps)) + 2
    # Where walks hardly ever leave, the tree has the gap already, or the groups are arcs of a ring.
    touching = rates[1:] ** 2 / (rates[1:] ** 2 + TOUCHING_RATE**2)
    return np.nan_to_num(gaps) * touching * counts / (counts + FEW_EIGENVALUES)


def _other_counts(splits: Splits, scores: np.ndarray, answer: int) -> list[int]:
    """The most useful first."""
    scores, counts = scores.copy(), np.arange(len(splits.valleys)) + 2
    # The graph says nothing of groups that no edge joins, so a drop in distance marks a level.
    drops = -np.diff(np.log(splits.distances + cuts.TINY))
    scores[:-1] += DISTANCE_GAP_WEIGHT * drops * (np.cumsum(splits.between)[:-1] < CUT_FLOOR)

    def best(low: float, high: float) -> list[int]:
        inside = (counts >= low) & (counts <= high)
        return [int(counts[inside][scores[inside].argmax()])] if inside.any() else []

    coarser = best(2, answer / MIN_COARSER_FACTOR)
    finer = [
        count
        for factor in FINER_FACTORS
        for count in best(int(answer * factor / WINDOW + 0.5), np.ceil(answer * factor * WINDOW))
        if count > answer and splits.valleys[answer - 1 : count - 1].mean() >= MIN_FINER_VALLEY
    ]
    coarsest = best(2, coarser[0] / MIN_COARSER_FACTOR) if coarser else []
    return [*coarser, *finer, *coarsest]


def nest_levels(
    graph: sparse.csr_array,
    clusters: np.ndarray,
    others: np.ndarray | None,
    rows: np.ndarray | None = None,
) -> tuple[np.ndarray, int]:
    """Levels like `others` that nest with `clusters`, [levels, samples], and the clusters' place.

    A coarser level merges whole clusters. In a finer one each group lies in one cluster.
    """
    count, levels = clusters.max() + 1, [clusters]
    by_size = sorted([] if others is None else others, key=np.max)
    tree = Hierarchy.of(graph, clusters, rows) if by_size else None
    for other in by_size:
        if (
            other.max() + 1 > count
            and (finer := _inside(graph, other, levels[-1])).max() > levels[-1].max()
        ):
            levels.append(finer)
    coarser = [
        tree.partition(other.max() + 1) for other in by_size if tree and other.max() + 1 < count
    ]
    return np.stack([*coarser, *levels]), len(coarser)


def _inside(graph: sparse.csr_array, groups: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Each group cut to the parent that holds most of it. Its other rows join their neighbours'."""
    shared = overlaps(groups, parents)
    is_kept = shared == shared.max(axis=1, keepdims=True)
    is_kept[shared.argmax(axis=0), np.arange(shared.shape[1])] = True  # Every parent needs one.
    pieces = renumber(groups * shared.shape[1] + parents)
    first = np.unique(pieces, return_index=True)[1]
    is_kept, parent_of = is_kept[groups[first], parents[first]], parents[first]
    kept, strays = np.flatnonzero(is_kept), np.flatnonzero(~is_kept)
    links = (one_hot(pieces).T @ graph @ one_hot(pieces)).tocsr()[strays][:, kept].toarray()
    target = np.arange(len(first))
    target[strays] = kept[np.where(parent_of[strays, None] == parent_of[kept], links, -1).argmax(1)]
    return renumber(target[pieces])
