"""Pretrained encoders' outputs on disk, one entry per sample, keyed by content and encoder."""

import functools
import hashlib
import logging
import os
import sqlite3
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

import keras
import numpy as np
import platformdirs

from kingdra_tf.arrays import chunks
from kingdra_tf.runtime.progress import Advance, ignore_progress

CHUNK = 256  # Samples between commits: the most that a killed run loses.
LOCK_SECONDS = 60  # Other runs hold the file for one commit at a time.
# The cache only saves time, so a run goes on without one that is read-only, full or damaged.
CACHE_FAULTS = (OSError, sqlite3.DatabaseError)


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
    first_with: dict[bytes, int] = {}
    for row in range(len(keys)) if order is None else order:
        first_with.setdefault(keys[row], row)
    vectors = np.empty((len(keys), width), np.float32)
    missing = dict(first_with)
    path = cache_folder() / f"{encoder_id}.sqlite"
    with suppress(*CACHE_FAULTS), closing(_connect(path)) as store:
        for key, row in first_with.items():
            found = store.execute("SELECT crc, vector FROM vectors WHERE key=?", [key]).fetchone()
            if found and isinstance(found[1], bytes) and found[0] == zlib.crc32(found[1]):
                vectors[row] = np.frombuffer(found[1], np.float32)
                del missing[key]
    advance(len(keys) - len(missing))
    for rows in chunks(list(missing.values()), CHUNK):
        vectors[rows] = compute(rows)
        _store(path, {keys[row]: vectors[row] for row in rows if np.isfinite(vectors[row]).all()})
        advance(len(rows))
    return vectors if len(first_with) == len(keys) else vectors[[first_with[key] for key in keys]]


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=LOCK_SECONDS)


def _store(path: Path, vectors: dict[bytes, np.ndarray]) -> None:
    entries = [(key, zlib.crc32(vector.data), vector.tobytes()) for key, vector in vectors.items()]
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(_connect(path)) as store, store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, crc, vector)")
            store.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", entries)
    except CACHE_FAULTS as error:
        _warn_once(f"Encodings are not being kept for the next run: {path} ({error}).")


@functools.cache
def _warn_once(message: str) -> None:
    logging.getLogger("kingdra_tf").warning(message)
