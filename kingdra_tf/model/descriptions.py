"""A name and some traits for each group of samples."""

from collections.abc import Sequence

import numpy as np

from kingdra_tf.data.samples import Samples
from kingdra_tf.encoders.base import Encoder
from kingdra_tf.encoders.texts import TextEncoder
from kingdra_tf.model.keywords import keywords

Descriptions = tuple[list[str], list[list[str]]]


def describe_groups(
    samples: Samples, vectors: np.ndarray, partitions: Sequence[np.ndarray], encoder: Encoder
) -> list[Descriptions]:
    """For each partition, the name and the traits of each group from 0 to its highest number.

    A group with nothing to say for it, or without rows, is named by its number.

    Args:
        vectors: [samples, features], the encoded rows.
        partitions: Each [samples], with -1 for a row that is in no group.
    """
    described = []
    for labels in partitions:
        words: list[list[str]] = [[] for _ in range(labels.max() + 1)]
        if isinstance(encoder, TextEncoder):
            words = keywords(samples.values, labels.clip(0), len(words), 8, encoder.cleaned)
        described.append(([", ".join(w[:3]) or str(i) for i, w in enumerate(words)], words))
    return described
