from math import log

import numpy as np
import pytest
import tensorflow as tf

from kingdra_tf.ladder import losses
from kingdra_tf.ladder.layers import Combinator
from kingdra_tf.ladder.model import Ladder

P = tf.constant([[[0.8, 0.2], [0.4, 0.6]]])
Q = tf.constant([[[0.5, 0.5], [0.1, 0.9]]])


def entropy(*probabilities):
    return -sum(p * log(p) for p in probabilities)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (
            lambda: losses.information(P),
            (entropy(0.8, 0.2) + entropy(0.4, 0.6)) / 2 - 4 * entropy(0.6, 0.4),
        ),
        (lambda: losses.dot(P), 0.44**2 / (0.68 * 0.52)),
        (
            lambda: losses.consistency(P, Q),
            (0.8 * log(1.6) + 0.2 * log(0.4) + 0.4 * log(4) + 0.6 * log(2 / 3)) / 2,
        ),
        (lambda: losses.supervised(P, tf.constant([[1, 1]])), -(log(0.2) + log(0.6)) / 2),
        (lambda: losses.neighbour(P, Q), -(log(0.5) + log(0.58)) / 2),
        (lambda: losses.reconstruction([P, Q], [Q, Q + 1], [1000, 10]), 1000 * 0.09 + 10),
    ],
    ids=["im", "dot", "consistency", "supervised", "neighbour", "reconstruction"],
)
def test_loss_matches_hand_worked_value(value, expected):
    assert value().numpy().tolist() == pytest.approx([expected], rel=1e-5)


def gradient(function, point):
    with tf.GradientTape() as tape:
        tape.watch(point)
        value = function(point)
    return tape.gradient(value, point, unconnected_gradients="zero").numpy()


def test_im_has_the_gradient_of_its_formula():
    def formula(logits):
        p = tf.nn.softmax(logits)
        mean = tf.reduce_mean(p, axis=1)
        return -tf.reduce_sum(p * tf.math.log(p)) / 2 + 4 * tf.reduce_sum(mean * tf.math.log(mean))

    ours = gradient(lambda logits: losses.information(tf.nn.softmax(logits)), P)
    np.testing.assert_allclose(ours, gradient(formula, P), atol=1e-6)


def test_consistency_leaves_the_clean_pass_alone():
    assert not gradient(lambda clean: losses.consistency(clean, Q), P).any()


def test_combinator_formula():
    combinator, z, u = Combinator(1, 1), tf.constant([[[3.0]]]), tf.constant([[[2.0]]])
    assert combinator.estimate(z, u).numpy().item() == 0
    # mu = 2 * sigmoid(0) + 0.5 * 2 + 1 = 3 - 1 with a5 = 0; v = 0.25.
    values = np.array([[2, 0], [1, 1], [-2, 0], [0.5, 0], [0, 0.25]], "float32")
    combinator.coefficients.assign(values.reshape(5, 2, 1, 1, 1))
    assert combinator.estimate(z, u).numpy().item() == pytest.approx((3 - 2) * 0.25 + 2)


@pytest.mark.parametrize("normalise_logits", [False, True])
def test_stored_statistics_repeat_a_clean_pass_over_all_rows(normalise_logits):
    rows = np.random.default_rng(0).normal(2, 3, (2500, 5)).astype("float32")
    rows.sort(axis=0)  # So that the chunks differ.
    model = Ladder((5, 7, 6, 3), 2, normalise_logits).initialise(0)
    _, logits = model.encode(tf.constant(np.tile(rows, (2, 1, 1, 1))), [0.0] * 4)
    model.store_statistics(rows)
    np.testing.assert_allclose(model(rows), tf.nn.softmax(logits[:, 0]), atol=1e-4)
    np.testing.assert_allclose(model(rows[:1]), model(rows)[:, :1], atol=1e-6)
