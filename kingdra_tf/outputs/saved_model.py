"""The SavedModel: raw samples in, and all that `Assigner.outputs` says of them out."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf

from kingdra_tf.encoders.images import ImageEncoder
from kingdra_tf.model.assigner import Assigner
from kingdra_tf.outputs.image_bytes import encode_files
from kingdra_tf.runtime.files import atomic_write, require_replaceable

SAVED_MODEL_FILES = {"saved_model.pb", "fingerprint.pb", "variables", "assets"}


def write(folder: Path, assigner: Assigner) -> None:
    require_replaceable(folder, SAVED_MODEL_FILES)
    encoder, specs = assigner.encoder, assigner.encoder.input_specs()

    def signature(encode: Callable[..., tf.Tensor], named: dict[str, tf.TensorSpec]) -> Any:
        def serve(*tensors: tf.Tensor) -> dict[str, tf.Tensor]:
            return assigner.outputs(encode(*tensors))

        inputs = [tf.TensorSpec(spec.shape, spec.dtype, name) for name, spec in named.items()]
        return tf.function(serve, autograph=False).get_concrete_function(*inputs)

    if isinstance(specs, dict):
        named = dict(zip(input_names(list(specs)), specs.values(), strict=True))
        default = signature(
            lambda *columns: encoder.call(dict(zip(specs, columns, strict=True))), named
        )
    else:
        default = signature(encoder.call, {"inputs": specs})
    signatures = {"serving_default": default}
    if isinstance(encoder, ImageEncoder):
        files = {"inputs": tf.TensorSpec((None,), tf.string)}
        signatures["from_bytes"] = signature(lambda data: encode_files(data, encoder), files)

    # Only the variables that prediction reads are kept, which leaves the decoders out.
    module = tf.Module()
    module.read_variables = list(
        {id(v): v for f in signatures.values() for v in f.variables}.values()
    )
    module.tokenizers = [
        part
        for part in tf.train.TrackableView(encoder).descendants()
        if isinstance(part, tf.saved_model.experimental.TrackableResource)
    ]
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    with atomic_write(folder) as draft:
        tf.saved_model.save(module, str(draft), signatures, options)


def input_names(columns: list[str]) -> list[str]:
    """Column names as signature inputs: all but ASCII letters and digits becomes `_`."""
    names: list[str] = []
    for column in columns:
        name = re.sub("[^A-Za-z0-9]", "_", column)
        name = name if name[:1].isalpha() else f"column_{name}"
        while name.lower() in map(str.lower, names):
            name += "_"
        names.append(name)
    return names
