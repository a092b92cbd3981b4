"""Runs cells of the paper's table. Repeat an interrupted command, and it goes on.

python -m experiments.comparison --sets=mnist --methods=dec,kingdra-im --seeds=0,1 --budget=0.1
"""

import argparse
import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from experiments.comparison import cells
from experiments.comparison.columns import COLUMNS
from experiments.comparison.method import Method, Settings, Task, all_methods
from experiments.comparison.table import longest
from experiments.data_sets import labels_of
from kingdra_tf import InputError

PAPER_SETS = "mnist,stl10,cifar10,reuters,20news"


def parse_flags(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="experiments.comparison", description=__doc__)
    methods = list(all_methods())

    def names(text: str) -> list[str]:
        return text.split(",")

    def seeds(text: str) -> list[int]:
        return [int(seed) for seed in names(text)]

    def settings(text: str) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in (p.split("=") for p in names(text))}

    parser.add_argument("--sets", type=names, default=PAPER_SETS, help=", ".join(COLUMNS))
    parser.add_argument("--methods", type=names, default=methods, help=", ".join(methods))
    parser.add_argument("--seeds", type=seeds, default="0")
    parser.add_argument(
        "--budget", type=float, default=1.0, help="The share of each full schedule."
    )
    parser.add_argument(
        "--like", type=Path, help="A file of cells, whose table's schedules replace the budget's."
    )
    parser.add_argument(
        "--set",
        type=settings,
        default={},
        help="Such as members=5,first_epochs=8; for the methods that have them.",
    )
    parser.add_argument(
        "--data", type=Path, default="data", help="Holds the sets that no library serves."
    )
    parser.add_argument("--cells", type=Path, default="runs/comparison/cells.jsonl")
    parser.add_argument("--scratch", type=Path, default="runs/comparison", help="For checkpoints.")
    flags = parser.parse_args(arguments)
    for given, known in ((flags.sets, COLUMNS), (flags.methods, methods)):
        if unknown := [name for name in given if name not in known]:
            parser.error(f"{unknown[0]!r} is not one of {', '.join(known)}.")
    if not 0 < flags.budget <= 1:
        parser.error(f"--budget must be above 0 and at most 1; got {flags.budget}.")
    if flags.like and not flags.like.is_file():
        parser.error(f"--like must be a file of cells; there is no file {flags.like}.")
    for name in flags.set:
        if not any(all_methods()[method].takes(name) for method in flags.methods):
            parser.error(f"None of these methods has a setting called {name!r}.")
    return flags


def _settings(method: Method, name: str, flags: argparse.Namespace) -> Settings:
    shown = flags.like and longest(cells.read(flags.like)).get((method.name, name))
    usual = shown[0]["settings"] if shown else method.settings(COLUMNS[name].recipe, flags.budget)
    return usual | {key: value for key, value in flags.set.items() if method.takes(key)}


def _run_column(name: str, flags: argparse.Namespace) -> None:
    column = COLUMNS[name]

    @cache  # Not loaded at all if every cell is stored.
    def data() -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        samples = column.samples(flags.data)
        return column.features(samples), labels_of(samples), samples.published_places

    for seed in flags.seeds:
        for method in map(all_methods().__getitem__, flags.methods):
            settings = _settings(method, name, flags)
            cell = {"data": name, "method": method.name, "seed": seed, "settings": settings}
            if cells.is_stored(flags.cells, cell):
                continue
            rows, labels, places = data()
            scratch = flags.scratch / f"{name}-{seed}"
            task = Task(rows, int(labels.max()) + 1, column.recipe, seed, scratch, places)
            cell |= cells.measure(method, task, settings, labels)
            cells.store(flags.cells, cell)
            result = f"{100 * np.mean(cell['accuracy']):.1f} in {cell['seconds']:.0f} s"
            print(f"{name} {method.name} seed {seed} {settings}: {result}", flush=True)


def main(arguments: list[str] | None = None) -> int:
    flags, failed = parse_flags(arguments), False
    for name in flags.sets:
        try:
            _run_column(name, flags)
        except (InputError, OSError) as error:  # One set that cannot be had must not cost the rest.
            print(f"Error in {name}: {error}", file=sys.stderr)
            failed = True
    return 2 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
