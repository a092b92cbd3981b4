"""DeepCluster (Caron et al., 2018), with a perceptron in place of the convolutional network."""

import keras
import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from experiments.comparison.method import Method, Outcome, Task, scaled
from experiments.comparison.networks import WIDE, Loop, outputs, perceptron
from kingdra_tf.ladder import losses
from kingdra_tf.ladder.layers import Tensor

FITTED_ROWS = 10_000


def run(task: Task, epochs: int, components: int, noise: float) -> Outcome:
    """
    Args:
        components: How many of the hidden features' principal axes are whitened, per cluster.
        noise: Stands in for image augmentation; over the data's standard deviation.
    """
    n_samples, n_features = task.rows.shape
    network = perceptron((n_features, *WIDE, task.n_clusters), 2.0, 1.0, normalised=True)
    top = network.layers[-2]
    hidden = keras.Sequential(network.layers[:-2])
    deviation = noise * float(task.rows.var(axis=0).mean()) ** 0.5

    def loss(rows: Tensor, targets: Tensor, draws: Tensor) -> Tensor:
        logits = network(rows + deviation * draws, training=True)
        return losses.supervised(keras.ops.softmax(logits), targets)

    optimizer = keras.optimizers.SGD(0.05, 0.9, weight_decay=1e-5)
    loop = Loop(loss, network.trainable_variables, optimizer, task.rows, 256, task.seed, n_features)

    def cluster() -> np.ndarray:
        features, seed = outputs(hidden, task.rows), int(loop.rng.integers(2**31))
        pca = PCA(
            min(components * task.n_clusters, n_samples, WIDE[-1]), whiten=True, random_state=seed
        )
        whitened = normalize(pca.fit(features[:FITTED_ROWS]).transform(features))
        return KMeans(task.n_clusters, n_init=3, random_state=seed).fit_predict(whitened)

    for _ in range(epochs):
        targets = cluster()
        top.kernel.assign(loop.rng.normal(0, 0.01, top.kernel.shape))
        top.bias.assign(np.zeros(task.n_clusters))
        chances = 1 / np.bincount(targets)[targets]
        order = loop.rng.choice(np.arange(n_samples), n_samples, p=chances / chances.sum())
        loop.epoch(targets, order=np.asarray(order))
    return Outcome(cluster())


METHODS = [
    Method(
        "deepcluster",
        "DeepCluster",
        lambda _, budget: {"epochs": scaled(20, budget), "components": 2, "noise": 1.0},
        run,
    )
]
