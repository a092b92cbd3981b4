"""Opening models that earlier releases saved."""

from pathlib import Path
from typing import Any

import numpy as np

from kingdra_tf.model.assigner import Assigner


def summary_from_version_1(old: dict[str, Any], assigner: Assigner, folder: Path) -> dict[str, Any]:
    names, column = old.pop("names"), old.pop("column")
    del old["other_counts"]
    with np.load(folder / "training_rows.npz") as rows:
        labels = rows["labels"]
    sizes = np.bincount(labels[labels >= 0], minlength=len(names)).tolist()
    kinds = {column: "text"} if column else {}
    if assigner.encoder.kind == "table":
        kinds = {name: "number" for name, *_ in assigner.encoder.numbers}
        kinds |= {name: "category" for name, _ in assigner.encoder.categories}
        kinds |= dict.fromkeys(assigner.encoder.texts, "text")
    none = [-1] * len(names)
    level = {
        "names": names,
        "parents": none,
        "sizes": sizes,
        "quality": [0.5] * len(names),
        "traits": [[] for _ in names],
    }
    schema = [{"name": name, "kind": kind, "role": "feature"} for name, kind in kinds.items()]
    return old | {
        "levels": [level],
        "answer_level": 0,
        "nearest": none,
        "retired": [],
        "user_named": [],
        "changes": [],
        "schema": schema,
    }
