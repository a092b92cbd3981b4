"""An encoder for small grey images that needs no download: their edges, by orientation."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import chunks, sample_rows
from kingdra_tf.data.images import Images
from kingdra_tf.encoders.base import serializable, unit_length
from kingdra_tf.encoders.images import ImageEncoder, PixelEncoder
from kingdra_tf.encoders.projection import Projection, fit_pca

SIDE, GRID, ORIENTATIONS, POOL_SIGMA = 28, 7, 12, 2.0
SPREAD = 6.2  # The standard deviation, in pixels, that an upright figure is given vertically.
# Beside upright edges of length 1. Each lesser view breaks ties in data where it is what differs.
AS_IT_STANDS_WEIGHT, LAYOUT_WEIGHT = 0.35, 0.35
WIDTH, WHITENING, FITTED_IMAGES = 96, 0.35, 4_000
JITTER, JITTER_PIXELS = 0.07, 0.8
BATCH = 64  # The responses to this many images stay in the processor's cache.

_PLACES = np.arange(SIDE, dtype=np.float32)
_CELLS = (np.arange(GRID, dtype=np.float32) + 0.5) * SIDE / GRID - 0.5
_WINDOWS = np.exp(-((_PLACES[:, None] - _CELLS) ** 2) / (2 * POOL_SIGMA**2))
_POOL = np.kron(*[_WINDOWS / _WINDOWS.sum(axis=0)] * 2)  # [pixels, cells], averages around a cell.


@serializable
class GradientEncoder(ImageEncoder):
    """The edges of the figure set upright, its edges as it stands, and its layout.

    Setting the figure upright discards its place, size and slant, as handwriting needs. The other
    two keep enough of them, and of brightness, for data in which they are what differs.

    Args:
        as_it_stands: False in a model of format 1, which lacks those edges.
    """

    shape = (SIDE, SIDE, 1)
    can_jitter = True

    def __init__(self, projection: Projection, as_it_stands: bool = False) -> None:
        super().__init__(projection=projection, as_it_stands=as_it_stands)
        self.n_features = projection.n_out
        specs = tf.TensorSpec((None, *self.shape), tf.uint8), tf.TensorSpec((None, 2, 3))
        self._run = tf.function(self._embed, specs, autograph=False)

    @classmethod
    def fit(cls, images: Images) -> "GradientEncoder":
        rows = sample_rows(len(images), FITTED_IMAGES).tolist()
        loaded = [PixelEncoder(cls.shape).load(images, chunk) for chunk in chunks(rows)]
        resized = np.concatenate([pixels[readable] for pixels, readable in loaded])
        n_raw = (2 * ORIENTATIONS + 1) * GRID**2
        raw = cls(Projection.of(np.zeros(n_raw), np.ones(n_raw)), as_it_stands=True)
        return cls(fit_pca(raw.embed(resized).numpy(), WIDTH, WHITENING), as_it_stands=True)

    def embed(self, images: tf.Tensor, jitter: np.ndarray | None = None) -> tf.Tensor:
        """`jitter` is added to each image's affine map: [batch, 2, 3]."""
        jitters = tf.zeros((tf.shape(images)[0], 2, 3)) if jitter is None else jitter
        if not tf.executing_eagerly():
            return self._run(images, jitters)
        batches = zip(chunks(images, BATCH), chunks(jitters, BATCH), strict=True)
        return tf.concat([self._run(*batch) for batch in batches], axis=0)

    def views(self, images: Images, rows: Sequence[int], count: int, seed: int) -> np.ndarray:
        """Encodings of randomly distorted copies of the rows: [count, rows, features]."""
        rng, parts = np.random.default_rng([seed, 4]), []
        for chunk in chunks(rows):
            resized = self.load(images, chunk)[0]
            jitters = rng.normal(0, [JITTER, JITTER, JITTER_PIXELS], (count, len(chunk), 2, 3))
            parts.append([self.embed(resized, jitter.astype(np.float32)) for jitter in jitters])
        return np.concatenate(parts, axis=1)

    def describe(self) -> str:
        return f"{self.n_features} components of edge orientations"

    def _embed(self, images: tf.Tensor, jitter: tf.Tensor) -> tf.Tensor:
        pixels, figure = _split(images)
        upright = _warp(figure, _upright_map(tf.abs(figure)), jitter)
        layout = tf.reshape(pixels, (-1, SIDE**2)) @ _POOL * (2.5 / GRID)
        parts = [_edges(upright), LAYOUT_WEIGHT * layout]
        if self.as_it_stands:
            parts.append(AS_IT_STANDS_WEIGHT * _edges(figure))
        return self.projection.call(tf.concat(parts, axis=1))


