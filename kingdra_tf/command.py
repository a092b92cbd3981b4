"""What the command does: read, fit or assign, write the outputs, and sum up."""

import re
import shutil
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kingdra_tf.data.inputs import Columns, read_input, read_known_labels
from kingdra_tf.data.named import load_dataset
from kingdra_tf.data.samples import Samples
from kingdra_tf.errors import InputError
from kingdra_tf.estimator import Kingdra
from kingdra_tf.files import whole
from kingdra_tf.outputs import assignments, figures, model_folder, run_folder
from kingdra_tf.outputs.board import Board
from kingdra_tf.progress import log, timed
from kingdra_tf.recipes import Recipe
from kingdra_tf.results import Assignment
from kingdra_tf.stash import Stash
from kingdra_tf.workers import Team, default_strategy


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
    team, seconds = Team(default_strategy()), dict[str, float]()
    with timed(seconds, "read"):
        saved = Kingdra.load(request.model) if request.model else None
        samples = _read(request)
        log.info("\n".join([f"Samples: {samples.describe()}.", *samples.notes]))
        known = read_known_labels(request.known_labels, samples) if request.known_labels else {}
        clusters = request.clusters or _default_count(request, samples)
        run_id = _identity(request, samples, known, clusters)
    name = re.sub(r"\W+", "-", request.dataset or Path(request.input or "").resolve().stem)
    folder = Path(request.output_dir or Path("runs", f"{name}-{run_id[:8]}")).expanduser()
    stash, is_chief = Stash(folder / run_folder.CHECKPOINT, team), team.rank == 0
    model = saved or Kingdra(clusters, recipe=request.recipe, random_state=request.seed)

    with team.watching(), ExitStack() as held:
        if len(set(team.gather(run_id))) > 1:
            team.settle()
            raise InputError("The workers were given different data or settings.")
        if is_chief:
            held.enter_context(run_folder.claim(folder, run_id))
        board = Board(folder / "tensorboard", samples) if is_chief and not saved else None
        assignment = None
        if team.agree((folder / run_folder.METRICS).exists()):
            log.info("This run is already finished; its results stand.")
        elif saved:
            with timed(seconds, "assign"):
                assignment = model.assign(samples, stash)
        else:
            on_round = board.add_round if board else lambda record: None
            assignment = model.fit_assign(samples, known, stash.folder, on_round)
            seconds |= model.seconds_
        if is_chief and assignment:
            if board:
                _write_model(folder, model, assignment, board, seconds)
            _write_results(folder, model, assignment, seconds)
        if is_chief:
            shutil.rmtree(folder / run_folder.CHECKPOINT, ignore_errors=True)
        log.info(team.agree(figures.sum_up(folder, bool(saved)) if is_chief else ""))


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
    folder: Path, model: Kingdra, assignment: Assignment, board: Board, seconds: dict[str, float]
) -> None:
    with timed(seconds, "save"):
        model.save(folder / "model")
    with timed(seconds, "export"):
        model.export(folder / "saved_model")
    with timed(seconds, "tensorboard"):
        board.finish(assignment, model.summary_.names)


def _write_results(
    folder: Path, model: Kingdra, assignment: Assignment, seconds: dict[str, float]
) -> None:
    samples, summary = assignment.samples, model.summary_
    with timed(seconds, "write"):
        assignments.write(folder / "assignments.csv", assignment, summary.names)
        if samples.kind in ("images", "texts"):
            with whole(folder / "embeddings.npy") as draft:
                np.save(draft, assignment.vectors)
    with timed(seconds, "report"):
        model.report(folder / "report.html", assignment)
    figures.write(folder, summary, assignment, seconds)
