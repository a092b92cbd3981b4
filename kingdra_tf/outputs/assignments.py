"""`assignments.csv`: one line for each input row, in order."""

import csv
import re
from pathlib import Path

from kingdra_tf.model.results import Assignment
from kingdra_tf.runtime.files import atomic_write

FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?$)\s*[=+\-@]|[\t\r]")


def escape_formula(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def write(path: Path, assignment: Assignment, names: list[str]) -> None:
    samples, safe_names = assignment.samples, [*map(escape_formula, names), ""]
    columns = {
        "row": range(len(samples)),
        "id": range(len(samples)) if samples.ids is None else map(escape_formula, samples.ids),
        "cluster": assignment.clusters.tolist(),
        "name": (safe_names[cluster] for cluster in assignment.clusters.tolist()),
        "confidence": (f"{value:.6f}" for value in assignment.confidence.tolist()),
    }
    if samples.labels is not None:
        columns["label"] = (
            "" if label is None else escape_formula(str(label)) for label in samples.labels
        )
    with atomic_write(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))  # type: ignore[call-overload]
