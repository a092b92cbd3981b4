"""What the command does: read, fit or assign, write the outputs, and sum up."""

import re
import shutil
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kingdra_tf.cli import run_folder
from kingdra_tf.data.inputs import Columns, read_input, read_known_labels
from kingdra_tf.data.named import load_dataset
from kingdra_tf.data.samples import Samples
from kingdra_tf.errors import InputError
from kingdra_tf.estimator import Kingdra
from kingdra_tf.fitting import assign_new
from kingdra_tf.model import folder as model_folder
from kingdra_tf.model.results import Assignment
from kingdra_tf.outputs import assignments, metrics_file
from kingdra_tf.outputs.tensorboard import TensorBoardWriter
from kingdra_tf.recipes import Recipe
from kingdra_tf.runtime.checkpoints import CheckpointStore
from kingdra_tf.runtime.context import RunContext
from kingdra_tf.runtime.files import atomic_write
from kingdra_tf.runtime.progress import Progress
from kingdra_tf.runtime.workers import join_workers


@dataclass(frozen=True)
class Request:
    """One run, as the flags describe it. It has a `dataset` or an `input`."""

    dataset: str | None
    input: str | None
    columns: Columns
    clusters: int | str | None
    recipe: Recipe
    seed: int
    known_labels: str | None
    model: str | None
    output_dir: str | None


def run(request: Request) -> None:
    progress = Progress(verbose=True)
    workers = join_workers(progress)
    context = RunContext(workers, progress=progress)
    with context.timed("read"):
        saved = Kingdra.load(request.model) if request.model else None
        samples = _read(request)
        progress.log(f"Samples: {samples.describe()}.", *samples.notes)
        known = read_known_labels(request.known_labels, samples) if request.known_labels else {}
        clusters = request.clusters or _default_count(request, samples)
        run_id = _identity(request, samples, known, clusters)
    name = re.sub(r"\W+", "-", request.dataset or Path(request.input or "").resolve().stem)
    folder = Path(request.output_dir or Path("runs", f"{name}-{run_id[:8]}")).expanduser()
    checkpoint, is_chief = folder / run_folder.CHECKPOINT, workers.is_chief
    context = replace(context, checkpoints=CheckpointStore(checkpoint))
    model = saved or Kingdra(
        clusters, recipe=request.recipe, random_state=request.seed, verbose=True
    )

    with workers.monitor(), ExitStack() as held:
        if len(set(workers.gather(run_id))) > 1:
            workers.barrier()
            raise InputError("The workers were given different data or settings.")
        if is_chief:
            held.enter_context(run_folder.claim(folder, run_id))
        board = (
            TensorBoardWriter(folder / "tensorboard", samples) if is_chief and not saved else None
        )
        assignment = None
        if workers.broadcast((folder / metrics_file.NAME).exists()):
            progress.log("This run is already finished; its results stand.")
        elif saved:
            with context.timed("assign"):
                assignment = assign_new(samples, model.assigner_, model.summary_, context)
        else:
            on_round = board.add_round if board else lambda record: None
            assignment = model.fit_assign(samples, known, checkpoint, on_round)
            context.seconds.update(model.seconds_)
        if is_chief and assignment:
            if board:
                _write_model(folder, model, assignment, board, context)
            _write_results(folder, model, assignment, context)
        if is_chief:
            shutil.rmtree(checkpoint, ignore_errors=True)
        progress.log(
            workers.broadcast(
                metrics_file.terminal_summary(folder, bool(saved)) if is_chief else ""
            )
        )


def _identity(request: Request, samples: Samples, known: dict[int, str], clusters: object) -> str:
    settings = request.recipe.as_dict() | {"clusters": clusters, "seed": request.seed}
    if request.model:  # The description holds the other files' digests.
        settings = {"model": Path(request.model, model_folder.DESCRIPTION).read_text()}
    return run_folder.identity({"data": samples.digest(), "known": list(known.items()), **settings})


def _read(request: Request) -> Samples:
    return (
        load_dataset(request.dataset)
        if request.dataset
        else read_input(request.input or "", request.columns)
    )


def _default_count(request: Request, samples: Samples) -> int | str:
    if request.dataset and samples.labels is not None:
        return len(set(samples.labels.tolist()) - {None})
    return "auto"


def _write_model(
    folder: Path,
    model: Kingdra,
    assignment: Assignment,
    board: TensorBoardWriter,
    context: RunContext,
) -> None:
    with context.timed("save"):
        model.save(folder / "model")
    with context.timed("export"):
        model.export(folder / "saved_model")
    with context.timed("tensorboard"):
        board.finish(assignment, model.summary_.names)


def _write_results(
    folder: Path, model: Kingdra, assignment: Assignment, context: RunContext
) -> None:
    samples, summary = assignment.samples, model.summary_
    with context.timed("write"):
        assignments.write(folder / "assignments.csv", assignment, summary.names)
        if samples.kind in ("images", "texts"):
            with atomic_write(folder / "embeddings.npy") as draft:
                np.save(draft, assignment.vectors)
    with context.timed("report"):
        model.report(folder / "report.html", assignment)
    metrics_file.write(folder, summary, assignment, context.seconds)
