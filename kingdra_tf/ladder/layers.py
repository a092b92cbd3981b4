"""The layers of a ladder network. Every weight has a leading `members` axis."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from kingdra_tf.ladder.replicas import batch_mean

Tensor = Any
EPSILON = 1e-10


def normalise(values: Tensor) -> Tensor:
    """Batch normalisation without scale or shift, over [..., batch, units]."""
    mean, scale = _moments(values)
    return (values - mean) * scale


def _moments(values: Tensor) -> tuple[Tensor, Tensor]:
    """The batch's mean and inverse standard deviation."""
    mean = batch_mean(values)
    return mean, ops.rsqrt(batch_mean(ops.square(values - mean)) + EPSILON)


class Linear(keras.layers.Layer):
    """A linear map without bias for each member: [members, rows, in] to [members, rows, out]."""

    def __init__(self, n_members: int, n_in: int, n_out: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kernel = self.add_weight(shape=(n_members, n_in, n_out), initializer="zeros")

    def initialise(self, generators: Sequence[np.random.Generator]) -> None:
        """Glorot normal weights, each member's from its own generator."""
        shape = self.kernel.shape[1:]
        draws = [keras.initializers.GlorotNormal(int(g.integers(2**31)))(shape) for g in generators]
        self.kernel.assign(ops.stack(draws))

    def product(self, rows: Tensor, precision: str = "float32") -> Tensor:
        product = ops.matmul(ops.cast(rows, precision), ops.cast(self.kernel, precision))
        return ops.cast(product, "float32")


class EncoderRung(Linear):
    """A linear map, its learned shift, and the stored statistics that prediction uses."""

    def __init__(
        self, n_members: int, n_in: int, n_out: int, normalised: bool, **kwargs: Any
    ) -> None:
        super().__init__(n_members, n_in, n_out, **kwargs)
        self.normalised = normalised
        shape = (n_members, 1, n_out)
        self.shift = self.add_weight(shape=shape, initializer="zeros")
        self.mean = self.add_weight(shape=shape, initializer="zeros", trainable=False)
        self.variance = self.add_weight(shape=shape, initializer="ones", trainable=False)

    def in_training(self, rows: Tensor, precision: str, moments_from: Sequence[int]) -> Tensor:
        """`z` for [members, passes, batch, in]; pass `i` takes pass `moments_from[i]`'s moments.

        The passes share one product, so the weights are read from memory once.
        """
        members, passes, batch, n_in = rows.shape
        z = self.product(ops.reshape(rows, (members, passes * batch, n_in)), precision)
        z = ops.reshape(z, (members, passes, batch, -1))
        if not self.normalised:
            return z
        own = _moments(z[:, : max(moments_from) + 1])
        mean, scale = (ops.stack([moment[:, i] for i in moments_from], axis=1) for moment in own)
        return (z - mean) * scale

    def in_prediction(self, rows: Tensor, order: Tensor | None = None) -> Tensor:
        """The shifted `z` for [members, batch, in], from stored statistics alone.

        Args:
            order: [members, outputs], the units to compute; by default all, as they come.
        """
        weights = [part.value for part in (self.kernel, self.mean, self.variance, self.shift)]
        if order is not None:
            weights = [tf.gather(part, order, axis=2, batch_dims=1) for part in weights]
        kernel, mean, variance, shift = weights
        z = tf.matmul(rows, kernel)
        return ((z - mean) * tf.math.rsqrt(variance + EPSILON) if self.normalised else z) + shift


class Combinator(keras.layers.Layer):
    """Denoises a layer's noisy `z` with the signal `u` from the layer above."""

    def __init__(self, n_members: int, n_units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        # a1 to a5 of `mu` and of `v`: [5, 2, members, 1, units].
        start = np.zeros((5, 2, n_members, 1, n_units), "float32")
        start[1] = 1
        self.coefficients = self.add_weight(shape=start.shape, initializer="zeros")
        self.coefficients.assign(start)

    def estimate(self, z_noisy: Tensor, u: Tensor) -> Tensor:
        a1, a2, a3, a4, a5 = ops.unstack(self.coefficients)
        mu, v = ops.unstack(a1 * ops.sigmoid(a2 * u + a3) + a4 * u + a5)
        return (z_noisy - mu) * v + mu
