"""How the report shows one sample, and what sets a cluster apart, for each kind of data."""

import base64
import io
from typing import Any

import numpy as np
import pandas as pd

from kingdra_tf.arrays import sample_rows
from kingdra_tf.data.cells import as_string
from kingdra_tf.data.roles import category_names
from kingdra_tf.encoders.base import Encoder
from kingdra_tf.encoders.tables import TableEncoder
from kingdra_tf.encoders.texts import TextEncoder
from kingdra_tf.model.keywords import keywords
from kingdra_tf.model.results import Assignment

THUMBNAIL_SIDE, TEXT_CHARACTERS, SHOWN_COLUMNS, TRAITS = 80, 240, 6, 5
DESCRIBED_ROWS, DESCRIBED_COLUMNS = 20_000, 64


def shorten(text: str, length: int) -> str:
    text = " ".join(text[: 4 * length].split())
    return text if len(text) <= length else text[: length - 1] + "…"


def previews(
    assignment: Assignment, encoder: Encoder, rows: list[int]
) -> dict[int, dict[str, Any]]:
    """For each row, its id, cluster and confidence, and an `image` or a `text`."""
    samples = assignment.samples
    if samples.kind == "images":
        shown = [{"image": _data_uri(samples.values.preview(row, THUMBNAIL_SIDE))} for row in rows]
    else:
        shown = [
            {"text": shorten(text, TEXT_CHARACTERS)}
            for text in _as_texts(assignment, encoder, rows)
        ]
    return {
        row: content
        | {
            "id": f"row {row}" if samples.ids is None else shorten(samples.ids[row], 80),
            "cluster": int(assignment.clusters[row]),
            "confidence": round(float(assignment.confidence[row]), 2),
        }
        for row, content in zip(rows, shown, strict=True)
    }


def _data_uri(image: Any) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=70, optimize=True)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()


def _as_texts(assignment: Assignment, encoder: Encoder, rows: list[int]) -> list[str]:
    values = assignment.samples.values
    if isinstance(encoder, TextEncoder):
        return [
            text.strip() or "(empty)" for text in encoder.cleaned([values[row] for row in rows])
        ]
    if isinstance(encoder, TableEncoder):
        names = [
            *encoder.texts,
            *(name for name in encoder.input_specs() if name not in encoder.texts),
        ]
        columns = encoder.columns_of(values.iloc[rows])
        cells = [[f"{name}: {_cell(v)}" for v in columns[name]] for name in names[:SHOWN_COLUMNS]]
        return [" · ".join(row) for row in zip(*cells, strict=True)]
    first = np.asarray(assignment.vectors[rows, :SHOWN_COLUMNS])
    more = ", …" * (assignment.vectors.shape[1] > SHOWN_COLUMNS)
    return [", ".join(map(_cell, row.tolist())) + more for row in first]


def _cell(value: Any) -> str:
    if isinstance(value, float) and not np.isnan(value):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return shorten(as_string(value), 120) or "(empty)"


def traits(assignment: Assignment, encoder: Encoder, n_clusters: int) -> list[list[str]]:
    """For each cluster, its keywords or the columns in which it differs most from the whole."""
    rows = sample_rows(len(assignment.clusters), DESCRIBED_ROWS)
    values, clusters = assignment.samples.values, assignment.clusters[rows]
    if isinstance(encoder, TextEncoder):
        return keywords(values, assignment.clusters, n_clusters, 8, encoder.cleaned)
    found: list[list[tuple[float, str]]] = [[] for _ in range(n_clusters)]
    columns: dict[str, Any] = {}
    if isinstance(encoder, TableEncoder):
        columns = encoder.columns_of(values.iloc[rows])
        for name in encoder.texts:
            for own, words in zip(
                found, keywords(columns.pop(name), clusters, n_clusters, 4), strict=True
            ):
                own += [(np.inf, ", ".join(words))] if words else []
    elif isinstance(values, np.ndarray) and values.shape[1] <= DESCRIBED_COLUMNS:
        columns = {f"column {i}": column.astype(float) for i, column in enumerate(values[rows].T)}
    for name, column in columns.items():
        describe = _number_traits if isinstance(column, np.ndarray) else _category_traits
        for cluster, strength, text in describe(pd.Series(column), clusters):
            found[cluster].append((strength, f"{shorten(name, 40)} {text}"))
    return [
        [text for strength, text in sorted(own, reverse=True)[:TRAITS] if strength > 0.3]
        for own in found
    ]


def _number_traits(column: pd.Series, clusters: np.ndarray) -> list[tuple[int, float, str]]:
    overall, deviation = float(column.mean()), float(column.std(ddof=0)) or 1.0
    return [
        (
            cluster,
            abs(mean - overall) / deviation,
            f"{'↑' if mean > overall else '↓'} {_cell(mean)} (overall {_cell(overall)})",
        )
        for cluster, mean in column.groupby(clusters).mean().dropna().items()
    ]


def _category_traits(column: pd.Series, clusters: np.ndarray) -> list[tuple[int, float, str]]:
    names = category_names(column)
    shares = pd.crosstab(clusters, names, normalize="index")
    overall = names.value_counts(normalize=True)
    excess = (shares - overall) / np.sqrt(overall * (1 - overall) + 1e-9)
    return [
        (
            cluster,
            excess.at[cluster, name],
            f"is {_cell(name)} for {shares.at[cluster, name]:.0%} (overall {overall[name]:.0%})",
        )
        for cluster, name in excess.idxmax(axis=1).items()
    ]
