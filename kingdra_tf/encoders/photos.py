"""Photos through a pretrained network."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import keras
import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import chunks
from kingdra_tf.data.images import Images
from kingdra_tf.encoders import cache
from kingdra_tf.encoders.base import serializable, unit_length
from kingdra_tf.encoders.image_presets import DEFAULT_SIDE, load_image_preset
from kingdra_tf.encoders.images import ImageEncoder
from kingdra_tf.runtime import hardware
from kingdra_tf.runtime.progress import Advance, ignore_progress

SHAPE = (DEFAULT_SIDE, DEFAULT_SIDE, 3)
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # Channel means and deviations.
MINUS_ONE_TO_ONE = (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)


@serializable
class PhotoEncoder(ImageEncoder):
    """A transformer's class token, or else a network's mean activations.

    Args:
        mean, deviation: Of each channel, on a scale of 0 to 1. If None, those of the network's
            family: ImageNet's, or -1 to 1 for a ViT.
        class_token: Whether the first of its tokens, if it gives tokens, stands for the image.
    """

    def __init__(
        self,
        source: str,
        backbone: keras.Model,
        side: int = DEFAULT_SIDE,
        mean: Sequence[float] | None = None,
        deviation: Sequence[float] | None = None,
        interpolation: str = "bicubic",
        crop: float | None = None,
        class_token: bool = True,
    ) -> None:
        usual = MINUS_ONE_TO_ONE if "ViT" in type(backbone).__name__ else IMAGENET
        scales = tuple(mean or usual[0]), tuple(deviation or usual[1])
        super().__init__(
            source=source,
            backbone=backbone,
            side=side,
            mean=scales[0],
            deviation=scales[1],
            interpolation=interpolation,
            crop=crop,
            class_token=class_token,
        )
        self.shape = (side, side, 3)
        self.n_features = backbone.output.shape[-1]
        has_tokens = len(backbone.output.shape) == 3
        self._takes_first = has_tokens and class_token
        reading = side, *scales, interpolation, crop, self._takes_first
        is_usual = reading == (DEFAULT_SIDE, *usual, "bicubic", None, has_tokens)
        self._recipe = f"photos 1 {backbone.dtype_policy.name}{'' if is_usual else reading}"
        # One group size means one compilation, and the same result for an image in any batch.
        self._group = 32 if hardware.has_gpu() else 4
        self._run = tf.function(self._forward, jit_compile=has_tokens, autograph=False)
        spec = tf.TensorSpec((None, *self.shape), tf.uint8)
        self.embed = tf.function(self._in_groups, input_signature=[spec], autograph=False)  # type: ignore[method-assign]

    @classmethod
    def from_preset(cls, name: str) -> "PhotoEncoder":
        return cls(**load_image_preset(name))

    @cached_property
    def cache_id(self) -> str:
        return cache.fingerprint(self.backbone, self._recipe)

    def _forward(self, images: tf.Tensor) -> tf.Tensor:
        pixels = (tf.cast(images, tf.float32) / 255 - tuple(self.mean)) / tuple(self.deviation)
        inputs = tf.nest.pack_sequence_as(self.backbone.input, [pixels])
        outputs = tf.cast(self.backbone(inputs), tf.float32)
        if self._takes_first:
            return outputs[:, 0]
        pooled = tf.reduce_mean(outputs, axis=list(range(1, len(outputs.shape) - 1)))
        # The paper's noise is absolute, and assumes features of about unit mean square.
        return unit_length(pooled) * self.n_features**0.5

    def _in_groups(self, images: tf.Tensor) -> tf.Tensor:
        count = tf.shape(images)[0]
        padded = tf.pad(images, [[0, -count % self._group], [0, 0], [0, 0], [0, 0]])
        groups = tf.reshape(padded, (-1, self._group, *self.shape))
        vectors = tf.map_fn(
            self._run, groups, fn_output_signature=tf.float32, parallel_iterations=1
        )
        return tf.reshape(vectors, (-1, self.n_features))[:count]

    def encode(self, values: Images, advance: Advance = ignore_progress) -> np.ndarray:
        def compute(rows: list[int]) -> np.ndarray:
            self.embed.get_concrete_function()  # type: ignore[attr-defined]
            parts = chunks(rows, 2 * self._group)
            return np.concatenate(
                list(pool.map(lambda part: self.encode_rows(values, part), parts))
            )

        keys = [values.digest(row) for row in range(len(values))]
        # Several threads, so that decoding and the network's serial stretches overlap.
        with ThreadPoolExecutor(3) as pool:
            return cache.cached_vectors(
                self.cache_id, keys, self.n_features, compute, None, advance
            )

    def describe(self) -> str:
        return f"{self.n_features} outputs of {self.source}"
