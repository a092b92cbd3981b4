"""Small made-up data, and ways to run the product on it."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import tensorflow as tf
from PIL import Image, ImageDraw

from kingdra_tf import Kingdra, Recipe

ROOT = Path(__file__).parent.parent
QUICK = Recipe(members=2, rounds=0)
TOPICS = (
    "goal striker referee penalty league match keeper stadium coach tournament",
    "flour butter oven dough sugar recipe bake pastry whisk simmer",
    "orbit rocket planet telescope galaxy comet astronaut launch lunar nebula",
)


def quick(n_clusters, **arguments):
    return Kingdra(n_clusters, **{"recipe": QUICK} | arguments)


def blobs(sizes, width=8, seed=0, spread=10.0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres = spread * rng.normal(size=(len(sizes), width))
    return (centres[labels] + rng.normal(size=(len(labels), width))).astype(np.float32), labels


def texts(count, seed=0, topics=TOPICS):
    rng = np.random.default_rng(seed)
    labels = rng.integers(len(topics), size=count)
    return [" ".join(rng.choice(topics[label].split(), 6)) for label in labels], labels


def shape(label, rng, side=28):
    """A ring, a cross or a triangle at a random place."""
    image = Image.new("L", (side, side))
    pen, (x, y), r = (
        ImageDraw.Draw(image),
        side * rng.uniform(0.4, 0.6, 2),
        side * rng.uniform(0.22, 0.32),
    )
    width = side // 12
    if label == 0:
        pen.ellipse((x - r, y - r, x + r, y + r), outline=255, width=width)
    elif label == 1:
        pen.line((x - r, y, x + r, y), 255, width)
        pen.line((x, y - r, x, y + r), 255, width)
    else:
        pen.polygon((x - r, y + r, x + r, y + r, x, y - r), fill=255)
    return np.asarray(image) // 8 * 7 + rng.integers(24, size=(side, side), dtype=np.uint8)


def shapes(count, seed=0):
    rng, labels = np.random.default_rng(seed), np.arange(count) % 3
    return np.stack([shape(label, rng) for label in labels]), labels


def python(*arguments, cwd=ROOT):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, cwd=cwd
    )


def command(*flags):
    return python("-m", "kingdra_tf.main", *flags)


def results(folder):
    table = pd.read_csv(folder / "assignments.csv", dtype={"id": str}, keep_default_na=False)
    return table, json.loads((folder / "metrics.json").read_text())


def are_nested(*partitions):
    """Whether each group lies within one group of the partition before."""
    return all(
        len(set(zip(coarse, fine, strict=True))) == len(set(fine))
        for coarse, fine in itertools.pairwise(partitions)
    )


def same_groups(first, second):
    return are_nested(first, second, first)


def served(model, folder):
    model.export(folder / "saved_model")
    return tf.saved_model.load(folder / "saved_model")
