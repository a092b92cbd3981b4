"""What the command does: read, fit or assign, write the outputs, and sum up."""

import dataclasses
import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kingdra_tf import metrics
from kingdra_tf.data.inputs import Columns, read_input, read_known_labels
from kingdra_tf.data.named import load_dataset
from kingdra_tf.data.samples import Samples
from kingdra_tf.estimator import Kingdra
from kingdra_tf.files import whole
from kingdra_tf.outputs import assignments, run_folder
from kingdra_tf.outputs.board import Board
from kingdra_tf.progress import duration, log, timed
from kingdra_tf.recipes import Recipe
from kingdra_tf.results import Assignment

LISTED = 10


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
    seconds: dict[str, float] = {}
    with timed(seconds, "read"):
        saved = Kingdra.load(request.model) if request.model else None
        samples = _read(request)
        log.info("\n".join([f"Samples: {samples.describe()}.", *samples.notes]))
        known = read_known_labels(request.known_labels, samples) if request.known_labels else {}
        clusters = request.clusters or _default_count(request, samples)
        settings = request.recipe.as_dict() | {"clusters": clusters, "seed": request.seed}
        if request.model:
            files = sorted(path for path in Path(request.model).iterdir() if path.is_file())
            settings = {"model": [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]}
        run_id = run_folder.identity(
            {"data": samples.digest(), "known": list(known.items()), **settings}
        )

    name = re.sub(r"\W+", "-", request.dataset or Path(request.input or "").resolve().stem)
    folder = Path(request.output_dir or Path("runs", f"{name}-{run_id[:8]}")).expanduser()
    with run_folder.claim(folder, run_id):
        if (folder / run_folder.METRICS).exists():
            log.info("This run is already finished; its results stand.")
        elif saved:
            with timed(seconds, "assign"):
                assignment = saved.assign(samples)
            _write_results(folder, saved, assignment, seconds)
        else:
            model = Kingdra(clusters, recipe=request.recipe, random_state=request.seed)
            _fit(folder, model, samples, known, seconds)
        (folder / run_folder.CHECKPOINT).unlink(missing_ok=True)
        log.info(_sum_up(folder, reused_model=bool(saved)))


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


def _fit(
    folder: Path, model: Kingdra, samples: Samples, known: dict[int, str], seconds: dict[str, float]
) -> None:
    board = Board(folder / "tensorboard", samples)
    assignment = model.fit_assign(samples, known, folder / run_folder.CHECKPOINT, board.add_round)
    seconds |= model.seconds_
    with timed(seconds, "save"):
        model.save(folder / "model")
    with timed(seconds, "export"):
        model.export(folder / "saved_model")
    with timed(seconds, "tensorboard"):
        board.finish(assignment, model.summary_.names)
    _write_results(folder, model, assignment, seconds)


def _write_results(
    folder: Path, model: Kingdra, assignment: Assignment, seconds: dict[str, float]
) -> None:
    samples, summary, clusters = assignment.samples, model.summary_, assignment.clusters
    with timed(seconds, "write"):
        assignments.write(folder / "assignments.csv", assignment, summary.names)
        if samples.kind in ("images", "texts"):
            with whole(folder / "embeddings.npy") as draft:
                np.save(draft, assignment.vectors)
    with timed(seconds, "report"):
        model.report(folder / "report.html", assignment)
    figures = {
        "n_samples": len(samples),
        "n_clusters": model.n_clusters_,
        "agreement": summary.rounds[-1]["agreement"],
        **metrics.scores(samples.labels, clusters),
        "trust": {"level": summary.trust.level, "verdict": summary.trust.verdict}
        | dataclasses.asdict(summary.trust),
        "confident_share": assignment.confident_share,
        "other_cluster_counts": summary.other_counts,
        "names": summary.names,
        "sizes": np.bincount(clusters[clusters >= 0], minlength=model.n_clusters_).tolist(),
        "unreadable": [samples.id_of(row) for row in np.flatnonzero(clusters < 0).tolist()],
        "features": summary.features,
        "notes": samples.notes + summary.notes,
        "rounds": summary.rounds,
        "seconds": seconds | {"total": round(sum(seconds.values()), 3)},
        "settings": summary.settings,
    }
    with whole(folder / run_folder.METRICS) as draft:
        draft.write_text(json.dumps(figures, indent=1) + "\n")


def _sum_up(folder: Path, reused_model: bool) -> str:
    figures: dict[str, Any] = json.loads((folder / run_folder.METRICS).read_text())
    n_clusters, others, unreadable = (
        figures[k] for k in ("n_clusters", "other_cluster_counts", "unreadable")
    )
    took = duration(figures["seconds"]["total"])
    lines = [f"\n{figures['n_samples']:,} samples in {n_clusters} clusters, in {took}."]
    for cluster, (name, size) in enumerate(
        zip(figures["names"][:LISTED], figures["sizes"], strict=False)
    ):
        lines.append(f"  {cluster:>2}: {size:>7,}  {'' if name == str(cluster) else name}".rstrip())
    if n_clusters > LISTED:
        lines.append(f"  and {n_clusters - LISTED} more")
    if others:
        lines.append(f"Other plausible numbers of clusters: {', '.join(map(str, others))}.")
    if unreadable:
        shown = ", ".join(unreadable[:LISTED]) + ", ..." * (len(unreadable) > LISTED)
        lines.append(f"{len(unreadable)} file(s) could not be read, and have cluster -1: {shown}")
    lines.append("When the model was trained: " * reused_model + figures["trust"]["verdict"])
    lines.append(
        f"{figures['confident_share']:.0%} of the samples have a confidence of 80% or more."
    )
    if "accuracy" in figures:
        lines.append(
            "True labels: accuracy {accuracy:.1%}, NMI {nmi:.3f}, ARI {ari:.3f}.".format(**figures)
        )
    return "\n".join(
        [*lines, f"Assignments: {folder / 'assignments.csv'}", f"Report: {folder / 'report.html'}"]
    )
