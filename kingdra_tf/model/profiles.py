"""What sets each group of rows apart in a table's columns, by ranks, medians and shares.

Profiles are saved with the model, so figures are rounded, and given only for enough rows.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kingdra_tf.graph.partitions import one_hot
from kingdra_tf.model.groups import Description, Groups
from kingdra_tf.model.phrases import MAX_WORDS

MIN_ROWS = 10
MIN_STRENGTH = 0.3
MIN_STANDARD_ERRORS = 3.5  # Chance gives a group such a trait in one column of 2,000.
MAX_TRAITS, MAX_LABEL_CHARACTERS = 5, 28
MIN_RELATIVE_STRENGTH = 0.5  # Of a name's second trait, to its first.
TAIL = 0.1  # A group's usual range leaves out this share of it at each end.
DAY = 86_400
MAX_SPREAD_TO_NAME_A_DAY = 90 * DAY  # Over a wider spread, dates are given by month.


@dataclass(frozen=True)
class Trait:
    """
    Attributes:
        strength: From 0 to 1, how well it tells the group from the other rows.
        short, exact, long: Such as "high age", "age about 61" and "high age (about 61; ...)".
    """

    group: int
    strength: float
    short: str
    exact: str
    long: str


def describe_columns(
    columns: Iterable[tuple[str, str, Any]], partitions: Sequence[Groups]
) -> list[list[Description]]:
    """`columns` gives the name, the kind (number, date or category) and the values of each."""
    found: list[list[list[Trait]]] = [[[] for _ in range(groups.count)] for groups in partitions]
    for name, kind, values in columns:
        if kind == "category":
            traits = _category_traits(_shorten(name), values, partitions)
        else:
            traits = _number_traits(_shorten(name), values, kind == "date", partitions)
        for place, trait in traits:
            found[place][trait.group].append(trait)
    return [[_describe(traits) for traits in level] for level in found]


def _describe(traits: list[Trait]) -> Description:
    if not traits:
        return Description()
    traits = sorted(traits, key=lambda trait: -trait.strength)[:MAX_TRAITS]
    main = [t for t in traits[:2] if t.strength >= MIN_RELATIVE_STRENGTH * traits[0].strength]
    names = [[trait.short for trait in some] for some in (main, traits[: len(main) + 1])]
    names.append([trait.exact for trait in main])
    return Description([", ".join(name) for name in names], [trait.long for trait in traits])


def _stands_out(strength: np.ndarray, variance: Any, sizes: np.ndarray) -> np.ndarray:
    """Whether a difference between each group and the rest is large, and beyond chance."""
    rest = sizes.sum() - sizes
    error = np.sqrt(variance * (1 / sizes.clip(1) + 1 / rest.clip(1)))
    large = strength >= np.maximum(MIN_STRENGTH, MIN_STANDARD_ERRORS * error)
    return (large & (sizes >= MIN_ROWS) & (rest > 0))[:-1]


def _number_traits(
    name: str, values: np.ndarray, is_date: bool, partitions: Sequence[Groups]
) -> Iterator[tuple[int, Trait]]:
    filled = np.isfinite(values)
    if not filled.all():
        for place, trait in _category_traits(name, np.where(filled, "x", ""), partitions):
            if trait.short == f"no {name}":
                yield place, trait
    if filled.sum() < MIN_ROWS:
        return
    rows = np.flatnonzero(filled)[np.argsort(values[filled])]
    values, weights = values[rows], partitions[0].weights[rows]
    # For each row, the share of the rows below it, and of those up to it; they differ by ties.
    shares = np.append(0, np.cumsum(weights)) / weights.sum()
    below, up_to = (shares[np.searchsorted(values, values, side)] for side in ("left", "right"))
    lower, overall, upper = values[np.searchsorted(shares[1:], [0.25, 0.5, 0.75])]
    write, words = (_date, ("early", "late")) if is_date else (_number, ("low", "high"))
    usual = write(overall, upper - lower)
    for place, whole in enumerate(partitions):
        groups = whole.take(rows)
        totals = groups.totals().clip(1e-9)
        rest = (1 - totals / weights.sum()).clip(1e-9)
        # How much likelier one of the group's rows is to lie above another row than below it.
        shift = (groups.totals(below + up_to) / totals - 1) / rest
        low, median, high = _quantile_rows(groups, [TAIL, 0.5, 1 - TAIL])
        # How much more of the group than of the rest is in its usual range.
        in_range = (values >= values[low][groups.labels]) & (values <= values[high][groups.labels])
        focus = (groups.totals(in_range) / totals - (up_to[high] - below[low])) / rest
        shifted = _stands_out(np.abs(shift), 1 / 3, groups.sizes())
        # The range was chosen to fit the group, so it takes more to be sure of it.
        focused = _stands_out(focus * (1 - 2 * TAIL), 1 / 3, groups.sizes())
        for group in np.flatnonzero(shifted | focused).tolist():
            word = words[int(shift[group] > 0)] if shifted[group] else "medium"
            strength = abs(shift[group]) if shifted[group] else focus[group] * (1 - 2 * TAIL)
            figure = write(values[median[group]], upper - lower)
            exact = f"{name} about {figure}"
            short = exact if is_date and not shifted[group] else f"{word} {name}"
            long = f"{word} {name} (about {figure}, overall {usual})"
            yield place, Trait(group, strength, short, exact, long)


def _quantile_rows(groups: Groups, shares: list[float]) -> np.ndarray:
    """[shares, groups + 1], the row at each quantile of each group, for rows in rising order."""
    by_group, totals = np.argsort(groups.labels, kind="stable"), groups.totals()
    targets = np.cumsum(totals) - totals + np.outer(shares, totals)
    places = np.searchsorted(np.cumsum(groups.weights[by_group]), targets)
    return by_group[places.clip(0, len(by_group) - 1)]


def _category_traits(
    name: str, cells: Any, partitions: Sequence[Groups]
) -> Iterator[tuple[int, Trait]]:
    """The value that most of a group has, where the other rows have it far less."""
    written = pd.Series(cells, dtype="str").str.strip()
    codes = pd.factorize(written.str.normalize("NFKC").str.casefold())[0]
    spelling = written.iloc[np.unique(codes, return_index=True)[1]].tolist()
    overall = np.bincount(codes, partitions[0].weights) / partitions[0].weights.sum()
    for place, groups in enumerate(partitions):
        counts, totals = groups.membership() @ one_hot(codes), groups.totals().clip(1e-9)
        commonest = counts.argmax(axis=1)
        share, usual = counts.max(axis=1).toarray() / totals, overall[commonest]
        gap = (share - usual) / (1 - totals / totals.sum()).clip(1e-9)
        holds = (share >= 0.5) & (share * groups.sizes() >= MIN_ROWS - 0.5)
        for group in np.flatnonzero(_stands_out(gap * holds, usual * (1 - usual), groups.sizes())):
            value = _shorten(" ".join(spelling[commonest[group]].split()[:MAX_WORDS]))
            short = f"{name} {value}" if value else f"no {name}"
            long = f"{short} ({share[group]:.0%}, overall {usual[group]:.0%})"
            yield place, Trait(int(group), gap[group], short, short, long)


def _number(value: float, spread: float) -> str:
    """To two digits, or to as many as the column's spread needs, as with years."""
    if value == 0:
        return "0"
    scale = min(abs(value) / 10, spread or np.inf)
    decimals = -int(np.floor(np.log10(scale)))
    rounded = round(float(value), decimals)
    return f"{rounded:,.12g}" if abs(rounded) >= 10_000 else f"{rounded:.12g}"


def _date(seconds: float, spread: float) -> str:
    unit: Any = "M" if spread > MAX_SPREAD_TO_NAME_A_DAY else "D"
    return str(np.datetime_as_string(np.datetime64(int(seconds // DAY), "D"), unit))


def _shorten(label: str) -> str:
    label = " ".join(label.split())
    return label if len(label) <= MAX_LABEL_CHARACTERS else f"{label[: MAX_LABEL_CHARACTERS - 1]}…"
