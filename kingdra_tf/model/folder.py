"""The saved model: a folder of JSON and arrays, with no pickle and no code.

The format is frozen: `tests/models/` holds folders that every release must open. A change needs a
new version here, a migration in `load`, and new folders beside the old ones.
"""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from kingdra_tf.data.column import Column
from kingdra_tf.errors import InputError
from kingdra_tf.model import migration, networks_file
from kingdra_tf.model.assigner import Assigner
from kingdra_tf.model.results import Level, Summary, TrainingRows
from kingdra_tf.model.trust import Trust
from kingdra_tf.runtime.files import atomic_write, require_replaceable

FORMAT_VERSION = 2
DESCRIPTION, NETWORKS, TRAINING_ROWS = "kingdra.json", "networks.keras", "training_rows.npz"


def save(folder: Path, assigner: Assigner, summary: Summary, rows: TrainingRows) -> None:
    require_replaceable(folder, {DESCRIPTION, NETWORKS, TRAINING_ROWS})
    with atomic_write(folder) as draft:
        draft.mkdir()
        networks_file.save(draft / NETWORKS, assigner)
        np.savez(draft / TRAINING_ROWS, **vars(rows))
        description = {"format_version": FORMAT_VERSION, "sha256": _digests(draft)}
        # The clusters' names stand at the top, where a user may edit them.
        description |= {"names": summary.names} | dataclasses.asdict(summary)
        del description["levels"][summary.answer_level]["names"]  # type: ignore[index]
        (draft / DESCRIPTION).write_text(json.dumps(description, indent=1, default=np.generic.item))


def load(folder: Path) -> tuple[Assigner, Summary, TrainingRows]:
    if not (folder / DESCRIPTION).is_file():
        hint = f" Try {folder / 'model'}." if (folder / "model" / DESCRIPTION).is_file() else ""
        raise InputError(f"{folder} is not a saved model: it has no {DESCRIPTION}.{hint}")
    try:
        description = json.loads((folder / DESCRIPTION).read_text(encoding="utf-8"))
        version = description.pop("format_version")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade kingdra_tf."
            )
        recorded = description.pop("sha256")
        if changed := [name for name, found in _digests(folder).items() if found != recorded[name]]:
            raise ValueError(f"{changed[0]} is not the file that was saved.")
        assigner, n_names = networks_file.load(folder / NETWORKS), len(description["names"])
        n_clusters = assigner.ladder.sizes[-1] if version == 1 else assigner.n_numbers
        if n_names != n_clusters:
            raise ValueError(f"it has {n_names} names for {n_clusters} clusters.")
        with np.load(folder / TRAINING_ROWS) as stored:
            rows = dict(stored)
        if version == 1:
            return migration.from_format_1(description, assigner, rows)
        return assigner, _summary(description), TrainingRows(**rows)
    except InputError:
        raise
    except Exception as error:  # JSON, zip, HDF5 and Keras each report damage in their own way.
        raise InputError(f"The model in {folder} is damaged: {str(error)[:300]}") from None


def _summary(plain: dict[str, Any]) -> Summary:
    plain["levels"][plain["answer_level"]]["names"] = plain.pop("names")
    plain["levels"] = [Level(**level) for level in plain["levels"]]
    plain["schema"] = [Column(**column) for column in plain["schema"]]
    plain["trust"] = Trust(**plain["trust"] | {"caveats": tuple(plain["trust"]["caveats"])})
    return Summary(**plain)


def _digests(folder: Path) -> dict[str, str]:
    return {
        name: hashlib.sha256((folder / name).read_bytes()).hexdigest()
        for name in (NETWORKS, TRAINING_ROWS)
    }
