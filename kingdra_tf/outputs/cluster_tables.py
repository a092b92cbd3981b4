"""`clusters.csv`, and `changes.csv` after a fit with a previous model."""

from pathlib import Path

import numpy as np
import pandas as pd

from kingdra_tf.model.cluster_table import cluster_table
from kingdra_tf.model.results import Assignment, Summary
from kingdra_tf.outputs.delimited import escape_formula, write_csv

CLUSTERS, CHANGES = "clusters.csv", "changes.csv"
CHANGE_COLUMNS = ["cluster", "name", "size_before", "size", "status"]


def write(folder: Path, summary: Summary, assignment: Assignment) -> None:
    """Sizes in `clusters.csv` are those of `assignment`, whose rows may be new to the model."""
    clusters = assignment.clusters
    sizes = np.bincount(clusters[clusters >= 0], minlength=len(summary.names))
    _write(folder / CLUSTERS, cluster_table(summary).assign(size=sizes[summary.clusters]))
    if summary.changes:
        _write(folder / CHANGES, pd.DataFrame(summary.changes, dtype=object)[CHANGE_COLUMNS])


def _write(path: Path, table: pd.DataFrame) -> None:
    write_csv(
        path,
        {
            name: [escape_formula(cell) if isinstance(cell, str) else cell for cell in table[name]]
            for name in table
        },
    )
