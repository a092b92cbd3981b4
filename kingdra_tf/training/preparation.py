"""From scaled rows to what the members train on: weighted rows, their graph, K and a start."""

from dataclasses import dataclass, replace

import numpy as np

from kingdra_tf.errors import InputError
from kingdra_tf.graph import cuts
from kingdra_tf.graph.inheritance import NEW_TYPICALITY, Inheritance, inherit
from kingdra_tf.graph.levels import choose_levels
from kingdra_tf.graph.neighbours import Neighbourhood
from kingdra_tf.graph.partitions import UNLABELLED, fill_empty, match
from kingdra_tf.graph.repeats import distinct_rows, merge_repeats
from kingdra_tf.graph.start import MAX_WIDTH, find_start, graph_width
from kingdra_tf.graph.steering import steer
from kingdra_tf.recipes import Recipe
from kingdra_tf.runtime import limits
from kingdra_tf.runtime.checkpoints import Arrays
from kingdra_tf.training.batches import TrainingSet

ASSUMED_CLUSTERS = 10  # For telling bursts from clusters, before their number is known.
LOSS_NEIGHBOURS = 10
# Further neighbours are left out of the loss once they cross clusters this many times as often as
# the nearest do, as they do between the arms of a spiral. The floor allows for a few stray ones.
MAX_CROSSING_RATIO, CROSSING_FLOOR = 3, 0.02
MAX_CROSSING = 0.5  # Past this share, even the nearest neighbour is no guide.
MAX_NOISE_UNIT = 1.0  # Random rows lie at 2, and no neighbours should be as far apart.
MAX_SETTLED_CONDUCTANCE = 0.003  # A cluster that loses no more edges needs no second opinion.
ALONE = 0.35  # Of its neighbours. A moved row takes one or two of them along.
CHANCE_UNEVENNESS = 0.1  # What the start's own mistakes add, on overlapping groups of equal size.
MIN_EPOCH = 64  # Rows. Batch statistics of fewer are too rough.
NEIGHBOURHOOD = ("found", "distances", "weights", "isolated")


@dataclass(frozen=True)
class Guidance:
    """What is given besides the rows.

    Attributes:
        n_clusters: None to choose it.
        known: [samples], classes from 0 for the rows that the user labelled, else -1.
        moved: [samples], the cluster number that the user moved a row to, else -1.
        with_levels: Whether to look for coarser and finer levels too.
    """

    n_clusters: int | None
    known: np.ndarray
    moved: np.ndarray
    inheritance: Inheritance | None = None
    with_levels: bool = False


