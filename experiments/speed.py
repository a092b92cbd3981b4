"""Speeds, each as a ratio to a reference timed in the same run. Use a quiet machine.

python -m experiments.speed step,graph,encoders,process,second_fit,levels --data=FOLDER
"""

import argparse
import os
import shutil
import tempfile
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import keras_hub
import numpy as np
import tensorflow as tf
from sklearn.datasets import load_iris

from experiments import data_sets, records
from experiments.processes import COMMAND, clusters_in, figures_in, measure
from kingdra_tf import Kingdra, recipes
from kingdra_tf.arrays import chunks
from kingdra_tf.encoders.choose import fit_encoder
from kingdra_tf.encoders.photos import IMAGENET, SHAPE, PhotoEncoder
from kingdra_tf.encoders.pretrained import PRESETS
from kingdra_tf.encoders.sentences import MAX_TOKENS, Sentences
from kingdra_tf.metrics import accuracy
from kingdra_tf.pseudo_labels.agreement import extract_pseudo_labels
from kingdra_tf.runtime.context import RunContext
from kingdra_tf.runtime.progress import Progress
from kingdra_tf.runtime.workers import join_workers
from kingdra_tf.training.batches import TrainingSet
from kingdra_tf.training.time_estimate import product_rate
from kingdra_tf.training.trainer import Trainer

OFFICIAL_RATE = 3.5  # The released code's samples a second, per GFLOP/s of a 2048 x 2048 product.
PROCESS_INPUTS = [("stl10", "vectors"), ("20news", "vectors"), ("mnist", "pixels")]
PEERS = ("umap", "evoc")
REPEATS = 3  # On the first input. The median leaves out the run in which a peer compiles.


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def step(_: Path) -> None:
    """The paper's MNIST network, all 10 members, at batch 64 with the supervised pass on."""
    rng, n_steps = np.random.default_rng(0), 50
    data, targets = (
        TrainingSet(rng.random((1, 5000, 784), np.float32)),
        rng.integers(10, size=(10, 5000)),
    )
    for precision in ("float32", "bfloat16"):
        recipe = recipes.resolve("paper-mnist", {"precision": precision})
        trainer = Trainer(data, 10, recipe, 0, join_workers(Progress()))
        trainer.train(1, 5, targets)
        rate = n_steps * 64 * 10 / seconds(partial(trainer.train, 2, n_steps, targets))
        gflops = product_rate(repeats=20) / 1e9
        figures = {"samples_per_second": rate, "gflops": gflops}
        records.store(
            "speed", f"step {precision}", figures | {"ratio": rate / gflops / OFFICIAL_RATE}
        )


def graph(_: Path) -> None:
    """Pseudo-labels from 10 members' votes, a tenth of them random."""
    rng, size = np.random.default_rng(0), (1_000_000, 10)
    truth = rng.integers(10, size=(size[0], 1))
    votes = np.where(rng.random(size) < 0.1, rng.integers(10, size=size), truth)
    for thresholds in ((10, 9), (9, 8)):
        jobs = [partial(extract_pseudo_labels, votes[:n], 10, *thresholds) for n in (10**5, 10**6)]
        small, large = (min(seconds(job) for _ in range(3)) for job in jobs)
        tracemalloc.start()
        jobs[1]()
        peak = tracemalloc.get_traced_memory()[1] + votes.nbytes
        tracemalloc.stop()
        figures = {"seconds": large, "ratio": large / small, "megabytes": peak / 1e6}
        records.store("speed", f"graph {thresholds}", figures)


