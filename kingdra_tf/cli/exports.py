"""`--write_table` and `--write_folders`, and the places that a run must not write to."""

from pathlib import Path

from kingdra_tf.cli import run_folder
from kingdra_tf.cli.request import Request
from kingdra_tf.data.folders import RUN_MARKER
from kingdra_tf.data.samples import Samples
from kingdra_tf.errors import InputError
from kingdra_tf.model.results import Assignment, Summary
from kingdra_tf.outputs import cluster_folders, user_table


def check(request: Request, folder: Path, samples: Samples) -> None:
    """Refuses, before any work, what could not be written or would change an earlier run."""
    exports = {"--write_table": request.write_table, "--write_folders": request.write_folders}
    if request.previous:
        earlier = request.previous.resolve()
        earlier = earlier.parent if (earlier.parent / RUN_MARKER).exists() else earlier
        for flag, path in ({"--output_dir": folder} | exports).items():
            if path and path.resolve().is_relative_to(earlier):
                raise InputError(f"{flag} must lie outside the earlier run, {earlier}; got {path}.")
    own = [folder.resolve() / name for name in run_folder.OUTPUTS]
    for flag, path in exports.items():
        real = path and path.resolve()
        if real and any(real.is_relative_to(o) or o.is_relative_to(real) for o in own):
            raise InputError(f"The run's own outputs go to {path}. Give {flag} another path.")
    if request.write_table:
        user_table.check(request.write_table, samples)
    if request.write_folders:
        cluster_folders.check(request.write_folders, samples)


def write(request: Request, assignment: Assignment, summary: Summary) -> list[str]:
    """Returns lines for the user that say what was written."""
    lines = []
    if request.write_folders:
        lines.append(cluster_folders.write(request.write_folders, assignment, summary))
    if request.write_table:
        user_table.write(request.write_table, assignment, summary)
        lines.append(f"Table: {request.write_table}")
    return lines
