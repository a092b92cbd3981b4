"""What the image encoders share, and the plainest of them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import chunks
from kingdra_tf.data.images import Images
from kingdra_tf.data.pixels import without_alpha
from kingdra_tf.encoders.base import Encoder, serializable
from kingdra_tf.runtime.progress import Advance, ignore_progress


class ImageEncoder(Encoder):
    """Resizes any image to one `shape`, (height, width, channels), and embeds that.

    Attributes:
        crop: If set, only a central square is kept, with this share of the shorter side.
    """

    kind = "images"
    shape: Sequence[int]
    crop: float | None = None
    interpolation = "bicubic"

    def input_specs(self) -> tf.TensorSpec:
        # The rank is open so that grey images may come with or without a channel axis.
        return tf.TensorSpec(None, tf.uint8)

    def embed(self, images: tf.Tensor) -> tf.Tensor:
        """uint8 [batch, *shape] to [batch, features]."""
        raise NotImplementedError

    def call(self, images: tf.Tensor) -> tf.Tensor:
        return self.embed(self.resize(images))

    def resize(self, images: tf.Tensor) -> tf.Tensor:
        """uint8 [batch, height, width], or with 1 to 4 channels, to uint8 [batch, *shape]."""
        size = tf.shape(images)
        images = without_alpha(tf.reshape(images, (size[0], size[1], size[2], -1)))
        if self.crop:
            kept = self.crop * tf.cast(tf.minimum(size[1], size[2]), tf.float32)
            side = tf.maximum(tf.cast(tf.round(kept), tf.int32), 1)
            images = tf.image.resize_with_crop_or_pad(images, side, side)
        pixels = tf.cast(images, tf.float32)
        if self.shape[2] == 1:
            pixels = tf.reduce_mean(pixels, axis=-1, keepdims=True)
        pixels = tf.image.resize(pixels, tuple(self.shape[:2]), self.interpolation, antialias=True)
        pixels = tf.broadcast_to(pixels, (size[0], *self.shape))  # Grey is repeated.
        resized = tf.cast(tf.round(tf.clip_by_value(pixels, 0, 255)), tf.uint8)
        return tf.ensure_shape(resized, (None, *self.shape))

    def load(self, images: Images, rows: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """The rows' images, resized, and whether each could be read."""
        resized = np.zeros((len(rows), *self.shape), np.uint8)
        readable = np.zeros(len(rows), bool)
        small = defaultdict(dict)  # type: ignore[var-annotated]
        for place, row in enumerate(rows):
            pixels = images.load(row)
            if pixels is None:
                continue
            readable[place] = True
            if pixels.shape == resized.shape[1:] and not self.crop:
                resized[place] = pixels
            elif pixels.size <= 3 * 128**2:  # Small images of one size are resized together.
                small[pixels.shape][place] = pixels
            else:
                resized[place] = self.resize(pixels[None])[0]
        for group in small.values():
            resized[list(group)] = self.resize(np.stack(list(group.values())))
        return resized, readable

    def encode_rows(self, images: Images, rows: Sequence[int]) -> np.ndarray:
        resized, readable = self.load(images, rows)
        return np.where(readable[:, None], self.embed(tf.constant(resized)), np.float32("nan"))

    def encode(self, values: Images, advance: Advance = ignore_progress) -> np.ndarray:
        return np.concatenate(
            [self.encode_rows(values, rows) for rows in chunks(range(len(values)))]
        )


@serializable
class PixelEncoder(ImageEncoder):
    """The pixels themselves, from 0 to 1."""

    def __init__(self, shape: Sequence[int]) -> None:
        super().__init__(shape=list(shape))
        self.n_features = int(np.prod(shape))

    def embed(self, images: tf.Tensor) -> tf.Tensor:
        return tf.reshape(tf.cast(images, tf.float32) / 255, (-1, self.n_features))

    def describe(self) -> str:
        return f"{self.n_features} pixel values"
