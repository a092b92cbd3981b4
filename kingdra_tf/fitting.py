"""One fit from start to end: encode, prepare, train in rounds, assign."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from kingdra_tf import encoding, limits, naming, progress
from kingdra_tf.arrays import spread_rows
from kingdra_tf.assigner import Assigner
from kingdra_tf.belief import Belief
from kingdra_tf.data.samples import Samples
from kingdra_tf.encoders.base import Encoder
from kingdra_tf.encoders.choose import fit_encoder, suited_to
from kingdra_tf.encoders.gradients import GradientEncoder
from kingdra_tf.encoders.scaler import Scaler
from kingdra_tf.progress import log, timed
from kingdra_tf.pseudo_labels.matching import align_members, majority, support
from kingdra_tf.recipes import Recipe
from kingdra_tf.results import Assignment, RoundRecord, Summary
from kingdra_tf.stash import Stash
from kingdra_tf.training import checkpoints, forecast
from kingdra_tf.training.preparation import Preparation, prepare, require_rows
from kingdra_tf.training.rounds import Round, run_rounds
from kingdra_tf.training.trainer import Trainer
from kingdra_tf.trust import Trust

BELIEF_WITHOUT_STRUCTURE = 0.1
ENOUGH_COPIES = 80_000  # Jittered images in all. A member draws about this many in two rounds.


@dataclass(frozen=True)
class Job:
    """What to fit.

    Attributes:
        n_clusters: None to choose it.
        known_labels: By row number.
        stash: Where finished work is kept, and the workers that share it.
        on_round: Called with each round, those from the stash included.
        seconds: Gains the time of each stage.
    """

    recipe: Recipe
    n_clusters: int | None
    seed: int
    known_labels: Mapping[int, object]
    stash: Stash
    on_round: Callable[[RoundRecord], object]
    seconds: dict[str, float]


def fit(samples: Samples, job: Job) -> tuple[Assigner, Summary, Assignment]:
    recipe, team, notes = job.recipe, job.stash.team, list[str]()
    limits.require("clusters", job.n_clusters or 0, "the request")
    require_rows(len(samples), job.n_clusters, "rows")
    known, known_names = naming.number_known_labels(job.known_labels, len(samples), job.n_clusters)

    with timed(job.seconds, "encode"):
        encoder, column = fit_encoder(samples, recipe.encoder, notes)
        team.agree_on_fit(encoder)
        samples = suited_to(encoder, column, samples)
        _announce(encoder, notes, len(samples), job)
        vectors = encoding.encode(encoder, samples, job.stash)
        readable = np.flatnonzero(~np.isnan(vectors[:, 0]))
        used = readable[spread_rows(len(readable), recipe.max_rows, job.seed)]
        used = np.union1d(used, readable[known[readable] >= 0])
        views = [np.asarray(vectors if len(used) == len(vectors) else vectors[used], np.float32)]
        if isinstance(encoder, GradientEncoder) and recipe.views:
            views.extend(_jittered(encoder, samples, used, job))

    with timed(job.seconds, "start"):
        scaler = Scaler.fit(views[0]) if recipe.start == "graph" else None
        if scaler:
            team.agree_on_fit(scaler)
            views = [scaler.apply(view) for view in views]
        prepared = _prepare(np.stack(views), known[used], job)
        n_clusters = prepared.count.chosen

    with timed(job.seconds, "train"):
        trainer = Trainer(prepared.data, n_clusters, recipe, job.seed, team.strategy)
        rounds = _train(trainer, job, lambda done: _record(done, prepared, used))

    with timed(job.seconds, "assign"):
        trust, belief = _judge(prepared, rounds)
        assigner = Assigner(encoder, scaler, trainer.local_model(), belief)
        assigner.order.assign(align_members(rounds[-1].votes, n_clusters))
        assignment = Assignment(samples, vectors, *assigner.assign(vectors))
        names = naming.sort_and_name(assigner, assignment, known, known_names)

    summary = Summary(
        names=names,
        features=encoder.describe(),
        column=column,
        settings=recipe.as_dict() | {"clusters": job.n_clusters or "auto", "seed": job.seed},
        trust=trust,
        rounds=[_record(done, prepared, used).measures() for done in rounds],
        other_counts=list(prepared.count.alternatives),
        notes=notes,
    )
    return assigner, summary, assignment


def _announce(encoder: Encoder, notes: list[str], n_samples: int, job: Job) -> None:
    log.info("\n".join([f"Features: {encoder.describe()}.", *notes]))
    if job.recipe.epochs and job.n_clusters and log.handlers:
        shape = min(n_samples, job.recipe.max_rows), encoder.n_features, job.n_clusters
        seconds = forecast.expected_seconds(job.recipe, *shape)
        log.info(f"Expected training time: about {progress.duration(seconds)}.")


def _jittered(encoder: GradientEncoder, samples: Samples, used: np.ndarray, job: Job) -> np.ndarray:
    count = int(np.clip(ENOUGH_COPIES // len(used), 1, job.recipe.views))
    return job.stash.keep(
        "views", lambda: {"views": encoder.views(samples.values, used.tolist(), count, job.seed)}
    )["views"]


def _prepare(views: np.ndarray, known: np.ndarray, job: Job) -> Preparation:
    arguments = views, job.n_clusters, known if (known >= 0).any() else None, job.recipe, job.seed
    arrays = job.stash.keep("start", lambda: job.stash.team.agree(prepare(*arguments).to_arrays()))
    return Preparation.from_arrays(arrays, views)


def _record(done: Round, prepared: Preparation, used: np.ndarray) -> RoundRecord:
    by_row = (part[prepared.row_of] for part in (done.votes, done.clusters, done.pseudo_labels))
    return RoundRecord(done.number, done.seconds, done.losses, done.agreement, used, *by_row)


def _train(trainer: Trainer, job: Job, record: Callable[[Round], RoundRecord]) -> list[Round]:
    """Runs the rounds that the stash lacks, and returns them all."""
    rounds = checkpoints.restore(job.stash, trainer)
    if rounds:
        log.info(f"Resuming after round {rounds[-1].number}.")
    for done in rounds:
        job.on_round(record(done))
    shape = len(trainer.data.rows), trainer.model.sizes[-1]
    steps_done = sum(job.recipe.steps_in(done.number, *shape) for done in rounds)
    with progress.bar("Training", job.recipe.total_steps(*shape), "steps", steps_done):
        for done in run_rounds(trainer, rounds[-1] if rounds else None):
            rounds.append(done)
            checkpoints.save(job.stash, trainer, rounds)
            job.on_round(record(done))
    return rounds


def _judge(prepared: Preparation, rounds: list[Round]) -> tuple[Trust, Belief]:
    """Weighs the final clusters against the members' opinions from before they shared any."""
    data, n_clusters, clusters = prepared.data, prepared.count.chosen, rounds[-1].clusters
    first_votes = rounds[0].votes if data.start is None else data.start.T
    trust = Trust.measure(data.rows, clusters, majority(first_votes, n_clusters)[1])
    ceiling = BELIEF_WITHOUT_STRUCTURE if trust.level == "none" else 1.0
    return trust, Belief.fit(data.rows, ceiling * support(clusters, first_votes, n_clusters))
