"""One fit from start to end: encode, prepare, train in rounds, assign."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path

import numpy as np

from kingdra_tf import progress
from kingdra_tf.arrays import spread_rows
from kingdra_tf.assigner import Assigner
from kingdra_tf.belief import Belief
from kingdra_tf.data.samples import Samples
from kingdra_tf.encoders.base import Encoder
from kingdra_tf.encoders.choose import fit_encoder, suited_to
from kingdra_tf.encoders.gradients import GradientEncoder
from kingdra_tf.encoders.scaler import Scaler
from kingdra_tf.encoders.texts import TextEncoder
from kingdra_tf.errors import InputError
from kingdra_tf.keywords import keywords
from kingdra_tf.progress import log, timed
from kingdra_tf.pseudo_labels.matching import align_members, majority, match, support
from kingdra_tf.recipes import Recipe
from kingdra_tf.results import Assignment, RoundRecord, Summary
from kingdra_tf.training import checkpoints, forecast
from kingdra_tf.training.preparation import Preparation, prepare
from kingdra_tf.training.rounds import Round, run_rounds
from kingdra_tf.training.trainer import Trainer, default_strategy
from kingdra_tf.trust import Trust

MOST_CLUSTERS = 2_000
BELIEF_WITHOUT_STRUCTURE = 0.1


@dataclass(frozen=True)
class Job:
    """What to fit.

    Attributes:
        n_clusters: None to choose it.
        known_labels: By row number.
        checkpoint: A file to save each round in, and to go on from.
        on_round: Called with each round, those from the checkpoint included.
        seconds: Gains the time of each stage.
    """

    recipe: Recipe
    n_clusters: int | None
    seed: int
    known_labels: Mapping[int, object] = field(default_factory=dict)
    checkpoint: Path | None = None
    on_round: Callable[[RoundRecord], object] = lambda record: None
    seconds: dict[str, float] = field(default_factory=dict)


def fit(samples: Samples, job: Job) -> tuple[Assigner, Summary, Assignment]:
    recipe, notes = job.recipe, list[str]()
    _check_sizes(len(samples), job.n_clusters)
    known, known_names = _number_known_labels(job, len(samples))

    with timed(job.seconds, "encode"):
        encoder, column = fit_encoder(samples, recipe.encoder, notes)
        samples = suited_to(encoder, column, samples)
        _announce(encoder, notes, len(samples), job)
        vectors = encoder.encode(samples.values)
        readable = np.flatnonzero(~np.isnan(vectors[:, 0]))
        used = readable[spread_rows(len(readable), recipe.max_rows, job.seed)]
        used = np.union1d(used, readable[known[readable] >= 0])
        views = [np.asarray(vectors if len(used) == len(vectors) else vectors[used], np.float32)]
        if isinstance(encoder, GradientEncoder) and recipe.views:
            views.extend(encoder.views(samples.values, used.tolist(), recipe.views, job.seed))

    with timed(job.seconds, "start"):
        scaler = Scaler.fit(views[0]) if recipe.start == "graph" else None
        scaled = np.stack([scaler.apply(view) if scaler else view for view in views])
        steering = known[used] if (known[used] >= 0).any() else None
        prepared = prepare(scaled, job.n_clusters, steering, recipe, job.seed)
        n_clusters = prepared.count.chosen

    with timed(job.seconds, "train"):
        trainer = Trainer(prepared.data, n_clusters, recipe, job.seed, default_strategy())
        rounds = _train(trainer, job, lambda done: _record(done, prepared, used))

    with timed(job.seconds, "assign"):
        trust, belief = _judge(prepared, rounds)
        assigner = Assigner(encoder, scaler, trainer.local_model(), belief)
        assigner.order.assign(align_members(rounds[-1].votes, n_clusters))
        assignment = Assignment(samples, vectors, *assigner.assign(vectors))
        cluster_of_known = _keep_known_and_sort(assigner, assignment, known)
        names = _names(encoder, assignment, n_clusters)
        for cluster, name in zip(cluster_of_known, known_names, strict=False):
            names[cluster] = name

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


def _check_sizes(n_samples: int, n_clusters: int | None) -> None:
    if n_samples < max(n_clusters or 2, 2):
        task = f"Making {n_clusters} clusters" if n_clusters else "Clustering"
        raise InputError(
            f"{task} needs at least {max(n_clusters or 2, 2)} rows; "
            f"the data has {n_samples} sample(s)."
        )
    if n_clusters and n_clusters > MOST_CLUSTERS:
        raise InputError(f"The limit is {MOST_CLUSTERS:,} clusters; got {n_clusters:,}.")


def _number_known_labels(job: Job, n_samples: int) -> tuple[np.ndarray, list[str]]:
    """[samples] classes from 0 with -1 for unknown, and each class's name."""
    names = sorted({str(label) for label in job.known_labels.values()})
    if len(names) > (job.n_clusters or MOST_CLUSTERS):
        raise InputError(
            f"There are {len(names)} different known labels, but only "
            f"{job.n_clusters or MOST_CLUSTERS} clusters."
        )
    known, number_of = np.full(n_samples, -1), {name: i for i, name in enumerate(names)}
    for row, label in job.known_labels.items():
        if not isinstance(row, Integral) or not 0 <= row < n_samples:
            raise InputError(f"known_labels takes rows from 0 to {n_samples - 1}; got {row!r}.")
        known[row] = number_of[str(label)]
    return known, names


