"""Summaries and assignments written out by hand, for testing the outputs without a fit."""

import numpy as np

from kingdra_tf.model.results import Assignment, Level, Summary
from kingdra_tf.model.trust import Trust


def level(names, parents=None):
    count = len(names)
    traits = [[name, "more"] for name in names]
    return Level(list(names), parents or [-1] * count, [10] * count, [0.5] * count, traits)


def summary_of(*levels, **fields):
    defaults = {
        "answer_level": len(levels) - 1,
        "features": "",
        "settings": {},
        "n_columns": 0,
        "column_names": [],
        "trust": Trust(1.0, 1.0, 1.0, "clear"),
    }
    lists = "nearest", "retired", "user_named", "changes", "schema", "rounds", "notes"
    return Summary(levels=list(levels), **{name: [] for name in lists} | defaults | fields)


def assignment_of(samples, clusters, levels=None):
    clusters, count = np.array(clusters), len(clusters)
    return Assignment(
        samples=samples,
        vectors=np.random.default_rng(0).normal(size=(count, 4)).astype(np.float32),
        clusters=clusters,
        confidence=np.full(count, 0.9, np.float32),
        levels=clusters[:, None] if levels is None else np.array(levels),
        typicality=np.zeros(count),
        outliers=np.arange(count) == 1,
    )
