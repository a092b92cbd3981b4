"""Finished pieces of a run's work, kept on disk so that a killed run can go on."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kingdra_tf.files import whole
from kingdra_tf.progress import log
from kingdra_tf.workers import Team

Arrays = dict[str, Any]


@dataclass(frozen=True)
class Stash:
    """Only the chief touches the folder, so workers need no shared disk.

    Attributes:
        folder: None to keep nothing.
    """

    folder: Path | None = None
    team: Team = Team()

    def keep(self, name: str, work: Callable[[], Arrays]) -> Arrays:
        """What `work` returns, or returned in an earlier run."""
        arrays = self.read(name)
        if arrays is None:
            arrays = work()
            self.write(name, lambda: arrays)
        return arrays

    def read(self, name: str) -> Arrays | None:
        path, arrays = self._path(name), None
        if path and path.exists():
            try:
                with path.open("rb") as file, np.load(file) as stored:
                    arrays = dict(stored)
            except (ValueError, EOFError, OSError, NotImplementedError, zipfile.BadZipFile):
                log.warning(f"{path} is damaged, so that work is done again.")
        return self.team.agree(arrays)

    def write(self, name: str, collect: Callable[[], Arrays]) -> None:
        if path := self._path(name):
            with whole(path) as draft:
                np.savez(draft, **collect())

    def _path(self, name: str) -> Path | None:
        return Path(self.folder, f"{name}.npz") if self.folder and not self.team.rank else None
