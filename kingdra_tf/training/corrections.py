"""After the rounds: making the members keep every settled row, and every cluster."""

from dataclasses import replace

import numpy as np

from kingdra_tf.arrays import chunks
from kingdra_tf.graph.partitions import UNLABELLED
from kingdra_tf.ladder.model import Ladder
from kingdra_tf.training.trainer import Trainer

MAX_PASSES, STEPS = 8, 50
MIN_KEPT = 0.99  # Of each cluster's settled rows.
MARGIN = 0.6  # A settled row with a lower probability than this is practised too.
RATE_SHARE = 0.5  # Of the learning rate: enough to move a boundary in a few dozen steps.
MAX_NUDGES = 50


def hold_settled_rows(trainer: Trainer) -> None:
    """Trains on the settled rows alone, the mistaken ones most, until nearly all are right."""
    data, model, n_members = trainer.data, trainer.model, trainer.recipe.members
    if data.settled is None or data.start is None:
        return
    order = np.tile(np.arange(model.sizes[-1]), (n_members, 1))  # The starts are numbered alike.
    settled = data.settled != UNLABELLED
    by_user = np.zeros_like(settled) if data.known is None else data.known != UNLABELLED
    practised = by_user.copy()
    clusters, probability = trainer.workers.broadcast(model.predict_clusters(data.rows, order))
    targets = np.tile(np.where(settled, data.settled, clusters), (n_members, 1))
    for number in range(MAX_PASSES):
        wrong = clusters != targets[0]
        kept = 1 - np.bincount(targets[0], wrong & settled) / np.bincount(targets[0]).clip(1)
        if kept.min() >= MIN_KEPT and not wrong[by_user].any():
            break
        practised |= settled & (wrong | (probability < MARGIN))
        trainer.data = replace(data, known=np.where(practised, targets[0], UNLABELLED))
        round_number = trainer.recipe.max_rounds + 1 + number
        trainer.train(round_number, STEPS, targets, rate_share=RATE_SHARE, exact=True)
        model.store_statistics(data.drawn_rows())
        clusters, probability = trainer.workers.broadcast(model.predict_clusters(data.rows, order))
    trainer.data = data


def fill_empty_clusters(model: Ladder, order: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Raises an empty cluster's logit just enough for it to win the rows that suit it best.

    Returns:
        Each row's cluster afterwards.
    """
    n_members, n_clusters = order.shape
    clusters, top = model.predict_clusters(rows, order)
    for _ in range(MAX_NUDGES):
        sizes = np.bincount(clusters, minlength=n_clusters)
        if sizes.all():
            break
        shift, spare = model.encoder[-1].shift.numpy(), sizes[clusters] > 1
        for empty in np.flatnonzero(sizes == 0):
            own = np.concatenate(
                [model.mean_probabilities(c, order)[:, empty] for c in chunks(rows)]
            )
            gap = np.log(top / (own + 1e-30))[spare].min()
            shift[np.arange(n_members), 0, order[:, empty]] += gap + 0.1
        model.encoder[-1].shift.assign(shift)
        clusters, top = model.predict_clusters(rows, order)
    return clusters
