"""Texts as sentence embeddings joined with lexical features."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import chunks, sample_rows
from kingdra_tf.encoders.base import Encoder, serializable
from kingdra_tf.encoders.boilerplate import as_pattern, find_boilerplate
from kingdra_tf.encoders.lexical import Lexicon
from kingdra_tf.encoders.sentences import Sentences
from kingdra_tf.runtime.context import RunContext
from kingdra_tf.runtime.progress import Advance, ignore_progress

MAX_CHARACTERS = 20_000
FITTED_TEXTS, PROBED_TEXTS = 50_000, 2_000
TERMS, LEXICAL_WIDTH, PAPER_TERMS = 40_000, 128, 2_000
JOINED_SHARE, JOINED_WIDTH, JOINED_WEIGHT = 0.1, 64, 0.6


@serializable
class TextEncoder(Encoder):
    """
    Args:
        boilerplate: A pattern of passages to remove first, or "".
        lexical_weight: The length of the lexical part; the sentence part has length 1.
    """

    kind = "texts"

    def __init__(
        self, lexicon: Lexicon, lexical_weight: float, sentences: Sentences | None, boilerplate: str
    ) -> None:
        super().__init__(
            lexicon=lexicon,
            lexical_weight=lexical_weight,
            sentences=sentences,
            boilerplate=boilerplate,
        )
        self.n_features = lexicon.n_features + (sentences.n_features if sentences else 0)

    @classmethod
    def fit(cls, texts: Sequence[str], name: str, context: RunContext) -> "TextEncoder":
        """`name` is auto, lexical, tfidf (the paper's features), or a pretrained encoder."""
        distinct = list(dict.fromkeys(text[:MAX_CHARACTERS] for text in texts))
        sample = [distinct[row] for row in sample_rows(len(distinct), FITTED_TEXTS)]
        if name in ("tfidf", "none"):
            lexicon = Lexicon.fit(sample, PAPER_TERMS, 0.5, width=None)
            return cls(lexicon, lexicon.n_terms**0.5, None, "")

        probed = sample_rows(len(sample), PROBED_TEXTS)
        passages = find_boilerplate([sample[row] for row in probed])
        if passages:
            context.note(
                f'Ignored {len(passages)} repeated passage(s), such as "{passages[0][:60]}".'
            )
        sample = _cleaned(sample, as_pattern(passages))
        sentences = None
        if name != "lexical":
            sentences = Sentences.from_preset("minilm" if name == "auto" else name)
            foreign = sentences.foreign_share([sample[row] for row in probed[:500]])
            if name == "auto" and foreign > 0.5:
                context.note("Most texts are not in English, so only their words are compared.")
                sentences = None
            elif foreign > 0.12:
                context.note(
                    f"{foreign:.0%} of the texts are mostly words that {sentences.source} does not "
                    "know; they may be grouped by language rather than by meaning."
                )
        if sentences is None:
            return cls(
                Lexicon.fit(sample, TERMS, 0.5, LEXICAL_WIDTH), 1.0, None, as_pattern(passages)
            )
        # The network covers common words well. What it lacks is rare ones: names and jargon.
        lexicon = Lexicon.fit(sample, TERMS, JOINED_SHARE, JOINED_WIDTH)
        return cls(lexicon, JOINED_WEIGHT, sentences, as_pattern(passages))

    def input_specs(self) -> tf.TensorSpec:
        return tf.TensorSpec((None,), tf.string)

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        texts = _clean(texts, self.boilerplate)
        meaning = [self.sentences.call(texts)] if self.sentences else []
        return tf.concat([*meaning, self.lexical_weight * self.lexicon.call(texts)], axis=1)

    def encode(self, values: Sequence[str], advance: Advance = ignore_progress) -> np.ndarray:
        texts = self.cleaned(values)
        parts = [self.lexicon.call(tf.constant(chunk)) for chunk in chunks(texts)]
        words = self.lexical_weight * np.concatenate(parts)
        return (
            np.hstack([self.sentences.encode(texts, advance), words]) if self.sentences else words
        )

    def cleaned(self, texts: Sequence[str]) -> list[str]:
        """The texts as the encoder reads them."""
        return _cleaned(texts, self.boilerplate)

    def describe(self) -> str:
        words = f"{self.lexicon.n_features} lexical features"
        if not self.sentences:
            return words
        return f"{self.sentences.n_features} outputs of {self.sentences.source} and {words}"


def _clean(texts: tf.Tensor, boilerplate: str) -> tf.Tensor:
    texts = tf.strings.substr(texts, 0, MAX_CHARACTERS, unit="UTF8_CHAR")
    return tf.strings.regex_replace(texts, boilerplate, " ") if boilerplate else texts


def _cleaned(texts: Sequence[str], boilerplate: str) -> list[str]:
    heads = tf.constant([text[:MAX_CHARACTERS] for text in texts])
    return [text.decode() for text in _clean(heads, boilerplate).numpy()]
