"""The saved model: a folder of JSON and arrays, with no pickle and no code."""

import dataclasses
import json
from pathlib import Path

import keras
import numpy as np

from kingdra_tf.assigner import Assigner
from kingdra_tf.errors import InputError
from kingdra_tf.files import require_replaceable, whole
from kingdra_tf.results import Summary
from kingdra_tf.trust import Trust

FORMAT_VERSION = 1
DESCRIPTION, NETWORKS, TRAINING_ROWS = "kingdra.json", "networks.keras", "training_rows.npz"


def save(
    folder: Path, assigner: Assigner, summary: Summary, labels: np.ndarray, confidence: np.ndarray
) -> None:
    require_replaceable(folder, {DESCRIPTION, NETWORKS, TRAINING_ROWS})
    description = {"format_version": FORMAT_VERSION, **dataclasses.asdict(summary)}
    with whole(folder) as draft:
        draft.mkdir()
        save_networks(draft, assigner)
        np.savez(draft / TRAINING_ROWS, labels=labels, confidence=confidence)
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
        summary = Summary(**description | {"trust": Trust(**description["trust"])})
        with np.load(folder / TRAINING_ROWS) as rows:
            return load_networks(folder), summary, rows["labels"], rows["confidence"]
    except InputError:
        raise
    except Exception as error:  # JSON, zip, HDF5 and Keras each report damage in their own way.
        raise InputError(f"The model in {folder} is damaged: {str(error)[:300]}") from None


def save_networks(folder: Path, assigner: Assigner) -> None:
    keras.saving.save_model(assigner, folder / NETWORKS)


def load_networks(folder: Path) -> Assigner:
    return keras.saving.load_model(folder / NETWORKS, compile=False, safe_mode=True)
