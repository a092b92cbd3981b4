"""Picking and fitting the encoder for some samples."""

from kingdra_tf.data.samples import Samples
from kingdra_tf.encoders.base import Encoder
from kingdra_tf.encoders.choose_for_images import fit_image_encoder
from kingdra_tf.encoders.tables import TableEncoder
from kingdra_tf.encoders.texts import TextEncoder
from kingdra_tf.encoders.vectors import VectorEncoder
from kingdra_tf.errors import InputError
from kingdra_tf.runtime.context import RunContext


def fit_encoder(samples: Samples, name: str, context: RunContext) -> Encoder:
    """A table must have been through `apply_schema`."""
    if samples.kind == "vectors":
        if name not in ("auto", "none"):
            raise InputError(f"Rows of numbers take encoder auto or none; got {name!r}.")
        rows = samples.values
        return VectorEncoder.fit(rows) if name == "auto" else VectorEncoder(rows.shape[1])
    if samples.kind == "images":
        return fit_image_encoder(samples.values, name, context)
    if samples.kind == "texts":
        return TextEncoder.fit(samples.values, name, context)
    return TableEncoder.fit(samples, name, context)
