"""What a row of the table is. To add one, put a file with a `METHODS` list in `methods/`."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from kingdra_tf.recipes import RECIPES, Recipe
from kingdra_tf.training.rounds import Round

Settings = dict[str, Any]


@dataclass(frozen=True)
class Task:
    """All that a method is given. It has no labels.

    Attributes:
        rows: [samples, features].
        recipe: The paper's settings for this data.
        scratch: A folder for this data and seed, in which methods may keep and share work.
        published_places: [samples], each row's place in the data set's original file, if known.
    """

    rows: np.ndarray
    n_clusters: int
    recipe: Recipe
    seed: int
    scratch: Path
    published_places: np.ndarray | None = None


@dataclass(frozen=True)
class Outcome:
    """
    Attributes:
        clusters: [samples], or [models, samples] from several independent models.
        rounds: The course of a Kingdra run.
        reused_seconds: The time once spent on work that was taken from `scratch`.
    """

    clusters: np.ndarray
    rounds: list[Round] = field(default_factory=list)
    reused_seconds: float = 0.0


@dataclass(frozen=True)
class Method:
    """
    Attributes:
        name: For `--methods`.
        settings: From the data's recipe and the budget to plain values, which are stored.
        run: Called with a task, and the settings as keywords.
        optional: Further keywords that `--set` may give it.
    """

    name: str
    title: str
    settings: Callable[[Recipe, float], Settings]
    run: Callable[..., Outcome]
    optional: tuple[str, ...] = ()

    def takes(self, name: str) -> bool:
        return name in self.optional or name in self.settings(RECIPES["paper-mnist"], 1)


def scaled(full: int, budget: float) -> int:
    return max(1, round(full * budget))


def all_methods() -> dict[str, Method]:
    files = pkgutil.iter_modules([str(Path(__file__).with_name("methods"))])
    modules = [importlib.import_module(f"{__package__}.methods.{file.name}") for file in files]
    return {method.name: method for module in modules for method in module.METHODS}
