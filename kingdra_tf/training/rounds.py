"""The Kingdra loop: train, vote, pseudo-label, and train again."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from kingdra_tf.graph.partitions import UNLABELLED
from kingdra_tf.pseudo_labels.agreement import extract_pseudo_labels
from kingdra_tf.pseudo_labels.matching import majority, targets_for_members
from kingdra_tf.runtime.progress import Advance, ignore_progress
from kingdra_tf.training.trainer import Trainer

ROW_ARRAYS = ("votes", "clusters", "pseudo_labels", "fallback")
SETTLED_AGREEMENT = 0.95  # With so few votes astray, one more round leaves nothing to teach.


@dataclass(frozen=True)
class Round:
    """How a round ended. With the trainer's variables, it is all that the next one needs.

    Attributes:
        number: 0 for the first pass.
        seconds: How long it took.
        losses: Each term's mean over the round.
        votes: [samples, members].
        clusters: [samples], the majority of the matched votes.
        agreement: The share of votes that side with that majority.
        pseudo_labels: [samples], what the next round trains on; -1 for none.
        fallback: The complete set of pseudo-labels so far whose smallest class is largest.
        is_last: Whether the members had settled, so that this round was made the last.
        rows: [samples], the input rows that those arrays are for; None inside training.
    """

    number: int
    seconds: float
    losses: dict[str, float]
    votes: np.ndarray
    clusters: np.ndarray
    agreement: float
    pseudo_labels: np.ndarray
    fallback: np.ndarray
    is_last: bool = False
    rows: np.ndarray | None = None

    def for_rows(self, rows: np.ndarray, row_of: np.ndarray) -> "Round":
        """The round as the input's `rows` saw it, given each one's place among the trained ones."""
        arrays = {name: getattr(self, name)[row_of] for name in ROW_ARRAYS}
        return replace(self, rows=rows, **arrays)

    def measures(self) -> dict[str, float]:
        """The round's figures that need no labels."""
        return {
            "agreement": self.agreement,
            "pseudo_labels": int(np.count_nonzero(self.pseudo_labels >= 0)),
            "pseudo_label_share": float(np.mean(self.pseudo_labels >= 0)),
            "pseudo_classes": int(self.pseudo_labels.max()) + 1,
        }


def run_rounds(
    trainer: Trainer, last: Round | None = None, advance: Advance = ignore_progress
) -> Iterator[Round]:
    """Yields each round after `last`, until the members have settled or the rounds are spent."""
    recipe, data, n_clusters = trainer.recipe, trainer.data, trainer.model.sizes[-1]
    while not last or not (last.is_last or last.number >= recipe.max_rounds):
        number = last.number + 1 if last else 0
        is_last = bool(last and recipe.rounds is None and last.agreement >= SETTLED_AGREEMENT)

        # Train every member on all the rows, and on the pseudo-labelled ones once there are any.
        began, n_steps = time.perf_counter(), trainer.steps_in(number)
        share_done = 1.0 if is_last else number / max(recipe.max_rounds, 1)
        rate_share = recipe.last_learning_rate**share_done
        losses = trainer.train(number, n_steps, _targets(trainer, last), advance, rate_share)

        # Let the members vote, with the whole data set's statistics.
        trainer.model.store_statistics(data.drawn_rows())
        votes, least_confidence = trainer.workers.broadcast(trainer.model.vote(data.rows))
        trainer.check_converging(np.isfinite(least_confidence).all(), number)

        # Take the groups that they agree on from the graph of their votes.
        confident = least_confidence > recipe.min_confidence
        labels = extract_pseudo_labels(votes, n_clusters, *recipe.thresholds(), confident)

        # The paper trains on complete sets only, and else on the best earlier one.
        fallback = last.fallback if last else np.full(len(labels), UNLABELLED)
        fallback = max(fallback, labels, key=lambda found: _smallest_class(found, n_clusters))
        if not recipe.partial_rounds and not _smallest_class(labels, n_clusters):
            labels = fallback

        took = time.perf_counter() - began
        clusters, agreement = majority(votes, n_clusters)
        last = Round(number, took, losses, votes, clusters, agreement, labels, fallback, is_last)
        yield last


def _smallest_class(labels: np.ndarray, n_clusters: int) -> int:
    return int(np.bincount(labels[labels != UNLABELLED], minlength=n_clusters).min())


def _targets(trainer: Trainer, last: Round | None) -> np.ndarray | None:
    """Each member's supervised targets, [members, samples], or None if there are none yet."""
    data, n_clusters = trainer.data, trainer.model.sizes[-1]
    if last is None:
        targets = data.start
        if targets is None and data.known is not None:
            targets = np.tile(data.known, (trainer.recipe.members, 1))
        return targets
    fill_missing = trainer.recipe.partial_rounds
    targets = targets_for_members(last.pseudo_labels, last.votes, n_clusters, fill_missing)
    if data.settled is not None:
        # The first pass taught every member the same numbers for these rows' clusters.
        targets = np.where(data.settled == UNLABELLED, targets, data.settled)
    return None if (targets == UNLABELLED).all() else targets
