"""Statistics of a batch that is split among replicas."""

import tensorflow as tf


def replica_count() -> int:
    return tf.distribute.get_strategy().num_replicas_in_sync


def mean_over_replicas(value: tf.Tensor) -> tf.Tensor:
    """The mean of each replica's `value`. Gradients flow back to every replica."""
    if replica_count() == 1:
        return value
    return tf.distribute.get_replica_context().all_reduce("MEAN", value)


def batch_mean(values: tf.Tensor) -> tf.Tensor:
    """The mean over the whole batch: [..., batch, units] to [..., 1, units]."""
    return mean_over_replicas(tf.reduce_mean(values, axis=-2, keepdims=True))
