"""A partition of the rows that are read for names, and what can be said of each group."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from kingdra_tf.graph.partitions import one_hot

READ_ROWS = 8_000  # About this many are read for each partition, shared equally among its groups.
MIN_ROWS_PER_GROUP, MAX_ROWS_PER_GROUP = 40, 1_000


@dataclass(frozen=True)
class Description:
    """One group's possible names, best first, and its traits."""

    names: list[str] = field(default_factory=list)
    traits: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Groups:
    """
    Attributes:
        labels: [rows]. Rows in no group have the label `count`; they are only compared with.
        weights: [rows], how many samples each row stands for.
    """

    labels: np.ndarray
    weights: np.ndarray
    count: int

    def totals(self, values: np.ndarray | float = 1.0) -> np.ndarray:
        """[count + 1], the weighted sum of [rows] values."""
        return np.bincount(self.labels, self.weights * values, self.count + 1)

    def sizes(self) -> np.ndarray:
        """[count + 1], the rows that were read."""
        return np.bincount(self.labels, minlength=self.count + 1)

    def membership(self) -> sparse.csr_array:
        """[count + 1, rows], each row's weight in its group."""
        return sparse.csr_array(one_hot(self.labels, self.count + 1).T * self.weights)

    def take(self, rows: np.ndarray) -> "Groups":
        return Groups(self.labels[rows], self.weights[rows], self.count)


def sample_groups(partitions: Sequence[np.ndarray]) -> tuple[np.ndarray, list[Groups]]:
    """Rows that serve every partition, with enough from even the smallest group."""
    chance = np.zeros(len(partitions[0]))
    for labels in partitions:
        sizes = np.bincount(labels + 1)
        quota = np.clip(READ_ROWS / np.count_nonzero(sizes), MIN_ROWS_PER_GROUP, MAX_ROWS_PER_GROUP)
        chance = np.maximum(chance, np.minimum(quota / sizes[labels + 1], 1))
    rows = np.flatnonzero(np.random.default_rng(0).random(len(chance)) < chance)
    counts = [int(labels.max()) + 1 for labels in partitions]
    return rows, [
        Groups(np.where(labels[rows] < 0, count, labels[rows]), 1 / chance[rows], count)
        for labels, count in zip(partitions, counts, strict=True)
    ]
