"""One spelling for texts that look alike, in TensorFlow's own ops so that it exports anywhere."""

import unicodedata
from functools import cache

import numpy as np
import tensorflow as tf

# Every kind of space and control character, bar the plain space, the tab and the line ends.
SPACES = r"[^ \P{Z}]|[\x{200B}\x00-\x08\x0B\x0C\x0E-\x1F\x7F-\x9F]"
# Soft hyphens, direction marks and byte-order marks. Joiners stay: Persian and emoji need them.
INVISIBLE = r"[\x{AD}\x{200E}\x{200F}\x{202A}-\x{202E}\x{2060}\x{2066}-\x{2069}\x{FEFF}]"
COMBINING = r"(?s).*[\p{M}\x{1161}-\x{11C2}].*"  # Accents, and Korean's vowels and finals.
MAX_MARKS = 3  # On one letter that has a code of its own, as in polytonic Greek.
CODES = 0x110000


def normalize(texts: tf.Tensor) -> tf.Tensor:
    """Valid UTF-8 with plain spaces, no invisible marks, and accents joined to their letters."""
    texts = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8", errors="replace")
    texts = tf.strings.regex_replace(texts, INVISIBLE, "")
    texts = tf.strings.regex_replace(texts, SPACES, " ")
    rows = tf.where(tf.strings.regex_full_match(texts, COMBINING))
    return tf.tensor_scatter_nd_update(texts, rows, _compose(tf.gather_nd(texts, rows)))


def _compose(texts: tf.Tensor) -> tf.Tensor:
    """Unicode's canonical composition, for marks in their standard order.

    TensorFlow Text has this too, but a model of words alone must run without that package.
    """
    pairs, composed = map(tf.constant, _compositions())
    splits, codes = tf.raw_ops.UnicodeDecode(input=texts, input_encoding="UTF-8")
    rows = tf.ragged.row_splits_to_segment_ids(splits)
    for _ in range(MAX_MARKS):
        wide = tf.cast(codes, tf.int64)
        keys = wide * CODES + tf.roll(wide, -1, axis=0)
        places = tf.minimum(tf.searchsorted(pairs, keys), tf.size(pairs) - 1)
        has_next = tf.concat([rows[1:], [-1]], axis=0)[: tf.size(rows)] == rows
        joins = has_next & (tf.gather(pairs, places) == keys)
        kept = ~tf.roll(joins, 1, axis=0)
        codes, rows = tf.where(joins, tf.gather(composed, places), codes)[kept], rows[kept]
    splits = tf.searchsorted(rows, tf.range(tf.size(splits, tf.int64)), out_type=tf.int64)
    return tf.raw_ops.UnicodeEncode(
        input_values=codes, input_splits=splits, output_encoding="UTF-8"
    )


@cache
def _compositions() -> tuple[np.ndarray, np.ndarray]:
    """The sorted keys of the pairs of characters that join, and the code that each pair becomes."""
    joined = {}
    for code in range(0x10000):
        parts = unicodedata.normalize("NFD", chr(code))
        first = unicodedata.normalize("NFC", parts[:-1])
        if len(first) == 1 and unicodedata.normalize("NFC", parts) == chr(code):
            joined[ord(first) * CODES + ord(parts[-1])] = code
    keys = sorted(joined)
    return np.array(keys, np.int64), np.array([joined[key] for key in keys], np.int32)
