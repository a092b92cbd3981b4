"""Nearest neighbours, and the graphs that they make."""

from dataclasses import dataclass

import faiss
import numpy as np
from scipy import sparse

from kingdra_tf.arrays import chunks
from kingdra_tf.graph.partitions import group_means, renumber

MAX_EXACT_ROWS = 5_000  # Rows. Above this, each row is compared with a few cells of an index.
PROBED_CELLS = 10
ROWS_PER_CELL = 16  # Enough to place its centre.
NARROW_NEIGHBOURS = 5
MIN_EDGE = 1e-3  # Leaves no row without an edge, however far out it lies.


def nearest(
    rows: np.ndarray, count: int, probes: int = PROBED_CELLS
) -> tuple[np.ndarray, np.ndarray]:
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
        index.nprobe = probes
        # Asked cell by cell, the rows that a search reads are still in the processor's cache.
        order = np.argsort(_nearest_centre(rows, index.quantizer.reconstruct_n()))
        squares, found = (part[np.argsort(order)] for part in index.search(rows[order], count + 1))
        short = found[:, -1] < 0
        if short.any():
            squares[short], found[short] = faiss.knn(rows[short], rows, count + 1)
    # Rounding can put a near-copy before the row itself.
    others = np.argsort(found == np.arange(n_samples)[:, None], axis=1, kind="stable")[:, :-1]
    found, squares = (np.take_along_axis(part, others, axis=1) for part in (found, squares))
    return found, np.sqrt(squares.clip(0))


@dataclass(frozen=True)
class Neighbourhood:
    """Rows with their nearest neighbours, from which graphs of any width are made.

    Attributes:
        found, distances: [samples, neighbours], nearest first.
        weights: [samples], how many rows each one stands for.
        isolated: [samples], whether it stands for a whole group that lies far from the rest.
    """

    rows: np.ndarray
    found: np.ndarray
    distances: np.ndarray
    weights: np.ndarray
    isolated: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, count: int) -> "Neighbourhood":
        """For rows that each stand for themselves."""
        ones = np.ones(len(rows), np.float32)
        return cls(rows, *nearest(rows, count), ones, np.zeros(len(rows), bool))

    @property
    def repeats(self) -> np.ndarray:
        """The weights as whole numbers, with 1 for the usual row."""
        return np.round(self.weights / np.median(self.weights)).astype(int).clip(1)

    def wide_graph(self, count: int) -> sparse.csr_array:
        """An edge weighs 2 if each end lists the other among `count` neighbours, else 1."""
        directed = self._directed(np.ones(self.found[:, :count].shape))
        return self._with_loops(directed + directed.T)

    def narrow_graph(self, count: int = NARROW_NEIGHBOURS) -> sparse.csr_array:
        """Favours near and mutual neighbours, so that it follows thin shapes that lie close."""
        count = min(count, NARROW_NEIGHBOURS, self.found.shape[1])
        # Each row's own scale is the distance to its third neighbour (Zelnik-Manor and Perona).
        scale = self.distances[:, min(3, count) - 1] + 1e-6
        squares = self.distances[:, :count] ** 2 / (scale[:, None] * scale[self.found[:, :count]])
        directed = self._directed(np.exp(-squares) + MIN_EDGE)
        return self._with_loops(directed + directed.T + 4 * directed.minimum(directed.T))

    def _directed(self, strengths: np.ndarray) -> sparse.csr_array:
        n_samples, count = strengths.shape
        ends, root = self.found[:, :count], np.sqrt(np.where(self.isolated, MIN_EDGE, self.weights))
        values = (strengths * root[:, None] * root[ends]).astype(np.float32)
        starts = np.arange(0, ends.size + 1, count)
        return sparse.csr_array((values.ravel(), ends.flatten(), starts), (n_samples, n_samples))

    def _with_loops(self, graph: sparse.csr_array) -> sparse.csr_array:
        """An isolated group keeps the edges that its rows would have had among themselves."""
        loops = self.isolated * self.weights * graph.sum(axis=1).mean()
        return sparse.csr_array(graph + sparse.diags_array(loops), dtype=np.float32)


def kmeans_cells(rows: np.ndarray, n_cells: int, seed: int) -> np.ndarray:
    """Each row's cell after one k-means step: a quick cover of the data, not a clustering."""
    sample = rows[np.random.default_rng(seed).permutation(len(rows))[: ROWS_PER_CELL * n_cells]]
    centres = group_means(sample, renumber(_nearest_centre(sample, sample[:n_cells])))
    return renumber(_nearest_centre(rows, centres))


def _nearest_centre(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Three to five times as fast as faiss's or scikit-learn's own."""
    halves = (centres**2).sum(axis=1) / 2
    return np.concatenate([(chunk @ centres.T - halves).argmax(axis=1) for chunk in chunks(rows)])