def _split(images: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The pixels from 0 to 1, and the same less the median of the border."""
    pixels = tf.cast(images[..., 0], tf.float32) / 255
    border = tf.concat([pixels[:, 0], pixels[:, -1], pixels[..., 0], pixels[..., -1]], axis=1)
    return pixels, pixels - tf.sort(border)[:, 2 * SIDE, None, None]


def _upright_map(mass: tf.Tensor) -> tf.Tensor:
    """From centred output coordinates to those of each image, by its moments: [batch, 2, 3]."""
    mass += 1e-6
    mass /= tf.reduce_sum(mass, axis=(1, 2), keepdims=True)
    xs, ys = np.meshgrid(_PLACES, _PLACES)
    powers = np.stack([xs, ys, xs * xs, ys * ys, xs * ys], axis=-1).reshape(-1, 5)
    x, y, xx, yy, xy = tf.unstack(tf.reshape(mass, (-1, SIDE**2)) @ powers, axis=1)
    tall = tf.maximum(yy - y * y, 1.0)
    slant = tf.clip_by_value((xy - x * y) / tall, -1, 1)
    wide = tf.maximum(xx - x * x - slant**2 * tall, 1.0)
    # The width goes only halfway to a standard one, so that thin figures stay thin.
    y_scale, x_scale = tall**0.5 / SPREAD, (tall * wide) ** 0.25 / SPREAD
    entries = [x_scale, slant * y_scale, x, tf.zeros_like(x), y_scale, y]
    return tf.reshape(tf.stack(entries, axis=1), (-1, 2, 3))


def _warp(pixels: tf.Tensor, maps: tf.Tensor, jitter: tf.Tensor) -> tf.Tensor:
    maps += jitter
    linear = maps[..., :2]
    shift = maps[..., 2:] - tf.reduce_sum(linear, axis=-1, keepdims=True) * (SIDE - 1) / 2
    transforms = tf.pad(tf.reshape(tf.concat([linear, shift], axis=-1), (-1, 6)), [[0, 0], [0, 2]])
    return tf.raw_ops.ImageProjectiveTransformV3(
        images=pixels[..., None],
        transforms=transforms,
        output_shape=(SIDE, SIDE),
        fill_value=0.0,
        interpolation="BILINEAR",
    )[..., 0]


def _edges(pixels: tf.Tensor) -> tf.Tensor:
    """Square roots of Sobel responses, by orientation and cell, at unit length."""
    padded = tf.pad(pixels, [[0, 0], [1, 1], [1, 1]])
    dx, dy = padded[:, :, 2:] - padded[:, :, :-2], padded[:, 2:] - padded[:, :-2]
    dx = tf.reshape(dx[:, :-2] + 2 * dx[:, 1:-1] + dx[:, 2:], (-1, SIDE**2))
    dy = tf.reshape(dy[..., :-2] + 2 * dy[..., 1:-1] + dy[..., 2:], (-1, SIDE**2))
    step = 2 * np.pi / ORIENTATIONS
    # An orientation responds to gradients within one step of it.
    threshold = tf.sqrt(dx * dx + dy * dy) * np.cos(step)
    pooled = [
        tf.nn.relu(dx * np.cos(angle) + dy * np.sin(angle) - threshold) @ _POOL
        for angle in step * np.arange(ORIENTATIONS)
    ]
    return unit_length(tf.sqrt(tf.concat(pooled, axis=1)))
