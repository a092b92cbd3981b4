"""Partitions of many kinds. Each kind is right on some data and badly wrong on other data."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from kingdra_tf.arrays import FEW_DIMENSIONS
from kingdra_tf.graph.axes import principal_components, whitened
from kingdra_tf.graph.neighbours import Neighbourhood, nearest
from kingdra_tf.graph.partitioner import Partitioner
from kingdra_tf.graph.partitions import fill_empty, renumber
from kingdra_tf.graph.search import EVEN, FREE, MILD
from kingdra_tf.runtime.threads import map_in_threads

Kinds = dict[str, np.ndarray]
Family = Callable[[np.random.Generator], Kinds]

FEW_STEPS, MANY_STEPS = 3, 16  # Of averaging over neighbours: to a blur, and to a cluster's core.
AVERAGED_NEIGHBOURS = 10
AXIS_FLOOR = 0.05  # Of the widest axis's spread. Narrower ones are mostly noise, and stay small.
ROUGH_PROBES = 4  # Cells searched for the whitened graph, which is one opinion among many.
MAX_MIXED_CLUSTERS = 30  # Leaves each Gaussian a hundred of the rows that it is fitted on.
# With more clusters each is small, the kinds differ little, and most of them grow slow.
MAX_CLUSTERS_FOR_ALL_KINDS = 200
EVEN_KINDS = ("even cut", "second even cut")  # Those of the rows as they are.
NARROW_KINDS = ("pieces", "narrow cut")


def candidate_partitions(
    near: Neighbourhood, width: int, n_clusters: int, rng: np.random.Generator
) -> Kinds:
    """By kind, [samples] with every cluster in use.

    Args:
        width: The neighbours that the wide graph joins each row to.
    """
    wide, close = near.wide_graph(width), near.wide_graph(min(width, AVERAGED_NEIGHBOURS))
    walk = sparse.diags_array(1 / close.sum(axis=1)) @ close
    blurred = _averaged(walk, near.rows, FEW_STEPS)
    blurred_bearings = _bearings(blurred)
    all_kinds = n_clusters <= MAX_CLUSTERS_FOR_ALL_KINDS

    def of_cores(rng: np.random.Generator) -> Kinds:
        make = Partitioner(near, wide, n_clusters, rng)
        cores = _averaged(walk, blurred, MANY_STEPS - FEW_STEPS)
        bearings = _bearings(cores)
        found = {"cores average linkage": make.linkage(bearings, "average")}
        if not all_kinds:
            return found | {"cores ward": make.linkage(bearings, "ward")}
        return found | {
            "cores kmeans": make.kmeans(bearings),
            "cores spectral": make.kmeans(_main_directions(cores, n_clusters)),
            "second average linkage": make.linkage(blurred_bearings, "average"),
            "second even cut": make.search(EVEN),
            "second free cut": make.search(FREE),
        }

    def of_rows(rng: np.random.Generator) -> Kinds:
        make = Partitioner(near, wide, n_clusters, rng)
        found = {
            "kmeans": make.kmeans(near.rows),
            "blurred kmeans": make.kmeans(blurred_bearings),
            "blurred average linkage": make.linkage(blurred_bearings, "average"),
        }
        if all_kinds:
            found |= {"even cut": make.search(EVEN), "free cut": make.search(FREE)}
            found["third free cut"] = make.search(FREE)  # As many as there are even ones.
        if n_clusters <= MAX_MIXED_CLUSTERS:
            found["mixture"] = make.mixture(found["kmeans"], "full")
            found["tied mixture"] = make.mixture(found["kmeans"], "tied")
        return found

    def of_whitened_rows(rng: np.random.Generator) -> Kinds:
        if not all_kinds:
            return {}
        rows = whitened(near, width)
        white = replace(near, rows=rows, found=nearest(rows, width, ROUGH_PROBES)[0])
        make = Partitioner(white, white.wide_graph(width), n_clusters, rng)
        return {"whitened even cut": make.search(EVEN), "whitened cut": make.search(MILD)}

    def of_narrow_graph(rng: np.random.Generator) -> Kinds:
        make = Partitioner(near, near.narrow_graph(width), n_clusters, rng)
        return {"pieces": make.pieces()} | ({"narrow cut": make.search(MILD)} if all_kinds else {})

    def complete(family: Family, rng: np.random.Generator) -> Kinds:
        return {k: fill_empty(renumber(p), near.rows, n_clusters) for k, p in family(rng).items()}

    families = of_cores, of_rows, of_whitened_rows, of_narrow_graph  # The slowest go first.
    by_family = map_in_threads(complete, families, rng.spawn(len(families)))
    return {kind: labels for found in by_family for kind, labels in found.items()}


def _averaged(walk: sparse.csr_array, rows: np.ndarray, steps: int) -> np.ndarray:
    for _ in range(steps):
        rows = walk @ rows
    return rows


def _bearings(averaged: np.ndarray) -> np.ndarray:
    """Averaging draws a loose group toward the middle, but in many dimensions keeps its bearing."""
    return normalize(averaged) if averaged.shape[1] > FEW_DIMENSIONS else averaged


def _main_directions(cores: np.ndarray, n_clusters: int) -> np.ndarray:
    """The cores' main axes at like scale, which is close to the graph's spectral embedding."""
    axes = principal_components(cores, n_clusters + n_clusters // 2).astype(np.float32)
    spreads = axes.std(axis=0)
    return normalize(axes / (spreads + AXIS_FLOOR * spreads[0] + 1e-12))
