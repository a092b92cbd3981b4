"""Pretrained encoders' outputs on disk, one entry per sample, keyed by content and encoder."""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import keras
import numpy as np
import platformdirs

from kingdra_tf.arrays import chunks
from kingdra_tf.errors import InputError
from kingdra_tf.runtime.progress import Advance, ignore_progress

CHUNK = 256  # Samples between commits: the most that a killed run loses.


def cache_folder() -> Path:
    return Path(os.environ.get("KINGDRA_CACHE_DIR") or platformdirs.user_cache_dir("kingdra_tf"))


def fingerprint(network: keras.Model, recipe: str) -> str:
    """Identifies an encoder by its weights and a description of everything around them."""
    digest = hashlib.sha256(recipe.encode())
    for weight in network.weights:
        digest.update(np.ascontiguousarray(weight.numpy()).tobytes())
    return digest.hexdigest()[:32]


def cached_vectors(
    encoder_id: str,
    keys: Sequence[bytes],
    width: int,
    compute: Callable[[list[int]], np.ndarray],
    order: Sequence[int] | None = None,
    advance: Advance = ignore_progress,
) -> np.ndarray:
    """Vectors for all the keys, [samples, width], computing only those not seen before.

    Args:
        compute: From row numbers to their vectors; a NaN row is passed on but not stored.
        order: The order in which to compute the rows.
    """
    path = cache_folder() / f"{encoder_id}.sqlite"
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    first_with: dict[bytes, int] = {}
    for row in range(len(keys)) if order is None else order:
        first_with.setdefault(keys[row], row)
    vectors = np.empty((len(keys), width), np.float32)
    try:
        with closing(sqlite3.connect(path, timeout=600)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, crc, vector)")
            missing = []
            for key, row in first_with.items():
                found = store.execute(
                    "SELECT crc, vector FROM vectors WHERE key=?", [key]
                ).fetchone()
                if found and isinstance(found[1], bytes) and found[0] == zlib.crc32(found[1]):
                    vectors[row] = np.frombuffer(found[1], np.float32)
                else:
                    missing.append(row)
            advance(len(keys) - len(missing))
            for rows in chunks(missing, CHUNK):
                vectors[rows] = compute(rows)
                good = [row for row in rows if np.isfinite(vectors[row]).all()]
                entries = [(keys[r], zlib.crc32(vectors[r]), vectors[r].tobytes()) for r in good]
                with store:
                    store.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", entries)
                advance(len(rows))
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"The encoding cache {path} cannot be used ({error}). Free some disk space, or delete "
            "that file, or point KINGDRA_CACHE_DIR elsewhere."
        ) from None
    return vectors if len(first_with) == len(keys) else vectors[[first_with[key] for key in keys]]
