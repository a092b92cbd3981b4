"""Bending a partition toward the few labels that the user gave."""

import numpy as np
from scipy import sparse

from kingdra_tf.pseudo_labels.matching import match
from kingdra_tf.pseudo_labels.neighbours import membership

WALK_STEPS, CONTINUE = 12, 0.85
P = dict(own=0.3, turns=3, eq=0.5)


def steer(
    rows: np.ndarray,
    graph: sparse.csr_array,
    partition: np.ndarray,
    known: np.ndarray,
    n_clusters: int,
) -> np.ndarray:
    """A partition in which cluster `c` has grown from the rows known to be of class `c`.

    Each class spreads along the graph from its known rows, and more weakly from its present
    members; clusters with no known rows spread from their members alone.

    Args:
        known: [samples], classes from 0, and -1 for most rows.
    """
    walk = sparse.diags_array(1 / graph.sum(axis=1)) @ graph

    def spread(labels: np.ndarray) -> np.ndarray:
        """[samples, clusters]; each cluster's column sums to about 1, or is empty."""
        source = membership(labels + 1, n_clusters + 1).toarray()[:, 1:]
        source /= source.sum(axis=0).clip(1)
        reach = source
        for _ in range(WALK_STEPS):
            reach = CONTINUE * (walk @ reach) + (1 - CONTINUE) * source
        return reach

    from_known = spread(known)
    is_known = np.isin(np.arange(n_clusters), known)
    partition = np.argsort(match(known, partition, n_clusters))[partition]
    own = np.where(is_known, P["own"], 1).astype(np.float32)
    sizes = np.bincount(partition, minlength=n_clusters)
    for _ in range(P["turns"]):
        reach = (1 - own) * from_known + own * spread(partition)
        reach = reach * sizes.clip(1) ** P["eq"]
        partition = np.where(
            known >= 0, known, np.where(reach.any(axis=1), reach.argmax(axis=1), partition)
        )
    return partition
