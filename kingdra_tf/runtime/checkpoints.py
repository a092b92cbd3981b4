"""Finished pieces of a run's work, kept on disk so that a killed run can go on."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kingdra_tf.errors import InputError
from kingdra_tf.runtime.files import atomic_write
from kingdra_tf.runtime.release import release

Arrays = dict[str, Any]
IDENTITY = ".identity"


class DamagedCheckpoint(Exception):
    """The file, which the message names, fails its checksums."""


@dataclass(frozen=True)
class CheckpointStore:
    """A folder with an `.npz` file for each piece."""

    folder: Path

    def claim(self, identity: str) -> None:
        """Marks the folder as holding this work, and refuses one that holds any other.

        Args:
            identity: Changes with the data and the settings. The release is added to it.
        """
        path, own = Path(self.folder, IDENTITY), f"{release()} {identity}".encode()
        if path.is_file() and path.read_bytes() == own:
            return
        if any(Path(self.folder).glob("*.npz")):
            raise InputError(
                f"The checkpoint {self.folder} holds work on other data or settings, or by another "
                "release. Choose a new folder, or delete that one."
            )
        with atomic_write(path) as draft:
            draft.write_bytes(own)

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
