"""The sizes past which input is refused, before the work that they would make too large."""

import numpy as np
import psutil

from kingdra_tf.errors import InputError

LIMITS = {
    "rows": 20_000_000,
    "columns": 1_000_000,
    "columns in a table": 30_000,
    "clusters": 2_000,
    "pixels in an image": 250_000_000,
    "characters in a text": 20_000_000,
    "bytes in a file of text": 2_000_000_000,
}


def require(what: str, count: int, owner: str = "the data") -> None:
    if count > LIMITS[what]:
        raise InputError(f"The limit is {LIMITS[what]:,} {what}; {owner} has {count:,}.")


def require_enough_rows(
    count: int, n_clusters: int | None = None, kind: str = "rows", to_fit: bool = True
) -> None:
    """A fit takes a row for each cluster, and at least two. Assigning takes one."""
    minimum, task = 1, "Assigning"
    if to_fit:
        minimum = max(n_clusters or 2, 2)
        task = f"Making {n_clusters} clusters" if n_clusters else "Clustering"
    if count < minimum:
        raise InputError(f"{task} needs at least {minimum} {kind}; the data has {count} sample(s).")


def require_memory(n_bytes: int, what: str) -> None:
    total = psutil.virtual_memory().total
    if n_bytes > total:
        raise InputError(
            f"{what} would take {n_bytes / 1e9:,.1f} GB, and this machine has {total / 1e9:.1f} GB "
            "of memory. Cluster a part of the data, then assign the other parts with that model."
        )


def allocate_encoded(n_samples: int, n_features: int) -> np.ndarray:
    require_memory(4 * n_samples * n_features, f"{n_samples:,} rows of {n_features:,} features")
    return np.empty((n_samples, n_features), np.float32)
