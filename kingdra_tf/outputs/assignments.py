"""`assignments.csv`: one line for each input row, in order."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kingdra_tf.model.cluster_table import level_column
from kingdra_tf.model.results import Assignment
from kingdra_tf.outputs.delimited import escape_formula, write_csv


def result_columns(assignment: Assignment, names: Sequence[str]) -> dict[str, np.ndarray]:
    """What was found for each row. A row without a cluster has an empty name."""
    return {
        "cluster": assignment.clusters,
        "name": np.array([*names, ""], object)[assignment.clusters],
        "confidence": assignment.confidence.astype(np.float64).round(6),
        "outlier": assignment.outliers.astype(np.int64),
        **{level_column(place): groups for place, groups in enumerate(assignment.levels.T)},
    }


def write(path: Path, assignment: Assignment, names: Sequence[str]) -> None:
    samples = assignment.samples
    found = result_columns(assignment, [escape_formula(name) for name in names])
    results = {name: values.tolist() for name, values in found.items()}
    columns: dict[str, Iterable[Any]] = {
        "row": range(len(samples)),
        "id": range(len(samples)) if samples.ids is None else map(escape_formula, samples.ids),
        "cluster": results.pop("cluster"),
        "name": results.pop("name"),
        "confidence": (f"{value:.6f}" for value in results.pop("confidence")),
    }
    if samples.labels is not None:
        columns["label"] = (
            "" if label is None else escape_formula(str(label)) for label in samples.labels
        )
    write_csv(path, columns | results)
