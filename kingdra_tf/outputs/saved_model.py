"""The SavedModel: raw samples in, `cluster` and `probabilities` out."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf

from kingdra_tf.encoders.images import ImageEncoder
from kingdra_tf.model.assigner import Assigner
from kingdra_tf.runtime.files import atomic_write, require_replaceable

SAVED_MODEL_FILES = {"saved_model.pb", "fingerprint.pb", "variables", "assets"}
EXIF_BYTES = 8192
# The start of the EXIF orientation entry in each byte order, and where its value follows.
ORIENTATION_TAGS = (
    (b"\x01\x12\x00\x03\x00\x00\x00\x01", 9),
    (b"\x12\x01\x03\x00\x01\x00\x00\x00", 8),
)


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
        signatures["from_bytes"] = signature(
            lambda data: encoder.embed(_decode(data, encoder)), files
        )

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


def _decode(files: tf.Tensor, encoder: ImageEncoder) -> tf.Tensor:
    """JPEG, PNG, GIF or BMP files of any sizes to upright images of the encoder's size."""

    def decode_one(data: tf.Tensor) -> tf.Tensor:
        pixels = tf.cond(
            tf.io.is_jpeg(data),
            lambda: tf.io.decode_jpeg(data, channels=3, dct_method="INTEGER_ACCURATE"),
            lambda: tf.io.decode_image(data, expand_animations=False),
        )
        turn = _orientation(data)
        pixels = tf.cond(turn > 4, lambda: tf.transpose(pixels, (1, 0, 2)), lambda: pixels)
        flips = [tf.reduce_any(turn == values) for values in ((3, 4, 7, 8), (2, 3, 6, 7))]
        return encoder.resize(tf.reverse(pixels, tf.where(flips)[:, 0])[None])[0]

    return tf.map_fn(decode_one, files, fn_output_signature=tf.TensorSpec(encoder.shape, tf.uint8))


def _orientation(data: tf.Tensor) -> tf.Tensor:
    """The EXIF orientation, 1 to 8, which TensorFlow's decoders ignore."""
    windows = tf.strings.substr(
        data + b" " * EXIF_BYTES, tf.range(EXIF_BYTES), tf.fill([EXIF_BYTES], 10)
    )
    found = [
        tf.io.decode_raw(
            windows[tf.strings.substr(windows, 0, 8) == tag], tf.uint8, fixed_length=10
        )[:, at]
        for tag, at in ORIENTATION_TAGS
    ]
    return tf.cast(tf.concat([*found, tf.ones(1, tf.uint8)], axis=0)[0], tf.int32)
