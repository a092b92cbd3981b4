"""The benchmark's data sets. Those that no library serves are read from a folder."""

import dataclasses
import io
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from kingdra_tf.data.in_memory import as_samples
from kingdra_tf.data.inputs import Columns, read_input
from kingdra_tf.data.named import load_dataset
from kingdra_tf.data.samples import Samples


def labels_of(samples: Samples) -> np.ndarray:
    """The classes, numbered in the order of their names; -1 stays, for background noise."""
    assert samples.labels is not None
    names, labels = np.unique(samples.labels, return_inverse=True)
    return labels - 1 if names[0] == -1 else labels


def long_tail(samples: Samples, ratio: float) -> Samples:
    """Keeps the first `n_c * ratio ** (-c / (K - 1))` rows of class `c`."""
    labels = labels_of(samples)
    groups = [np.flatnonzero(labels == c) for c in range(labels.max() + 1)]
    kept = [rows[: int(len(rows) * ratio ** (-c / labels.max()))] for c, rows in enumerate(groups)]
    return samples.take(np.concatenate(kept))


def arrays(path: Path, shape: Callable[[np.ndarray], object] = lambda x: x) -> Samples:
    with np.load(path) as stored:
        return dataclasses.replace(as_samples(shape(stored["x"])), labels=stored["y"])


def _texts(path: Path) -> Samples:
    table = pd.read_json(path, lines=True, dtype=False)
    return Samples("texts", table["text"].tolist(), labels=table["label"].to_numpy())


LOADERS: dict[str, Callable[[Path], Samples]] = {
    "mnist": lambda _: load_dataset("mnist"),
    "stl10": lambda _: load_dataset("stl10"),
    "cifar10": lambda _: load_dataset("cifar10"),
    "20news": lambda _: load_dataset("20news"),
    "stackoverflow": lambda folder: _texts(folder / "stackoverflow.jsonl.gz"),
    "banking77": lambda folder: _texts(folder / "banking77.jsonl.gz"),
    "usps": lambda folder: arrays(folder / "usps.npz"),
    "pendigits": lambda folder: arrays(folder / "pendigits.npz", pd.DataFrame),
    "reuters_r8": lambda folder: _texts(folder / "reuters_r8.jsonl.gz"),
    "stl10_tail": lambda folder: long_tail(LOADERS["stl10"](folder), 20),
    "usps_tail": lambda folder: long_tail(LOADERS["usps"](folder), 10),
    "single_cell": lambda folder: arrays(folder / "mouse_bladder_scrna.npz"),
}


def _table(path: Path) -> Samples:
    return read_input(path, Columns(label="label"))


def _image_folders(path: Path) -> Samples:
    """A zip file with a folder for each class."""
    with zipfile.ZipFile(path) as archive:
        names = sorted(name for name in archive.namelist() if not name.endswith("/"))
        images = [Image.open(io.BytesIO(archive.read(name))).copy() for name in names]
    labels = np.array([name.split("/")[-2] for name in names])
    return dataclasses.replace(as_samples(images), labels=labels)


# These are files in the folder's `suite/`. The default was developed on the suite.
SUITE = (
    *("iris", "wine", "ecoli", "penguins", "mushroom", "dermatology", "spiral", "aggregation"),
    *("noise_hdbscan", "optdigits", "mfeat", "dry_bean", "har_features", "shuttle"),
    *("worm_neuron_scrna", "coil20", "kmnist", "neu_steel", "bbc_news", "tweet89", "clinc150"),
    *("searchsnippets", "xsid_mixed", "gnad_de", "thucnews_zh"),
)
HELD_OUT = (
    *("glass", "zoo", "soybean", "olive_oils", "thyroid", "crabs", "tissue_genes", "pbmc"),
    *("fashion", "orl_faces"),
)
READERS = {".npz": arrays, ".jsonl.gz": _texts, ".csv": _table, ".zip": _image_folders}


def from_suite(name: str, folder: Path) -> Samples:
    for suffix, read in READERS.items():
        if (path := folder / "suite" / f"{name}{suffix}").exists():
            return read(path)
    raise FileNotFoundError(f"{folder / 'suite'} has no file for {name}.")


def shuffled(samples: Samples, seed: int = 0) -> Samples:
    """Several sets are sorted by class."""
    return samples.take(np.random.default_rng(seed).permutation(len(samples)))


def load(name: str, folder: Path) -> Samples:
    return shuffled(LOADERS[name](folder) if name in LOADERS else from_suite(name, folder))
