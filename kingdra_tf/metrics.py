"""Scores against true labels. Nothing that trains or chooses may call these."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from kingdra_tf.graph.partitions import renumber


def correct_rows(labels: ArrayLike, clusters: ArrayLike) -> np.ndarray:
    """Whether each row is right under the best one-to-one map of clusters to classes."""
    labels, clusters = renumber(np.asarray(labels)), renumber(np.asarray(clusters))
    classes, matched = linear_sum_assignment(contingency_matrix(labels, clusters), maximize=True)
    cluster_of = np.full(labels.max() + 1, -1)
    cluster_of[classes] = matched
    return cluster_of[labels] == clusters


def accuracy(labels: ArrayLike, clusters: ArrayLike) -> float:
    return float(correct_rows(labels, clusters).mean())


SCORES = {"accuracy": accuracy, "nmi": normalized_mutual_info_score, "ari": adjusted_rand_score}


def scores(
    labels: np.ndarray | None, clusters: np.ndarray, names: Iterable[str] = SCORES
) -> dict[str, float]:
    """The named scores over the rows with both a label and a cluster; empty if there are none."""
    if labels is None:
        return {}
    codes = pd.factorize(labels)[0]
    both = (codes >= 0) & (clusters >= 0)
    return {name: float(SCORES[name](codes[both], clusters[both])) for name in names if both.any()}
