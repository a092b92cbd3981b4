"""Rows of numbers: embeddings as they are, and scaling or reduction for the rest."""

from typing import Any

import numpy as np
import tensorflow as tf
from scipy import sparse

from kingdra_tf.arrays import row_chunks, sample_rows
from kingdra_tf.encoders import relevance
from kingdra_tf.encoders.base import Encoder, serializable
from kingdra_tf.encoders.numbers import NumberScaler, share_one_unit, weigh_columns
from kingdra_tf.encoders.projection import Projection, as_tensor, fit_pca
from kingdra_tf.errors import InputError
from kingdra_tf.runtime import limits
from kingdra_tf.runtime.progress import Advance, ignore_progress

WIDE, REDUCED_WIDTH, COUNT_WIDTH = 4_096, 128, 50
FITTED_ROWS = 50_000


@serializable
class VectorEncoder(Encoder):
    """
    Args:
        depth: For counts, the total that each row is scaled to before `log1p`; else 0.
        projection: Applied after that, if any.
        scaler: In place of both, for columns with units of their own.
    """

    kind = "vectors"

    def __init__(
        self,
        n_in: int,
        depth: float = 0.0,
        projection: Projection | None = None,
        scaler: NumberScaler | None = None,
    ) -> None:
        super().__init__(n_in=n_in, depth=depth, projection=projection, scaler=scaler)
        self.n_features = projection.n_out if projection else n_in

    @classmethod
    def fit(cls, values: Any) -> "VectorEncoder":
        """Decides from the values whether they are counts, wide rows, a table or embeddings."""
        n_samples, width = values.shape
        most = FITTED_ROWS if sparse.issparse(values) else min(FITTED_ROWS, 2**27 // width)
        rows = values[sample_rows(n_samples, max(most, 500))]
        if _are_counts(rows):
            rows = sparse.csr_array(rows, dtype=np.float32)
            depth = float(max(np.median(rows.sum(axis=1)), 1))
            logged = _log_depth(as_tensor(rows), depth)
            rows = sparse.csr_array((logged.values, logged.indices.numpy().T), shape=rows.shape)
            return cls(width, depth, fit_pca(rows, COUNT_WIDTH))
        if width > (REDUCED_WIDTH if sparse.issparse(rows) else WIDE):
            return cls(width, projection=fit_pca(_without_gaps(rows), REDUCED_WIDTH))
        rows = rows.toarray() if sparse.issparse(rows) else rows
        if share_one_unit(rows):
            return cls(width)
        scaler = NumberScaler.fit(rows)
        sample = scaler.call(rows[sample_rows(len(rows), relevance.MAX_ROWS)]).numpy()
        scaler.weigh(weigh_columns(sample).weights)
        return cls(width, scaler=scaler)

    def precise_columns(self) -> list[bool]:
        """For each column, whether it must come as float64."""
        return list(self.scaler.precise) if self.scaler else [False] * self.n_in

    def input_specs(self) -> tf.TensorSpec:
        return tf.TensorSpec(
            (None, self.n_in), "float64" if any(self.precise_columns()) else "float32"
        )

    def call(self, rows: Any) -> tf.Tensor:
        is_sparse = isinstance(rows, tf.SparseTensor)
        if self.scaler:
            return self.scaler.call(tf.sparse.to_dense(rows) if is_sparse else rows)
        if not is_sparse:  # A table's rows are float64, and may have empty cells.
            rows = tf.cast(rows, tf.float32)
            rows = tf.where(tf.math.is_nan(rows), 0.0, rows)
        if self.depth:
            rows = _log_depth(rows if is_sparse else tf.sparse.from_dense(rows), self.depth)
        if self.projection:
            return self.projection.call(rows)
        return tf.sparse.to_dense(rows) if is_sparse else rows

    def encode(self, values: Any, advance: Advance = ignore_progress) -> np.ndarray:
        if values.shape[1] != self.n_in:
            raise InputError(
                f"X has {values.shape[1]} features, but Kingdra is expecting {self.n_in} features "
                "as input."
            )
        if not (self.projection or self.scaler or sparse.issparse(values)):
            return values
        vectors = limits.allocate_encoded(values.shape[0], self.n_features)
        for start, chunk in row_chunks(values):
            rows = as_tensor(chunk) if sparse.issparse(chunk) else np.asarray(chunk, np.float64)
            vectors[start : start + chunk.shape[0]] = self.call(rows)
        return vectors

    def describe(self) -> str:
        if self.depth:
            return f"counts, normalised for depth, logged and reduced to {self.n_features}"
        if self.n_features < self.n_in:
            return f"{self.n_features} principal components of the columns"
        if self.scaler:
            return "the columns, scaled, and weighted by what each says about groups"
        return "the rows as they are"


def _without_gaps(rows: Any) -> Any:
    rows = rows.astype(np.float32)
    return rows if sparse.issparse(rows) else np.nan_to_num(rows)


def _are_counts(rows: Any) -> bool:
    """Whole, non-negative and mostly zero; if dense, also wider than flattened small images."""
    if rows.shape[1] <= (COUNT_WIDTH if sparse.issparse(rows) else 1_024) or rows.min() < 0:
        return False
    cells = rows.data if sparse.issparse(rows) else rows[rows != 0]
    return bool(len(cells) < np.prod(rows.shape) / 2 and (cells % 1 == 0).all())


def _log_depth(counts: tf.SparseTensor, depth: float) -> tf.SparseTensor:
    row_of = counts.indices[:, 0]
    totals = tf.gather(tf.math.segment_sum(counts.values, row_of), row_of)
    return counts.with_values(tf.math.log1p(depth * tf.math.divide_no_nan(counts.values, totals)))
