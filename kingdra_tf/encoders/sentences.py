"""Texts as what they mean: the pooled tokens of a pretrained transformer."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kingdra_tf.encoders import cache
from kingdra_tf.encoders.base import FittedLayer, serializable, unit_length
from kingdra_tf.encoders.text_presets import load_text_preset
from kingdra_tf.runtime.progress import Advance, ignore_progress

MAX_TOKENS = 256
MAX_CHARACTERS_PER_TOKEN = 12  # Bounds the tokenizer's work; prose has four or five.
TOKENS_PER_BATCH = 1024  # Larger batches outgrow the processor's cache, and run slower.


@serializable
class Sentences(FittedLayer):
    """
    Args:
        max_tokens: How much of a text is read, the start and end marks included.
        pooling: mean, max or first.
        prefix: What the network expects before each text.
        lowercase: Whether it expects lower case, and its tokenizer does not see to that.
    """

    def __init__(
        self,
        source: str,
        tokenizer: Any,
        backbone: keras.Model,
        max_tokens: int = MAX_TOKENS,
        pooling: str = "mean",
        prefix: str = "",
        lowercase: bool = False,
    ) -> None:
        super().__init__(
            source=source,
            tokenizer=tokenizer,
            backbone=backbone,
            max_tokens=max_tokens,
            pooling=pooling,
            prefix=prefix,
            lowercase=lowercase,
        )
        self.n_features = backbone.hidden_dim
        self._max_characters = MAX_CHARACTERS_PER_TOKEN * max_tokens
        texts, tokens = tf.TensorSpec((None,), tf.string), tf.TensorSpec((None, None), tf.int32)
        self._run_tokenizer = tf.function(self._tokenize, [texts], autograph=False)
        self._run_network = tf.function(self._embed, [tokens, tokens], autograph=False)

    @classmethod
    def from_preset(cls, name: str) -> "Sentences":
        return cls(**load_text_preset(name))

    @cached_property
    def cache_id(self) -> str:
        reading = self.max_tokens, self.pooling, self.prefix, self.lowercase
        usual = reading == (MAX_TOKENS, "mean", "", False)
        return cache.fingerprint(self.backbone, "sentences 1" + ("" if usual else repr(reading)))

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        return self._embed(*self._tokenize(texts))

    def encode(self, texts: Sequence[str], advance: Advance = ignore_progress) -> np.ndarray:
        """`call` through the cache, on batches of like length so that little is padding."""
        heads = [text[: self._max_characters] for text in texts]

        def compute(rows: list[int]) -> np.ndarray:
            tokens, mask = map(
                np.asarray, self._run_tokenizer(tf.constant([heads[r] for r in rows]))
            )
            lengths = mask.sum(axis=1)
            vectors = np.empty((len(rows), self.n_features), np.float32)
            waiting = np.argsort(-lengths)
            while len(waiting):
                width = lengths[waiting[0]]
                batch, waiting = np.split(waiting, [max(TOKENS_PER_BATCH // width, 1)])
                vectors[batch] = self._run_network(tokens[batch, :width], mask[batch, :width])
            return vectors

        keys = [hashlib.sha256(head.encode()).digest() for head in heads]
        order = np.argsort([-len(head) for head in heads], kind="stable").tolist()
        return cache.cached_vectors(self.cache_id, keys, self.n_features, compute, order, advance)

    def _tokenize(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Padded token numbers, and 1 where they are not padding: both [batch, tokens]."""
        heads = self.prefix + tf.strings.substr(texts, 0, self._max_characters, unit="UTF8_CHAR")
        heads = tf.strings.lower(heads, "utf-8") if self.lowercase else heads
        words = self.tokenizer(heads)[:, : self.max_tokens - 2]
        ends = self.tokenizer.start_token_id, self.tokenizer.end_token_id
        first, last = (tf.fill((tf.shape(texts)[0], 1), token) for token in ends)
        ragged = tf.concat([first, words, last], axis=1)
        return ragged.to_tensor(self.tokenizer.pad_token_id), tf.ones_like(ragged).to_tensor()

    def _embed(self, tokens: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        offered = {"token_ids": tokens, "padding_mask": mask, "segment_ids": tf.zeros_like(tokens)}
        outputs = self.backbone({name: offered[name] for name in self.backbone.input})
        states = outputs["sequence_output"] if isinstance(outputs, dict) else outputs
        real = mask[..., None] > 0
        if self.pooling == "first":
            return unit_length(states[:, 0])
        if self.pooling == "max":
            return unit_length(tf.reduce_max(tf.where(real, states, -np.inf), axis=1))
        return unit_length(tf.reduce_sum(tf.where(real, states, 0.0), axis=1))
