"""Picking and fitting the encoder for some samples."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kingdra_tf.arrays import sample_rows
from kingdra_tf.data import roles
from kingdra_tf.data.cells import as_strings, find_column
from kingdra_tf.data.images import Images
from kingdra_tf.data.samples import Samples
from kingdra_tf.encoders.base import Encoder
from kingdra_tf.encoders.gradients import GradientEncoder
from kingdra_tf.encoders.images import PixelEncoder
from kingdra_tf.encoders.photos import PhotoEncoder
from kingdra_tf.encoders.tables import TableEncoder
from kingdra_tf.encoders.texts import TextEncoder
from kingdra_tf.encoders.vectors import VectorEncoder
from kingdra_tf.errors import InputError
from kingdra_tf.runtime.context import RunContext

SMALL_SIDE, PROBED_IMAGES = 64, 64
MAX_PIXEL_VALUES = 3 * 128**2


def fit_encoder(samples: Samples, name: str, context: RunContext) -> tuple[Encoder, str | None]:
    """The fitted encoder, and the table column it reads if it reads just one of text."""
    if samples.kind == "vectors":
        if name not in ("auto", "none"):
            raise InputError(f"Rows of numbers take encoder auto or none; got {name!r}.")
        rows = samples.values
        return (VectorEncoder.fit(rows) if name == "auto" else VectorEncoder(rows.shape[1])), None
    if samples.kind == "images":
        return _for_images(samples.values, name), None
    if samples.kind == "texts":
        return TextEncoder.fit(samples.values, name, context), samples.column
    role_of = roles.assign_roles(samples.values, samples.column, samples.chosen)
    context.note(roles.explain(role_of))
    first, *others = (column for column, role in role_of.items() if role in roles.USED)
    if not others and role_of[first] == "text":
        return TextEncoder.fit(as_strings(samples.values[first]), name, context), first
    return TableEncoder.fit(samples.values, role_of, name, context), None


def conform_samples(encoder: Encoder, column: str | None, samples: Samples) -> Samples:
    """The samples in the form that the encoder takes, or an error that says how they differ."""
    if samples.kind == "table" and encoder.kind == "texts" and column:
        texts = as_strings(samples.values[find_column(column, samples.values)])
        return replace(samples, kind="texts", values=texts, column=column)
    if samples.kind != encoder.kind:
        raise InputError(
            f"The model takes {encoder.kind}; got {samples.kind} ({samples.describe()})."
        )
    if isinstance(encoder, TableEncoder):
        # What a comma in a number means shows in the whole column, and may not in a block of it.
        return replace(samples, values=pd.DataFrame(encoder.columns_of(samples.values)))
    return samples


def _for_images(images: Images, name: str) -> Encoder:
    loaded = (images.load(row) for row in sample_rows(len(images), PROBED_IMAGES))
    probed = [(p.shape, np.ptp(p, axis=-1).max() <= 8) for p in loaded if p is not None]
    if not probed:
        raise InputError(f"None of the {len(images)} images tried could be read.")
    shapes, grey = zip(*probed, strict=True)
    if name in ("pixels", "none"):
        shape = max(shapes, key=shapes.count)
        if np.prod(shape) > MAX_PIXEL_VALUES:
            raise InputError(f"Raw pixels are limited to {MAX_PIXEL_VALUES:,} values; got {shape}.")
        return PixelEncoder(shape)
    if name == "auto":
        name = "gradients" if all(grey) and np.max(shapes) <= SMALL_SIDE else "dinov2-small"
    return GradientEncoder.fit(images) if name == "gradients" else PhotoEncoder.from_preset(name)
