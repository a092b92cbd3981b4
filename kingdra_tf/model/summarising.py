"""The summary of a fit: what the groups are called, how they relate, and what has changed."""

from dataclasses import replace
from typing import Any

import numpy as np

from kingdra_tf.data.samples import Samples
from kingdra_tf.model import naming
from kingdra_tf.model.building import BuiltModel
from kingdra_tf.model.caveats import find_caveats
from kingdra_tf.model.known_rows import KnownRows
from kingdra_tf.model.previous import Previous
from kingdra_tf.model.results import Assignment, Summary


def summarise(
    built: BuiltModel,
    assignment: Assignment,
    numbers: list[np.ndarray],
    known: KnownRows,
    previous: Previous | None,
    **facts: Any,
) -> Summary:
    """
    Args:
        numbers: For each level, each group's number.
        facts: The summary's fields on the input and the course of the fit.
    """
    kept, by_user = previous.kept_names() if previous else ({}, set())
    labelled = known.cluster_names(assignment.clusters)
    levels = naming.describe_levels(built, assignment, numbers, kept | labelled)
    in_use, nearest = numbers[built.answer_level], np.full(built.assigner.n_numbers, -1)
    nearest[in_use] = np.append(in_use, -1)[built.nearest]
    return Summary(
        levels=levels,
        answer_level=built.answer_level,
        nearest=nearest.tolist(),
        retired=np.setdiff1d(np.arange(len(nearest)), in_use).tolist(),
        user_named=sorted({*by_user, *labelled}),
        changes=previous.changes(levels[built.answer_level], in_use.tolist()) if previous else [],
        features=built.assigner.encoder.describe(),
        trust=replace(built.trust, caveats=find_caveats(assignment.samples, assignment.clusters)),
        **facts,
    )


def input_columns(samples: Samples) -> dict[str, Any]:
    """The input's width and column names, where it has them, as scikit-learn reports them."""
    width = samples.values.shape[1] if samples.kind in ("vectors", "table") else 0
    names = list(samples.values.columns) if samples.kind == "table" else []
    is_numbered = names == [str(place) for place in range(len(names))]
    return {"n_columns": width, "column_names": [] if is_numbered else names}
