"""Encoding all the samples, a block at a time: shared among workers, and kept as it goes."""

from functools import partial

import numpy as np

from kingdra_tf.arrays import chunks
from kingdra_tf.data.samples import Samples
from kingdra_tf.encoders.base import Encoder
from kingdra_tf.runtime import limits
from kingdra_tf.runtime.checkpoints import Arrays
from kingdra_tf.runtime.context import RunContext

BLOCK = 16_384


def encode(encoder: Encoder, samples: Samples, context: RunContext) -> np.ndarray:
    """[samples, features], with NaN for a sample that cannot be read."""
    if samples.kind == "vectors":  # At most one product, which costs less than sending it would.
        return encoder.encode(samples.values)

    def encode_rows(rows: range) -> np.ndarray:
        return encoder.encode(samples.take(rows).values, bar.update)

    def encode_block(rows: range) -> Arrays:
        return {"vectors": context.workers.split(rows, encode_rows)}

    vectors = limits.allocate_encoded(len(samples), encoder.n_features)
    with context.progress.bar("Encoding", len(samples), "samples") as bar:
        for rows in chunks(range(len(samples)), BLOCK):
            block = context.checkpointed(f"encoded-{rows.start}", partial(encode_block, rows))
            vectors[rows.start : rows.stop] = block["vectors"]
            bar.update(rows.stop - bar.n)
    return vectors
