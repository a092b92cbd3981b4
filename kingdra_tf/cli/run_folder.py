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
from kingdra_tf.runtime.release import release

LOCK, CHECKPOINT = ".lock", ".checkpoint"
OUTPUTS = (
    *("assignments.csv", "clusters.csv", "changes.csv", "embeddings.npy", "report.html"),
    *("metrics.json", "model", "saved_model", "tensorboard"),
)
FINDER_FILE = ".DS_Store"


def identity(description: dict[str, Any]) -> str:
    """A digest of everything that decides a run's result."""
    return hashlib.sha256(json.dumps([release(), description], sort_keys=True).encode()).hexdigest()


@contextmanager
def claim(folder: Path, run_id: str) -> Iterator[bool]:
    """Holds the folder for this run, and says whether the run is finished, with its outputs intact.

    The folder must be new, empty, or from the same data, settings and release.
    """
    _own_marker(folder, run_id)
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it to end.") from None
    with lock:
        recorded = _own_marker(folder, run_id).get("outputs")
        remove_partial(folder)
        remove_partial(folder / CHECKPOINT)
        is_finished = recorded is not None and _outputs_are_intact(folder, recorded)
        if not is_finished:
            _write_marker(folder, {"run": run_id})
        try:
            yield is_finished
        except InputError:
            # Nothing was made, so the corrected command may use the same folder.
            if not _holds_files(folder, CHECKPOINT):
                shutil.rmtree(folder / CHECKPOINT, ignore_errors=True)
                shutil.rmtree(folder) if is_new else (folder / RUN_MARKER).unlink()
            raise


def mark_finished(folder: Path, run_id: str) -> None:
    _write_marker(folder, {"run": run_id, "outputs": _digests(folder)})


def _own_marker(folder: Path, run_id: str) -> dict[str, Any]:
    """What the marker holds, if there is one. Refuses a folder that is not this run's."""
    path = folder / RUN_MARKER
    if not path.is_file():
        if folder.exists() and (folder.is_file() or _holds_files(folder)):
            raise InputError(f"{folder} holds other files. Choose a new or empty --output_dir.")
        return {}
    try:
        marker = json.loads(path.read_bytes())
    except ValueError:
        marker = None
    if not isinstance(marker, dict) or marker.get("run") != run_id:
        raise InputError(
            f"{folder} holds a run with other data or settings, or of another release. "
            "Choose another --output_dir."
        )
    return marker


def _write_marker(folder: Path, content: dict[str, Any]) -> None:
    with atomic_write(folder / RUN_MARKER) as draft:
        draft.write_text(json.dumps(content))


def _outputs_are_intact(folder: Path, recorded: dict[str, str]) -> bool:
    """False if some are missing, and can be made again. Refuses if that would undo an edit."""
    found = _digests(folder)
    if recorded.items() <= found.items():
        return True
    for name, digest in found.items():
        if recorded.get(name) != digest:
            raise InputError(
                f"{folder / name} is not as the run left it, and will not be overwritten. "
                "Move it away to have the outputs made again, or choose another --output_dir."
            )
    return False


def _digests(folder: Path) -> dict[str, str]:
    digests = {}
    for output in OUTPUTS:
        for path in [folder / output, *(folder / output).rglob("*")]:
            if path.is_file() and path.name != FINDER_FILE:
                with path.open("rb") as file:
                    digest = hashlib.file_digest(file, "sha256").hexdigest()
                digests[path.relative_to(folder).as_posix()] = digest
    return digests


def _holds_files(folder: Path, *ignored: str) -> bool:
    own = (LOCK, RUN_MARKER, PARTIAL_PREFIX, FINDER_FILE, *ignored)
    return any(not path.name.startswith(own) for path in folder.iterdir())
