"""`metrics.json`, and the summary that the terminal shows from it."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np

from kingdra_tf import metrics
from kingdra_tf.model.results import Assignment, Summary
from kingdra_tf.runtime.files import atomic_write
from kingdra_tf.runtime.progress import duration

NAME = "metrics.json"  # Written last: its presence means that the run finished.
LISTED = 10


def write(
    folder: Path, summary: Summary, assignment: Assignment, seconds: dict[str, float]
) -> None:
    samples, clusters, n_clusters = assignment.samples, assignment.clusters, len(summary.names)
    figures = {
        "n_samples": len(samples),
        "n_clusters": n_clusters,
        "agreement": summary.rounds[-1]["agreement"],
        **metrics.scores(samples.labels, clusters),
        "trust": {"level": summary.trust.level, "verdict": summary.trust.verdict}
        | dataclasses.asdict(summary.trust),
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
    n_clusters, others, unreadable = (
        figures[k] for k in ("n_clusters", "other_cluster_counts", "unreadable")
    )
    took = duration(figures["seconds"]["total"])
    lines = [f"\n{figures['n_samples']:,} samples in {n_clusters} clusters, in {took}."]
    for cluster, (name, size) in enumerate(
        zip(figures["names"][:LISTED], figures["sizes"], strict=False)
    ):
        lines.append(f"  {cluster:>2}: {size:>7,}  {'' if name == str(cluster) else name}".rstrip())
    if n_clusters > LISTED:
        lines.append(f"  and {n_clusters - LISTED} more")
    if others:
        lines.append(f"Other plausible numbers of clusters: {', '.join(map(str, others))}.")
    if unreadable:
        shown = ", ".join(unreadable[:LISTED]) + ", ..." * (len(unreadable) > LISTED)
        lines.append(f"{len(unreadable)} file(s) could not be read, and have cluster -1: {shown}")
    lines.append("When the model was trained: " * reused_model + figures["trust"]["verdict"])
    lines.append(
        f"{figures['confident_share']:.0%} of the samples have a confidence of 80% or more."
    )
    if "accuracy" in figures:
        lines.append(
            "True labels: accuracy {accuracy:.1%}, NMI {nmi:.3f}, ARI {ari:.3f}.".format(**figures)
        )
    return "\n".join(
        [*lines, f"Assignments: {folder / 'assignments.csv'}", f"Report: {folder / 'report.html'}"]
    )
