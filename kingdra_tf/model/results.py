"""What a fit found, apart from the networks themselves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kingdra_tf.data.column import Column
from kingdra_tf.data.samples import Samples
from kingdra_tf.model.trust import Trust


@dataclass(frozen=True)
class Level:
    """One of the nested partitions. Each list has an entry for each group's number.

    Attributes:
        parents: The group at the next coarser level; -1 at the coarsest, or for a retired number.
        sizes: Among the training rows.
        quality: From 0 to 1, how likely the group is to hold one kind of thing.
        traits: Keywords, or a profile such as "age high (61)".
    """

    names: list[str]
    parents: list[int]
    sizes: list[int]
    quality: list[float]
    traits: list[list[str]]


@dataclass(frozen=True)
class Summary:
    """The facts that are saved with a model, as plain values.

    Attributes:
        levels: Coarse to fine.
        answer_level: The place in `levels` of the clusters themselves.
        nearest: For each cluster, the one that it is most confused with, or -1.
        retired: Cluster numbers that an earlier model used, and that no row gets any more.
        user_named: The clusters whose name the user gave.
        changes: After a fit with a previous model, the rows of `changes.csv`.
        schema: How the columns of a table are read.
        n_columns, column_names: Of the input, if it had any.
        rounds: Each round's `measures`.
    """

    levels: list[Level]
    answer_level: int
    nearest: list[int]
    retired: list[int]
    user_named: list[int]
    changes: list[dict[str, Any]]
    features: str
    schema: list[Column]
    n_columns: int
    column_names: list[str]
    settings: dict[str, Any]
    trust: Trust
    rounds: list[dict[str, float]]
    notes: list[str]

    @property
    def answer(self) -> Level:
        return self.levels[self.answer_level]

    @property
    def names(self) -> list[str]:
        """Each cluster's name, by its number."""
        return self.answer.names

    @property
    def clusters(self) -> list[int]:
        """The cluster numbers in use."""
        return sorted(set(range(len(self.names))) - set(self.retired))

    @property
    def other_counts(self) -> list[int]:
        """The numbers of groups at the other levels."""
        others = (level for level in self.levels if level is not self.answer)
        return [int(np.count_nonzero(level.sizes)) for level in others]


@dataclass(frozen=True)
class TrainingRows:
    """What a model keeps of its training rows: the same fields as in their `Assignment`."""

    labels: np.ndarray
    confidence: np.ndarray
    levels: np.ndarray
    outliers: np.ndarray


@dataclass(frozen=True)
class Assignment:
    """Some samples, encoded and assigned. One with no content has -1 at every level.

    Attributes:
        levels: [samples, levels], coarse to fine. One column equals `clusters`.
        typicality: [samples], higher for a row that is more like the training rows.
        outliers: [samples], whether the row fits no cluster.
    """

    samples: Samples
    vectors: np.ndarray
    clusters: np.ndarray
    confidence: np.ndarray
    levels: np.ndarray
    typicality: np.ndarray
    outliers: np.ndarray

    @property
    def training_rows(self) -> TrainingRows:
        return TrainingRows(self.clusters, self.confidence, self.levels, self.outliers)

    @property
    def confident_share(self) -> float:
        return float(np.mean(self.confidence >= 0.8))
