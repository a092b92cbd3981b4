"""The saved model: a folder of JSON and arrays, with no pickle and no code.

The format is frozen: `tests/models/` holds folders that every release must open. A change needs a
new version here, a migration in `load`, and new folders beside the old ones.
"""

import dataclasses
import hashlib
import json
from pathlib import Path

import numpy as np

from kingdra_tf.data.column import Column
from kingdra_tf.errors import InputError
from kingdra_tf.model import migration, networks_file
from kingdra_tf.model.assigner import Assigner
from kingdra_tf.model.results import Level, Summary
from kingdra_tf.model.trust import Trust
from kingdra_tf.recipes import PAPER_HANDLING
from kingdra_tf.runtime.files import atomic_write, require_replaceable

FORMAT_VERSION = 1
DESCRIPTION, NETWORKS, TRAINING_ROWS = "kingdra.json", "networks.keras", "training_rows.npz"


def save(
    folder: Path, assigner: Assigner, summary: Summary, labels: np.ndarray, confidence: np.ndarray
) -> None:
    require_replaceable(folder, {DESCRIPTION, NETWORKS, TRAINING_ROWS})
    with atomic_write(folder) as draft:
        draft.mkdir()
        networks_file.save(draft / NETWORKS, assigner)
        np.savez(draft / TRAINING_ROWS, labels=labels, confidence=confidence)
        description = {"format_version": FORMAT_VERSION, "sha256": _digests(draft)}
        description |= dataclasses.asdict(summary)
        (draft / DESCRIPTION).write_text(json.dumps(description, indent=1, default=np.generic.item))


def load(folder: Path) -> tuple[Assigner, Summary, np.ndarray, np.ndarray]:
    if not (folder / DESCRIPTION).is_file():
        hint = f" Try {folder / 'model'}." if (folder / "model" / DESCRIPTION).is_file() else ""
        raise InputError(f"{folder} is not a saved model: it has no {DESCRIPTION}.{hint}")
    try:
        description = json.loads((folder / DESCRIPTION).read_text())
        version = description.pop("format_version")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade kingdra_tf."
            )
        recorded = description.pop("sha256")
        if changed := [name for name, found in _digests(folder).items() if found != recorded[name]]:
            raise ValueError(f"{changed[0]} is not the file that was saved.")
        if description["settings"]["start"] == "random":
            description["settings"] = PAPER_HANDLING | description["settings"]
        assigner = networks_file.load(folder / NETWORKS)
        if "names" in description:
            description = migration.summary_from_version_1(description, assigner, folder)
        trust = description["trust"]
        description["trust"] = Trust(**trust | {"caveats": tuple(trust.get("caveats", ()))})
        description["levels"] = [Level(**level) for level in description["levels"]]
        description["schema"] = [Column(**column) for column in description["schema"]]
        summary = Summary(**description)
        if len(summary.names) != assigner.n_clusters:
            raise ValueError(
                f"it has {len(summary.names)} names for {assigner.n_clusters} clusters."
            )
        with np.load(folder / TRAINING_ROWS) as rows:
            return assigner, summary, rows["labels"], rows["confidence"]
    except InputError:
        raise
    except Exception as error:  # JSON, zip, HDF5 and Keras each report damage in their own way.
        raise InputError(f"The model in {folder} is damaged: {str(error)[:300]}") from None


def _digests(folder: Path) -> dict[str, str]:
    return {
        name: hashlib.sha256((folder / name).read_bytes()).hexdigest()
        for name in (NETWORKS, TRAINING_ROWS)
    }
