"""Texts as what they mean: the mean token of a pretrained transformer."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import chunks
from kingdra_tf.encoders import cache, pretrained
from kingdra_tf.encoders.base import FittedLayer, serializable, unit_length
from kingdra_tf.runtime.progress import Advance, ignore_progress

MAX_TOKENS = 256
MAX_CHARACTERS = 12 * MAX_TOKENS
TOKENS_PER_BATCH = 2048
# English needs 1.1 to 1.5 tokens a word, and other languages 2 or more from an English vocabulary.
FOREIGN_TOKENS_PER_WORD = 1.9


@serializable
class Sentences(FittedLayer):
    def __init__(self, source: str, tokenizer: Any, backbone: keras.Model) -> None:
        super().__init__(source=source, tokenizer=tokenizer, backbone=backbone)
        self.n_features = backbone.hidden_dim
        spec = tf.TensorSpec((None,), tf.string)
        self._run = tf.function(self.call, input_signature=[spec], autograph=False)

    @classmethod
    def from_preset(cls, name: str) -> "Sentences":
        tokenizer = pretrained.load(name, "Tokenizer")
        if getattr(tokenizer, "lowercase", False):
            tokenizer.strip_accents = True  # An uncased vocabulary has no accented words.
        backbone = pretrained.load(name, "Backbone")
        return cls(name, tokenizer, backbone)

    @cached_property
    def cache_id(self) -> str:
        return cache.fingerprint(self.backbone, "sentences 1")

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        heads = tf.strings.substr(texts, 0, MAX_CHARACTERS, unit="UTF8_CHAR")
        words = self.tokenizer(heads)[:, : MAX_TOKENS - 2]
        ends = self.tokenizer.start_token_id, self.tokenizer.end_token_id
        first, last = (tf.fill((tf.shape(texts)[0], 1), token) for token in ends)
        ragged = tf.concat([first, words, last], axis=1)
        tokens, mask = (
            ragged.to_tensor(self.tokenizer.pad_token_id),
            tf.ones_like(ragged).to_tensor(),
        )
        offered = {"token_ids": tokens, "padding_mask": mask, "segment_ids": tf.zeros_like(tokens)}
        outputs = self.backbone({name: offered[name] for name in self.backbone.input})
        states = outputs["sequence_output"] if isinstance(outputs, dict) else outputs
        return unit_length(tf.reduce_sum(states * tf.cast(mask, tf.float32)[..., None], axis=1))

    def encode(self, texts: Sequence[str], advance: Advance = ignore_progress) -> np.ndarray:
        """`call` through the cache, on batches of like length so that little is padding."""
        heads = [text[:MAX_CHARACTERS] for text in texts]
        lengths = np.array([min(len(head) // 4 + 2, MAX_TOKENS) for head in heads])

        def compute(rows: list[int]) -> np.ndarray:
            size = TOKENS_PER_BATCH // lengths[rows].max()
            batches = chunks([heads[row] for row in rows], size)
            return np.concatenate([self._run(tf.constant(batch)) for batch in batches])

        keys = [hashlib.sha256(head.encode()).digest() for head in heads]
        order = np.argsort(-lengths, kind="stable").tolist()
        return cache.cached_vectors(self.cache_id, keys, self.n_features, compute, order, advance)

    def foreign_share(self, texts: Sequence[str]) -> float:
        """The share of texts whose words are mostly outside the vocabulary."""
        words = [
            [w for w in text[:500].split() if w.isalpha() or not w.isascii()] for text in texts
        ]
        joined = tf.constant([" ".join(some) for some in words])
        tokens = np.array([len(row) for row in self.tokenizer(joined)])
        return float(np.mean(tokens > FOREIGN_TOKENS_PER_WORD * np.array([len(w) for w in words])))
