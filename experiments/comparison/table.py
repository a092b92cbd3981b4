"""Stored cells as Markdown: our table beside the paper's, and each cell's schedule."""

import math
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from experiments.comparison.cells import Cell
from experiments.comparison.columns import COLUMNS
from experiments.comparison.method import Method, Settings, all_methods
from experiments.comparison.published import PUBLISHED
from experiments.markdown import markdown

Runs = dict[tuple[str, str], list[Cell]]
UNITS = {"epochs": "epochs", "most_refinements": "refining", "starts": "start(s)", "sample": "rows"}


def longest(cells: list[Cell]) -> Runs:
    """By method and data, the seeds of the longest schedule (in a tie the latest), not the best."""
    groups: dict[tuple, list[Cell]] = defaultdict(list)
    for cell in cells:
        groups[cell["method"], cell["data"], str(sorted(cell["settings"].items()))].append(cell)
    by_length = sorted(groups.values(), key=lambda group: _length(group[0]["settings"]))
    return {(group[0]["method"], group[0]["data"]): group for group in by_length}


def _length(settings: dict) -> float:
    if "members" in settings:
        later = settings.get("rounds", 0) * settings.get("epochs", 0)
        return settings["members"] * (settings["first_epochs"] + later)
    return math.prod(settings.get(name, 1) for name in UNITS)


def _schedule(group: list[Cell], usual: Settings) -> str:
    """The amount of work, any other setting that is not the usual one, and the seed count."""
    settings = group[0]["settings"]
    if "members" in settings:
        rounds = f" + {settings['rounds']}×{settings['epochs']}" if "rounds" in settings else ""
        work = f"{settings['members']} members, {settings['first_epochs']}{rounds} epochs"
    else:
        work = " + ".join(f"{settings[n]:,} {unit}" for n, unit in UNITS.items() if n in settings)
    for name, value in settings.items():
        if name not in (*UNITS, "members", "first_epochs", "rounds") and value != usual.get(name):
            work += f", {name} {value}"
    return f"{work or 'its own'}; {len(group)} seed{'s' * (len(group) > 1)}"


def _accuracy(group: list[Cell]) -> str:
    values = 100 * np.concatenate([cell["accuracy"] for cell in group])
    return f"**{values.mean():.1f}**" + (f" ± {values.std(ddof=1):.1f}" if len(values) > 1 else "")


def tables(cells: list[Cell]) -> dict[str, str]:
    runs, order = longest(cells), list(PUBLISHED)
    sets = [
        name
        for name in COLUMNS
        if name in PUBLISHED["kmeans"] or any(data == name for _, data in runs)
    ]
    methods = sorted(all_methods().values(), key=lambda m: [*order, m.name].index(m.name))

    def grid(names: list[str], entry: Callable[[Method, str], str]) -> str:
        header = " | ".join(["Method", *(COLUMNS[name].title for name in names)])
        return markdown(header, ([m.title, *(entry(m, name) for name in names)] for m in methods))

    def beside_paper(method: Method, name: str) -> str:
        group, paper = runs.get((method.name, name)), PUBLISHED.get(method.name, {}).get(name)
        return "<br>".join([_accuracy(group) if group else "not run", *([paper] if paper else [])])

    def schedule(method: Method, name: str) -> str:
        group = runs.get((method.name, name))
        return _schedule(group, method.settings(COLUMNS[name].recipe, 1)) if group else ""

    measured = [name for name in sets if any(data == name for _, data in runs)]
    return {"comparison": grid(sets, beside_paper), "schedules": grid(measured, schedule)}
