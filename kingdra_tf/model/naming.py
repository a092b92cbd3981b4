"""Numbering and naming the clusters: by size, and by their content."""

from collections.abc import Mapping

import numpy as np

from kingdra_tf.model.building import BuiltModel
from kingdra_tf.model.descriptions import describe_groups
from kingdra_tf.model.results import Assignment, Level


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
