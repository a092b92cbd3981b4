"""Groups among new samples that a model has no cluster for. They change no sample's own result."""

from typing import Any

import numpy as np

from kingdra_tf.arrays import sample_rows
from kingdra_tf.graph.inheritance import MIN_NEW_ROWS, NEIGHBOURS, new_groups
from kingdra_tf.graph.repeats import distinct_rows, merge_repeats
from kingdra_tf.model.assigner import Assigner
from kingdra_tf.model.descriptions import describe_groups
from kingdra_tf.model.results import Assignment

SEARCHED_ROWS = 10_000  # The least typical this many, and as many more at random.
EXAMPLES = 3


def possible_new_clusters(assigner: Assigner, assignment: Assignment) -> list[dict[str, Any]]:
    """Each one's `name`, `size` and the ids of some `examples`, largest first."""
    rows = np.flatnonzero(assignment.clusters >= 0)
    odd = np.argsort(assignment.typicality[rows])[:SEARCHED_ROWS]
    rows = rows[np.union1d(odd, sample_rows(len(rows), SEARCHED_ROWS))]
    vectors = np.asarray(assignment.vectors[rows], np.float32)
    if len(rows) < MIN_NEW_ROWS or len(distinct_rows(vectors)[0]) < 2:
        return []
    # Not the scaled rows: their axes are those of the old topics.
    near, row_of = merge_repeats(vectors - vectors.mean(axis=0), MIN_NEW_ROWS, NEIGHBOURS)
    typicality = np.bincount(row_of, assignment.typicality[rows]) / np.bincount(row_of)
    groups = np.full(len(assignment.clusters), -1)
    groups[rows] = new_groups(near, typicality)[row_of]
    if groups.max() < 0:
        return []
    samples, sizes = assignment.samples, np.bincount(groups + 1)[1:]
    ((names, _),) = describe_groups(samples, assignment.vectors, [groups], assigner.encoder)
    return [
        {
            "name": "" if names[group] == str(group) else names[group],
            "size": int(sizes[group]),
            "examples": [samples.id_of(row) for row in np.flatnonzero(groups == group)[:EXAMPLES]],
        }
        for group in np.argsort(-sizes, kind="stable")
    ]
