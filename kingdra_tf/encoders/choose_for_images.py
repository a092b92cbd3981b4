"""Picking and fitting the encoder for some images."""

import numpy as np

from kingdra_tf.arrays import sample_rows
from kingdra_tf.data.images import Images
from kingdra_tf.encoders.base import Encoder
from kingdra_tf.encoders.gradients import GradientEncoder
from kingdra_tf.encoders.images import PixelEncoder
from kingdra_tf.encoders.photos import PhotoEncoder
from kingdra_tf.errors import InputError
from kingdra_tf.runtime.context import RunContext

SMALL_SIDE, PROBED_IMAGES = 64, 64
MAX_PIXEL_VALUES = 3 * 128**2


def fit_image_encoder(images: Images, name: str, context: RunContext) -> Encoder:
    for note in images.notes():
        context.note(note)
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
