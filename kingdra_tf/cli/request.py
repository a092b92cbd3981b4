"""One run, as the flags describe it. Nothing here loads a heavy library."""

import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from kingdra_tf.errors import InputError
from kingdra_tf.recipes import Recipe

EDITS_FILE = "edits.json"


@dataclass(frozen=True)
class Request:
    """It has a `dataset` or an `input`.

    Attributes:
        columns: The arguments of `data.inputs.Columns`.
        refit_flags: The flags, as given, that a refit of the same input would repeat.
    """

    dataset: str | None
    input: Path | None
    columns: dict[str, Any]
    encoding: str | None
    clusters: int | str | None
    recipe: Recipe
    seed: int
    known_labels: Path | None
    model: Path | None
    previous: Path | None
    edits: Path | None
    output_dir: Path | None
    write_table: Path | None
    write_folders: Path | None
    refit_flags: list[str]

    def require_inputs(self) -> None:
        for path in (self.input, self.known_labels, self.model, self.previous, self.edits):
            if path and not path.exists():
                raise InputError(f"{path} does not exist.")

    def edit_command(self, folder: Path) -> str:
        """The command that corrects the run in `folder`, and writes to a new one beside it."""
        base = folder if folder.name not in ("", "..") else folder.resolve()
        names = (f"{base.name}-edited{f'-{n}' if n > 1 else ''}" for n in count(1))
        output = next(path for name in names if not (path := base.with_name(name)).exists())
        own = [f"--previous={self.model or folder / 'model'}", f"--edits={EDITS_FILE}"]
        return shlex.join([*_program(), *self.refit_flags, *own, f"--output_dir={output}"])


def _program() -> list[str]:
    """The shortest way to start this installation from the working folder."""
    if shutil.which("kingdra"):
        return ["kingdra"]
    clone = Path(__file__).parents[2]
    if Path(sys.prefix) == clone / ".venv" and (clone / "run.sh").is_file():
        script = os.path.relpath(clone / "run.sh")
        return [script if os.sep in script else f"./{script}"]
    name = Path(sys.executable).name
    python = name if shutil.which(name) == sys.executable else sys.executable
    return [python, "-m", "kingdra_tf.main"]