def encoders(folder: Path) -> None:
    """With an empty cache, against a plain float32 keras-hub call in batches of 32."""

    def compare(
        name: str, ours: Callable, plain: Callable, inputs: object, warm_up: object
    ) -> None:
        results: list[np.ndarray] = []
        with (
            tempfile.TemporaryDirectory() as empty,
            patch.dict(os.environ, KINGDRA_CACHE_DIR=empty),
        ):
            ours(warm_up), plain(warm_up)
            times = [seconds(lambda: results.append(f(inputs))) for f in (ours, plain)]  # noqa: B023
        a, b = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in results)
        figures = {"per_second": len(a) / times[0], "ratio": times[1] / times[0]}
        records.store(
            "speed", f"encoder {name}", figures | {"least_cosine": float((a * b).sum(1).min())}
        )

    photos = data_sets.load("stl10", folder)
    backbone = keras_hub.models.Backbone.from_preset(PRESETS["dinov2-small"], image_shape=SHAPE)
    encoder = PhotoEncoder.from_preset("dinov2-small")

    def plain_photos(images: Any) -> np.ndarray:
        pixels = encoder.load(images, range(len(images)))[0] / np.float32(255)
        return backbone.predict({"images": (pixels - IMAGENET[0]) / IMAGENET[1]}, verbose=0)[:, 0]

    parts = (photos.take(rows).values for rows in np.split(np.arange(288), [256]))
    compare("photos", encoder.encode, plain_photos, *parts)

    sentences = Sentences.from_preset("minilm")
    packer = keras_hub.models.BertTextClassifierPreprocessor(sentences.tokenizer, MAX_TOKENS)
    run = tf.function(sentences.backbone, reduce_retracing=True)

    def plain_texts(texts: list[str]) -> np.ndarray:
        """Even the plain call pads only to each batch's longest text."""
        sums = []
        for batch in map(packer, chunks(texts, 32)):
            mask = np.asarray(batch["padding_mask"])
            width = mask.sum(axis=1).max()
            states = run({key: value[:, :width] for key, value in batch.items()})["sequence_output"]
            sums.append((states.numpy() * mask[:, :width, None]).sum(axis=1))
        return np.concatenate(sums)

    for name, count in (("banking77", 3000), ("reuters_r8", 600), ("20news", 300)):
        texts = data_sets.load(name, folder).values
        compare(name, sentences.encode, plain_texts, texts[:count], texts[-100:])


def process(folder: Path) -> None:
    """The whole command, every output included, against each peer on the same file."""
    for name, kind in PROCESS_INPUTS:
        samples = data_sets.load(name, folder)
        labels = data_sets.labels_of(samples)
        if kind == "pixels":
            rows = np.stack([samples.values.load(row) for row in range(len(samples))])
        else:
            rows = fit_encoder(samples, "auto", RunContext()).encode(samples.values)
        with tempfile.TemporaryDirectory() as scratch:
            source, out, count = Path(scratch, "rows.npy"), Path(scratch, "out"), labels.max() + 1
            np.save(source, rows)
            flags = f"--input={source}", f"--clusters={count}", f"--output_dir={out}"
            script = Path(__file__).with_name("peer_process.py")
            commands: dict[str, tuple] = {"": (*COMMAND, *flags)}
            commands |= {f"{p}_": (script, p, source, count, f"{scratch}/{p}") for p in PEERS}
            times = defaultdict(list)
            for _ in range(REPEATS if (name, kind) == PROCESS_INPUTS[0] else 1):
                shutil.rmtree(out, ignore_errors=True)
                for who, command in commands.items():
                    times[f"{who}seconds"].append(measure(*command).seconds)
            figures = {key: float(np.median(values)) for key, values in times.items()}
            figures["report_share"] = figures_in(out)["seconds"]["report"] / figures["seconds"]
            figures["accuracy"] = accuracy(labels, clusters_in(out))
            for peer in PEERS:
                figures[f"{peer}_accuracy"] = accuracy(labels, np.load(f"{scratch}/{peer}.npy"))
        records.store("speed", f"process {name} {kind}", figures)


def second_fit(_: Path) -> None:
    """Iris, fitted again with another seed, against a process that only imports TensorFlow."""
    rows = load_iris().data
    fits = [seconds(partial(Kingdra(3, random_state=seed).fit, rows)) for seed in range(6)]
    reference = min(measure("-c", "import tensorflow").seconds for _ in range(3))
    figures = {"first": fits[0], "later": float(np.median(fits[1:])), "import": reference}
    records.store("speed", "second fit", figures)


def levels(folder: Path) -> None:
    """A fit that chooses K against one that is given it, apart from the encoding."""
    for name in ("usps", "stl10", "searchsnippets"):
        samples = data_sets.load(name, folder)
        figures = {}
        for kind, count in (("given", data_sets.labels_of(samples).max() + 1), ("auto", "auto")):
            stages = Kingdra(count).fit(samples).seconds_
            figures[kind] = sum(stages.values()) - stages["encode"]
        records.store("speed", f"levels {name}", figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies")
    parser.add_argument("--data", type=Path, default=Path("data"))
    flags = parser.parse_args()
    studies = {
        study.__name__: study for study in (step, graph, encoders, process, second_fit, levels)
    }
    for name in flags.studies.split(","):
        studies[name](flags.data)


if __name__ == "__main__":
    main()
