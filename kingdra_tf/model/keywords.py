"""The words that set each cluster of texts apart."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from kingdra_tf.arrays import sample_rows
from kingdra_tf.graph.partitions import one_hot

READ_TEXTS, READ_CHARACTERS = 6_000, 1_000


def keywords(
    texts: Sequence[str],
    clusters: np.ndarray,
    n_clusters: int,
    count: int,
    clean: Callable[[list[str]], list[str]] = list,
) -> list[list[str]]:
    """For each cluster, words that are both common in it and rare elsewhere."""
    rows = sample_rows(len(texts), max(READ_TEXTS, 50 * n_clusters))
    counter = CountVectorizer(
        binary=True, stop_words="english", token_pattern=r"\b[^\W\d_]{2,24}\b", max_features=10_000
    )
    heads = [text[:READ_CHARACTERS] for text in clean([texts[row] for row in rows])]
    try:
        present = counter.fit_transform(heads)
    except ValueError:  # No text has a word.
        return [[] for _ in range(n_clusters)]
    inside = (one_hot(clusters[rows], n_clusters).T @ present).toarray()
    sizes = np.bincount(clusters[rows], minlength=n_clusters).clip(1)[:, None]
    outside = (inside.sum(axis=0) - inside + 1) / (len(rows) - sizes + 1)
    scores = inside / sizes * np.log((inside / sizes + 1e-9) / outside)
    words = counter.get_feature_names_out()
    return [[words[i] for i in np.argsort(-row)[:count] if row[i] > 0] for row in scores]
