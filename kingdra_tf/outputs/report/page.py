"""The report: one offline HTML page for looking through the clusters."""

from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from kingdra_tf import metrics
from kingdra_tf.arrays import sample_rows
from kingdra_tf.encoders.scaler import Scaler
from kingdra_tf.errors import InputError
from kingdra_tf.graph.partitions import group_means
from kingdra_tf.graph.separation import nearest_clusters
from kingdra_tf.model.assigner import Assigner
from kingdra_tf.model.results import Assignment, Summary
from kingdra_tf.outputs.report.map_layout import map_positions
from kingdra_tf.outputs.report.previews import previews, shorten, traits
from kingdra_tf.runtime.files import atomic_write

# These bound the page at about 15 MB, with thumbnails of pure noise.
MAP_POINTS, CARD_SAMPLES = 1_500, 1_500
TYPICAL, DOUBTFUL = 8, 4
STUDIED_ROWS, MATRIX_SIDE, LISTED_FILES = 20_000, 100, 20


def write(
    path: Path,
    assigner: Assigner,
    summary: Summary,
    assignment: Assignment,
    edit_command: str | None = None,
) -> None:
    samples, clusters = assignment.samples, assignment.clusters
    readable = np.flatnonzero(clusters >= 0)
    if not len(readable):
        raise InputError(f"None of the {len(samples)} images could be read.")
    sizes = np.bincount(clusters[readable], minlength=assigner.n_clusters)

    # A sample of the rows, with every cluster and the most doubtful rows of each in it.
    by_doubt = readable[np.lexsort((assignment.confidence[readable], clusters[readable]))]
    groups = np.split(by_doubt, np.cumsum(sizes)[:-1])
    ends = np.concatenate(
        [part for group in groups for part in (group[:DOUBTFUL], group[-TYPICAL:])]
    )
    studied = np.union1d(readable[sample_rows(len(readable), STUDIED_ROWS)], ends)
    vectors = np.asarray(assignment.vectors[studied])
    rows = (assigner.scaler or Scaler.fit(vectors)).apply(vectors)
    off_centre = np.linalg.norm(
        rows - group_means(rows, clusters[studied])[clusters[studied]], axis=1
    )
    by_centrality = studied[np.argsort(off_centre, kind="stable")]
    nearest = nearest_clusters(rows, clusters[studied])

    room = min(1.0, CARD_SAMPLES / (np.count_nonzero(sizes) * (TYPICAL + DOUBTFUL)))
    cards: list[dict[str, Any]] = []
    for cluster, own_traits in enumerate(traits(assignment, assigner.encoder, assigner.n_clusters)):
        group = groups[cluster]
        if len(group):
            doubtful = group[: min(int(room * DOUBTFUL), len(group) // 3)].tolist()
            central = by_centrality[clusters[by_centrality] == cluster]
            n_typical = max(
                int(room * TYPICAL), samples.kind != "images" or len(cards) < CARD_SAMPLES
            )
            cards.append(
                {
                    "cluster": cluster,
                    "size": len(group),
                    "confidence": float(assignment.confidence[group].mean()),
                    "nearest": int(nearest[cluster]) if np.count_nonzero(sizes) > 1 else None,
                    "traits": own_traits,
                    "typical": central[~np.isin(central, doubtful)][:n_typical].tolist(),
                    "doubtful": doubtful,
                }
            )

    mapped = sample_rows(len(studied), MAP_POINTS)
    places = map_positions(rows[mapped], clusters[studied[mapped]]).round(4).tolist()
    on_cards = [row for card in cards for part in ("typical", "doubtful") for row in card[part]]
    shown = previews(assignment, assigner.encoder, sorted({*studied[mapped].tolist(), *on_cards}))
    unreadable = np.flatnonzero(clusters < 0)
    titles = [
        f"Cluster {i}" if name == str(i) else f"{i} · {shorten(name, 60)}"
        for i, name in enumerate(summary.names)
    ]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kingdra_tf.outputs.report"), autoescape=True, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    page = environment.get_template("report.html").render(
        samples=samples,
        summary=summary,
        cards=cards,
        shown=shown,
        titles=titles,
        colours=[
            f"hsl({(215 + 137.5 * i) % 360:.0f} 62% {(44, 56, 36)[i % 3]}%)"
            for i in range(len(titles))
        ],
        points=[
            shown[row] | {"x": x, "y": y}
            for row, (x, y) in zip(studied[mapped].tolist(), places, strict=True)
        ],
        confident_share=assignment.confident_share,
        n_unreadable=len(unreadable),
        unreadable=[samples.id_of(row) for row in unreadable[:LISTED_FILES]],
        scores=metrics.scores(samples.labels, clusters),
        matrix=_confusion(samples.labels, clusters),
    )
    with atomic_write(path) as draft:
        draft.write_text(page, encoding="utf-8")


def _confusion(labels: np.ndarray | None, clusters: np.ndarray) -> dict[str, Any] | None:
    """The largest classes against the largest clusters, ordered so that matches form a diagonal."""
    if labels is None:
        return None
    series = pd.Series(labels)
    common = series.isin(series.value_counts().index[:MATRIX_SIDE]).to_numpy()
    kept = common & (clusters >= 0) & (clusters < MATRIX_SIDE)
    if not kept.any():
        return None
    table = pd.crosstab(series[kept].astype(str).to_numpy(), clusters[kept])
    table = table.iloc[np.argsort(table.to_numpy().argmax(axis=1), kind="stable")]
    return {
        "clusters": table.columns.tolist(),
        "rows": [(shorten(label, 40), counts.tolist()) for label, counts in table.iterrows()],
    }
