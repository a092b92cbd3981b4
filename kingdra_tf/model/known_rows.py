"""The rows whose cluster the user decided, by a label or by moving them."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from kingdra_tf.errors import InputError
from kingdra_tf.graph.partitions import UNLABELLED, match
from kingdra_tf.model.building import BuiltModel
from kingdra_tf.model.results import Assignment
from kingdra_tf.runtime.limits import LIMITS
from kingdra_tf.training.preparation import Preparation


@dataclass(frozen=True)
class KnownRows:
    """
    Attributes:
        classes: [samples], from 0 for a labelled row, else -1.
        class_names: Each class's label.
        moved: [samples], the cluster number that a row was moved to, else -1.
    """

    classes: np.ndarray
    class_names: list[str]
    moved: np.ndarray

    @classmethod
    def of(
        cls,
        labels: Mapping[int, object],
        moves: Mapping[int, int],
        n_samples: int,
        n_clusters: int | None,
    ) -> "KnownRows":
        names, most = sorted(set(map(str, labels.values()))), n_clusters or LIMITS["clusters"]
        if len(names) > most:
            raise InputError(
                f"There are {len(names)} different known labels, but only {most} clusters."
            )
        classes, moved = np.full((2, n_samples), UNLABELLED)
        number_of = {name: number for number, name in enumerate(names)}
        for row, label in labels.items():
            if not isinstance(row, Integral) or not 0 <= row < n_samples:
                raise InputError(f"known_labels takes rows from 0 to {n_samples - 1}; got {row!r}.")
            classes[row] = number_of[str(label)]
        moved[list(moves)] = list(moves.values())
        return cls(classes, names, moved)

    @property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(np.maximum(self.classes, self.moved) >= 0)

    def place(
        self, assignment: Assignment, built: BuiltModel, prepared: Preparation, used: np.ndarray
    ) -> None:
        """Puts these rows in their clusters, at every level, in place.

        Args:
            used: The rows that `prepared` was made from.
        """
        clusters = np.full(len(self.moved), UNLABELLED)
        clusters[used] = np.where(self.moved[used] < 0, UNLABELLED, prepared.known[prepared.row_of])
        classes = np.where(assignment.clusters >= 0, self.classes, UNLABELLED)
        cluster_of = match(classes, assignment.clusters, len(prepared.numbers))
        clusters = np.where(classes >= 0, cluster_of[classes], clusters)

        rows, groups = np.flatnonzero(clusters >= 0), built.assigner.groups.numpy()
        strays = rows[assignment.clusters[rows] != clusters[rows]]
        first_leaf = np.unique(groups[:, built.answer_level], return_index=True)[1]
        assignment.levels[strays] = groups[first_leaf[clusters[strays]]]
        assignment.clusters[rows], assignment.confidence[rows] = clusters[rows], 1
        assignment.outliers[rows] = False

    def cluster_names(self, clusters: np.ndarray) -> dict[int, str]:
        """The label of each cluster that holds labelled rows, given each sample's cluster."""
        rows = np.flatnonzero((self.classes >= 0) & (clusters >= 0))
        return {int(clusters[row]): self.class_names[self.classes[row]] for row in rows}
