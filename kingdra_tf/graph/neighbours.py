"""Nearest neighbours, the graph they make, and the near-copies that would break it."""

import faiss
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kingdra_tf.arrays import chunks
from kingdra_tf.graph.partitions import renumber

MAX_EXACT_ROWS = 5_000  # Rows. Above this, each row is compared with a few cells of an index.
PROBED_CELLS = 10
MAX_BURST = 32
BURST_GAP = 2.0  # A burst ends where the next neighbour is this many times further away.


def nearest(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `count` nearest other rows and their distances, both [samples, count]."""
    n_samples, n_features = rows.shape
    count = min(count, n_samples - 1)
    if n_samples <= MAX_EXACT_ROWS:
        squares, found = faiss.knn(rows, rows, count + 1)
    else:
        index = faiss.IndexIVFFlat(faiss.IndexFlatL2(n_features), n_features, int(n_samples**0.5))
        index.cp.niter, index.cp.max_points_per_centroid = 5, 40
        index.train(rows)
        index.add(rows)
        index.nprobe = PROBED_CELLS
        # Asked cell by cell, the rows that a search reads are still in the processor's cache.
        order = np.argsort(_nearest_centre(rows, index.quantizer.reconstruct_n()))
        squares, found = (part[np.argsort(order)] for part in index.search(rows[order], count + 1))
        short = found[:, -1] < 0
        if short.any():
            squares[short], found[short] = faiss.knn(rows[short], rows, count + 1)
    return found[:, 1:], np.sqrt(squares[:, 1:].clip(0))


def adjacency(neighbours: np.ndarray) -> sparse.csr_array:
    """The symmetric graph; an edge weighs 2 if each end lists the other, else 1."""
    n_samples, count = neighbours.shape
    starts = np.arange(0, neighbours.size + 1, count)
    edges = np.ones(neighbours.size, np.float32), neighbours.ravel(), starts
    directed = sparse.csr_array(edges, shape=(n_samples, n_samples))
    return (directed + directed.T).tocsr()


def find_bursts(neighbours: np.ndarray, distances: np.ndarray, largest: int) -> np.ndarray:
    """Numbers the groups of up to `largest` rows that lie far closer together than to the rest.

    Such near-copies fill each other's neighbour lists and cut the graph into pieces.

    Returns:
        [samples]; a row in no burst has a number of its own.
    """
    n_samples = len(neighbours)
    distances = distances[:, : max(largest, 1)]
    gaps = distances[:, 1:] > BURST_GAP * distances[:, :-1]
    inside = np.logical_or.accumulate(gaps[:, ::-1], axis=1)[:, ::-1]
    rows, ranks = np.nonzero(inside)
    links = sparse.csr_array(
        (np.ones(len(rows)), (rows, neighbours[rows, ranks])), shape=(n_samples, n_samples)
    )
    return connected_components(links, connection="strong")[1]


def kmeans_cells(rows: np.ndarray, n_cells: int, seed: int) -> np.ndarray:
    """Each row's cell after a few k-means steps: a quick cover of the data, not a clustering."""
    cells = faiss.Kmeans(
        rows.shape[1],
        n_cells,
        niter=2,
        seed=seed,
        min_points_per_centroid=1,
        max_points_per_centroid=16,
    )
    cells.train(rows)
    return renumber(_nearest_centre(rows, np.asarray(cells.centroids)))


def _nearest_centre(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Three to five times as fast as faiss's or scikit-learn's own."""
    halves = (centres**2).sum(axis=1) / 2
    return np.concatenate([(chunk @ centres.T - halves).argmax(axis=1) for chunk in chunks(rows)])
