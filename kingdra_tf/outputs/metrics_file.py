"""`metrics.json`, and the summary that the terminal shows from it."""

import dataclasses
import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from kingdra_tf import metrics
from kingdra_tf.model.results import Assignment, Summary
from kingdra_tf.outputs import cluster_tables
from kingdra_tf.runtime.files import atomic_write
from kingdra_tf.runtime.progress import duration

NAME = "metrics.json"  # Written last: its presence means that the run finished.
LISTED = 10


def write(
    folder: Path,
    summary: Summary,
    assignment: Assignment,
    seconds: dict[str, float],
    new_clusters: list[dict[str, Any]],
) -> None:
    samples, clusters, n_clusters = assignment.samples, assignment.clusters, len(summary.names)
    figures = {
        "n_samples": len(samples),
        "n_clusters": len(summary.clusters),
        "agreement": summary.rounds[-1]["agreement"],
        **metrics.scores(samples.labels, clusters),
        "trust": {"level": summary.trust.level, "verdict": summary.trust.verdict}
        | dataclasses.asdict(summary.trust),
        "outlier_share": float(assignment.outliers.mean()),
        "possible_new_clusters": new_clusters,
        "levels": [int(np.count_nonzero(level.sizes)) for level in summary.levels],
        "answer_level": summary.answer_level + 1,
        "changes": summary.changes,
        "confident_share": assignment.confident_share,
        "other_cluster_counts": summary.other_counts,
        "names": summary.names,
        "sizes": np.bincount(clusters[clusters >= 0], minlength=n_clusters).tolist(),
        "unreadable": [samples.id_of(row) for row in np.flatnonzero(clusters < 0).tolist()],
        "features": summary.features,
        "notes": samples.notes + summary.notes,
        "rounds": summary.rounds,
        "seconds": seconds | {"total": round(sum(seconds.values()), 3)},
        "settings": summary.settings,
    }
    with atomic_write(folder / NAME) as draft:
        draft.write_text(json.dumps(figures, indent=1) + "\n")


def terminal_summary(folder: Path, reused_model: bool) -> str:
    figures: dict[str, Any] = json.loads((folder / NAME).read_text())
    n_clusters, took = figures["n_clusters"], duration(figures["seconds"]["total"])
    count = f"{n_clusters:,} cluster{'s' * (n_clusters != 1)}"
    lines = [f"\n{figures['n_samples']:,} samples in {count}, in {took}.", *_cluster_lines(figures)]
    if not reused_model:
        lines += _change_lines(figures["changes"])
    lines += _trust_lines(figures, reused_model)
    return "\n".join(
        [*lines, f"Assignments: {folder / 'assignments.csv'}", f"Report: {folder / 'report.html'}"]
    )


def _cluster_lines(figures: dict[str, Any]) -> list[str]:
    sizes, names, unreadable = figures["sizes"], figures["names"], figures["unreadable"]
    largest = sorted((c for c, size in enumerate(sizes) if size), key=lambda c: -sizes[c])
    lines = [_cluster_line(cluster, sizes[cluster], names[cluster]) for cluster in largest[:LISTED]]
    if len(largest) > LISTED:
        lines.append(f"  and {len(largest) - LISTED} more; see {cluster_tables.CLUSTERS}")
    if len(figures["levels"]) > 1:
        counts = ", ".join(f"{n} (level_{i})" for i, n in enumerate(figures["levels"], start=1))
        lines.append(f"Groups at each level, coarse to fine: {counts}.")
    if unreadable:
        shown = ", ".join(unreadable[:LISTED]) + (", ..." if len(unreadable) > LISTED else "")
        lines.append(f"{len(unreadable):,} blank or unreadable sample(s) have cluster -1: {shown}")
    return lines


def _change_lines(changes: list[dict[str, Any]]) -> list[str]:
    if not changes:
        return []
    count = Counter(change["status"] for change in changes)
    new = [change for change in changes if change["status"] == "new"][:LISTED]
    return [
        f"Clusters against the previous model: {count['kept']} kept, {count['gone']} gone, "
        f"{count['new']} new{':' if new else '.'}",
        *(_cluster_line(change["cluster"], change["size"], change["name"]) for change in new),
    ]


def _trust_lines(figures: dict[str, Any], reused_model: bool) -> list[str]:
    trust, misfits = figures["trust"], f"{figures['outlier_share']:.1%}"
    verdict = " ".join([trust["verdict"], *trust["caveats"], f"Trust score: {trust['score']:.2f}."])
    lines = [f"When the model was trained: {verdict}" if reused_model else verdict]
    if figures["n_clusters"] > 1:  # With one cluster, confidence says nothing.
        lines.append(
            f"{figures['confident_share']:.0%} of the samples have a confidence of 80% or more, "
            f"and {misfits} fit no cluster."
        )
    else:
        lines.append(f"{misfits} of the samples are outliers.")
    for found in figures["possible_new_clusters"][:LISTED]:
        about = f" ({found['name']})" if found["name"] else ""
        lines.append(
            f"Possible new cluster: {found['size']:,} samples{about}, "
            f"such as {', '.join(found['examples'])}."
        )
    if "accuracy" in figures:
        lines.append(
            "True labels: accuracy {accuracy:.1%}, NMI {nmi:.3f}, ARI {ari:.3f}.".format(**figures)
        )
    return lines


def _cluster_line(cluster: int, size: int, name: str) -> str:
    return f"  {cluster:>2}: {size:>7,}  {'' if name == str(cluster) else name}".rstrip()
