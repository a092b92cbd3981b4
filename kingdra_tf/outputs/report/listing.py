"""The samples that the page holds, as lists with an entry for each."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kingdra_tf.arrays import chunks, sample_rows
from kingdra_tf.encoders.scaler import Scaler
from kingdra_tf.graph.partitions import group_means
from kingdra_tf.model.results import Assignment
from kingdra_tf.outputs.report import columns, pictures
from kingdra_tf.outputs.report.map_layout import map_positions
from kingdra_tf.outputs.report.script_data import script_json
from kingdra_tf.outputs.report.selection import rows_by_priority

MAX_ROWS = 100_000
MAX_NAME_BYTES = 10_000_000  # For ids, links and labels, which cannot be cut short.
SCALER_ROWS = 5_000
STEPS = 10_000  # Places and ranks are written as whole numbers up to this.


def list_samples(
    assignment: Assignment, scaler: Scaler | None, page: Path, max_bytes: int
) -> tuple[dict[str, Any], list[str]]:
    """The lists, in at most `max_bytes` of JSON; and sentences on what was left out."""
    samples = assignment.samples
    is_images = samples.kind == "images"
    only_thumbnails = is_images and samples.files is None
    rows = rows_by_priority(assignment, pictures.MAX_THUMBNAILS if only_thumbnails else MAX_ROWS)
    while (size := len(script_json(names := _names(assignment, rows, page)))) > MAX_NAME_BYTES:
        rows = rows[: int(0.95 * len(rows) * MAX_NAME_BYTES / size)]
    listing = names | _results(assignment, rows, scaler)
    room = max_bytes - len(script_json(listing))

    listing["columns"], left_out = columns.shown_columns(
        samples, rows, room // 4 if is_images else room
    )
    listing["layout"] = (
        "images" if is_images else "texts" if columns.main_text(samples) else "table"
    )
    if is_images:
        room -= len(script_json(listing["columns"]))
        readable = assignment.clusters[rows] >= 0
        listing["areTiny"] = pictures.are_tiny(samples.values, rows[readable])
        made = pictures.thumbnails(samples.values, rows, readable, room)
        listing["thumbnails"] = made
        if len(made) < len(rows):
            left_out.append(
                f"{len(rows) - len(made):,} images have no thumbnail, "
                "and show only where their own files are at hand."
            )
    if len(rows) < len(samples):
        left_out.insert(
            0,
            f"This page holds {len(rows):,} of the {len(samples):,} samples: some from every "
            "cluster, with extra room for the doubtful ones and those that fit none. The clusters' "
            "sizes count them all, and assignments.csv lists them all.",
        )
    return listing, left_out


def _names(assignment: Assignment, rows: np.ndarray, page: Path) -> dict[str, Any]:
    samples = assignment.samples
    names: dict[str, Any] = {"row": rows.tolist()}
    if samples.ids is not None:
        names["id"] = [samples.ids[row] for row in rows]
        repeats = pd.Series(samples.ids, dtype=object).duplicated(keep=False).to_numpy()
        names["sharesId"] = repeats[rows].astype(int).tolist()
    if samples.labels is not None:
        names["label"] = ["" if x is None else str(x) for x in samples.labels[rows].tolist()]
    if samples.files is not None and len(rows):
        names["folder"], names["file"] = pictures.links([samples.files[row] for row in rows], page)
    return names


def _results(assignment: Assignment, rows: np.ndarray, scaler: Scaler | None) -> dict[str, Any]:
    """What the model says of each row, and its place on the map: -1 for one with no content."""
    has_content = assignment.clusters[rows] >= 0
    places, centrality = np.full((len(rows), 2), -1), np.full(len(rows), 2 * STEPS)
    if has_content.any():
        clusters = assignment.clusters[rows[has_content]]
        scaled = _scaled(assignment.vectors, rows[has_content], scaler)
        places[has_content] = STEPS * map_positions(scaled, clusters)
        scaled -= group_means(scaled, clusters)[clusters]
        off_centre = pd.Series(np.einsum("ij,ij->i", scaled, scaled))
        off_centre[assignment.outliers[rows[has_content]]] = np.inf
        centrality[has_content] = STEPS * off_centre.groupby(clusters).rank("first", pct=True)
    typicality = pd.Series(assignment.typicality[rows]).rank(pct=True, na_option="top")
    return {
        "levels": assignment.levels[rows].T.tolist(),
        # Rounded down, so that 79.9% is not listed among "80% or more".
        "confidence": (100 * np.nan_to_num(assignment.confidence[rows])).astype(int).tolist(),
        "outlier": assignment.outliers[rows].astype(int).tolist(),
        "typicality": (STEPS * typicality).astype(int).tolist(),
        "offCentre": centrality.tolist(),
        "x": places[:, 0].tolist(),
        "y": places[:, 1].tolist(),
    }


def _scaled(vectors: np.ndarray, rows: np.ndarray, scaler: Scaler | None) -> np.ndarray:
    scaler = scaler or Scaler.fit(np.asarray(vectors[rows[sample_rows(len(rows), SCALER_ROWS)]]))
    return np.concatenate([scaler.apply(np.asarray(vectors[part])) for part in chunks(rows)])
