"""Bending a partition toward the few labels that the user gave."""

import numpy as np
from scipy import sparse

from kingdra_tf.graph.partitions import match, one_hot

WALK_STEPS, KEEP_WALKING, TURNS = 12, 0.85, 2
# How far known rows outweigh the partition. Clusters without any must be able to hold their own.
WHEN_ALL_KNOWN, WHEN_SOME_KNOWN = 8.0, 0.5


def steer(
    graph: sparse.csr_array, partition: np.ndarray, known: np.ndarray, n_clusters: int
) -> np.ndarray:
    """A partition in which cluster `c` has grown from the rows known to be of class `c`.

    Each cluster spreads along the graph from its known rows and from its present members, and each
    row joins the one that reaches it most.

    Args:
        known: [samples], classes from 0, and -1 for most rows.
    """
    walk = sparse.diags_array(1 / graph.sum(axis=1)) @ graph

    def spread(labels: np.ndarray) -> np.ndarray:
        """[samples, clusters]; each cluster's column sums to about 1, or is empty."""
        source = one_hot(labels + 1, n_clusters + 1).toarray()[:, 1:]
        source /= source.sum(axis=0).clip(1)
        reach = source
        for _ in range(WALK_STEPS):
            reach = KEEP_WALKING * (walk @ reach) + (1 - KEEP_WALKING) * source
        return reach

    all_known = known.max() + 1 == n_clusters
    from_known = (WHEN_ALL_KNOWN if all_known else WHEN_SOME_KNOWN) * spread(known)
    partition = np.argsort(match(known, partition, n_clusters))[partition]
    for _ in range(TURNS):
        partition = np.where(known >= 0, known, (from_known + spread(partition)).argmax(axis=1))
    return partition
