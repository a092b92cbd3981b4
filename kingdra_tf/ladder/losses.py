"""The loss terms, as plain functions.

Probabilities are [members, batch, clusters], and each function returns one value per member.
Under several replicas, the mean of the replicas' values is the whole batch's loss.
"""

from collections.abc import Sequence

from keras import ops

from kingdra_tf.ladder.layers import Tensor
from kingdra_tf.ladder.replicas import batch_mean, mean_over_replicas, replica_count

TINY = 1e-10


def _log(probabilities: Tensor) -> Tensor:
    return ops.log(probabilities + TINY)


def _cross_entropy(target: Tensor, probabilities: Tensor) -> Tensor:
    return -ops.mean(ops.sum(target * _log(probabilities), axis=-1), axis=-1)


def reconstruction(
    clean: Sequence[Tensor], estimates: Sequence[Tensor], weights: Sequence[float]
) -> Tensor:
    """The weighted sum over layers of the mean squared error of the decoder's estimates."""
    return sum(
        weight * ops.mean(ops.square(estimate - z), axis=(-2, -1))
        for z, estimate, weight in zip(clean, estimates, weights, strict=True)
    )


def information(probabilities: Tensor, mu: float = 4.0, marginal: Tensor | None = None) -> Tensor:
    """The IM loss, `H(Y|X) - mu * H(Y)`.

    `H(Y)` is the cross-entropy of the batch's mean prediction against `marginal`,
    [members, 1, clusters], which by default is that mean itself.
    """
    mean = batch_mean(probabilities)
    marginal = ops.stop_gradient(mean if marginal is None else marginal)
    return _cross_entropy(probabilities, probabilities) - mu * _cross_entropy(mean, marginal)


def dot(probabilities: Tensor) -> Tensor:
    """The mean over pairs of different samples of the squared dot product of unit outputs.

    The sum over all pairs is the squared norm of a clusters x clusters moment, which replicas
    can average. Each sample's product with itself is 1.
    """
    batch = probabilities.shape[-2]
    unit = probabilities * ops.rsqrt(ops.sum(ops.square(probabilities), -1, keepdims=True))
    moment = mean_over_replicas(ops.matmul(ops.swapaxes(unit, -1, -2), unit) / batch)
    whole = batch * replica_count()
    return (whole * ops.sum(ops.square(moment), axis=(-2, -1)) - 1) / (whole - 1)


def consistency(clean: Tensor, noisy: Tensor) -> Tensor:
    """KL from the clean prediction, which gets no gradient, to the noisy one."""
    clean = ops.stop_gradient(clean)
    return _cross_entropy(clean, noisy) - _cross_entropy(clean, clean)


def supervised(probabilities: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy against the integer `targets`, [members, batch]."""
    return _cross_entropy(ops.one_hot(targets, probabilities.shape[-1]), probabilities)


def neighbour(probabilities: Tensor, of_neighbours: Tensor) -> Tensor:
    """`-log(p(x) . p(neighbour))`: a sample and its neighbour should share a cluster."""
    return -ops.mean(_log(ops.sum(probabilities * of_neighbours, axis=-1)), axis=-1)
