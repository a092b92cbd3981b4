"""What the command does: read, fit or assign, write the outputs, and sum up."""

import re
import shutil
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from kingdra_tf.cli import exports, run_folder
from kingdra_tf.cli.edits_file import read_edits
from kingdra_tf.cli.request import Request
from kingdra_tf.data.inputs import Columns, read_input, read_known_labels
from kingdra_tf.data.named import load_dataset
from kingdra_tf.data.samples import Samples
from kingdra_tf.errors import InputError
from kingdra_tf.estimator import Kingdra
from kingdra_tf.fitting import assign_new
from kingdra_tf.model import folder as model_folder
from kingdra_tf.model.novelty import possible_new_clusters
from kingdra_tf.model.results import Assignment
from kingdra_tf.outputs import assignments, cluster_tables, metrics_file
from kingdra_tf.outputs.tensorboard import TensorBoardWriter
from kingdra_tf.runtime.checkpoints import CheckpointStore
from kingdra_tf.runtime.context import RunContext
from kingdra_tf.runtime.files import atomic_write
from kingdra_tf.runtime.progress import Progress
from kingdra_tf.runtime.workers import join_workers


@dataclass(frozen=True)
class Inputs:
    """What a request's files hold."""

    samples: Samples
    known: dict[int, str]
    saved: Kingdra | None
    previous: Kingdra | None
    edits: dict[str, Any] | None


def run(request: Request) -> None:
    progress = Progress(verbose=True)
    workers = join_workers(progress)
    context = RunContext(workers, progress=progress)
    with context.timed("read"):
        inputs = _read(request, progress)
        run_id = _identity(request, inputs)
    name = re.sub(r"\W+", "-", request.dataset or Path(request.input or "").resolve().stem)
    folder = request.output_dir or Path("runs", f"{name}-{run_id[:8]}")
    context = replace(context, checkpoints=CheckpointStore(folder / run_folder.CHECKPOINT))

    with workers.monitor(), ExitStack() as held:
        if len(set(workers.gather(run_id))) > 1:
            workers.barrier()
            raise InputError("The workers were given different data or settings.")
        is_finished = False
        if workers.is_chief:
            exports.check(request, folder, inputs.samples)
            is_finished = held.enter_context(run_folder.claim(folder, run_id))
        result = None
        if workers.broadcast(is_finished):
            progress.log("This run is already finished; its results stand.")
        else:
            result = _make_outputs(request, inputs, folder, context)
        summary = ""
        if workers.is_chief:
            if result:
                run_folder.mark_finished(folder, run_id)
            shutil.rmtree(folder / run_folder.CHECKPOINT, ignore_errors=True)
            lines = [metrics_file.terminal_summary(folder, bool(inputs.saved))]
            if request.write_table or request.write_folders:
                model, assignment = result or _assign_again(inputs, folder)
                lines += exports.write(request, assignment, model.summary_)
            summary = "\n".join(lines)
        progress.log(workers.broadcast(summary))


def _read(request: Request, progress: Progress) -> Inputs:
    saved, previous = (
        Kingdra.load(folder) if folder else None for folder in (request.model, request.previous)
    )
    if request.input:
        samples = read_input(request.input, Columns(**request.columns), request.encoding)
    else:
        samples = load_dataset(request.dataset or "")
    progress.log(f"Samples: {samples.describe()}.", *samples.notes)
    known = read_known_labels(request.known_labels, samples) if request.known_labels else {}
    edits = read_edits(request.edits, samples) if request.edits else None
    return Inputs(samples, known, saved, previous, edits)


def _identity(request: Request, inputs: Inputs) -> str:
    description: dict[str, Any] = {
        "data": inputs.samples.digest(),
        "encoding": request.encoding,
        "known": list(inputs.known.items()),
        "edits": inputs.edits,
    }
    for part, folder in (("model", request.model), ("previous", request.previous)):
        if folder:  # The description holds the other files' digests.
            description[part] = (folder / model_folder.DESCRIPTION).read_text()
    if not request.model:
        clusters = _count(request, inputs.samples)
        description |= request.recipe.as_dict() | {"clusters": clusters, "seed": request.seed}
    return run_folder.identity(description)


def _count(request: Request, samples: Samples) -> int | str:
    if request.clusters:
        return request.clusters
    if request.dataset and samples.labels is not None and not request.previous:
        return len(set(samples.labels.tolist()) - {None})
    return "auto"


def _make_outputs(
    request: Request, inputs: Inputs, folder: Path, context: RunContext
) -> tuple[Kingdra, Assignment]:
    if model := inputs.saved:
        with context.timed("assign"):
            assignment = assign_new(inputs.samples, model.assigner_, model.summary_, context)
    else:
        model, assignment = _fit(request, inputs, folder, context)
    if context.workers.is_chief:
        _write_results(request, folder, model, assignment, context)
    return model, assignment


def _fit(
    request: Request, inputs: Inputs, folder: Path, context: RunContext
) -> tuple[Kingdra, Assignment]:
    """Fits, and writes the model in its three forms."""
    samples, is_chief = inputs.samples, context.workers.is_chief
    model = Kingdra(
        _count(request, samples), recipe=request.recipe, random_state=request.seed, verbose=True
    )
    board = TensorBoardWriter(folder / "tensorboard", samples)
    refit: dict[str, Any] = (
        {"previous": inputs.previous, "edits": inputs.edits} if inputs.previous else {}
    )
    assignment = model.fit_assign(
        samples,
        inputs.known,
        folder / run_folder.CHECKPOINT,
        board.add_round if is_chief else lambda record: None,
        **refit,
    )
    context.seconds.update(model.seconds_)
    if is_chief:
        with context.timed("save"):
            model.save(folder / "model")
        with context.timed("export"):
            model.export(folder / "saved_model")
        with context.timed("tensorboard"):
            board.finish(assignment, model.summary_.names)
    return model, assignment


def _write_results(
    request: Request, folder: Path, model: Kingdra, assignment: Assignment, context: RunContext
) -> None:
    samples, summary = assignment.samples, model.summary_
    with context.timed("write"):
        assignments.write(folder / "assignments.csv", assignment, summary.names)
        cluster_tables.write(folder, summary, assignment)
        if samples.kind in ("images", "texts"):
            with atomic_write(folder / "embeddings.npy") as draft:
                np.save(draft, assignment.vectors)
    with context.timed("report"):
        model.report(folder / "report.html", assignment, request.edit_command(folder))
    new_clusters = possible_new_clusters(model.assigner_, assignment) if request.model else []
    metrics_file.write(folder, summary, assignment, context.seconds, new_clusters)


def _assign_again(inputs: Inputs, folder: Path) -> tuple[Kingdra, Assignment]:
    """A finished run's result. Rows that the user labelled or moved stay where they were put."""
    model = inputs.saved or Kingdra.load(folder / "model")
    assignment = model.assign(inputs.samples)
    if not inputs.saved:
        assignment = replace(
            assignment,
            clusters=model.labels_,
            confidence=model.confidence_,
            levels=model.levels_,
            outliers=model.outliers_,
        )
    return model, assignment
