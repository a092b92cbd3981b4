"""The compiled, distributed training step, and the loop that runs it for a round."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import sample_rows
from kingdra_tf.errors import InputError
from kingdra_tf.ladder.model import Ladder
from kingdra_tf.ladder.replicas import batch_mean
from kingdra_tf.recipes import Recipe
from kingdra_tf.runtime import hardware
from kingdra_tf.runtime.progress import Advance, ignore_progress
from kingdra_tf.runtime.workers import Workers
from kingdra_tf.training.batches import NOISE_POOL, TrainingSet, plan_batches, serve
from kingdra_tf.training.objective import Forward, Term, loss_terms
from kingdra_tf.training.optimizer import FusedAdam

STEPS_PER_CALL = 25
EXACT_LEARNING_RATE = 0.5  # Of the recipe's: enough to move a boundary in a few dozen steps.
DIVERGENCE_FACTOR = 1e4  # Times the reconstruction loss of estimating zero, at the end of a round.
UNLABELLED_PASSES = ("clean", "noisy")


class Trainer:
    """Owns the members and their optimiser, and trains them a round at a time.

    All randomness is keyed by seed, round, step, member and replica. So a member trains the same
    in any ensemble, and a resumed run repeats an unbroken one.
    """

    def __init__(
        self,
        data: TrainingSet,
        n_clusters: int,
        recipe: Recipe,
        seed: int,
        workers: Workers,
    ) -> None:
        self.data, self.recipe, self.seed, self.workers = data, recipe, seed, workers
        self.strategy = strategy = workers.strategy or tf.distribute.get_strategy()
        self.terms = loss_terms(recipe, data.prior)
        n_samples, n_features = data.rows.shape
        replicas = strategy.num_replicas_in_sync
        self.batch_size = -(-min(recipe.batch_size, max(len(data.epoch), 2)) // replicas) * replicas
        self.precision = recipe.precision
        if self.precision == "auto":
            self.precision = "bfloat16" if hardware.has_bfloat16() else "float32"
        with tf.device("CPU"):
            self._features = tf.constant(data.views.reshape(-1, n_features))
        with strategy.scope():
            sizes = recipe.layer_sizes(n_features, n_clusters)
            self.model = Ladder(sizes, recipe.members, recipe.normalise_logits)
            self.model.initialise(seed, recipe.shift_spread)
            self.optimizer = FusedAdam(recipe.learning_rate)
            layers = [self.model] if recipe.reconstruction_weight else self.model.encoder
            self._trained = [weight for layer in layers for weight in layer.trainable_variables]
            self.optimizer.build(self._trained)
        self.marginals = np.full((recipe.members, 2, 1, n_clusters), 1 / n_clusters, "float32")
        sample = data.rows[sample_rows(n_samples, 2_000)].astype(np.float64)
        self._blank_loss = (1 + sum(recipe.layer_weights)) * (1 + np.mean(sample**2))
        self._run = tf.function(self._steps, autograph=False)
        # XLA cannot compile the exchange of batch statistics between replicas.
        self._compiled = recipe.xla and replicas == 1

    @property
    def variables(self) -> list[keras.Variable]:
        """All that training changes, bar `marginals`."""
        return [*self.model.variables, *self.optimizer.variables]

    def local_model(self) -> Ladder:
        """A copy of the members that belongs to no strategy of this trainer's."""
        model = Ladder.from_config(self.model.get_config())
        model.set_weights(self.model.get_weights())
        return model

    def train(
        self,
        round_number: int,
        n_steps: int,
        targets: np.ndarray | None = None,
        advance: Advance = ignore_progress,
        exact: bool = False,
    ) -> dict[str, float]:
        """Trains every member for a round, and returns each term's mean value.

        Args:
            targets: [members, samples], pseudo-labels with -1 for none.
            exact: Whether to learn the targets alone, with no noise and no other term.
        """
        rngs = [
            np.random.default_rng([self.seed, m, round_number, 1])
            for m in range(self.recipe.members)
        ]
        plan = plan_batches(
            self.data,
            targets,
            n_steps,
            self.batch_size,
            rngs,
            self.recipe.shuffle,
            self.recipe.class_sampling,
        )
        terms = self._terms_for(plan.passes)
        # A round without targets repeats the first pass, since a later weight may be zero.
        first_pass = round_number == 0 or targets is None
        weights = [term.weight_in(first_pass) for term in terms]
        deviation = self.recipe.noise * self.data.noise_unit
        decay = self.recipe.last_learning_rate ** (round_number / max(self.recipe.rounds, 1))
        if exact:
            weights, deviation = [float(term.name == "supervised") for term in terms], 0.0
            decay = EXACT_LEARNING_RATE
        self.optimizer.learning_rate.assign(self.recipe.learning_rate * decay)
        batches = iter(serve(plan, self._features, self.strategy.num_replicas_in_sync))
        totals = np.zeros(len(terms))
        for start in range(0, n_steps, STEPS_PER_CALL):
            count = min(STEPS_PER_CALL, n_steps - start)
            key = tf.constant([self.seed, round_number * 2**32 + start], tf.int64)
            settings = (tf.constant(part, tf.float32) for part in (weights, deviation))
            state = tf.constant(count), key, *settings, tf.constant(self.marginals)
            sums, marginals = self._run(batches, *state, plan.passes)
            self.marginals = marginals.numpy()
            totals += sums.numpy()
            self.check_converging(np.isfinite(totals).all(), round_number)
            advance(count)
        if self.recipe.reconstruction_weight:  # It is the first term, and the only unbounded one.
            self.check_converging(
                sums[0] / count < DIVERGENCE_FACTOR * self._blank_loss, round_number
            )
        return {t.name: float(total) / n_steps for t, total in zip(terms, totals, strict=True)}

    def check_converging(self, holds: bool | np.bool_, round_number: int) -> None:
        if not holds:
            raise InputError(
                f"Training diverged in round {round_number}: the loss ran away or stopped being "
                f"finite. Lower learning_rate ({self.recipe.learning_rate}) or rescale the data."
            )

    def _terms_for(self, passes: tuple[str, ...]) -> list[Term]:
        return [term for term in self.terms if term.needs in passes]

    def _steps(
        self,
        batches: tf.data.Iterator,
        count: tf.Tensor,
        key: tf.Tensor,
        weights: tf.Tensor,
        deviation: tf.Tensor,
        marginals: tf.Tensor,
        passes: tuple[str, ...],
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Runs `count` steps. Returns each term's summed value, and the updated marginals."""
        differentiate = self._differentiate
        if self._compiled:
            differentiate = tf.function(differentiate, jit_compile=True, autograph=False)
        # Drawing fresh noise for every row would take a fifth of the step. Rows pick theirs from
        # a pool that is drawn anew for each call; its first vector is zero, for the clean pass.
        pool = tf.random.stateless_normal((NOISE_POOL, sum(self.model.sizes)), key, 0, deviation)
        pools = tf.split(tf.pad(pool, [[1, 0], [0, 0]]), self.model.sizes, axis=1)

        def on_replica(marginals: tf.Tensor, batch: tuple[tf.Tensor, ...]) -> list[tf.Tensor]:
            replica = tf.distribute.get_replica_context().replica_id_in_sync_group
            rows, picks, targets = (part[replica] for part in batch)
            noise = [tf.gather(layer_pool, picks) for layer_pool in pools]
            gradients, *results = differentiate(rows, noise, targets, weights, marginals, passes)
            self.optimizer.apply(gradients, self._trained)
            return results

        def one_step(step: tf.Tensor, sums: tf.Tensor, marginals: tf.Tensor) -> tuple:
            results = self.strategy.run(on_replica, (marginals, next(batches)))
            values, marginals = (self.strategy.reduce("MEAN", part, None) for part in results)
            return step + 1, sums + values, marginals

        start = (0, tf.zeros_like(weights), marginals)
        return tf.while_loop(lambda i, *_: i < count, one_step, start, parallel_iterations=1)[1:]

    def _differentiate(
        self,
        rows: tf.Tensor,
        noise: list[tf.Tensor],
        targets: tf.Tensor,
        weights: tf.Tensor,
        marginals: tf.Tensor,
        passes: tuple[str, ...],
    ) -> tuple[list[tf.Tensor], tf.Tensor, tf.Tensor]:
        """The gradients for one batch, each term's value, and the updated marginals."""
        recipe, model = self.recipe, self.model
        # A labelled batch mixes classes unlike the data. With unequal classes, its own statistics
        # would shift every boundary from where prediction puts it, so it takes the noisy pass's.
        moments_from = [min(i, 1) for i in range(len(passes))] if recipe.shared_statistics else None
        with tf.GradientTape() as tape:
            zs, logits = model.encode(rows, noise, self.precision, moments_from)
            probabilities = tf.nn.softmax(logits)
            memory = recipe.marginal_memory
            marginals = memory * marginals + (1 - memory) * batch_mean(probabilities[:, :2])
            clean_zs: Sequence[tf.Tensor] = []
            estimates = []
            if recipe.reconstruction_weight:
                clean_zs, noisy_zs, *_ = zip(*(tf.unstack(z, axis=1) for z in zs), strict=True)
                estimates = model.decode(noisy_zs, logits[:, 1], self.precision)
            forward = Forward(
                dict(zip(passes, tf.unstack(probabilities, axis=1), strict=True)),
                dict(zip(UNLABELLED_PASSES, tf.unstack(marginals, axis=1), strict=True)),
                clean_zs,
                estimates,
                targets,
            )
            terms = self._terms_for(passes)
            values = tf.stack([tf.reduce_mean(term.value(forward)) for term in terms])
            # Members are summed, so each gets the gradient it would get alone. The optimiser sums
            # the replicas' gradients, so each replica's loss is divided by their count.
            scale = recipe.members / self.strategy.num_replicas_in_sync
            loss = scale * tf.reduce_sum(weights * values)
        return tape.gradient(loss, self._trained), values, marginals
