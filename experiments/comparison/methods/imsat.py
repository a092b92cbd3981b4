"""IMSAT (Hu et al., 2017) with either perturbation, and Deep RIM, which has none."""

from collections.abc import Callable
from functools import partial

import keras
import numpy as np
import tensorflow as tf

from experiments.comparison.method import Method, Outcome, Settings, Task, scaled
from experiments.comparison.networks import WIDE, Loop, outputs, perceptron
from kingdra_tf.encoders.base import unit_length
from kingdra_tf.graph.neighbours import nearest
from kingdra_tf.ladder import losses
from kingdra_tf.ladder.layers import Tensor
from kingdra_tf.training.optimizer import FusedAdam

NEIGHBOUR = 10


def adversarial(
    predict: Callable[[Tensor], Tensor], rows: Tensor, clean: Tensor, probe: Tensor
) -> Tensor:
    """The unit direction that changes the prediction most, by one power iteration from `probe`."""
    with tf.GradientTape() as tape:
        tape.watch(probe)
        change = losses.consistency(clean, predict(rows + probe))
    gradient = tf.stop_gradient(tape.gradient(change, probe))
    # A sure prediction has a gradient whose square underflows.
    return unit_length(gradient / (tf.reduce_max(tf.abs(gradient), -1, keepdims=True) + 1e-30))


def run(
    task: Task, epochs: int, weight: float, step: float, decay: float, virtual: bool = False
) -> Outcome:
    """
    Args:
        weight: Of the information terms.
        step: The perturbation's length, over the distance to the 10th neighbour.
        decay: Weight decay. It covers batch normalisation's scales, or they would grow to undo it.
        virtual: Whether the perturbation is adversarial, not random.
    """
    n_samples, n_features = task.rows.shape
    network = perceptron((n_features, *WIDE, task.n_clusters), 0.02, 2e-8, normalised=True)
    variables = network.trainable_variables
    reach = nearest(task.rows, NEIGHBOUR)[1][:, -1:] if step else np.zeros((n_samples, 1), "f4")

    def predict(rows: Tensor) -> Tensor:
        return keras.ops.softmax(network(rows, training=True))

    def loss(rows: Tensor, reach: Tensor, noise: Tensor = None) -> Tensor:
        clean = predict(rows)
        total = weight * losses.information(clean)
        if decay:
            total += decay / 2 * sum(tf.reduce_sum(tf.square(variable)) for variable in variables)
        if step:
            direction = unit_length(noise)
            if virtual:
                direction = adversarial(predict, rows, clean, reach * direction)
            total += losses.consistency(clean, predict(rows + step * reach * direction))
        return total

    noise_width = n_features if step else 0
    loop = Loop(loss, variables, FusedAdam(0.002), task.rows, 250, task.seed, noise_width)
    for _ in range(epochs):
        loop.epoch(reach)
    return Outcome(outputs(network, task.rows).argmax(axis=1))


def _settings(step: float, decay: float = 0.0) -> Callable[..., Settings]:
    return lambda _, budget: {
        "epochs": scaled(50, budget),
        "weight": 0.1,
        "step": step,
        "decay": decay,
    }


METHODS = [
    Method("rim", "Deep RIM", _settings(0.0, 0.005), run),
    Method("imsat-rpt", "IMSAT (RPT)", _settings(2.5), run),
    Method("imsat-vat", "IMSAT (VAT)", _settings(0.25), partial(run, virtual=True)),
]
