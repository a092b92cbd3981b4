"""Seeded inputs of any size, for measuring time and memory on data the defaults never saw."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from kingdra_tf.arrays import chunks


def blobs(path: Path, n_samples: int, width: int, n_clusters: int, apart: float) -> np.ndarray:
    """Writes Gaussian clusters of unit spread as an `.npy` file, and returns the labels.

    Args:
        apart: The usual distance between two centres.
    """
    rng = np.random.default_rng(0)
    centres = rng.normal(0, apart / (2 * width) ** 0.5, (n_clusters, width)).astype(np.float32)
    labels = rng.permutation(n_samples) % n_clusters
    rows = np.lib.format.open_memmap(path, "w+", np.float32, (n_samples, width))
    for part, own in zip(chunks(rows, 2**14), chunks(labels, 2**14), strict=True):
        part[:] = centres[own] + rng.standard_normal(part.shape, np.float32)
    rows.flush()
    return labels


def texts(count: int, n_topics: int = 8) -> list[str]:
    """A dozen words each, from their topic's share of a list of plain words."""
    rng, topics = np.random.default_rng(0), np.array_split(sorted(ENGLISH_STOP_WORDS), n_topics)
    return [" ".join(rng.choice(topics[row % n_topics], 12)) for row in range(count)]


def images(count: int, side: int, channels: int) -> np.ndarray:
    """Noisy enlargements of five random patterns: uint8 [count, side, side, channels]."""
    rng = np.random.default_rng(0)
    patterns = rng.integers(200, size=(5, 4, 4, channels), dtype=np.uint8)
    patterns = patterns.repeat(side // 4, axis=1).repeat(side // 4, axis=2)
    noise = rng.integers(56, size=(count, side, side, 1), dtype=np.uint8)
    return patterns[np.arange(count) % 5] + noise


def image_folder(folder: Path, pictures: np.ndarray) -> Path:
    folder.mkdir()
    for row, pixels in enumerate(pictures):
        Image.fromarray(pixels.squeeze()).save(folder / f"{row:06}.jpg")
    return folder


def table(count: int) -> pd.DataFrame:
    rng, labels = np.random.default_rng(0), np.arange(count) % 5
    numbers = (3 * rng.normal(size=(5, 20)))[labels] + rng.normal(size=(count, 20))
    return (
        pd.DataFrame(numbers.round(5)).add_prefix("n").assign(town=np.array(list("aabbc"))[labels])
    )
