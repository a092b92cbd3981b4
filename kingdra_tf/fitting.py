"""One fit from start to end: encode, prepare, train in rounds, assign."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from kingdra_tf.arrays import sample_rows
from kingdra_tf.data.column import Column
from kingdra_tf.data.samples import Samples
from kingdra_tf.data.schema import apply_schema, explain, infer_schema
from kingdra_tf.encoders import blocks
from kingdra_tf.encoders.base import Encoder
from kingdra_tf.encoders.choose import fit_encoder
from kingdra_tf.encoders.scaler import Scaler
from kingdra_tf.encoders.tables import set_aside_unrelated
from kingdra_tf.errors import InputError
from kingdra_tf.graph.inheritance import Inheritance
from kingdra_tf.model.assigner import Assigner
from kingdra_tf.model.building import build_model
from kingdra_tf.model.known_rows import KnownRows
from kingdra_tf.model.naming import number_groups
from kingdra_tf.model.previous import Previous
from kingdra_tf.model.results import Assignment, Summary
from kingdra_tf.model.summarising import input_columns, summarise
from kingdra_tf.recipes import Recipe
from kingdra_tf.runtime import limits
from kingdra_tf.runtime.checkpoints import Arrays
from kingdra_tf.runtime.context import RunContext
from kingdra_tf.runtime.progress import duration
from kingdra_tf.training import resume, time_estimate
from kingdra_tf.training.corrections import hold_settled_rows
from kingdra_tf.training.preparation import Guidance, Preparation, prepare
from kingdra_tf.training.rounds import Round, run_rounds
from kingdra_tf.training.trainer import Trainer

MAX_JITTERED_IMAGES = 20_000  # A larger set has variety enough of its own.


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
    previous: Previous | None = None

    def identity(self, samples: Samples) -> str:
        """Differs between any two fits whose finished rounds could differ."""
        settings = self.recipe.as_dict()
        # Then a round does not depend on how many follow it.
        if self.recipe.last_learning_rate == 1 and self.recipe.rounds is not None:
            del settings["rounds"]
        earlier = self.previous and (self.previous.summary, self.previous.edits)
        parts = samples.digest(), settings, self.n_clusters, self.seed, self.known_labels, earlier
        return hashlib.sha256(repr(parts).encode()).hexdigest()


def fit(samples: Samples, job: Job, context: RunContext) -> tuple[Assigner, Summary, Assignment]:
    recipe, workers, previous = job.recipe, context.workers, job.previous
    limits.require("clusters", job.n_clusters or 0, "the request")
    limits.require_enough_rows(len(samples), job.n_clusters)
    n_clusters = previous.count_to_reach(job.n_clusters) if previous else job.n_clusters
    moves = previous.edits.move if previous else {}
    known = KnownRows.of(job.known_labels, moves, len(samples), n_clusters)

    with context.timed("encode"):
        inherited = _inheritance(samples, previous, context) if previous else None
        typed, schema, encoder = fit_features(samples, recipe, context)
        _log_plan(encoder, len(typed), job, context)
        vectors = blocks.encode(encoder, typed, context)
        used = _training_rows(vectors, n_clusters, known, inherited, job)
        encoded = np.asarray(vectors if len(used) == len(vectors) else vectors[used], np.float32)
        views = [encoded, *_jittered(encoder, typed, used, job, context)]

    with context.timed("start"):
        scaler = Scaler.fit(encoded) if recipe.rescale else None
        if scaler:
            workers.broadcast_weights(scaler)
            views = [scaler.apply(view) for view in views]
        guidance = Guidance(
            n_clusters,
            known.classes[used],
            known.moved[used],
            inherited.take(used) if inherited else None,
            with_levels=len(previous.summary.levels) > 1 if previous else not n_clusters,
        )
        prepared = _prepare(views[0], guidance, job, context)

    with context.timed("train"):
        data = prepared.training_set(np.stack(views), recipe)
        if recipe.published_order and samples.published_places is not None:
            data = replace(data, places=samples.published_places[used][prepared.firsts])
        trainer = Trainer(data, len(prepared.numbers), recipe, job.seed, workers)
        rounds = _train(
            trainer, context, lambda done: job.on_round(done.for_rows(used, prepared.row_of))
        )
        hold_settled_rows(trainer)

    with context.timed("assign"):
        ladder, n_numbers = trainer.finish(), inherited.next_number if inherited else 0
        built = build_model(encoder, scaler, ladder, encoded, views[0], prepared, rounds, n_numbers)
        assignment = Assignment(typed, vectors, *built.assigner.assign(vectors))
        known.place(assignment, built, prepared, used)
        numbers = number_groups(built, assignment, prepared.numbers if previous else None)

    with context.timed("name"):
        facts = input_columns(samples) | {
            "schema": schema,
            "settings": recipe.as_dict() | {"clusters": job.n_clusters or "auto", "seed": job.seed},
            "rounds": [done.for_rows(used, prepared.row_of).measures() for done in rounds],
            "notes": list(context.notes),
        }
        summary = summarise(built, assignment, numbers, known, previous, **facts)
    return built.assigner, summary, assignment


def fit_features(
    samples: Samples, recipe: Recipe, context: RunContext
) -> tuple[Samples, list[Column], Encoder]:
    """The samples as the encoder takes them, how their columns are read, and that encoder."""
    schema = infer_schema(samples)
    typed = apply_schema(samples, schema)
    if (narrowed := set_aside_unrelated(typed, schema)) != schema:
        schema, typed = narrowed, apply_schema(samples, narrowed)
    if samples.kind == "table":
        context.note(explain(schema))
    name = recipe.encoder
    if typed.kind == "vectors" and not recipe.encode_vectors:
        name = "none"
    encoder = fit_encoder(typed, name, context)
    context.workers.broadcast_weights(encoder)
    return typed, schema, encoder


def encode_new(
    samples: Samples, assigner: Assigner, summary: Summary, context: RunContext
) -> tuple[Samples, np.ndarray]:
    """New samples in the form that a fitted model reads, and their encoded rows."""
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


def _inheritance(samples: Samples, previous: Previous, context: RunContext) -> Inheritance:
    unkept = replace(context, checkpoints=None)  # Those are for the new encoder's blocks.
    return previous.inheritance(assign_new(samples, previous.assigner, previous.summary, unkept))


def _training_rows(
    vectors: np.ndarray,
    n_clusters: int | None,
    known: KnownRows,
    inherited: Inheritance | None,
    job: Job,
) -> np.ndarray:
    """A sample of the rows with content, with all known rows and some of each earlier cluster."""
    readable = np.flatnonzero(~np.isnan(vectors[:, 0]))
    limits.require_enough_rows(len(readable), n_clusters, "samples with content")
    used = readable[sample_rows(len(readable), job.recipe.max_rows, job.seed)]
    if inherited:
        used = np.union1d(used, readable[inherited.take(readable).examples()])
    return np.union1d(used, np.intersect1d(known.rows, readable))


def _log_plan(encoder: Encoder, n_samples: int, job: Job, context: RunContext) -> None:
    context.progress.log(f"Features: {encoder.describe()}.")
    if job.recipe.epochs and job.n_clusters and context.progress.verbose:
        shape = min(n_samples, job.recipe.max_rows), encoder.n_features, job.n_clusters
        seconds = time_estimate.expected_seconds(job.recipe, *shape)
        context.progress.log(f"Expected training time: about {duration(seconds)}.")


def _jittered(
    encoder: Encoder, samples: Samples, used: np.ndarray, job: Job, context: RunContext
) -> list[np.ndarray]:
    count = min(MAX_JITTERED_IMAGES // len(used), job.recipe.views)
    if not (encoder.can_jitter and count):
        return []
    arrays = context.checkpointed(
        "views", lambda: {"views": encoder.views(samples.values, used.tolist(), count, job.seed)}
    )
    return list(arrays["views"])


def _prepare(rows: np.ndarray, guidance: Guidance, job: Job, context: RunContext) -> Preparation:
    def work() -> Arrays:
        return context.workers.broadcast(prepare(rows, guidance, job.recipe, job.seed).to_arrays())

    return Preparation.from_arrays(context.checkpointed("start", work), rows)


def _train(
    trainer: Trainer, context: RunContext, on_round: Callable[[Round], object]
) -> list[Round]:
    """Runs the rounds that the checkpoint lacks, and returns them all."""
    recipe, rounds = trainer.recipe, resume.restore(context, trainer)
    if rounds:
        context.progress.log(f"Resuming after round {rounds[-1].number}.")
    for done in rounds:
        on_round(done)
    steps = [trainer.steps_in(number) for number in range(recipe.max_rounds + 1)]
    with context.progress.bar("Training", sum(steps), "steps", sum(steps[: len(rounds)])) as bar:
        for done in run_rounds(trainer, rounds[-1] if rounds else None, bar.update):
            rounds.append(done)
            resume.save(context, trainer, rounds)
            on_round(done)
        bar.total = bar.n  # The members may have settled early.
    return rounds
