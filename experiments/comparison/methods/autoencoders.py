"""K-means on an autoencoder's code, plain or variational, and DEC (Xie et al., 2016)."""

import time

import keras
import numpy as np
import tensorflow as tf
from sklearn.cluster import KMeans

from experiments.comparison.method import Method, Outcome, Settings, Task, scaled
from experiments.comparison.networks import CODE, CODE_WIDTHS, Loop, outputs, perceptron
from kingdra_tf import Recipe
from kingdra_tf.ladder import losses
from kingdra_tf.ladder.layers import Tensor
from kingdra_tf.runtime.files import atomic_write
from kingdra_tf.training.optimizer import FusedAdam

BATCH, SETTLED_SHARE = 256, 0.001


def _halves(n_features: int, n_outputs: int) -> tuple[keras.Model, keras.Model]:
    encoder = perceptron((n_features, *CODE_WIDTHS, n_outputs), 1 / 3, 1 / 3)
    return encoder, perceptron((CODE, *reversed(CODE_WIDTHS), n_features), 1 / 3, 1 / 3)


def _kmeans(task: Task, codes: np.ndarray) -> KMeans:
    return KMeans(task.n_clusters, n_init=20, random_state=task.seed).fit(codes)


def _pretrained(task: Task, epochs: int, noise: float) -> tuple[keras.Model, float]:
    """A denoising autoencoder's encoder, and the seconds saved if it was already trained.

    Args:
        noise: Over the data's standard deviation.
    """
    n_features, began = task.rows.shape[1], time.perf_counter()
    encoder, decoder = _halves(n_features, CODE)
    path = task.scratch / f"autoencoder-{epochs}-{noise}.npz"
    if path.exists():
        with np.load(path) as stored:
            seconds, *weights = stored.values()
        encoder.set_weights(weights)
        return encoder, float(seconds)
    deviation = noise * float(task.rows.var(axis=0).mean()) ** 0.5

    def loss(rows: Tensor, draws: Tensor) -> Tensor:
        return losses.reconstruction([rows], [decoder(encoder(rows + deviation * draws))], [1.0])

    variables = encoder.trainable_variables + decoder.trainable_variables
    loop = Loop(loss, variables, FusedAdam(0.001), task.rows, BATCH, task.seed, n_features)
    for _ in range(epochs):
        loop.epoch()
    with atomic_write(path) as draft:
        np.savez(draft, time.perf_counter() - began, *encoder.get_weights())
    return encoder, 0.0


def plain(task: Task, epochs: int, noise: float) -> Outcome:
    encoder, reused = _pretrained(task, epochs, noise)
    return Outcome(_kmeans(task, outputs(encoder, task.rows)).labels_, reused_seconds=reused)


def variational(task: Task, epochs: int, variance: float) -> Outcome:
    """`variance` is the Gaussian likelihood's, over the data's."""
    encoder, decoder = _halves(task.rows.shape[1], 2 * CODE)
    weight = task.rows.shape[1] / (2 * variance * float(task.rows.var(axis=0).mean()))

    def loss(rows: Tensor, draws: Tensor) -> Tensor:
        mean, log_variance = tf.split(encoder(rows), 2, axis=1)
        estimate = decoder(mean + tf.exp(log_variance / 2) * draws)
        divergence = tf.reduce_sum(mean**2 + tf.exp(log_variance) - 1 - log_variance, axis=1) / 2
        return losses.reconstruction([rows], [estimate], [weight]) + divergence

    variables = encoder.trainable_variables + decoder.trainable_variables
    loop = Loop(loss, variables, FusedAdam(0.001), task.rows, BATCH, task.seed, CODE)
    for _ in range(epochs):
        loop.epoch()
    return Outcome(_kmeans(task, outputs(encoder, task.rows)[:, :CODE]).labels_)


def student_t(codes: Tensor, centres: Tensor) -> Tensor:
    """DEC's soft assignments: [samples, clusters]."""
    kernel = 1 / (1 + tf.reduce_sum((codes[:, None] - centres) ** 2, axis=-1))
    return kernel / tf.reduce_sum(kernel, axis=1, keepdims=True)


def sharpened(assignments: np.ndarray) -> np.ndarray:
    """DEC's target: squared assignments over their cluster's mass."""
    target = assignments**2 / assignments.sum(axis=0)
    return target / target.sum(axis=1, keepdims=True)


def dec(task: Task, epochs: int, noise: float, most_refinements: int) -> Outcome:
    encoder, reused = _pretrained(task, epochs, noise)
    centres = keras.Variable(_kmeans(task, outputs(encoder, task.rows)).cluster_centers_)

    def loss(rows: Tensor, target: Tensor) -> Tensor:
        return losses.consistency(target, student_t(encoder(rows), centres))

    variables, optimizer = [*encoder.trainable_variables, centres], keras.optimizers.SGD(0.01, 0.9)
    loop = Loop(loss, variables, optimizer, task.rows, BATCH, task.seed)
    assignments = student_t(outputs(encoder, task.rows), centres).numpy()
    for _ in range(most_refinements):
        before = assignments.argmax(axis=1)
        loop.epoch(sharpened(assignments))
        assignments = student_t(outputs(encoder, task.rows), centres).numpy()
        if np.mean(before != assignments.argmax(axis=1)) < SETTLED_SHARE:
            break
    return Outcome(assignments.argmax(axis=1), reused_seconds=reused)


def _pretraining(_: Recipe, budget: float) -> Settings:
    return {"epochs": scaled(100, budget), "noise": 1.0}


METHODS = [
    Method("dae", "dAE + K-means", _pretraining, plain),
    Method(
        "dvae",
        "dVAE + K-means",
        lambda _, b: {"epochs": scaled(50, b), "variance": 1.0},
        variational,
    ),
    Method(
        "dec", "DEC", lambda r, b: _pretraining(r, b) | {"most_refinements": scaled(50, b)}, dec
    ),
]
