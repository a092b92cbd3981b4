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
        recipe: The ladder rows' settings. Its encoder makes the features for every row, and the
            rows are shuffled unless it asks for them in order.
    """

    title: str
    load: Callable[[Path], Samples]
    recipe: Recipe

    def samples(self, folder: Path) -> Samples:
        samples = self.load(folder)
        return data_sets.shuffled(samples) if self.recipe.shuffle else samples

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
    # As the authors' code reads it. Neighbouring rows share a style, which the ladder rows exploit.
    "mnist_in_order": Column(
        "MNIST, file order",
        lambda folder: data_sets.arrays(folder / "mnist.npz"),
        resolve("paper-mnist", {"shuffle": False}),
    ),
    "reuters_r8": Column(
        "Reuters R8 (not the paper's)", data_sets.LOADERS["reuters_r8"], RECIPES["paper-reuters"]
    ),
    # Bundled with scikit-learn, and small enough to try a method on in seconds.
    "digits": Column(
        "Digits", partial(_named, "digits"), resolve("paper-mnist", {"widths": (128, 128)})
    ),
}
