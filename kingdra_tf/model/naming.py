"""Numbering and naming the clusters: by size, by known labels, by their content."""

from collections.abc import Mapping
from numbers import Integral

import numpy as np

from kingdra_tf.errors import InputError
from kingdra_tf.model.assigner import Assigner
from kingdra_tf.model.building import BuiltModel
from kingdra_tf.model.descriptions import describe_groups
from kingdra_tf.model.results import Assignment, Level
from kingdra_tf.runtime.limits import LIMITS


def number_known_labels(
    known_labels: Mapping[int, object], n_samples: int, n_clusters: int | None
) -> tuple[np.ndarray, list[str]]:
    """[samples] classes from 0 with -1 for unknown, and each class's name."""
    names, most = sorted(set(map(str, known_labels.values()))), n_clusters or LIMITS["clusters"]
    if len(names) > most:
        raise InputError(
            f"There are {len(names)} different known labels, but only {most} clusters."
        )
    known, number_of = np.full(n_samples, -1), {name: i for i, name in enumerate(names)}
    for row, label in known_labels.items():
        if not isinstance(row, Integral) or not 0 <= row < n_samples:
            raise InputError(f"known_labels takes rows from 0 to {n_samples - 1}; got {row!r}.")
        known[row] = number_of[str(label)]
    return known, names


def place_known_rows(
    assignment: Assignment, assigner: Assigner, clusters: np.ndarray, answer_level: int
) -> None:
    """Puts each row with a cluster other than -1 in `clusters` there, at every level, in place."""
    rows = np.flatnonzero((clusters >= 0) & (assignment.clusters >= 0))
    strays, groups = rows[assignment.clusters[rows] != clusters[rows]], assigner.groups.numpy()
    first_leaf = np.unique(groups[:, answer_level], return_index=True)[1]
    assignment.levels[strays] = groups[first_leaf[clusters[strays]]]
    assignment.clusters[rows], assignment.confidence[rows] = clusters[rows], 1
    assignment.outliers[rows] = False


def number_groups(
    built: BuiltModel, assignment: Assignment, inherited: np.ndarray | None
) -> list[np.ndarray]:
    """Numbers each level's groups largest first, in the model and the assignment, in place.

    Args:
        inherited: [clusters], the numbers that the clusters must have, if any.

    Returns:
        For each level, each group's new number.
    """
    groups, levels, numbers = built.assigner.groups.numpy(), assignment.levels, []
    for level, quality in enumerate(built.quality):
        sizes = np.bincount(levels[:, level] + 1, minlength=len(quality) + 1)[1:]
        numbers.append(np.argsort(np.argsort(-sizes, kind="stable")))
        if level == built.answer_level and inherited is not None:
            numbers[-1] = inherited
        groups[:, level] = numbers[-1][groups[:, level]]
        levels[:, level] = np.append(numbers[-1], -1)[levels[:, level]]
    built.assigner.groups.assign(groups)
    built.assigner.numbers.assign(numbers[built.answer_level])
    assignment.clusters[:] = levels[:, built.answer_level]
    return numbers


def describe_levels(
    built: BuiltModel, assignment: Assignment, numbers: list[np.ndarray], given: Mapping[int, str]
) -> list[Level]:
    """Each level's names, parents, sizes, quality and traits, by group number.

    Args:
        given: The clusters' names that are already decided.
    """
    assigner, levels = built.assigner, []
    groups, partitions = assigner.groups.numpy(), list(assignment.levels.T)
    described = describe_groups(
        assignment.samples, assignment.vectors, partitions, assigner.encoder
    )
    for level, (names, traits) in enumerate(described):
        is_answer = level == built.answer_level
        count = assigner.n_numbers if is_answer else len(numbers[level])
        parents, quality = np.full(count, -1), np.zeros(count)
        parents[groups[:, level]] = groups[:, level - 1] if level else -1
        quality[numbers[level]] = built.quality[level].round(3)
        sizes = np.bincount(partitions[level] + 1, minlength=count + 1)[1:]
        names = names + [str(number) for number in range(len(names), count)]
        traits = traits + [[] for _ in range(len(traits), count)]
        if is_answer:
            taken = set(given.values())
            names = [
                given.get(i, f"{name} ({i})" if name in taken else name)
                for i, name in enumerate(names)
            ]
        levels.append(Level(names, parents.tolist(), sizes.tolist(), quality.tolist(), traits))
    return levels
