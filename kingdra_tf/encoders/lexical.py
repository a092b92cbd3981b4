"""Texts as the words they use: tf-idf, optionally reduced (latent semantic analysis)."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from kingdra_tf.arrays import CHUNK, chunks
from kingdra_tf.encoders.base import FittedLayer, serializable, unit_length
from kingdra_tf.encoders.projection import Projection, fit_pca

# Scripts written without spaces are taken a character at a time.
UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{So}])"
NOT_A_WORD = r"[^\p{L}\p{M}\p{N}\p{So}]+"
MIN_TEXTS = 20  # Among fewer, the words that two texts share point to those two.
SHARED_COLUMNS = 1024  # Few enough that a column names no word, and enough for twenty texts.


def _terms(texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The text number and the hash of every word in a batch."""
    spaced = tf.strings.regex_replace(tf.strings.lower(texts, "utf-8"), NOT_A_WORD, " ")
    words = tf.raw_ops.StringSplitV2(
        input=tf.strings.regex_replace(spaced, UNSPACED, r" \1 "), sep=""
    )
    return words.indices[:, 0], tf.strings.to_hash_bucket_fast(words.values, 2**62)


@serializable
class Lexicon(FittedLayer):
    """Sublinear tf-idf rows of unit length. Words are kept as hashes, in no order.

    Args:
        shared_columns: Whether any word counts, in a column that many other words share.
    """

    def __init__(
        self, n_terms: int, projection: Projection | None, shared_columns: bool = False
    ) -> None:
        super().__init__(n_terms=n_terms, projection=projection, shared_columns=shared_columns)
        self.n_features = projection.n_out if projection else n_terms
        self.hashes = self.constant(n_terms, dtype="int64")
        self.idf = self.constant(n_terms)

    @classmethod
    def without_vocabulary(cls) -> "Lexicon":
        """For texts so few or so unalike that any vocabulary would spell them out."""
        lexicon = cls(SHARED_COLUMNS, None, shared_columns=True)
        lexicon.hashes.assign(np.arange(SHARED_COLUMNS))
        lexicon.idf.assign(np.ones(SHARED_COLUMNS))
        return lexicon

    @classmethod
    def fit(
        cls,
        texts: Sequence[str],
        max_terms: int,
        max_share: float,
        width: int | None,
        meanings: np.ndarray | None = None,
    ) -> "Lexicon | None":
        """Keeps the commonest words, bar those in only one text or in over `max_share`.

        Args:
            texts: Distinct texts.
            meanings: The texts' embeddings. If given, a word stands for the mean of its texts.

        Returns:
            None if there is too little to learn from.
        """
        if len(texts) < MIN_TEXTS:
            return None
        pairs = [_terms(tf.constant(chunk)) for chunk in chunks(texts)]
        rows = np.concatenate([rows.numpy() + i * CHUNK for i, (rows, _) in enumerate(pairs)])
        hashes, columns = np.unique(np.concatenate([h for _, h in pairs]), return_inverse=True)
        shape = len(texts), len(hashes)
        counts = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
        in_texts = np.bincount(counts.indices, minlength=len(hashes))
        useful = np.flatnonzero((in_texts >= 2) & (in_texts <= max_share * len(texts) + 1))
        if len(useful) < 2:
            return None
        kept = np.sort(useful[np.argsort(-in_texts[useful], kind="stable")[:max_terms]])

        def with_projection(projection: Projection | None) -> "Lexicon":
            lexicon = cls(len(kept), projection)
            lexicon.hashes.assign(hashes[kept])
            lexicon.idf.assign(1 + np.log((1 + len(texts)) / (1 + in_texts[kept])))
            return lexicon

        plain = with_projection(None)
        if width is None:
            return plain
        parts = [
            plain._weigh(*pair, len(chunk))
            for pair, chunk in zip(pairs, chunks(texts), strict=True)
        ]
        matrix = sparse.vstack(
            [sparse.csr_array((p.values, p.indices.numpy().T), shape=tuple(p.shape)) for p in parts]
        )
        # With an axis for every text, each text's words could be solved for.
        width = min(width, len(texts) // 2)
        if meanings is None:
            projection = fit_pca(matrix, width)
        else:
            projection = _word_meanings(matrix, meanings, min(width, len(kept) - 1))
        projection.mean.assign(np.zeros(len(kept)))  # A text without known words stays at zero.
        return with_projection(projection)

    def _weigh(self, rows: tf.Tensor, hashes: tf.Tensor, n_texts: tf.Tensor) -> tf.SparseTensor:
        hashes = hashes % self.n_terms if self.shared_columns else hashes
        known = tf.convert_to_tensor(self.hashes.value)
        places = tf.minimum(tf.searchsorted(known, hashes, out_type=tf.int64), self.n_terms - 1)
        cells = (rows * self.n_terms + places)[tf.gather(known, places) == hashes]
        cells, _, counts = tf.unique_with_counts(cells)
        rows, columns = cells // self.n_terms, cells % self.n_terms
        weights = (1 + tf.math.log(tf.cast(counts, tf.float32))) * tf.gather(
            self.idf.value, columns
        )
        weights *= tf.math.rsqrt(tf.gather(tf.math.segment_sum(weights**2, rows), rows))
        return tf.SparseTensor(tf.stack([rows, columns], axis=1), weights, (n_texts, self.n_terms))

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        weighted = self._weigh(*_terms(texts), tf.shape(texts, tf.int64)[0])
        if self.projection:
            return unit_length(self.projection.call(weighted))
        return tf.sparse.to_dense(weighted, validate_indices=False)


def _word_meanings(weights: sparse.csr_array, meanings: np.ndarray, width: int) -> Projection:
    """Places each word at the mean of the texts that use it, near its translations."""
    words = weights.T @ (meanings - meanings.mean(axis=0)) / weights.sum(axis=0)[:, None]
    axes = randomized_svd(weights @ words, width, random_state=0)[2]
    return Projection.of(np.zeros(len(words)), words @ axes.T)
