"""Training the members for a round: its batches, its loss weights and its learning rate."""

import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import sample_rows
from kingdra_tf.errors import InputError
from kingdra_tf.ladder.model import Ladder
from kingdra_tf.recipes import Recipe
from kingdra_tf.runtime.progress import Advance, ignore_progress
from kingdra_tf.runtime.workers import Workers
from kingdra_tf.training.batches import TrainingSet, plan_batches, serve
from kingdra_tf.training.step import Step
from kingdra_tf.training.warm_start import warm_start

STEPS_PER_CALL = 25
DIVERGENCE_FACTOR = 1e4  # Times the reconstruction loss of estimating zero, at the end of a round.


class Trainer:
    """Trains the members on one data set, a round at a time.

    All randomness is keyed by seed, round, step, member and replica. So a member trains the same
    in any ensemble, and a resumed run repeats an unbroken one.

    Attributes:
        misfit: The share of their starts that the members had yet to learn before the first step.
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
        strategy = workers.strategy or tf.distribute.get_strategy()
        n_samples, n_features = data.rows.shape
        self._replicas = replicas = strategy.num_replicas_in_sync
        self.batch_size = -(-min(recipe.batch_size, max(len(data.epoch), 2)) // replicas) * replicas
        with tf.device("CPU"):
            self._features = tf.constant(data.views.reshape(-1, n_features))
        sizes = recipe.layer_sizes(n_samples, n_features, n_clusters)
        self.step = Step.acquire(recipe, sizes, strategy)
        self.model = self.step.model.initialise(seed, recipe.shift_spread)
        self._deviation, self.misfit = recipe.noise * data.noise_unit, 1.0
        if data.start is not None and not recipe.normalise_logits:
            self.misfit = workers.broadcast(warm_start(self.model, data, self._deviation))
            workers.broadcast_weights(self.model.encoder[-1], trained=True)
        self.marginals = np.full((recipe.members, 2, 1, n_clusters), 1 / n_clusters, "float32")
        self._prior = self.marginals[:, 0, 0] if data.prior is None else data.prior
        sample = data.rows[sample_rows(n_samples, 2_000)].astype(np.float64)
        self._blank_loss = (1 + sum(recipe.layer_weights)) * (1 + np.mean(sample**2))

    def steps_in(self, round_number: int) -> int:
        return self.recipe.steps_in(round_number, len(self.data.rows), self.misfit)

    def finish(self) -> Ladder:
        """A copy of the members that belongs to no strategy. The trainer is of no use after it."""
        model = Ladder.from_config(self.model.get_config())
        model.set_weights(self.model.get_weights())
        self.step.release()
        return model

    def train(
        self,
        round_number: int,
        n_steps: int,
        targets: np.ndarray | None = None,
        advance: Advance = ignore_progress,
        rate_share: float = 1.0,
        exact: bool = False,
    ) -> dict[str, float]:
        """Trains every member for a round, and returns each term's mean value.

        Args:
            targets: [members, samples], pseudo-labels with -1 for none.
            rate_share: The share of the recipe's learning rate to use.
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
        terms = self.step.terms_for(plan.passes)
        # A round without targets repeats the first pass, since a later weight may be zero.
        first_pass = round_number == 0 or targets is None
        weights = [term.weight_in(first_pass) for term in terms]
        deviation = self._deviation
        if exact:
            weights, deviation = [float(term.name == "supervised") for term in terms], 0.0
        self.step.optimizer.learning_rate.assign(self.recipe.learning_rate * rate_share)
        batches = iter(serve(plan, self._features, self._replicas))
        totals = np.zeros(len(terms))
        for start in range(0, n_steps, STEPS_PER_CALL):
            count = min(STEPS_PER_CALL, n_steps - start)
            key = tf.constant([self.seed, round_number * 2**32 + start], tf.int64)
            settings = (tf.constant(part, tf.float32) for part in (weights, deviation, self._prior))
            state = tf.constant(count), key, *settings, tf.constant(self.marginals)
            sums, marginals = self.step.run(batches, *state, plan.passes)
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
