"""What a fit takes over from an earlier model: its clusters, their numbers and their names."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kingdra_tf.errors import InputError
from kingdra_tf.graph.inheritance import Inheritance
from kingdra_tf.model.assigner import Assigner
from kingdra_tf.model.edits import Edits
from kingdra_tf.model.results import Assignment, Level, Summary

SAME_DATA = 0.99  # If this share of rows get their old clusters, row by row, it is the same data.


@dataclass(frozen=True)
class Previous:
    """An earlier model, and the corrections to it.

    Attributes:
        labels: The clusters of its own training rows.
    """

    assigner: Assigner
    summary: Summary
    labels: np.ndarray
    edits: Edits

    def count_to_reach(self, n_clusters: int | None) -> int | None:
        """The number asked for, unless it only repeats the earlier model's."""
        before = len(self.summary.clusters)
        if n_clusters is None or n_clusters in (before, self.summary.settings["clusters"]):
            return None
        if n_clusters < before - sum(len(group) - 1 for group in self.edits.merge):
            raise InputError(
                f"The previous model has {before} clusters, which are kept; got {n_clusters} as "
                "their number. Merge some with edits, or fit without the previous model."
            )
        return n_clusters

    def inheritance(self, assigned: Assignment) -> Inheritance:
        """For the samples that this model has `assigned`."""
        clusters = assigned.clusters
        same = len(clusters) == len(self.labels) and np.mean(clusters == self.labels) >= SAME_DATA
        clusters = self.labels if same else clusters
        # A row that this model could not read, but the new one can, goes to the largest cluster.
        clusters = np.where(clusters < 0, np.argmax(self.summary.answer.sizes), clusters)
        for first, *others in self.edits.merge:
            clusters[np.isin(clusters, others)] = first
        next_number = len(self.summary.names)
        return Inheritance(clusters, assigned.typicality, self.edits.split, next_number, not same)

    def kept_names(self) -> tuple[dict[int, str], set[int]]:
        """The names that stay, by cluster number, and the numbers whose name a user gave."""
        by_user = {*self.summary.user_named, *self.edits.rename}
        names = {
            number: name
            for number, name in enumerate(self.summary.names)
            # What named the whole may not suit a part, and a bare number is no name.
            if number in by_user or (number not in self.edits.split and name != str(number))
        }
        return names | {number: name.strip() for number, name in self.edits.rename.items()}, by_user

    def changes(self, now: Level, numbers: list[int]) -> list[dict[str, Any]]:
        """A row for each cluster of either model."""
        before, old = self.summary.answer, set(self.summary.clusters)
        return [
            {
                "cluster": number,
                "name": (now if number in numbers else before).names[number],
                "size_before": before.sizes[number] if number in old else 0,
                "size": now.sizes[number],
                "status": "gone" if number not in numbers else "kept" if number in old else "new",
            }
            for number in sorted({*old, *numbers})
        ]
