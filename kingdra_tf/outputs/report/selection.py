"""Which samples a report keeps when it has no room for them all."""

import numpy as np
import pandas as pd

from kingdra_tf.model.results import Assignment

# About one kept row in four goes to the clusters in equal shares, so that a small one is not
# missed. One in eight goes to each kind of row that a user looks for: unplaced and doubtful.
CLUSTER_STRIDE, SPECIAL_STRIDE = 4, 8


def rows_by_priority(assignment: Assignment, count: int) -> np.ndarray:
    """Up to `count` row numbers, in an order that can be cut off anywhere."""
    order = np.random.default_rng(0).permutation(len(assignment.clusters))
    groups = pd.Series(assignment.levels[order, -1])
    place_in_group = groups.groupby(groups).cumcount().to_numpy()
    priority = np.minimum(
        np.arange(1, len(order) + 1), CLUSTER_STRIDE * groups.nunique() * place_in_group
    )
    has_content = assignment.clusters[order] >= 0
    unplaced = np.flatnonzero(assignment.outliers[order] | ~has_content)
    doubtful = np.argsort(np.where(has_content, assignment.confidence[order], np.inf))
    for special in (unplaced[:count], doubtful[:count]):
        priority[special] = np.minimum(
            priority[special], SPECIAL_STRIDE * np.arange(1, len(special) + 1)
        )
    return order[np.argsort(priority, kind="stable")[:count]]
