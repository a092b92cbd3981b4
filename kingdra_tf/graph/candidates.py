"""Partitions of many kinds. Each kind is right on some data and badly wrong on other data."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import linalg, sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import normalize

from kingdra_tf.arrays import FEW_DIMENSIONS, sample_rows
from kingdra_tf.graph.coarse import CoarseGraph, smooth_partition
from kingdra_tf.graph.hierarchy import MAX_LEAVES, Hierarchy
from kingdra_tf.graph.neighbours import Neighbourhood, nearest
from kingdra_tf.graph.partitions import fill_empty, group_means, renumber
from kingdra_tf.graph.search import EVEN, FREE, MILD, Search, search_partition

FEW_STEPS, MANY_STEPS = 3, 16  # Of averaging over neighbours: to a blur, and to a cluster's core.
LLOYD_STEPS = 12  # On all the rows, from centres that the parts have already placed.
AXIS_FLOOR = 0.05  # Of the widest axis's spread. Narrower ones are mostly noise, and stay small.
MIXTURE_ROWS = 3_000
MAX_MIXED_CLUSTERS = 30  # Leaves each Gaussian a hundred of those rows.
ROWS_PER_AXIS = 8  # With fewer rows than this for each axis, a covariance is mostly chance.
MAX_OWN_AXES, MAX_SHARED_AXES = 16, 48
# With more clusters each is small, the kinds differ little, and most of them grow slow.
MAX_CLUSTERS_FOR_ALL_KINDS = 200
MIN_BRIDGE = 0.05  # A narrow edge this light is nearly twice as long as those around it.
EVEN_KINDS = ("even cut", "second even cut")
NARROW_KINDS = ("pieces", "narrow cut")


def principal_components(rows: np.ndarray, count: int | None = None) -> np.ndarray:
    """The rows on their own axes, or on the first `count` of them, widest first."""
    centred = rows - rows.mean(axis=0)
    sample = centred[sample_rows(len(rows), MIXTURE_ROWS)].astype(np.float64)
    return centred @ np.linalg.eigh(sample.T @ sample)[1][:, ::-1][:, :count]


def candidate_partitions(
    near: Neighbourhood, width: int, n_clusters: int, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """By kind, [samples] with every cluster in use.

    Args:
        width: The neighbours that the wide graph joins each row to.
    """
    make, rows = _Partitioner(near, near.wide_graph(width), n_clusters, rng), near.rows
    on_narrow = _Partitioner(near, near.narrow_graph(width), n_clusters, rng)
    blurred = _averaged(near, min(width, 10), rows, FEW_STEPS)
    cores = _averaged(near, min(width, 10), blurred, MANY_STEPS - FEW_STEPS)
    spectral = _main_directions(cores, n_clusters)
    if rows.shape[1] > FEW_DIMENSIONS:
        # Averaging draws a loose group toward the middle, but keeps its bearing from there.
        blurred, cores = normalize(blurred), normalize(cores)
    found = {
        "kmeans": make.kmeans(rows),
        "blurred kmeans": make.kmeans(blurred),
        "blurred average linkage": make.linkage(blurred, "average"),
        "cores average linkage": make.linkage(cores, "average"),
        "pieces": on_narrow.pieces(),
    }
    if n_clusters > MAX_CLUSTERS_FOR_ALL_KINDS:
        found["cores ward"] = make.linkage(cores, "ward")
    else:
        white = _whitened(near, width)
        white_near = replace(near, rows=white, found=nearest(white, width)[0])
        on_white = _Partitioner(white_near, white_near.wide_graph(width), n_clusters, rng)
        afresh = _Partitioner(near, make.graph, n_clusters, rng)
        found |= {
            "cores kmeans": make.kmeans(cores),
            "cores spectral": make.kmeans(spectral),
            "second average linkage": afresh.linkage(blurred, "average"),
            "even cut": make.search(EVEN),
            "second even cut": afresh.search(EVEN),
            "whitened even cut": on_white.search(EVEN),
            "free cut": make.search(FREE),
            "second free cut": afresh.search(FREE),
            "narrow cut": on_narrow.search(MILD),
            "whitened cut": on_white.search(MILD),
        }
    if n_clusters <= MAX_MIXED_CLUSTERS:
        found["mixture"] = make.mixture(found["kmeans"], "full")
        found["tied mixture"] = make.mixture(found["kmeans"], "tied")
    return {kind: fill_empty(renumber(labels), rows, n_clusters) for kind, labels in found.items()}


def _averaged(near: Neighbourhood, width: int, rows: np.ndarray, steps: int) -> np.ndarray:
    graph = near.wide_graph(width)
    walk = sparse.diags_array(1 / graph.sum(axis=1)) @ graph
    for _ in range(steps):
        rows = walk @ rows
    return rows


def _whitened(near: Neighbourhood, width: int) -> np.ndarray:
    """Shrinks the directions in which even neighbours differ, since those are not what groups."""
    chosen = sample_rows(len(near.rows), MIXTURE_ROWS)
    steps = near.rows[chosen, None] - near.rows[near.found[chosen, : min(width, 10) : 3]]
    steps = steps.reshape(-1, steps.shape[-1]).astype(np.float64)
    spreads, axes = np.linalg.eigh(steps.T @ steps / len(steps))
    # Half the mean is added, or axes with hardly any spread would be blown up.
    return near.rows @ (axes / np.sqrt(spreads + spreads.mean() / 2 + 1e-12)).astype(np.float32)


def _main_directions(cores: np.ndarray, n_clusters: int) -> np.ndarray:
    """The cores' main axes at like scale, which is close to the graph's spectral embedding."""
    axes = principal_components(cores, n_clusters + n_clusters // 2).astype(np.float32)
    spreads = axes.std(axis=0)
    return normalize(axes / (spreads + AXIS_FLOOR * spreads[0] + 1e-12))


class _Partitioner:
    """The ways to partition one graph. Most work on its coarse parts, where they are cheap."""

    def __init__(
        self,
        near: Neighbourhood,
        graph: sparse.csr_array,
        n_clusters: int,
        rng: np.random.Generator,
    ) -> None:
        self.near, self.graph, self.n_clusters, self.rng = near, graph, n_clusters, rng
        self.coarse = CoarseGraph(near.rows, graph, n_clusters, rng)
        self.part_of = self.coarse.part_of

    def kmeans(self, rows: np.ndarray) -> np.ndarray:
        centres = self._kmeans_of_parts(group_means(rows, self.part_of)).cluster_centers_
        model = KMeans(len(centres), init=centres, max_iter=LLOYD_STEPS)
        return model.fit_predict(rows, sample_weight=self.near.weights)

    def linkage(self, rows: np.ndarray, method: str) -> np.ndarray:
        tree = linkage(group_means(rows, self.part_of), method)
        return self._to_rows(fcluster(tree, self.n_clusters, "maxclust"))

    def search(self, search: Search) -> np.ndarray:
        return self._to_rows(search_partition(self.coarse, self.n_clusters, search))

    def pieces(self) -> np.ndarray:
        """The graph's connected pieces: long, thin shapes, along which a search is too slow."""
        piece_of = connected_components(self.graph > MIN_BRIDGE, directed=False)[1]
        by_size = np.argsort(np.argsort(-np.bincount(piece_of), kind="stable"))[piece_of]
        return Hierarchy.of(self.graph, by_size.clip(max=MAX_LEAVES - 1)).partition(self.n_clusters)

    def mixture(self, labels: np.ndarray, covariance: str) -> np.ndarray:
        """A Gaussian mixture on the main axes, from the partition `labels`."""
        labels, is_tied = renumber(labels), covariance == "tied"
        count, n_rows = labels.max() + 1, min(len(labels), MIXTURE_ROWS)
        n_axes = min(n_rows // ROWS_PER_AXIS, MAX_SHARED_AXES)
        if not is_tied:
            n_axes = min(n_rows // (ROWS_PER_AXIS * count), MAX_OWN_AXES)
        rows = self._components[:, : max(n_axes, 2)]
        means, floor = group_means(rows, labels), 1e-3 * rows.var(axis=0).mean()
        offsets = rows - means[labels]
        precision = linalg.pinvh(offsets.T @ offsets / len(rows) + floor * np.eye(rows.shape[1]))
        model = GaussianMixture(
            count,
            covariance_type=covariance,
            reg_covar=floor,
            max_iter=25,
            init_params="random_from_data",
            weights_init=np.bincount(labels) / len(labels),
            means_init=means,
            precisions_init=precision if is_tied else np.stack([precision] * count),
            random_state=self._seed(),
        )
        # It takes no weights, so rows are drawn as often as they weigh.
        ends = np.cumsum(self.near.weights, dtype=np.float64)
        drawn = np.searchsorted(
            ends, np.linspace(0.5, ends[-1] - 0.5, int(min(ends[-1], MIXTURE_ROWS)))
        )
        return model.fit(rows[drawn]).predict(rows)

    @cached_property
    def _components(self) -> np.ndarray:
        return principal_components(self.near.rows, MAX_SHARED_AXES)

    def _kmeans_of_parts(self, points: np.ndarray) -> KMeans:
        tries = int(np.clip(100 // self.n_clusters, 1, 6))  # Among many clusters luck evens out.
        model = KMeans(min(self.n_clusters, len(points)), n_init=tries, random_state=self._seed())
        return model.fit(points, sample_weight=np.bincount(self.part_of, self.near.weights))

    def _to_rows(self, part_labels: np.ndarray) -> np.ndarray:
        return smooth_partition(self.graph, renumber(part_labels)[self.part_of])

    def _seed(self) -> int:
        return int(self.rng.integers(2**31))
