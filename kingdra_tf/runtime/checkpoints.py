"""Finished pieces of a run's work, kept on disk so that a killed run can go on."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kingdra_tf.runtime.files import atomic_write

Arrays = dict[str, Any]


class DamagedCheckpoint(Exception):
    """The file, which the message names, fails its checksums."""


@dataclass(frozen=True)
class CheckpointStore:
    """A folder with an `.npz` file for each piece."""

    folder: Path

    def read(self, name: str) -> Arrays | None:
        path = self._path(name)
        if not path.exists():
            return None
        try:
            with path.open("rb") as file, np.load(file) as stored:
                return dict(stored)
        except (ValueError, EOFError, OSError, NotImplementedError, zipfile.BadZipFile):
            raise DamagedCheckpoint(path) from None

    def write(self, name: str, arrays: Arrays) -> None:
        with atomic_write(self._path(name)) as draft:
            np.savez(draft, **arrays)

    def _path(self, name: str) -> Path:
        return Path(self.folder, f"{name}.npz")
