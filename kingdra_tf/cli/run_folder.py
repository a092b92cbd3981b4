"""A run's output folder: claiming it, resuming it, and never overwriting anything else."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from kingdra_tf.data.folders import RUN_MARKER
from kingdra_tf.errors import InputError
from kingdra_tf.runtime.files import PARTIAL_PREFIX, atomic_write, remove_partial

LOCK, CHECKPOINT = ".lock", ".checkpoint"


def identity(description: dict[str, Any]) -> str:
    """A digest of everything that decides a run's result."""
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()


@contextmanager
def claim(folder: Path, run_id: str) -> Iterator[None]:
    """Holds the folder for this run. It must be new, empty, or from the same data and settings."""
    marker, content = folder / RUN_MARKER, json.dumps({"run": run_id})

    def refuse_if_foreign() -> None:
        if marker.is_file() and marker.read_text() != content:
            raise InputError(
                f"{folder} holds a run with other data or settings. Choose another --output_dir."
            )
        if not marker.is_file() and folder.exists() and (folder.is_file() or _holds_files(folder)):
            raise InputError(f"{folder} holds other files. Choose a new or empty --output_dir.")

    refuse_if_foreign()
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it to end.") from None
    with lock:
        refuse_if_foreign()
        remove_partial(folder)
        remove_partial(folder / CHECKPOINT)
        with atomic_write(marker) as draft:
            draft.write_text(content)
        try:
            yield
        except InputError:
            # Nothing was made, so the corrected command may use the same folder.
            if not _holds_files(folder, CHECKPOINT):
                shutil.rmtree(folder / CHECKPOINT, ignore_errors=True)
                shutil.rmtree(folder) if is_new else marker.unlink()
            raise


def _holds_files(folder: Path, *ignored: str) -> bool:
    own = (LOCK, RUN_MARKER, PARTIAL_PREFIX, ".DS_Store", *ignored)
    return any(not path.name.startswith(own) for path in folder.iterdir())
