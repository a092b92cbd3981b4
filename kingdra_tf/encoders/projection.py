"""A fitted linear map: centring, scaling and principal components."""

from typing import Any

import numpy as np
import tensorflow as tf
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.utils.extmath import randomized_svd

from kingdra_tf.arrays import sample_rows
from kingdra_tf.encoders.base import FittedLayer, serializable

FITTED_CELLS, FITTED_ROWS = 2**25, 20_000


@serializable
class Projection(FittedLayer):
    """`(rows - mean) @ matrix`, for dense rows or a `tf.SparseTensor`.

    With as many outputs as inputs, the matrix is diagonal and is stored as one row.
    """

    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__(n_in=n_in, n_out=n_out)
        self.mean = self.constant(n_in)
        self.matrix = self.constant(1 if n_in == n_out else n_in, n_out)

    @classmethod
    def of(cls, mean: np.ndarray, matrix: np.ndarray) -> "Projection":
        """From a [features, outputs] matrix, or a [features] vector of scales."""
        projection = cls(len(mean), matrix.shape[-1])
        projection.mean.assign(mean)
        projection.matrix.assign(np.atleast_2d(matrix))
        return projection

    def call(self, rows: Any) -> tf.Tensor:
        matrix = self.matrix.value
        if isinstance(rows, tf.SparseTensor):
            if self.n_in != self.n_out:
                return tf.sparse.sparse_dense_matmul(rows, matrix) - self.mean.value[None] @ matrix
            rows = tf.sparse.to_dense(rows, validate_indices=False)
        centred = rows - self.mean.value
        return centred * matrix if self.n_in == self.n_out else centred @ matrix


def fit_pca(rows: Any, width: int, whitening: float = 0.0) -> Projection:
    """Onto the first `width` principal axes, or only centred if the rows are no wider.

    Args:
        whitening: The power of its standard deviation that each component is divided by.
    """
    n_samples, n_features = rows.shape
    if not sparse.issparse(rows):
        rows = rows[sample_rows(n_samples, np.clip(FITTED_CELLS // n_features, 2_000, FITTED_ROWS))]
    mean = np.asarray(rows.mean(axis=0, dtype=np.float64)).ravel()
    if n_features <= width:
        return Projection.of(mean, np.ones(n_features))
    width = min(width, rows.shape[0])
    if sparse.issparse(rows):
        # Uncentred, to stay sparse; the first axis then follows the mean, which `call` removes.
        _, deviations, axes = randomized_svd(rows, width, n_iter=3, random_state=0)
    else:
        solver = "covariance_eigh" if n_features <= 1_000 else "randomized"
        fitted = PCA(width, svd_solver=solver, random_state=0).fit((rows - mean).astype(np.float32))
        deviations, axes = fitted.singular_values_, fitted.components_
    relative = np.maximum(deviations / max(deviations[0], 1e-30), 0.01)
    return Projection.of(mean, axes.T / relative**whitening)


def as_tensor(rows: Any) -> tf.Tensor | tf.SparseTensor:
    """NumPy or SciPy rows as float32."""
    if not sparse.issparse(rows):
        return tf.constant(np.asarray(rows, np.float32))
    cells = sparse.coo_array(rows)
    cells.sum_duplicates()
    places = np.stack([cells.row, cells.col], axis=1).astype(np.int64)
    return tf.SparseTensor(places, cells.data.astype(np.float32), cells.shape)
