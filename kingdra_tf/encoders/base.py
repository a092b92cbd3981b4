"""What every encoder offers."""

from collections.abc import Sequence
from typing import Any, ClassVar

import keras
import numpy as np
import tensorflow as tf

from kingdra_tf.data.samples import Kind
from kingdra_tf.runtime.progress import Advance, ignore_progress

serializable = keras.saving.register_keras_serializable("kingdra_tf")


class FittedLayer(keras.layers.Layer):
    """A layer that is rebuilt from its constructor's arguments, which become its attributes."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(autocast=False)
        self._argument_names = tuple(arguments)
        for name, value in arguments.items():
            setattr(self, name, value)
        self.built = True

    def constant(self, *shape: int, dtype: str = "float32") -> keras.Variable:
        """A weight that is fitted once, not trained."""
        return self.add_weight(shape=shape, initializer="zeros", dtype=dtype, trainable=False)

    def get_config(self) -> dict[str, Any]:
        arguments = {name: getattr(self, name) for name in self._argument_names}
        return keras.saving.serialize_keras_object(arguments)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        return cls(**{k: keras.saving.deserialize_keras_object(v) for k, v in config.items()})


class Encoder(FittedLayer):
    """`call` maps a batch of raw samples to [batch, features] in TensorFlow ops alone."""

    kind: ClassVar[Kind]
    can_jitter: ClassVar[bool] = False
    n_features: int

    def input_specs(self) -> Any:
        """The `tf.TensorSpec` that `call` takes, or a dict of them."""
        raise NotImplementedError

    def encode(self, values: Any, advance: Advance = ignore_progress) -> np.ndarray:
        """`call` over all of a `Samples.values`: [samples, features], NaN where unreadable."""
        raise NotImplementedError

    def views(self, values: Any, rows: Sequence[int], count: int, seed: int) -> np.ndarray:
        """If `can_jitter`, encodings of distorted copies of the rows: [count, rows, features]."""
        raise NotImplementedError

    def describe(self) -> str:
        """What the features are, in the user's terms."""
        raise NotImplementedError


def unit_length(rows: tf.Tensor) -> tf.Tensor:
    return tf.math.l2_normalize(rows, axis=-1)
