"""Signatures and disclaimers: long passages that many different texts repeat beside a message."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from kingdra_tf.encoders.base import FittedLayer, serializable

PASSAGE_WORDS = 10
MIN_SHARE, MIN_TEXTS = 0.03, 5
MAX_PASSAGES = 50
# Only a text's two ends are searched: that is where such passages stand, and it bounds the work.
END_WORDS = 300
TEMPLATE_SHARE = 0.8  # A word beside a passage this often is part of its template.
MIN_MESSAGE_WORDS = 2
MANY_WORDS = 8  # More names than a log line or a form letter has, so a message in any case.
FIELD = re.compile(r"[\d_=/@:.<>]")  # Times, addresses, paths and codes have one of these inside.
# A word, or one character of Chinese, Japanese or Thai, which are written without spaces.
TOKEN = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]|\S+")
HASHES = 2**52  # So many that no stretch of other words matches by chance.


@serializable
class Boilerplate(FittedLayer):
    """Removes passages, however their lines are broken.

    It keeps each one's length and one hash of the whole, from which no part can be read back.
    """

    def __init__(self, lengths: Sequence[int]) -> None:
        super().__init__(lengths=list(lengths))
        self.hashes = self.constant(len(lengths), dtype="int64")

    @classmethod
    def of(cls, passages: Sequence[str]) -> "Boilerplate":
        layer = cls([len(passage.split()) for passage in passages])
        totals = [_running_hash(tf.constant(passage.split()))[-1] for passage in passages]
        layer.hashes.assign(np.array(totals))
        return layer

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        """Takes normalized texts. A text that is nothing but such passages is left whole."""
        marked = tf.strings.regex_replace(texts, r"\s+", "\\0\x01")
        cells, pieces, _ = tf.raw_ops.StringSplitV2(input=marked, sep="\x01")
        rows, words = (
            cells[:, 0],
            tf.strings.strip(pieces),
        )  # A piece is a word and the space after.
        running, count = _running_hash(words), tf.size(words)
        removed = tf.zeros(count, tf.bool)
        for length, wanted in zip(self.lengths, tf.unstack(self.hashes.value), strict=True):
            span = length - 1
            matches = (running[span:] - running[:-span] == wanted) & (rows[span:] == rows[:-span])
            covered = tf.reshape(tf.where(matches) + tf.range(length, dtype=tf.int64), (-1, 1))
            removed = tf.tensor_scatter_nd_update(
                removed, covered, tf.ones_like(covered[:, 0], tf.bool)
            )
        # A passage becomes one space, and keeps the space that followed it.
        is_last = ~tf.roll(removed, -1, axis=0) | (tf.roll(rows, -1, axis=0) != rows)
        gaps = tf.where(is_last, tf.strings.regex_replace(pieces, r"^\S*", " "), "")
        rest = tf.strings.unsorted_segment_join(
            tf.where(removed, gaps, pieces), rows, tf.size(texts)
        )
        return tf.where(tf.strings.strip(rest) == "", texts, rest)


def _running_hash(words: tf.Tensor) -> tf.Tensor:
    """Item j less item i identifies words i to j, in their order. Overflow cancels out."""
    pairs = words + " " + tf.roll(words, -1, axis=0)
    return tf.cumsum(tf.strings.to_hash_bucket_fast(pairs, HASHES), exclusive=True)


def find_boilerplate(texts: Sequence[str]) -> list[str]:
    """The passages, longest first.

    One counts only if a message is left without it. In a log line or a form letter the repeated
    passage is the message, and the rest is times, codes and names.
    """
    documents = [_ends(text.split()) for text in dict.fromkeys(texts)]
    least = max(MIN_TEXTS, MIN_SHARE * len(documents))
    runs = [
        [hash(run) for run in zip(*(words[i:] for i in range(PASSAGE_WORDS)), strict=False)]
        for words in documents
    ]
    in_texts = Counter(run for own in runs for run in set(own))
    rests = defaultdict(list)  # For each passage, what else each text that holds it says.
    for words, own in zip(documents, runs, strict=True):
        spans = _spans([in_texts[run] if in_texts[run] >= least else 0 for run in own])
        covered = {place for span in spans for place in range(*span)}
        rest = " ".join(word for place, word in enumerate(words) if place not in covered)
        for start, stop in spans:
            rests[" ".join(words[start:stop])].append(rest)
    commonest = sorted(rests, key=lambda passage: -len(rests[passage]))[:MAX_PASSAGES]
    found = [p for p in commonest if len(rests[p]) >= least and _are_messages(rests[p])]
    return sorted(found, key=len, reverse=True)


def _are_messages(texts: list[str]) -> bool:
    """Whether most are prose, once the words that nearly all of them share are set aside."""
    documents = [[t.strip(string.punctuation) for t in TOKEN.findall(text)] for text in texts]
    in_texts = Counter(token for tokens in documents for token in set(tokens))
    varying = [
        [token for token in tokens if token and in_texts[token] < TEMPLATE_SHARE * len(texts)]
        for tokens in documents
    ]
    return sum(map(_is_prose, varying)) > len(texts) / 2


def _is_prose(tokens: list[str]) -> bool:
    """Whether over half are ordinary words. One with capitals is a name, unless it leads them."""
    is_word = [not FIELD.search(token) for token in tokens]
    is_lower = [
        word and token == token.lower() for word, token in zip(is_word, tokens, strict=True)
    ]
    leading = sum(
        word and token.istitle() and next_is_lower
        for word, token, next_is_lower in zip(is_word, tokens, is_lower[1:], strict=False)
    )
    ordinary = sum(is_word) if sum(is_word) >= MANY_WORDS else sum(is_lower) + leading
    return ordinary >= MIN_MESSAGE_WORDS and ordinary > len(tokens) / 2


def _ends(words: list[str]) -> list[str]:
    return words if len(words) <= 2 * END_WORDS else words[:END_WORDS] + words[-END_WORDS:]


def _spans(counts: list[int]) -> list[tuple[int, int]]:
    """Word ranges covered by stretches of common runs.

    A run that takes in a message's last word is much rarer than the signature's own runs, so each
    stretch is trimmed to the runs that are nearly as common as its median one.
    """
    spans = []
    for stretch in re.finditer("1+", "".join("1" if count else "0" for count in counts)):
        places = range(*stretch.span())
        typical = sorted(counts[place] for place in places)[len(places) // 2]
        core = [place for place in places if counts[place] >= 0.75 * typical]
        spans.append((core[0], core[-1] + PASSAGE_WORDS))
    return spans
