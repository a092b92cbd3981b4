"""Setting each member's last layer to its start in one solve, which saves most of a first pass."""

import numpy as np

from kingdra_tf.arrays import sample_rows
from kingdra_tf.graph.partitions import one_hot
from kingdra_tf.ladder.model import Ladder
from kingdra_tf.training.batches import TrainingSet

MIN_ROWS, ROWS_PER_CLUSTER = 4_000, 20  # Enough for a covariance, and for each cluster's mean.
RIDGE = 0.02  # Of a hidden unit's variance before its ReLU. Units that never fire have none.
# The usual squared distance of a cluster from the middle, in logits. Any surer, and the softmax
# would pass no gradient.
MAX_CONTRAST = 10.0


def warm_start(model: Ladder, data: TrainingSet, noise: float) -> float:
    """Fits the last layer by linear discriminant analysis of the layer below.

    Args:
        noise: The standard deviation of the noise that training will add to that layer.

    Returns:
        The share of a cluster's rows that a member still gets wrong, on average.
    """
    assert data.start is not None
    n_clusters, epoch = model.sizes[-1], data.epoch
    drawn = epoch[sample_rows(len(epoch), max(MIN_ROWS, ROWS_PER_CLUSTER * n_clusters))]
    chosen = np.r_[drawn, np.setdiff1d(np.unique(data.start[0], return_index=True)[1], drawn)]
    model.store_statistics(data.rows[chosen])
    kernels, shifts, misfits = [], [], []
    for hidden, labels in zip(model.hidden(data.rows[chosen]), data.start[:, chosen], strict=True):
        sizes, middle = np.bincount(labels, minlength=n_clusters).clip(1), hidden.mean(axis=0)
        means = one_hot(labels, n_clusters).T @ (hidden - middle) / sizes[:, None]
        offsets = hidden - middle - means[labels].astype(np.float32)
        # A ReLU lets about half of the noise's variance through.
        within = offsets.T @ offsets / len(labels) + (RIDGE + noise**2 / 2) * np.eye(len(middle))
        kernel = np.linalg.solve(within, means.T)
        contrasts = (means * kernel.T).sum(axis=1)
        scale = MAX_CONTRAST / max(np.median(contrasts), MAX_CONTRAST)
        kernels.append((scale * kernel).astype(np.float32))
        shifts.append((-scale * (contrasts / 2 + middle @ kernel)).astype(np.float32))
        is_wrong = (hidden @ kernels[-1] + shifts[-1]).argmax(axis=1) != labels
        misfits.append(np.bincount(labels, is_wrong, n_clusters) / sizes)
    model.encoder[-1].kernel.assign(np.stack(kernels))
    model.encoder[-1].shift.assign(np.stack(shifts)[:, None])
    return float(np.mean(misfits))
