"""A rough forecast of training time, for schedules that take hours."""

import time
from itertools import pairwise

import tensorflow as tf

from kingdra_tf.recipes import Recipe

# Operations per weight and sample: forward and back through three encoder passes and the decoder.
OPERATIONS = 24
EFFICIENCY = 0.5  # Of a large product's rate, as measured on the paper's network.


def product_rate(size: int = 2048, repeats: int = 3) -> float:
    """Operations a second in a square float32 product."""
    matrix = tf.ones((size, size))
    tf.matmul(matrix, matrix).numpy()
    start = time.perf_counter()
    for _ in range(repeats):
        product = tf.matmul(matrix, matrix)
    product.numpy()
    return repeats * 2 * size**3 / (time.perf_counter() - start)


def expected_seconds(recipe: Recipe, n_samples: int, n_features: int, n_clusters: int) -> float:
    sizes = recipe.layer_sizes(n_samples, n_features, n_clusters)
    weights = sum(a * b for a, b in pairwise(sizes))
    steps = sum(recipe.steps_in(number, n_samples) for number in range(recipe.max_rounds + 1))
    samples = steps * recipe.batch_size * recipe.members
    return samples * weights * OPERATIONS / (EFFICIENCY * product_rate(1024))
