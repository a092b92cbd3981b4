"""Writing files and folders so that they appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kingdra_tf.errors import InputError

PARTIAL_PREFIX = ".partial-"


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """A path to write a file or folder at, which replaces `target` if the block ends well."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=target.parent) as scratch:
            draft = Path(scratch, "new", target.name)
            draft.parent.mkdir()
            yield draft
            for path in filter(Path.is_file, [draft, *draft.rglob("*")]):
                with path.open("r+b") as file:  # Else a power cut could leave a name and no bytes.
                    os.fsync(file.fileno())
            if draft.is_dir() and target.is_dir():
                target.rename(Path(scratch, "old"))
            draft.replace(target)
    except OSError as error:
        raise OSError(f"Could not write {target}: {error.strerror or error}.") from error


def require_replaceable(folder: Path, own_names: set[str]) -> None:
    """Refuses a path that holds anything but `own_names`, the output of an earlier call."""
    if folder.exists() and (folder.is_file() or {p.name for p in folder.iterdir()} - own_names):
        raise InputError(f"{folder} holds other files, which would be lost. Choose a new folder.")


def remove_partial(folder: Path) -> None:
    """Clears what killed writers left behind."""
    for leftover in folder.glob(f"{PARTIAL_PREFIX}*"):
        shutil.rmtree(leftover)
