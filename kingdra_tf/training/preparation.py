"""From scaled rows to what the members train on: distinct rows, a graph, K and a start."""

from dataclasses import dataclass, replace

import numpy as np

from kingdra_tf.graph import neighbours as nn
from kingdra_tf.graph.cluster_count import ClusterCount, choose_cluster_count
from kingdra_tf.graph.start import find_start
from kingdra_tf.graph.steering import steer
from kingdra_tf.recipes import Recipe
from kingdra_tf.runtime import limits
from kingdra_tf.runtime.checkpoints import Arrays
from kingdra_tf.training.batches import TrainingSet

GRAPH_NEIGHBOURS, LOSS_NEIGHBOURS = 20, 10


@dataclass(frozen=True)
class Preparation:
    """
    Attributes:
        data: The training rows, in which copies and near-copies count once.
        row_of: [samples], each given row's place among them.
    """

    data: TrainingSet
    row_of: np.ndarray
    count: ClusterCount

    def to_arrays(self) -> Arrays:
        """All but the views, which are large and quick to make again."""
        found = {name: value for name, value in vars(self.data).items() if value is not None}
        del found["views"]
        return found | {
            "row_of": self.row_of,
            "counts": [self.count.chosen, *self.count.alternatives],
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, views: np.ndarray) -> "Preparation":
        """`views` are those that `prepare` was given."""
        found: Arrays = dict(arrays, noise_unit=float(arrays["noise_unit"]))
        row_of, (chosen, *others) = found.pop("row_of"), map(int, found.pop("counts"))
        firsts = np.unique(row_of, return_index=True)[1]
        data = TrainingSet(views if len(firsts) == len(row_of) else views[:, firsts], **found)
        return cls(data, row_of, ClusterCount(chosen, tuple(others)))


def prepare(
    views: np.ndarray, n_clusters: int | None, known: np.ndarray | None, recipe: Recipe, seed: int
) -> Preparation:
    """
    Args:
        views: [views, samples, features]; view 0 is the data.
        n_clusters: None to choose it.
        known: [samples], classes from 0 for the rows that the user labelled, else -1.
    """
    firsts, row_of = _distinct(views[0])
    limits.require_enough_rows(len(firsts), n_clusters, "distinct rows")
    if recipe.start == "random" and not recipe.neighbour_weight and n_clusters:
        every_row = TrainingSet(views, known=known)
        return Preparation(every_row, np.arange(len(row_of)), ClusterCount(n_clusters, ()))

    found, distances = nn.nearest(views[0, firsts], nn.MAX_BURST)
    # A burst is far smaller than a cluster; a larger clump may be a cluster.
    burst_of = nn.find_bursts(found, distances, len(firsts) // (10 * (n_clusters or 10)))
    # Any data has a few close pairs, and they do the graph no harm.
    sizes = np.bincount(burst_of)
    if len(sizes) < 0.7 * len(firsts) or sizes[sizes >= 8].sum() > 0.05 * len(firsts):
        firsts, row_of = firsts[np.unique(burst_of, return_index=True)[1]], burst_of[row_of]
        found, distances = nn.nearest(views[0, firsts], GRAPH_NEIGHBOURS)
    if len(firsts) < len(row_of):
        views = views[:, firsts]
    if known is not None:
        labelled, given = np.flatnonzero(known >= 0), known
        known = np.full(len(firsts), -1)
        known[row_of[labelled]] = given[labelled]

    # Rows of a small cluster must not have to find most of their neighbours outside it.
    rows, width = views[0], np.clip(len(firsts) // (3 * (n_clusters or 5)), 2, GRAPH_NEIGHBOURS)
    graph = nn.adjacency(found[:, :width])
    count = ClusterCount(n_clusters, ()) if n_clusters else choose_cluster_count(rows, graph, seed)
    if known is not None:
        count = replace(count, chosen=max(count.chosen, int(known.max()) + 1))
    near = slice(min(width, LOSS_NEIGHBOURS))
    data = TrainingSet(views, found[:, near] if recipe.neighbour_weight else None, known=known)
    if recipe.start == "graph":
        partitions = find_start(rows, graph, count.chosen, recipe.members, seed)
        if known is not None:
            partitions = np.stack([steer(graph, p, known, count.chosen) for p in partitions])
        sizes = np.stack([np.bincount(p, minlength=count.chosen) + 1 for p in partitions])
        data = replace(
            data,
            # Data on thin, curved sheets has close neighbours, and heavy noise would blur them.
            # Diffuse data has far ones, and heavy noise keeps members from fitting its accidents.
            noise_unit=float(np.median(distances[:, near]) ** 2 / rows.shape[1]),
            start=partitions,
            prior=sizes / sizes.sum(axis=1, keepdims=True),
        )
    return Preparation(data, row_of, count)


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each set of equal ones, in order, and each row's set."""
    numbers: dict[int, int] = {}
    row_of = np.array([numbers.setdefault(hash(row.tobytes()), len(numbers)) for row in rows])
    return np.unique(row_of, return_index=True)[1], row_of
