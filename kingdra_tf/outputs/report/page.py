"""The report: one offline HTML page for looking through the clusters and correcting them."""

import hashlib
from importlib import resources
from pathlib import Path

import jinja2
import numpy as np

from kingdra_tf import metrics
from kingdra_tf.model.assigner import Assigner
from kingdra_tf.model.results import Assignment, Summary
from kingdra_tf.outputs.report.columns import CUT_MARK, TABLE_COLUMNS
from kingdra_tf.outputs.report.groups import confusion, describe_levels
from kingdra_tf.outputs.report.listing import STEPS, list_samples
from kingdra_tf.outputs.report.script_data import script_json
from kingdra_tf.runtime.files import atomic_write

MAX_DATA_BYTES = 36_000_000  # With the markup and the scripts, a page stays under 40 MB.
STYLES = "base", "workbench", "samples"
SCRIPTS = (
    *("dom", "data", "edits", "history", "groups", "search", "view", "tree", "card", "list"),
    *("sample", "map_drawing", "map_input", "dialogs", "saving", "main"),
)


def write(
    path: Path,
    assigner: Assigner,
    summary: Summary,
    assignment: Assignment,
    edit_command: str | None = None,
) -> None:
    """
    Args:
        edit_command: The command that applies the saved edits, which then name samples by id.
            If None, the page shows the Python call, and they name samples by row number.
    """
    samples, clusters = assignment.samples, assignment.clusters
    noun = samples.kind if samples.kind in ("images", "texts") else "rows"
    n_empty = int(np.count_nonzero(clusters < 0))
    about = script_json(
        {
            "source": samples.source,
            "noun": noun,
            "total": len(samples),
            "noContent": n_empty,
            "levels": describe_levels(summary, assignment),
            "answerLevel": summary.answer_level,
            "command": edit_command,
            "steps": STEPS,
            "cutMark": CUT_MARK,
            "tableColumns": TABLE_COLUMNS,
        }
    )
    listing, left_out = list_samples(assignment, assigner.scaler, path, MAX_DATA_BYTES - len(about))
    listed = script_json(listing)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True
    )
    markup = environment.get_template("report.html").render(
        samples=samples,
        summary=summary,
        noun=noun,
        n_clusters=len(summary.clusters),
        n_empty=n_empty,
        n_outliers=int(np.count_nonzero(assignment.outliers & (clusters >= 0))),
        confident_share=assignment.confident_share,
        left_out=left_out,
        scores=metrics.scores(samples.labels, clusters, ("accuracy", "nmi")),
        matrix=confusion(samples.labels, clusters),
        edit_command=edit_command,
        # The browser keeps a report's edits under this name.
        identity=hashlib.sha256(about + listed).hexdigest(),
        style=_joined(STYLES, "css"),
    )
    with atomic_write(path) as draft, draft.open("wb") as file:
        file.write(markup.encode(errors="replace"))
        for name, data in (b"about", about), (b"listing", listed):
            file.write(b'\n<script type="application/json" id="%b">%b</script>' % (name, data))
        file.write(f'\n<script>\n"use strict";\n{_joined(SCRIPTS, "js")}</script>\n'.encode())


def _joined(names: tuple[str, ...], suffix: str) -> str:
    folder = resources.files(__package__) / "templates"
    return "\n".join((folder / f"{name}.{suffix}").read_text(encoding="utf-8") for name in names)
