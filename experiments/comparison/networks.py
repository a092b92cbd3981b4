"""The networks of the neural baselines, and the one loop that trains them."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kingdra_tf.ladder.layers import Tensor
from kingdra_tf.runtime import hardware

CODE_WIDTHS, CODE = (500, 500, 2000), 10
WIDE = (1200, 1200)
STATISTICS_ROWS = 5_000


def perceptron(
    sizes: Sequence[int], scale: float, top_scale: float, normalised: bool = False
) -> keras.Sequential:
    """ReLU layers under a linear one. Initial weights have variance `scale` / fan-in."""
    dtype = "mixed_bfloat16" if hardware.has_bfloat16() else "float32"

    def dense(units: int, variance: float) -> keras.layers.Dense:
        initialiser = keras.initializers.VarianceScaling(variance, distribution="uniform")
        return keras.layers.Dense(units, kernel_initializer=initialiser, dtype=dtype)

    layers = [keras.Input(sizes[:1])]
    for units in sizes[1:-1]:
        layers.append(dense(units, scale))
        if normalised:
            layers.append(keras.layers.BatchNormalization(epsilon=2e-5))
        layers.append(keras.layers.ReLU())
    return keras.Sequential([*layers, dense(sizes[-1], top_scale), keras.layers.Identity()])


def outputs(network: keras.Model, rows: np.ndarray) -> np.ndarray:
    """Batch normalisation uses thousands of shuffled rows, in place of running averages."""
    parts = np.array_split(rows, max(1, len(rows) // STATISTICS_ROWS))
    return np.concatenate([network(part, training=True) for part in parts], dtype=np.float32)


class Loop:
    """Minimises `loss(rows, *extras)` over batches of rows.

    Args:
        noise_width: If given, the loss takes standard normal noise this wide as its last argument.
    """

    def __init__(
        self,
        loss: Callable[..., Tensor],
        variables: Sequence[keras.Variable],
        optimizer: keras.Optimizer,
        rows: np.ndarray,
        batch_size: int,
        seed: int,
        noise_width: int = 0,
    ) -> None:
        self.rows, self.rng = rows, np.random.default_rng(seed)
        self.batch_size, draws = min(batch_size, len(rows)), tf.random.Generator.from_seed(seed)
        optimizer.build(variables)

        @tf.function(autograph=False)
        def step(*batch: Tensor) -> Tensor:
            noise = [draws.normal((self.batch_size, noise_width))] if noise_width else []
            with tf.GradientTape() as tape:
                value = tf.reduce_mean(loss(*batch, *noise))
            optimizer.apply(tape.gradient(value, variables), variables)
            return value

        self._step = step

    def epoch(self, *extras: Any, order: np.ndarray | None = None) -> None:
        """One pass, shuffled or in `order`. Each extra has a value for each row."""
        order = self.rng.permutation(len(self.rows)) if order is None else order
        for batch in np.resize(order, (-(-len(order) // self.batch_size), self.batch_size)):
            value = self._step(self.rows[batch], *(extra[batch] for extra in extras))
        if not np.isfinite(value):
            raise FloatingPointError("The loss stopped being finite.")
