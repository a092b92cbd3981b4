"""What is done to a text before it is encoded, and whether anything is left to encode."""

from collections.abc import Callable, Sequence

import tensorflow as tf

from kingdra_tf.arrays import chunks, sample_rows
from kingdra_tf.encoders.base import FittedLayer, serializable
from kingdra_tf.encoders.boilerplate import Boilerplate, find_boilerplate
from kingdra_tf.encoders.characters import normalize
from kingdra_tf.encoders.non_answers import find_non_answers, phrase_hashes

MAX_CHARACTERS = 20_000
PROBED_TEXTS = 2_000
BLANK = r"[\s\p{Cf}]*"


@serializable
class Cleaner(FittedLayer):
    """Normalizes a text's head and removes its boilerplate. One that says nothing becomes "".

    Attributes:
        non_answers: The hashes of the phrases that count as blank.
    """

    def __init__(self, boilerplate: Boilerplate | None = None, n_non_answers: int = 0) -> None:
        super().__init__(boilerplate=boilerplate, n_non_answers=n_non_answers)
        self.non_answers = self.constant(n_non_answers, dtype="int64")

    @classmethod
    def fit(cls, texts: Sequence[str]) -> "Cleaner":
        written = [text for text in apply_to_texts(cls().call, texts) if text]
        distinct = list(dict.fromkeys(written))
        passages = find_boilerplate([distinct[r] for r in sample_rows(len(distinct), PROBED_TEXTS)])
        hashes = find_non_answers(written)
        cleaner = cls(Boilerplate.of(passages) if passages else None, len(hashes))
        cleaner.non_answers.assign(hashes)
        return cleaner

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        texts = normalize(head(texts))
        texts = self.boilerplate.call(texts) if self.boilerplate else texts
        says_nothing = tf.reduce_any(
            phrase_hashes(texts)[:, None] == self.non_answers.value, axis=1
        )
        return tf.where(says_nothing | tf.strings.regex_full_match(texts, BLANK), "", texts)


def head(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.substr(texts, 0, MAX_CHARACTERS, unit="UTF8_CHAR")


def apply_to_texts(step: Callable[[tf.Tensor], tf.Tensor], texts: Sequence[str]) -> list[str]:
    """Runs string ops over Python's strings, a batch at a time."""
    batches = (
        [text[:MAX_CHARACTERS].encode(errors="replace") for text in c] for c in chunks(texts)
    )
    return [text.decode() for batch in batches for text in step(tf.constant(batch)).numpy()]
