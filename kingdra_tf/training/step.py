"""The compiled, distributed training step, with the members and the optimiser that it changes."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from kingdra_tf.ladder.model import Ladder
from kingdra_tf.ladder.replicas import batch_mean
from kingdra_tf.recipes import Recipe
from kingdra_tf.runtime import hardware
from kingdra_tf.training.batches import NOISE_POOL
from kingdra_tf.training.objective import Forward, Term, loss_terms
from kingdra_tf.training.optimizer import FusedAdam

UNLABELLED_PASSES = ("clean", "noisy")
MAX_KEPT_WEIGHTS = 2_000_000  # A larger step's memory is worth more than the time to trace it.

# Tracing takes longer than a small fit's training, so the next fit of its shape reuses the step.
_idle: dict[tuple, "Step"] = {}


class Step:
    """Holds nothing of the data: whatever differs between two fits is an argument of `run`.

    Args:
        sizes: Units by layer, from `features` to `clusters`.
    """

    def __init__(
        self, recipe: Recipe, sizes: tuple[int, ...], strategy: tf.distribute.Strategy
    ) -> None:
        self.recipe, self.strategy, self.terms = recipe, strategy, loss_terms(recipe)
        self.precision = recipe.precision
        if self.precision == "auto":
            self.precision = "bfloat16" if hardware.has_bfloat16() else "float32"
        with strategy.scope():
            self.model = Ladder(sizes, recipe.members, recipe.normalise_logits)
            self.optimizer = FusedAdam(recipe.learning_rate)
            layers = [self.model] if recipe.reconstruction_weight else self.model.encoder
            self._trained = [weight for layer in layers for weight in layer.trainable_variables]
            self.optimizer.build(self._trained)
        self.run = tf.function(self._steps, autograph=False)
        # A user's own loss may read anything, which the trace would have frozen.
        is_reusable = isinstance(recipe.loss, str) and self.model.count_params() <= MAX_KEPT_WEIGHTS
        self._as_built = [variable.numpy() for variable in self.variables] if is_reusable else []

    @classmethod
    def acquire(
        cls, recipe: Recipe, sizes: tuple[int, ...], strategy: tf.distribute.Strategy
    ) -> "Step":
        """The last released step if it fits, and else a new one. No other fit can then get it."""
        is_known = isinstance(recipe.loss, str)
        step = _idle.pop((recipe, sizes, strategy), None) if is_known else None
        return step or cls(recipe, sizes, strategy)

    def release(self) -> None:
        """Wipes what was learned, and offers the step to the next fit."""
        _idle.clear()
        if self._as_built:
            for variable, value in zip(self.variables, self._as_built, strict=True):
                variable.assign(value)
            _idle[self.recipe, self.model.sizes, self.strategy] = self

    @property
    def variables(self) -> list[keras.Variable]:
        return [*self.model.variables, *self.optimizer.variables]

    def terms_for(self, passes: tuple[str, ...]) -> list[Term]:
        return [term for term in self.terms if term.needs in passes]

    def _steps(
        self,
        batches: tf.data.Iterator,
        count: tf.Tensor,
        key: tf.Tensor,
        weights: tf.Tensor,
        deviation: tf.Tensor,
        prior: tf.Tensor,
        marginals: tf.Tensor,
        passes: tuple[str, ...],
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Runs `count` steps. Returns each term's summed value, and the updated marginals."""
        differentiate = self._differentiate
        # XLA cannot compile the exchange of batch statistics between replicas.
        if self.recipe.xla and self.strategy.num_replicas_in_sync == 1:
            differentiate = tf.function(differentiate, jit_compile=True, autograph=False)
        # Drawing fresh noise for every row would take a fifth of the step. Rows pick theirs from
        # a pool that is drawn anew for each call; its first vector is zero, for the clean pass.
        pool = tf.random.stateless_normal((NOISE_POOL, sum(self.model.sizes)), key, 0, deviation)
        pools = tf.split(tf.pad(pool, [[1, 0], [0, 0]]), self.model.sizes, axis=1)

        def on_replica(marginals: tf.Tensor, batch: tuple[tf.Tensor, ...]) -> list[tf.Tensor]:
            replica = tf.distribute.get_replica_context().replica_id_in_sync_group
            rows, picks, targets = (part[replica] for part in batch)
            noise = [tf.gather(layer_pool, picks) for layer_pool in pools]
            gradients, *results = differentiate(
                rows, noise, targets, weights, prior, marginals, passes
            )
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
        prior: tf.Tensor,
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
                prior,
            )
            terms = self.terms_for(passes)
            values = tf.stack([tf.reduce_mean(term.value(forward)) for term in terms])
            # Members are summed, so each gets the gradient it would get alone. The optimiser sums
            # the replicas' gradients, so each replica's loss is divided by their count.
            scale = recipe.members / self.strategy.num_replicas_in_sync
            loss = scale * tf.reduce_sum(weights * values)
        return tape.gradient(loss, self._trained), values, marginals
