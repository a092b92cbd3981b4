"""What the page says of each group at each level, and how the clusters meet the true labels."""

from typing import Any

import numpy as np
import pandas as pd

from kingdra_tf.model.results import Assignment, Summary

MAX_NAME_LENGTH, MAX_TRAIT_LENGTH, MAX_TRAITS = 200, 100, 8
MAX_MATRIX_SIDE, MAX_LABEL_LENGTH = 100, 40


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def describe_levels(summary: Summary, assignment: Assignment) -> list[list[dict[str, Any]]]:
    """For each level, its groups in use. Sizes count the assigned rows, which may be new ones."""
    before = {change["cluster"]: change for change in summary.changes}
    described = []
    for place, level in enumerate(summary.levels):
        labels = assignment.levels[:, place]
        sizes = np.bincount(labels[labels >= 0], minlength=len(level.names))
        is_answer = place == summary.answer_level
        groups = []
        for number in summary.clusters if is_answer else np.flatnonzero(sizes + level.sizes):
            name = level.names[number]
            if name == str(number):
                name = f"{'Cluster' if is_answer else 'Group'} {number}"
            group = {
                "number": int(number),
                "name": shorten(name, MAX_NAME_LENGTH),
                "parent": int(level.parents[number]),
                "size": int(sizes[number]),
                "quality": round(float(np.nan_to_num(level.quality[number])), 2),
                "traits": [shorten(t, MAX_TRAIT_LENGTH) for t in level.traits[number][:MAX_TRAITS]],
            }
            if is_answer:
                group["nearest"] = int(summary.nearest[number])
                if change := before.get(number):
                    group |= {"status": change["status"], "before": int(change["size_before"])}
            groups.append(group)
        described.append(groups)
    return described


def confusion(labels: np.ndarray | None, clusters: np.ndarray) -> dict[str, Any] | None:
    """The largest classes against the largest clusters, ordered so that matches form a diagonal."""
    if labels is None:
        return None
    codes, classes = pd.factorize(labels)
    both = (codes >= 0) & (clusters >= 0)
    if not both.any():
        return None
    codes, clusters = codes[both], clusters[both]
    kept = np.isin(codes, _largest(codes)) & np.isin(clusters, _largest(clusters))
    table = pd.Series(codes[kept]).groupby(clusters[kept]).value_counts().unstack(0, fill_value=0)
    table = table.iloc[np.argsort(table.to_numpy().argmax(axis=1), kind="stable")]
    return {
        "is_whole": bool(kept.all()),
        "clusters": table.columns.tolist(),
        "rows": [
            (shorten(str(classes[code]), MAX_LABEL_LENGTH), counts.tolist())
            for code, counts in table.iterrows()
        ],
    }


def _largest(labels: np.ndarray) -> np.ndarray:
    return np.argsort(-np.bincount(labels), kind="stable")[:MAX_MATRIX_SIDE]
