"""An ensemble of ladder networks (Rasmus et al., 2015) as one Keras model."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from kingdra_tf.arrays import chunks
from kingdra_tf.ladder.layers import Combinator, EncoderRung, Linear, Tensor, normalise


@keras.saving.register_keras_serializable("kingdra_tf")
class Ladder(keras.Model):
    """All the members, stacked so that one batched product serves them all.

    Args:
        sizes: Units by layer, from `features` through the hidden widths to `clusters`.
        n_members: How many networks.
        normalise_logits: Whether the last layer is batch-normalised like the others.
    """

    def __init__(
        self, sizes: Sequence[int], n_members: int, normalise_logits: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.sizes = tuple(int(size) for size in sizes)
        self.n_members = n_members
        self.normalise_logits = normalise_logits
        shapes = list(pairwise(self.sizes))
        self.encoder = [
            EncoderRung(n_members, *shape, normalise_logits or depth < len(shapes))
            for depth, shape in enumerate(shapes, start=1)
        ]
        self.decoder = [Linear(n_members, above, below) for below, above in shapes]
        self.combinators = [Combinator(n_members, size) for size in self.sizes]
        self.built = True

    def initialise(self, seed: int, shift_spread: float = 0.0) -> "Ladder":
        """Draws the weights. A member's depend on `seed` and its own number alone.

        With no `shift_spread`, every first-layer unit bends at the data's mean, and boundaries
        that miss the mean are slow to learn in few dimensions.
        """
        generators = [np.random.default_rng([seed, number]) for number in range(self.n_members)]
        for layer in [*self.encoder, *self.decoder]:
            layer.initialise(generators)
        shifts = [rng.normal(0, shift_spread, (1, self.sizes[1])) for rng in generators]
        self.encoder[0].shift.assign(np.stack(shifts))
        return self

    def encode(
        self,
        rows: Tensor,
        noise: Sequence[Tensor],
        precision: str = "float32",
        moments_from: Sequence[int] | None = None,
    ) -> tuple[list[Tensor], Tensor]:
        """Runs several training passes at once.

        Args:
            rows: [members, passes, batch, features].
            noise: For each layer from the input up, [members, passes, batch, units];
                zero in a clean pass.
            precision: The type that products are computed in.
            moments_from: For each pass, the pass whose statistics it uses; by default its own.

        Returns:
            Each layer's `z` (with noise, before the shift), and the logits.
        """
        moments_from = moments_from or range(rows.shape[1])
        activations = rows + noise[0]
        zs = [activations]
        for layer, layer_noise in zip(self.encoder, noise[1:], strict=True):
            zs.append(layer.in_training(activations, precision, moments_from) + layer_noise)
            shifted = zs[-1] + ops.expand_dims(layer.shift, 1)
            activations = ops.relu(shifted)
        return zs, shifted

    def decode(
        self, noisy_zs: Sequence[Tensor], noisy_logits: Tensor, precision: str = "float32"
    ) -> list[Tensor]:
        """Estimates each layer's clean `z`, from the input up: [members, batch, units]."""
        estimates = [self.combinators[-1].estimate(noisy_zs[-1], normalise(noisy_logits))]
        for layer in reversed(range(len(self.decoder))):
            u = normalise(self.decoder[layer].product(estimates[0], precision))
            estimates.insert(0, self.combinators[layer].estimate(noisy_zs[layer], u))
        return estimates

    def call(self, rows: Tensor) -> Tensor:
        """[batch, features] to probabilities [members, batch, clusters], row by row."""
        return tf.nn.softmax(self._logits(rows))

    def mean_probabilities(self, rows: Tensor, order: Tensor) -> Tensor:
        """[batch, clusters], given each member's output for each cluster, [members, clusters]."""
        return tf.reduce_mean(tf.nn.softmax(self._logits(rows, order)), axis=0)

    def predict_clusters(
        self, rows: np.ndarray, order: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The arg-max of `mean_probabilities`, and that probability."""
        means = (self.mean_probabilities(chunk, order).numpy() for chunk in chunks(rows))
        clusters, top = zip(
            *((mean.argmax(axis=1), mean.max(axis=1)) for mean in means), strict=True
        )
        return np.concatenate(clusters), np.concatenate(top)

    def vote(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each member's cluster, [samples, members], and the least sure member's probability."""
        votes, least = [], []
        for chunk in chunks(rows):
            probabilities = self.call(chunk).numpy()
            votes.append(probabilities.argmax(axis=-1).T)
            least.append(probabilities.max(axis=-1).min(axis=0))
        return np.concatenate(votes).astype(np.int16), np.concatenate(least)

    def store_statistics(self, rows: np.ndarray) -> None:
        """Sets each layer's stored mean and variance to those of a clean pass over `rows`."""
        for depth, layer in enumerate(self.encoder):
            if not layer.normalised:
                continue
            moments = [
                ops.moments(layer.product(self._input_to(depth, chunk)), [1], keepdims=True)
                for chunk in chunks(rows)
            ]
            means, variances = np.array(moments).swapaxes(0, 1)
            counts = [len(chunk) for chunk in chunks(rows)]
            mean = np.average(means, axis=0, weights=counts)
            layer.mean.assign(mean)
            layer.variance.assign(np.average(variances + (means - mean) ** 2, 0, weights=counts))

    def hidden(self, rows: np.ndarray) -> np.ndarray:
        """What the last layer reads: [members, samples, units]."""
        depth = len(self.encoder) - 1
        return np.concatenate([self._input_to(depth, chunk) for chunk in chunks(rows)], axis=1)

    def _logits(self, rows: Tensor, order: Tensor | None = None) -> Tensor:
        return self.encoder[-1].in_prediction(self._input_to(len(self.encoder) - 1, rows), order)

    def _input_to(self, depth: int, rows: Tensor) -> Tensor:
        activations = tf.expand_dims(tf.cast(rows, tf.float32), 0)
        for layer in self.encoder[:depth]:
            activations = tf.nn.relu(layer.in_prediction(activations))
        return activations

    def get_config(self) -> dict[str, Any]:
        return {
            "sizes": list(self.sizes),
            "n_members": self.n_members,
            "normalise_logits": self.normalise_logits,
        }
