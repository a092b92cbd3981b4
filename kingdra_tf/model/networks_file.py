"""The encoder and the members as one Keras file, opened without running anything from it."""

import json
import zipfile
from pathlib import Path
from typing import Any

import keras

from kingdra_tf.encoders.text_presets import require_tensorflow_text
from kingdra_tf.errors import InputError
from kingdra_tf.model.assigner import Assigner

# Keras's safe mode still lets a file name any of Keras's classes and functions, and some of those
# read other files or the network. Only these, and the layers of the two packages, are let through.
PLAIN_VALUES = {"__tuple__", "DTypePolicy"}
PLAIN_MODULES = {"keras.initializers", "keras.regularizers"}
PACKAGES = ("kingdra_tf>", "keras_hub>")


def save(path: Path, assigner: Assigner) -> None:
    keras.saving.save_model(assigner, path)


def load(path: Path) -> Assigner:
    with zipfile.ZipFile(path) as archive:
        json.loads(archive.read("config.json"), object_hook=_require_known)
    return keras.saving.load_model(path, compile=False, safe_mode=True)


def _require_known(entry: dict[str, Any]) -> dict[str, Any]:
    if "class_name" not in entry or entry["class_name"] in PLAIN_VALUES:
        return entry
    name = entry.get("registered_name") or ""
    if name.startswith("keras_hub>"):
        import keras_hub  # noqa: F401 - registers its classes

        if name.endswith("Tokenizer"):
            require_tensorflow_text()
    known = name.startswith(PACKAGES) and keras.saving.get_registered_object(name)
    if entry["class_name"] == "function" or not (known or entry.get("module") in PLAIN_MODULES):
        raise InputError(
            f"The model names {entry['class_name']!r}, which no Kingdra model holds. "
            "It was not opened."
        )
    return entry