@dataclass(frozen=True)
class Preparation:
    """In the arrays here a set of copies or near-copies is one row.

    Attributes:
        row_of: [samples], each given row's place among those rows.
        numbers: [clusters], the number that each cluster inherits; else 0, 1, 2 and so on.
        known: [rows], the cluster of a row that the user labelled or moved, else -1.
        settled: [rows], the cluster of any row that must end up in it, else -1.
        starts, candidates: [members or kinds, rows], after a graph start.
        other_levels: [levels, rows], partitions that are coarser or finer than the clusters.
        familiar: [rows], whether an earlier model found the row typical, or the user moved it.
    """

    row_of: np.ndarray
    numbers: np.ndarray
    known: np.ndarray
    settled: np.ndarray
    near: Neighbourhood | None = None
    starts: np.ndarray | None = None
    candidates: np.ndarray | None = None
    other_levels: np.ndarray | None = None
    familiar: np.ndarray | None = None

    @property
    def firsts(self) -> np.ndarray:
        """The given row that stands for each set of copies."""
        return np.unique(self.row_of, return_index=True)[1]

    def to_arrays(self) -> Arrays:
        """All but the rows themselves, which are large and quick to make again."""
        arrays = {name: value for name, value in vars(self).items() if value is not None}
        if near := arrays.pop("near", None):
            arrays |= {name: getattr(near, name) for name in NEIGHBOURHOOD}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, rows: np.ndarray) -> "Preparation":
        """`rows` are those that `prepare` was given."""
        prepared = cls(**{name: v for name, v in arrays.items() if name not in NEIGHBOURHOOD})
        if NEIGHBOURHOOD[0] not in arrays:
            return prepared
        near = Neighbourhood(rows[prepared.firsts], *(arrays[name] for name in NEIGHBOURHOOD))
        return replace(prepared, near=near)

    def training_set(self, views: np.ndarray, recipe: Recipe) -> TrainingSet:
        """`views` is [views, samples, features]; view 0 is the rows that `prepare` was given."""
        known, settled = (
            a if (a != UNLABELLED).any() else None for a in (self.known, self.settled)
        )
        if self.near is None:
            return TrainingSet(views, known=known, settled=settled)
        near, n_clusters = self.near, len(self.numbers)
        if len(near.rows) < len(self.row_of):
            views = views[:, self.firsts]
        repeats = near.repeats * -(-MIN_EPOCH // near.repeats.sum())
        data = TrainingSet(views, known=known, settled=settled)
        data = replace(data, repeats=repeats if repeats.max() > 1 else None)
        width = min(graph_width(len(near.rows), n_clusters), LOSS_NEIGHBOURS)
        if self.starts is None:
            return replace(
                data, neighbours=near.found[:, :width] if recipe.neighbour_weight else None
            )

        crossing = (self.starts[0][near.found[:, :width]] != self.starts[0][:, None]).mean(axis=0)
        allowed = MAX_CROSSING_RATIO * crossing[0] + CROSSING_FLOOR
        width = int(np.count_nonzero(np.maximum.accumulate(crossing) <= allowed))
        own = np.arange(len(near.rows))[:, None]
        neighbours = np.where(
            near.isolated[:, None] | (crossing[0] > MAX_CROSSING), own, near.found[:, :width]
        )
        # Data on thin, curved sheets has close neighbours, and heavy noise would blur them.
        # Diffuse data has far ones, and heavy noise keeps members from fitting its accidents.
        noise_unit = np.median(near.distances[:, :width]) ** 2 / views.shape[2]
        sizes = np.stack([np.bincount(start, repeats, n_clusters) + 1 for start in self.starts])
        return replace(
            data,
            neighbours=neighbours if recipe.neighbour_weight else None,
            noise_unit=float(min(noise_unit, MAX_NOISE_UNIT)),
            start=self.starts,
            prior=np.stack([_prior(own) for own in sizes]),
        )


def _prior(sizes: np.ndarray) -> np.ndarray:
    """The shares that the IM loss aims at: the start's, evened out as far as may be chance."""
    unevenness = cuts.unevenness(sizes)
    evened = sizes ** (unevenness / (unevenness + CHANCE_UNEVENNESS))
    return evened / evened.sum()


def prepare(rows: np.ndarray, given: Guidance, recipe: Recipe, seed: int) -> Preparation:
    n_clusters = given.n_clusters
    limits.require_enough_rows(len(distinct_rows(rows)[0]), n_clusters, "distinct rows")
    needs_graph = recipe.start == "graph" or recipe.neighbour_weight or given.inheritance
    if n_clusters and not needs_graph:
        return Preparation(np.arange(len(rows)), np.arange(n_clusters), given.known, given.known)

    near, row_of = merge_repeats(rows, n_clusters or ASSUMED_CLUSTERS, MAX_WIDTH)
    known, moved = (_merged(labels, row_of) for labels in (given.known, given.moved))
    other_levels = None
    if given.with_levels:
        chosen, other_levels = choose_levels(near)
        n_clusters = n_clusters if given.inheritance else max(chosen, int(known.max()) + 1)
    prepared = Preparation(
        row_of, np.arange(n_clusters or 0), known, known, near, other_levels=other_levels
    )
    if given.inheritance:
        return _from_previous(prepared, given.inheritance, moved, n_clusters, recipe, seed)
    return _from_graph(prepared, recipe, seed) if recipe.start == "graph" else prepared


def _merged(labels: np.ndarray, row_of: np.ndarray) -> np.ndarray:
    """A set of copies takes the label that any of them has."""
    merged, labelled = np.full(row_of.max() + 1, UNLABELLED), labels != UNLABELLED
    merged[row_of[labelled]] = labels[labelled]
    return merged


def _from_graph(prepared: Preparation, recipe: Recipe, seed: int) -> Preparation:
    near, known, n_clusters = prepared.near, prepared.known, len(prepared.numbers)
    assert near is not None
    start = find_start(near, n_clusters, recipe.members, seed)
    width = graph_width(len(known), n_clusters)
    prepared = replace(prepared, starts=start.partitions, candidates=start.candidates)
    if (known != UNLABELLED).any():
        graph = near.wide_graph(width)
        steered = [steer(graph, partition, known, n_clusters) for partition in start.partitions]
        return replace(
            prepared, starts=np.stack([fill_empty(p, near.rows, n_clusters) for p in steered])
        )
    between = cuts.contract(near.narrow_graph(width), start.consensus)
    is_apart = between.diagonal() >= (1 - MAX_SETTLED_CONDUCTANCE) * between.sum(axis=1)
    is_apart |= n_clusters == len(known)
    is_settled = is_apart[start.consensus] & (start.partitions == start.consensus).all(axis=0)
    return replace(prepared, settled=np.where(is_settled, start.consensus, UNLABELLED))


def _from_previous(
    prepared: Preparation,
    given: Inheritance,
    moved: np.ndarray,
    n_clusters: int | None,
    recipe: Recipe,
    seed: int,
) -> Preparation:
    """Every row is settled: the members learn the clusters, and do not look for better ones."""
    near, is_moved = prepared.near, moved != UNLABELLED
    assert near is not None
    inherited = inherit(near, given.take(prepared.firsts), moved, n_clusters, seed)
    numbers, labels = np.unique(inherited, return_inverse=True)
    is_known = prepared.known != UNLABELLED
    if prepared.known.max() >= len(numbers):
        raise InputError(
            f"There are {prepared.known.max() + 1} different known labels, but only "
            f"{len(numbers)} clusters."
        )
    labels[is_known] = match(prepared.known, labels, len(numbers))[prepared.known[is_known]]
    present, labels = np.unique(labels, return_inverse=True)
    # A row that sides with few of its neighbours may have been moved there in an earlier fit.
    is_alone = (labels[near.found[:, :LOSS_NEIGHBOURS]] == labels[:, None]).mean(axis=1) < ALONE
    return replace(
        prepared,
        numbers=numbers[present],
        known=np.where(is_moved | is_known | is_alone, labels, UNLABELLED),
        settled=labels,
        starts=np.tile(labels, (recipe.members, 1)),
        candidates=find_start(near, len(present), 1, seed).candidates,
        familiar=is_moved | (given.typicality[prepared.firsts] > NEW_TYPICALITY),
    )