def _record(done: Round, prepared: Preparation, used: np.ndarray) -> RoundRecord:
    by_row = (part[prepared.row_of] for part in (done.votes, done.clusters, done.pseudo_labels))
    return RoundRecord(done.number, done.seconds, done.losses, done.agreement, used, *by_row)


def _train(trainer: Trainer, job: Job, record: Callable[[Round], RoundRecord]) -> list[Round]:
    """Runs the rounds that the checkpoint lacks, and returns them all."""
    rounds = checkpoints.restore(job.checkpoint, trainer) if job.checkpoint else []
    if rounds:
        log.info(f"Resuming after round {rounds[-1].number}.")
    for done in rounds:
        job.on_round(record(done))
    shape = len(trainer.data.rows), trainer.model.sizes[-1]
    steps_done = sum(job.recipe.steps_in(done.number, *shape) for done in rounds)
    with progress.bar("Training", job.recipe.total_steps(*shape), "steps", steps_done) as bar:
        for done in run_rounds(trainer, rounds[-1] if rounds else None, bar.update):
            rounds.append(done)
            if job.checkpoint:
                checkpoints.save(job.checkpoint, trainer, rounds)
            job.on_round(record(done))
    return rounds


def _judge(prepared: Preparation, rounds: list[Round]) -> tuple[Trust, Belief]:
    """Weighs the final clusters against the members' opinions from before they shared any."""
    data, n_clusters, clusters = prepared.data, prepared.count.chosen, rounds[-1].clusters
    first_votes = rounds[0].votes if data.start is None else data.start.T
    trust = Trust.measure(data.rows, clusters, majority(first_votes, n_clusters)[1])
    ceiling = BELIEF_WITHOUT_STRUCTURE if trust.level == "none" else 1.0
    return trust, Belief.fit(data.rows, ceiling * support(clusters, first_votes, n_clusters))


def _keep_known_and_sort(
    assigner: Assigner, assignment: Assignment, known: np.ndarray
) -> np.ndarray:
    """Gives rows their known label, and numbers the clusters largest first, in place.

    Returns:
        The cluster of each known class.
    """
    clusters, readable = assignment.clusters, assignment.clusters >= 0
    kept = readable & (known >= 0)
    cluster_of_known = match(known[kept], clusters[kept], assigner.n_clusters)
    clusters[kept], assignment.confidence[kept] = cluster_of_known[known[kept]], 1
    sizes = np.bincount(clusters[readable], minlength=assigner.n_clusters)
    by_size = np.argsort(-sizes, kind="stable")
    assigner.order.assign(assigner.order.numpy()[:, by_size])
    clusters[readable] = np.argsort(by_size)[clusters[readable]]
    return np.argsort(by_size)[cluster_of_known]


def _names(encoder: Encoder, assignment: Assignment, n_clusters: int) -> list[str]:
    words: list[list[str]] = [[]] * n_clusters
    if isinstance(encoder, TextEncoder):
        texts = encoder.cleaned(assignment.samples.values)
        words = keywords(texts, assignment.clusters, n_clusters, count=3)
    return [", ".join(some) or str(cluster) for cluster, some in enumerate(words)]
