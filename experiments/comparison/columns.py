"""The table's data sets. To add one, add an entry to `COLUMNS`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from experiments import data_sets
from kingdra_tf import Recipe
from kingdra_tf.data.named import load_dataset
from kingdra_tf.data.samples import Samples
from kingdra_tf.encoders.choose import fit_encoder
from kingdra_tf.recipes import RECIPES, resolve
from kingdra_tf.runtime.context import RunContext


@dataclass(frozen=True)
class Column:
    """
    Attributes:
        load: From the `--data` folder to labelled samples.
        recipe: The ladder rows' settings. Its encoder makes the features for every row.
    """

    title: str
    load: Callable[[Path], Samples]
    recipe: Recipe

    def samples(self, folder: Path) -> Samples:
        return data_sets.shuffled(self.load(folder))

    def features(self, samples: Samples) -> np.ndarray:
        name = "none" if samples.kind == "vectors" else self.recipe.encoder
        return np.asarray(
            fit_encoder(samples, name, RunContext()).encode(samples.values), np.float32
        )


def _named(name: str, _: Path) -> Samples:
    return load_dataset(name)


COLUMNS = {
    name: Column(title, partial(_named, name), RECIPES[f"paper-{name}"])
    for name, title in (
        ("mnist", "MNIST"),
        ("stl10", "STL-10"),
        ("cifar10", "CIFAR-10"),
        ("reuters", "Reuters"),
        ("20news", "20 Newsgroups"),
    )
} | {
    # The ladder rows owe much to the order of MNIST's file. This column does without it.
    "mnist_shuffled": Column(
        "MNIST, shuffled",
        partial(_named, "mnist"),
        resolve("paper-mnist", {"published_order": False}),
    ),
    "reuters_r8": Column(
        "Reuters R8 (not the paper's)", data_sets.LOADERS["reuters_r8"], RECIPES["paper-reuters"]
    ),
    # Bundled with scikit-learn, and small enough to try a method on in seconds.
    "digits": Column(
        "Digits", partial(_named, "digits"), resolve("paper-mnist", {"widths": (128, 128)})
    ),
}
