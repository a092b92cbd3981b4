"""`metrics.json`, and the summary that the terminal shows from it."""

import dataclasses
import json
from collections import Counter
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
    n_clusters, unreadable = figures["n_clusters"], figures["unreadable"]
    took = duration(figures["seconds"]["total"])
    lines = [f"\n{figures['n_samples']:,} samples in {n_clusters} clusters, in {took}."]
    filled = [(c, size) for c, size in enumerate(figures["sizes"]) if size]
    for cluster, size in filled[:LISTED]:
        lines.append(f"  {cluster:>2}: {size:>7,}  {_name(figures['names'], cluster)}".rstrip())
    if len(filled) > LISTED:
        lines.append(f"  and {len(filled) - LISTED} more")
    if len(figures["levels"]) > 1:
        counts = ", ".join(map(str, figures["levels"]))
        lines.append(f"Nested levels have {counts} clusters; see the level_ columns.")
    if figures["changes"] and not reused_model:
        count = Counter(change["status"] for change in figures["changes"])
        lines.append(
            f"Against the previous model: {count['kept']} clusters kept, "
            f"{count['new']} new, {count['gone']} gone."
        )
    if unreadable:
        shown = ", ".join(unreadable[:LISTED]) + (", ..." if len(unreadable) > LISTED else "")
        lines.append(f"{len(unreadable):,} blank or unreadable sample(s) have cluster -1: {shown}")
    trust = figures["trust"]
    verdict = " ".join([trust["verdict"], *trust["caveats"], f"Trust score: {trust['score']:.2f}."])
    lines.append(f"When the model was trained: {verdict}" if reused_model else verdict)
    lines.append(
        f"{figures['confident_share']:.0%} of the samples have a confidence of 80% or more, and "
        f"{figures['outlier_share']:.1%} fit no cluster."
    )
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
    return "\n".join(
        [*lines, f"Assignments: {folder / 'assignments.csv'}", f"Report: {folder / 'report.html'}"]
    )


def _name(names: list[str], cluster: int) -> str:
    return "" if names[cluster] == str(cluster) else names[cluster]
