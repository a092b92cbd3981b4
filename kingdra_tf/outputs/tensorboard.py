"""The TensorBoard run: curves by round, example images and the embedding projector."""

import shutil
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image, ImageOps
from sklearn.utils.extmath import randomized_svd

from kingdra_tf import metrics
from kingdra_tf.arrays import sample_rows
from kingdra_tf.data.cells import as_string, as_strings
from kingdra_tf.data.samples import Samples
from kingdra_tf.model.results import Assignment
from kingdra_tf.outputs.delimited import escape_formula
from kingdra_tf.training.rounds import Round

PROJECTED_ROWS, PROJECTED_WIDTH, SPRITE_SIDE = 1024, 64, 40
PROJECTED_IMAGES = 512  # Fewer, since each is read from its file again.
SHOWN_CLUSTERS, IMAGES_PER_CLUSTER = 50, 12
CAPTION_CHARACTERS = 80


def scored(record: Round, labels: np.ndarray | None) -> dict[str, float]:
    """The accuracy of the round's majority, its pseudo-labels and its mean member."""
    if labels is None:
        return {}

    def accuracy(clusters: np.ndarray) -> float | None:
        return metrics.scores(labels[record.rows], clusters, ("accuracy",)).get("accuracy")

    members = [accuracy(votes) or 0.0 for votes in record.votes.T]
    found = {
        "accuracy": accuracy(record.clusters),
        "member_accuracy": float(np.mean(members)),
        "pseudo_label_accuracy": accuracy(record.pseudo_labels),
    }
    return {name: value for name, value in found.items() if value is not None}


class TensorBoardWriter:
    def __init__(self, folder: Path, samples: Samples) -> None:
        self.folder, self.samples = folder, samples
        self._writer: tf.summary.SummaryWriter | None = None

    @property
    def writer(self) -> tf.summary.SummaryWriter:
        """Made on first use, so that refused input leaves no folder behind."""
        if not self._writer:
            shutil.rmtree(self.folder, ignore_errors=True)  # A resumed run retells every round.
            self._writer = tf.summary.create_file_writer(str(self.folder))
        return self._writer

    def add_round(self, record: Round) -> None:
        groups = {
            "loss": record.losses,
            "rounds": record.measures(),
            "scores": scored(record, self.samples.labels),
        }
        sizes = np.unique(record.clusters[record.clusters >= 0], return_counts=True)[1]
        with self.writer.as_default(record.number):
            for group, values in groups.items():
                for name, value in values.items():
                    tf.summary.scalar(f"{group}/{name}", value)
            tf.summary.histogram("cluster_sizes", sizes)
        self.writer.flush()

    def finish(self, assignment: Assignment, names: list[str]) -> None:
        """Adds the projector and the example images, from a sample of the rows with a cluster."""
        samples, readable = assignment.samples, np.flatnonzero(assignment.clusters >= 0)
        is_images = samples.kind == "images"
        rows = readable[
            sample_rows(len(readable), PROJECTED_IMAGES if is_images else PROJECTED_ROWS)
        ]
        config = 'tensor_name: "samples" tensor_path: "vectors.tsv" metadata_path: "metadata.tsv"'
        with self.writer.as_default(0):
            if is_images:
                config += self._write_images(_tiles(samples, rows), assignment.clusters[rows])
        self.writer.close()
        np.savetxt(self.folder / "vectors.tsv", _reduced(assignment.vectors[rows]), "%.4g", "\t")
        metadata = _metadata(assignment, names, rows)
        (self.folder / "metadata.tsv").write_text(metadata, encoding="utf-8")
        (self.folder / "projector_config.pbtxt").write_text(f"embeddings {{ {config} }}\n")

    def _write_images(self, tiles: np.ndarray, clusters: np.ndarray) -> str:
        """Returns the part of the projector's settings that finds the sprites."""
        for cluster in np.unique(clusters)[:SHOWN_CLUSTERS]:
            own = _sheet(tiles[clusters == cluster][:IMAGES_PER_CLUSTER], IMAGES_PER_CLUSTER)
            tf.summary.image(f"examples/cluster_{cluster:02}", own[None])
        columns = int(np.ceil(len(tiles) ** 0.5))
        Image.fromarray(_sheet(tiles, columns, columns)).save(self.folder / "sprites.jpg")
        return f' sprite {{ image_path: "sprites.jpg" single_image_dim: {[SPRITE_SIDE] * 2} }}'


def _reduced(vectors: np.ndarray) -> np.ndarray:
    vectors = np.asarray(vectors, np.float32)
    if vectors.shape[1] <= PROJECTED_WIDTH:
        return vectors
    width = min(PROJECTED_WIDTH, len(vectors))
    left, scales, _ = randomized_svd(
        vectors - vectors.mean(axis=0), width, n_iter=2, random_state=0
    )
    return left * scales


def _metadata(assignment: Assignment, names: list[str], rows: np.ndarray) -> str:
    samples = assignment.samples
    table = {
        "cluster": [names[cluster] for cluster in assignment.clusters[rows]],
        "sample": _captions(samples, rows),
    }
    if samples.labels is not None:
        table["label"] = [as_string(label) for label in samples.labels[rows]]
    lines = [list(table), *zip(*table.values(), strict=True)]
    return "".join("\t".join(map(_one_line, line)) + "\n" for line in lines)


def _captions(samples: Samples, rows: np.ndarray) -> list[str]:
    """The start of each sample's text, or of the first text shown beside it; else its id."""
    texts = [""] * len(rows)
    if samples.kind == "texts":
        texts = [samples.values[row] for row in rows]
    elif samples.shown is not None:
        shown = (c.name for c in samples.schema if c.kind == "text" and c.name in samples.shown)
        if (name := next(shown, None)) is not None:
            texts = as_strings(samples.shown[name].iloc[rows])
    pairs = zip(texts, rows, strict=True)
    return [text.strip()[:CAPTION_CHARACTERS] or samples.id_of(row) for text, row in pairs]


def _one_line(cell: str) -> str:
    return escape_formula(" ".join(cell.split()))


def _tiles(samples: Samples, rows: np.ndarray) -> np.ndarray:
    small = (samples.values.preview(row, 2 * SPRITE_SIDE).convert("RGB") for row in rows)
    return np.stack([np.asarray(ImageOps.fit(image, (SPRITE_SIDE,) * 2)) for image in small])


def _sheet(tiles: np.ndarray, n_columns: int, n_rows: int = 1) -> np.ndarray:
    """The tiles in a grid, with white where there are too few."""
    grid = np.full((n_rows * n_columns, *tiles.shape[1:]), 255, np.uint8)
    grid[: len(tiles)] = tiles
    return np.vstack([np.hstack(list(row)) for row in np.split(grid, n_rows)])
