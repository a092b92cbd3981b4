"""Photos through a pretrained network."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import keras
import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import chunks
from kingdra_tf.data.images import Images
from kingdra_tf.encoders import cache, pretrained
from kingdra_tf.encoders.base import serializable, unit_length
from kingdra_tf.encoders.images import ImageEncoder
from kingdra_tf.runtime import hardware
from kingdra_tf.runtime.progress import Advance, ignore_progress

SHAPE = (224, 224, 3)
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # Channel means and deviations.
MINUS_ONE_TO_ONE = (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)


@serializable
class PhotoEncoder(ImageEncoder):
    """A transformer's class token, or a convolutional network's mean activations."""

    shape = SHAPE

    def __init__(self, source: str, backbone: keras.Model) -> None:
        super().__init__(source=source, backbone=backbone)
        self.n_features = backbone.output.shape[-1]
        self._has_tokens = len(backbone.output.shape) == 3
        # One group size means one compilation, and the same result for an image in any batch.
        self._group = 32 if hardware.has_gpu() else 4
        self._run = tf.function(self._forward, jit_compile=self._has_tokens, autograph=False)
        spec = tf.TensorSpec((None, *SHAPE), tf.uint8)
        self.embed = tf.function(self._in_groups, input_signature=[spec], autograph=False)  # type: ignore[method-assign]

    @classmethod
    def from_preset(cls, name: str) -> "PhotoEncoder":
        dtype = "mixed_bfloat16" if hardware.has_bfloat16() else "float32"
        preset = pretrained.Preset.find(name, "images", ("dinov2", "vit"))
        backbone = preset.load("Backbone", image_shape=SHAPE, dtype=dtype)
        return cls(name, backbone)

    @cached_property
    def cache_id(self) -> str:
        return cache.fingerprint(self.backbone, f"photos 1 {self.backbone.dtype_policy.name}")

    def _forward(self, images: tf.Tensor) -> tf.Tensor:
        mean, deviation = MINUS_ONE_TO_ONE if "ViT" in type(self.backbone).__name__ else IMAGENET
        pixels = (tf.cast(images, tf.float32) / 255 - mean) / deviation
        inputs = tf.nest.pack_sequence_as(self.backbone.input, [pixels])
        outputs = tf.cast(self.backbone(inputs), tf.float32)
        if self._has_tokens:
            return outputs[:, 0]
        # The paper's noise is absolute, and assumes features of about unit mean square.
        return unit_length(tf.reduce_mean(outputs, axis=(1, 2))) * self.n_features**0.5

    def _in_groups(self, images: tf.Tensor) -> tf.Tensor:
        count = tf.shape(images)[0]
        padded = tf.pad(images, [[0, -count % self._group], [0, 0], [0, 0], [0, 0]])
        groups = tf.reshape(padded, (-1, self._group, *SHAPE))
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
