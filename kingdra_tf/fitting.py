"""One fit from start to end: encode, prepare, train in rounds, assign."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from kingdra_tf.arrays import sample_rows
from kingdra_tf.data.samples import Samples
from kingdra_tf.data.schema import apply_schema, explain, infer_schema
from kingdra_tf.encoders import blocks
from kingdra_tf.encoders.base import Encoder
from kingdra_tf.encoders.choose import fit_encoder
from kingdra_tf.encoders.scaler import Scaler
from kingdra_tf.errors import InputError
from kingdra_tf.model import naming
from kingdra_tf.model.assigner import Assigner
from kingdra_tf.model.confidence import Confidence
from kingdra_tf.model.results import Assignment, Summary
from kingdra_tf.model.trust import Trust
from kingdra_tf.pseudo_labels.matching import align_members, majority, support
from kingdra_tf.recipes import Recipe
from kingdra_tf.runtime import limits
from kingdra_tf.runtime.context import RunContext
from kingdra_tf.runtime.progress import duration
from kingdra_tf.training import resume, time_estimate
from kingdra_tf.training.preparation import Preparation, prepare
from kingdra_tf.training.rounds import Round, run_rounds
from kingdra_tf.training.trainer import Trainer

BELIEF_WITHOUT_STRUCTURE = 0.1
MAX_JITTERED_IMAGES = 80_000  # A member draws about this many in two rounds.


@dataclass(frozen=True)
class Job:
    """What to fit.

    Attributes:
        n_clusters: None to choose it.
        known_labels: By row number.
        on_round: Called with each round, those from a checkpoint included.
    """

    recipe: Recipe
    n_clusters: int | None
    seed: int
    known_labels: Mapping[int, object]
    on_round: Callable[[Round], object]


def fit(samples: Samples, job: Job, context: RunContext) -> tuple[Assigner, Summary, Assignment]:
    recipe, workers = job.recipe, context.workers
    limits.require("clusters", job.n_clusters or 0, "the request")
    limits.require_enough_rows(len(samples), job.n_clusters)
    known, known_names = naming.number_known_labels(job.known_labels, len(samples), job.n_clusters)

    with context.timed("encode"):
        schema = infer_schema(samples)
        if samples.kind == "table":
            context.note(explain(schema))
        samples = apply_schema(samples, schema)
        encoder = fit_encoder(samples, recipe.encoder, context)
        workers.broadcast_weights(encoder)
        _log_plan(encoder, len(samples), job, context)
        vectors = blocks.encode(encoder, samples, context)
        readable = np.flatnonzero(~np.isnan(vectors[:, 0]))
        used = readable[sample_rows(len(readable), recipe.max_rows, job.seed)]
        used = np.union1d(used, readable[known[readable] >= 0])
        views = [np.asarray(vectors if len(used) == len(vectors) else vectors[used], np.float32)]
        views.extend(_jittered(encoder, samples, used, job, context))

    with context.timed("start"):
        scaler = Scaler.fit(views[0]) if recipe.rescale else None
        if scaler:
            workers.broadcast_weights(scaler)
            views = [scaler.apply(view) for view in views]
        prepared = _prepare(np.stack(views), known[used], job, context)
        n_clusters = prepared.count.chosen

    with context.timed("train"):
        trainer = Trainer(prepared.data, n_clusters, recipe, job.seed, workers)
        rounds = _train(
            trainer, context, lambda done: job.on_round(done.for_rows(used, prepared.row_of))
        )

    with context.timed("assign"):
        trust, confidence = _measure_trust(prepared, rounds)
        assigner = Assigner(encoder, scaler, trainer.local_model(), confidence)
        assigner.order.assign(align_members(rounds[-1].votes, n_clusters))
        assignment = Assignment(samples, vectors, *assigner.assign(vectors))
        level = naming.sort_and_name(assigner, assignment, known, known_names)

    summary = Summary(
        levels=[level],
        answer_level=0,
        nearest=[-1] * n_clusters,
        retired=[],
        user_named=[],
        changes=[],
        features=encoder.describe(),
        schema=schema,
        settings=recipe.as_dict() | {"clusters": job.n_clusters or "auto", "seed": job.seed},
        trust=trust,
        rounds=[done.for_rows(used, prepared.row_of).measures() for done in rounds],
        notes=list(context.notes),
    )
    return assigner, summary, assignment


def encode_new(
    samples: Samples, assigner: Assigner, summary: Summary, context: RunContext
) -> tuple[Samples, np.ndarray]:
    """New samples in the form that a fitted model reads, and their encoded rows."""
    if summary.schema:
        samples = apply_schema(samples, summary.schema)
    if samples.kind != assigner.encoder.kind:
        raise InputError(
            f"The model takes {assigner.encoder.kind}; got {samples.kind} ({samples.describe()})."
        )
    limits.require_enough_rows(len(samples), to_fit=False)
    return samples, blocks.encode(assigner.encoder, samples, context)


def assign_new(
    samples: Samples, assigner: Assigner, summary: Summary, context: RunContext
) -> Assignment:
    """Encodes and assigns new samples, each without regard to the others."""
    samples, vectors = encode_new(samples, assigner, summary, context)
    return Assignment(samples, vectors, *assigner.assign(vectors))


def _log_plan(encoder: Encoder, n_samples: int, job: Job, context: RunContext) -> None:
    context.progress.log(f"Features: {encoder.describe()}.")
    if job.recipe.epochs and job.n_clusters and context.progress.verbose:
        shape = min(n_samples, job.recipe.max_rows), encoder.n_features, job.n_clusters
        seconds = time_estimate.expected_seconds(job.recipe, *shape)
        context.progress.log(f"Expected training time: about {duration(seconds)}.")


def _jittered(
    encoder: Encoder, samples: Samples, used: np.ndarray, job: Job, context: RunContext
) -> list[np.ndarray]:
    if not (encoder.can_jitter and job.recipe.views):
        return []
    count = int(np.clip(MAX_JITTERED_IMAGES // len(used), 1, job.recipe.views))
    arrays = context.checkpointed(
        "views", lambda: {"views": encoder.views(samples.values, used.tolist(), count, job.seed)}
    )
    return list(arrays["views"])


def _prepare(views: np.ndarray, known: np.ndarray, job: Job, context: RunContext) -> Preparation:
    arguments = views, job.n_clusters, known if (known >= 0).any() else None, job.recipe, job.seed
    arrays = context.checkpointed(
        "start", lambda: context.workers.broadcast(prepare(*arguments).to_arrays())
    )
    return Preparation.from_arrays(arrays, views)


def _train(
    trainer: Trainer, context: RunContext, on_round: Callable[[Round], object]
) -> list[Round]:
    """Runs the rounds that the checkpoint lacks, and returns them all."""
    recipe, rounds = trainer.recipe, resume.restore(context, trainer)
    if rounds:
        context.progress.log(f"Resuming after round {rounds[-1].number}.")
    for done in rounds:
        on_round(done)
    shape = len(trainer.data.rows), trainer.model.sizes[-1]
    steps_done = sum(recipe.steps_in(done.number, *shape) for done in rounds)
    with context.progress.bar("Training", recipe.total_steps(*shape), "steps", steps_done) as bar:
        for done in run_rounds(trainer, rounds[-1] if rounds else None, bar.update):
            rounds.append(done)
            resume.save(context, trainer, rounds)
            on_round(done)
    return rounds


def _measure_trust(prepared: Preparation, rounds: list[Round]) -> tuple[Trust, Confidence]:
    """Weighs the final clusters against the members' opinions from before they shared any."""
    data, n_clusters, clusters = prepared.data, prepared.count.chosen, rounds[-1].clusters
    first_votes = rounds[0].votes if data.start is None else data.start.T
    trust = Trust.measure(data.rows, clusters, majority(first_votes, n_clusters)[1])
    ceiling = BELIEF_WITHOUT_STRUCTURE if trust.level == "none" else 1.0
    return trust, Confidence.fit(data.rows, ceiling * support(clusters, first_votes, n_clusters))
