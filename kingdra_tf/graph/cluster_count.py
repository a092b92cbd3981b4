"""Choosing the number of clusters from the neighbour graph."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kingdra_tf.graph import cuts
from kingdra_tf.graph.coarse import CoarseGraph, vote_among_neighbours
from kingdra_tf.graph.partitions import renumber
from kingdra_tf.graph.separation import MIN_SEPARATION, separation

MAX_GROUPS = 150
COARSENINGS = 3
CLEAN_CUT = 0.03
CLEAR_GAP, OVERWHELMING_GAP = 0.2, 1.5  # Log ratios of neighbouring eigenvalues.


@dataclass(frozen=True)
class ClusterCount:
    """The number chosen, and other plausible ones in rising order."""

    chosen: int
    alternatives: tuple[int, ...]


def choose_cluster_count(rows: np.ndarray, graph: sparse.csr_array, seed: int) -> ClusterCount:
    """Modularity at a coarse and a fine resolution bounds K, and the graph's spectrum picks it.

    A gap after the K-th eigenvalue says that a random walk leaves K groups far more slowly than
    any further one. Without a clear gap, the coarse count stands if its groups are barely
    linked, and else the fine one.
    """
    n_pieces, piece_of = connected_components(graph, directed=False)
    coarsenings = [
        CoarseGraph(rows, graph, n_pieces, np.random.default_rng([seed, number, 3]))
        for number in range(COARSENINGS)
    ]
    levels = [_communities(coarse, (1.0, 0.25)) for coarse in coarsenings]
    most, fewest = (
        int(np.median([p.max() + 1 for p in level])) for level in zip(*levels, strict=True)
    )
    cut = np.exp(cuts.Measures.of(coarsenings[0].graph, levels[0][1]).log_cut)
    default = fewest if cut < CLEAN_CUT else most
    gaps = _gaps(coarsenings)
    counts = np.arange(1, len(gaps) + 1)
    in_range = (counts >= 0.8 * fewest) & (counts <= 1.2 * most)
    plausible = (counts >= 2) & np.where(in_range, gaps > CLEAR_GAP, gaps > OVERWHELMING_GAP)
    chosen = int(counts[plausible][gaps[plausible].argmax()]) if plausible.any() else default

    # A smooth cloud of few dimensions has a modular graph too, but no valleys between its slices.
    slices = renumber(
        vote_among_neighbours(graph, levels[0][0][coarsenings[0].part_of]) * n_pieces + piece_of
    )
    if gaps.max() < OVERWHELMING_GAP and _only_slices(rows, slices, piece_of):
        chosen = n_pieces
    chosen = max(chosen, n_pieces, 2)
    others = {fewest, most, *counts[gaps > CLEAR_GAP][np.argsort(-gaps[gaps > CLEAR_GAP])][:3]}
    return ClusterCount(chosen, tuple(sorted(int(k) for k in others if k >= 2 and k != chosen)))


def _communities(coarse: CoarseGraph, resolutions: tuple[float, ...]) -> list[np.ndarray]:
    """For each falling resolution, groups merged while a pair is linked that much over chance."""
    n_groups = int(np.clip(len(coarse.volumes) // 4, 2, MAX_GROUPS))
    labels = cuts.polish(coarse.graph, coarse.by_reseeding(n_groups), pull=0)
    between = cuts.contract(coarse.graph, labels)
    between /= between.sum()
    levels = []
    for resolution in resolutions:
        while True:
            volumes = between.sum(axis=1) + cuts.TINY
            over_chance = np.triu(between / volumes / volumes[:, None], 1)
            kept, gone = divmod(over_chance.argmax(), len(between))
            if over_chance[kept, gone] < resolution:
                break
            between[kept] += between[gone]
            between[:, kept] += between[:, gone]
            between[gone] = between[:, gone] = 0
            labels = np.where(labels == gone, kept, labels)
        levels.append(renumber(labels))
    return levels


def _gaps(coarsenings: list[CoarseGraph]) -> np.ndarray:
    """From K = 1, the mean log ratio of eigenvalue K + 1 to eigenvalue K of the Laplacian."""
    count = max(3, min(len(coarse.volumes) for coarse in coarsenings) // 2)
    spectra = []
    for coarse in coarsenings:
        scale = coarse.volumes**-0.5
        eigenvalues = np.linalg.eigvalsh(scale[:, None] * coarse.graph.toarray() * scale)
        spectra.append(np.log(1 + cuts.FLOOR - eigenvalues[::-1][:count]))
    gaps = np.diff(np.mean(spectra, axis=0))
    gaps[0] = 0  # The first eigenvalue of any graph is zero.
    return gaps


def _only_slices(rows: np.ndarray, slices: np.ndarray, piece_of: np.ndarray) -> bool:
    """Whether the groups within the graph's connected pieces mostly lack valleys between them."""
    depths = []
    for piece in range(piece_of.max() + 1):
        labels = renumber(slices[piece_of == piece])
        if labels.max():
            depths.extend(separation(rows[piece_of == piece], labels)[labels])
    return bool(depths) and np.mean(depths) < MIN_SEPARATION
