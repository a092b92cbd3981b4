"""The TensorBoard run: curves by round, example images and the embedding projector."""

import shutil
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image, ImageOps

from kingdra_tf import metrics
from kingdra_tf.arrays import sample_rows
from kingdra_tf.data.samples import Samples
from kingdra_tf.encoders.projection import as_tensor, fit_pca
from kingdra_tf.model.results import Assignment
from kingdra_tf.outputs.delimited import escape_formula
from kingdra_tf.training.rounds import Round

PROJECTED_ROWS, PROJECTED_WIDTH, SPRITE_SIDE = 1024, 64, 40
SHOWN_CLUSTERS, IMAGES_PER_CLUSTER = 50, 12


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
        with self.writer.as_default(record.number):
            for group, values in groups.items():
                for name, value in values.items():
                    tf.summary.scalar(f"{group}/{name}", value)
            tf.summary.histogram("cluster_sizes", np.bincount(record.clusters))
        self.writer.flush()

    def finish(self, assignment: Assignment, names: list[str]) -> None:
        readable = np.flatnonzero(assignment.clusters >= 0)
        rows = readable[sample_rows(len(readable), PROJECTED_ROWS)]
        tiles = self._tiles(rows) if self.samples.kind == "images" else None
        if tiles is not None:
            with self.writer.as_default(0):
                for cluster in np.unique(assignment.clusters[rows])[:SHOWN_CLUSTERS]:
                    own = tiles[assignment.clusters[rows] == cluster][:IMAGES_PER_CLUSTER]
                    tf.summary.image(
                        f"examples/cluster_{cluster:02}", _sheet(own, IMAGES_PER_CLUSTER)[None]
                    )
        self.writer.close()
        self._write_projector(assignment, names, rows, tiles)

    def _tiles(self, rows: np.ndarray) -> np.ndarray:
        small = (self.samples.values.preview(row, 2 * SPRITE_SIDE).convert("RGB") for row in rows)
        return np.stack(
            [np.asarray(ImageOps.fit(image, (SPRITE_SIDE, SPRITE_SIDE))) for image in small]
        )

    def _write_projector(
        self, assignment: Assignment, names: list[str], rows: np.ndarray, tiles: np.ndarray | None
    ) -> None:
        vectors, samples = np.asarray(assignment.vectors[rows]), assignment.samples
        reduced = fit_pca(vectors, PROJECTED_WIDTH).call(as_tensor(vectors))
        np.savetxt(self.folder / "vectors.tsv", reduced, "%.4g", "\t")
        table = {
            "cluster": [names[cluster] for cluster in assignment.clusters[rows]],
            "sample": [
                samples.values[r][:80] if samples.kind == "texts" else samples.id_of(r)
                for r in rows
            ],
        }
        if samples.labels is not None:
            table["label"] = [str(label) for label in samples.labels[rows]]
        lines = [list(table), *zip(*table.values(), strict=True)]
        text = "\n".join(
            "\t".join(escape_formula(" ".join(cell.split())) for cell in line) for line in lines
        )
        (self.folder / "metadata.tsv").write_text(text + "\n", encoding="utf-8")
        config = 'tensor_name: "samples" tensor_path: "vectors.tsv" metadata_path: "metadata.tsv"'
        if tiles is not None:
            columns = int(np.ceil(len(tiles) ** 0.5))
            Image.fromarray(_sheet(tiles, columns, columns)).save(self.folder / "sprites.jpg")
            config += (
                f' sprite {{ image_path: "sprites.jpg" single_image_dim: {[SPRITE_SIDE] * 2} }}'
            )
        (self.folder / "projector_config.pbtxt").write_text(f"embeddings {{ {config} }}\n")


def _sheet(tiles: np.ndarray, n_columns: int, n_rows: int = 1) -> np.ndarray:
    """The tiles in a grid, with white where there are too few."""
    grid = np.full((n_rows * n_columns, *tiles.shape[1:]), 255, np.uint8)
    grid[: len(tiles)] = tiles
    return np.vstack([np.hstack(list(row)) for row in np.split(grid, n_rows)])
