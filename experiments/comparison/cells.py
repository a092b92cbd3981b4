"""Measuring one cell of the table, and keeping it. A cell is one method, data set and seed."""

import json
import subprocess
import time
from itertools import combinations, islice
from pathlib import Path
from typing import Any

import filelock
import keras
import numpy as np

from experiments.comparison.method import Method, Outcome, Settings, Task
from kingdra_tf.metrics import accuracy
from kingdra_tf.outputs.tensorboard import scored
from kingdra_tf.pseudo_labels.matching import majority
from kingdra_tf.runtime.files import atomic_write

Cell = dict[str, Any]
KEY = ("data", "method", "seed", "settings")
SUBSETS, EXAMPLES = 10, 12


def read(path: Path) -> list[Cell]:
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def is_stored(path: Path, key: Cell) -> bool:
    return any(all(cell[name] == key[name] for name in KEY) for cell in read(path))


def store(path: Path, cell: Cell) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(path.with_suffix(".lock")), atomic_write(path) as draft:
        draft.write_text("".join(json.dumps(entry) + "\n" for entry in [*read(path), cell]))


def measure(method: Method, task: Task, settings: Settings, labels: np.ndarray) -> Cell:
    """Runs the method, which never sees `labels`, and scores what it returns."""
    keras.utils.set_random_seed(task.seed)
    began = time.perf_counter()
    outcome = method.run(task, **settings)
    seconds = time.perf_counter() - began + outcome.reused_seconds
    return {
        "accuracy": [round(accuracy(labels, one), 4) for one in np.atleast_2d(outcome.clusters)],
        "seconds": round(seconds, 1),
        "commit": _commit(),
        **(_course(outcome, labels, task.n_clusters) if len(outcome.rounds) > 1 else {}),
    }


def _course(outcome: Outcome, labels: np.ndarray, n_clusters: int) -> Cell:
    """What the figures draw."""
    by_round = [record.measures() | scored(record, labels) for record in outcome.rounds]
    votes = outcome.rounds[0].votes

    def vote_of(size: int) -> float:
        subsets = islice(combinations(range(votes.shape[1]), size), SUBSETS)
        return float(
            np.mean([accuracy(labels, majority(votes[:, s], n_clusters)[0]) for s in subsets])
        )

    return {
        "rounds": {
            name: [round(r[name], 4) if name in r else None for r in by_round]
            for name in dict.fromkeys(name for r in by_round for name in r)
        },
        "first_vote_by_size": [round(vote_of(size + 1), 4) for size in range(votes.shape[1])],
        # The rows are shuffled, so the first of each cluster are a fair sample of it.
        "examples": [
            np.flatnonzero(outcome.clusters == c)[:EXAMPLES].tolist() for c in range(n_clusters)
        ],
    }


def _commit() -> str:
    command = ["git", "describe", "--always", "--dirty", "--exclude=*"]
    found = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)
    return found.stdout.strip() or "unknown"
