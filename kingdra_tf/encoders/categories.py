"""A column of categories as one-hot rows."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
import tensorflow as tf

from kingdra_tf.data.roles import MAX_CATEGORIES
from kingdra_tf.encoders.base import FittedLayer, serializable
from kingdra_tf.encoders.characters import normalize

MIN_ROWS = 2  # A value that one row has alone groups nothing, and would be stored in the model.
ONE_DEVIATION_APART = 0.5**0.5  # The height that puts two one-hot rows at distance 1.
# Lowering leaves Turkish İ with a second dot, and gives Greek another sigma at a word's end.
LOWER_CASE_VARIANTS = {"i\u0307": "i", "ς": "σ"}


@serializable
class CategoryEncoder(FittedLayer):
    """Letter case, outer spaces and Unicode form do not make another category.

    Args:
        values: The known categories, folded. Any other gives a row of zeros.
    """

    def __init__(self, values: Sequence[str], height: float = ONE_DEVIATION_APART) -> None:
        super().__init__(values=list(values), height=height)

    @classmethod
    def fit(cls, cells: Sequence[str]) -> "CategoryEncoder":
        counts = pd.Series(cells).value_counts()
        names = np.array(folded(counts.index), object)
        counts = counts.groupby(names).sum().nlargest(MAX_CATEGORIES)
        return cls(sorted(counts.index[counts >= min(MIN_ROWS, counts.max())]))

    def call(self, cells: tf.Tensor) -> tf.Tensor:
        distinct, place_of = tf.unique(cells)
        matches = fold(distinct)[:, None] == tf.constant(list(self.values))
        return self.height * tf.gather(tf.cast(matches, tf.float32), place_of)


def fold(cells: tf.Tensor) -> tf.Tensor:
    """In lower case, with plain characters for variants such as ² and full-width letters."""
    variants, plain = map(tf.constant, _compatibility_forms())
    splits, codes = tf.raw_ops.UnicodeDecode(input=cells, input_encoding="UTF-8")
    characters = tf.raw_ops.UnicodeEncode(
        input_values=codes, input_splits=tf.range(tf.size(codes) + 1), output_encoding="UTF-8"
    )
    places = tf.minimum(tf.searchsorted(variants, codes), tf.size(variants) - 1)
    characters = tf.where(
        tf.gather(variants, places) == codes, tf.gather(plain, places), characters
    )
    cell_of = tf.ragged.row_splits_to_segment_ids(splits)
    cells = tf.strings.unsorted_segment_join(characters, cell_of, tf.size(cells))
    cells = tf.strings.lower(normalize(cells), "utf-8")
    for variant, letter in LOWER_CASE_VARIANTS.items():
        cells = tf.strings.regex_replace(cells, variant, letter)
    return tf.strings.strip(cells)


def folded(values: Sequence[str]) -> list[str]:
    return [value.decode() for value in fold(tf.constant(list(values))).numpy()]


@cache
def _compatibility_forms() -> tuple[list[int], list[str]]:
    changed = [c for c in map(chr, range(0x10000)) if not unicodedata.is_normalized("NFKC", c)]
    return [ord(c) for c in changed], [unicodedata.normalize("NFKC", c) for c in changed]
