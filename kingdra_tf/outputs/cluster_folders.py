"""`--write_folders`: a folder for each cluster, with copies of the input files.

Copies can be edited, moved and sent on, and outlive the originals. Links take their place only
where the disk has no room for them.
"""

import os
import re
import shutil
import tempfile
import unicodedata
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

from kingdra_tf.data.samples import Samples
from kingdra_tf.errors import InputError
from kingdra_tf.model.results import Assignment, Summary
from kingdra_tf.outputs.destinations import require_writable_parent
from kingdra_tf.runtime.files import PARTIAL_PREFIX

NO_CLUSTER = "unreadable or blank"
MAX_FOLDER_BYTES = 100  # Leaves a file's name some of the 260 characters of a path on Windows.
MAX_STEM_BYTES = 220  # Of the 255 that a name may have; the rest is for a count and the suffix.
MAX_SHARE_OF_FREE_SPACE = 0.8
# What some file system forbids, and controls, such as those that turn text around.
UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\.{2,}')


def check(path: str | Path, samples: Samples) -> None:
    """Refuses what `write` could not do, or could do only at a risk to the user's files."""
    path = Path(path).expanduser()
    if not samples.files:
        raise InputError(
            f"--write_folders needs a folder of files as input; got {samples.describe()}. "
            "For these, use --write_table."
        )
    for folder in _input_folders(samples):
        if path.resolve().is_relative_to(folder):
            raise InputError(
                f"--write_folders must lie outside the input, or the next run would read the "
                f"copies too; {path} is in {folder}."
            )
    if os.path.lexists(path) and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} is in use. Give --write_folders a new or empty folder.")
    require_writable_parent(path / NO_CLUSTER)


def write(path: str | Path, assignment: Assignment, summary: Summary) -> str:
    """Returns a line for the user that says what was written."""
    path, files = Path(path).expanduser(), assignment.samples.files or []
    check(path, assignment.samples)
    path.mkdir(parents=True, exist_ok=True)
    # A dangling link or a locked file is a sample too, but there is nothing to copy.
    readable = np.array([file.is_file() and os.access(file, os.R_OK) for file in files])
    needed = sum(files[row].stat().st_size for row in np.flatnonzero(readable))
    has_room = needed <= MAX_SHARE_OF_FREE_SPACE * shutil.disk_usage(path).free
    place = _copy if has_room else _link
    clusters = np.unique(assignment.clusters).tolist()
    with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=path) as draft:
        for cluster in clusters:
            folder = Path(draft, folder_name(cluster, summary.names))
            folder.mkdir()
            own = [
                files[row] for row in np.flatnonzero(readable & (assignment.clusters == cluster))
            ]
            for file, name in zip(own, file_names(own), strict=True):
                place(file, folder / name)
        for folder in list(Path(draft).iterdir()):
            folder.rename(path / folder.name)
    what = "copies of" if has_room else "links (the disk has no room for copies) to"
    line = f"{path} has {len(clusters):,} folders, with {what} {readable.sum():,} files."
    missing = len(files) - readable.sum()
    return f"{line} {missing:,} could not be opened." if missing else line


def folder_name(cluster: int, names: list[str]) -> str:
    """The number in front sorts the folders, tells them apart, and makes no name a reserved one."""
    if cluster < 0:
        return NO_CLUSTER
    number = str(cluster).zfill(len(str(len(names) - 1)))
    name = "" if names[cluster] == str(cluster) else UNSAFE.sub(" ", names[cluster])
    return _shorten(" ".join([number, *name.split()]), MAX_FOLDER_BYTES).rstrip(". ")


def file_names(files: list[Path]) -> list[str]:
    """Each file's own name. Namesakes get their folder's in front, then a count if need be."""
    namesakes = Counter(_folded(file.name) for file in files)
    taken = {name for name, count in namesakes.items() if count == 1}
    tries = Counter[str]()
    names = []
    for file in files:
        name = file.name
        if namesakes[_folded(name)] > 1:
            stem = _shorten(f"{file.absolute().parent.name}_{file.stem}", MAX_STEM_BYTES)
            name = first_choice = stem + file.suffix
            while _folded(name) in taken:
                tries[first_choice] += 1
                name = f"{stem}_{tries[first_choice] + 1}{file.suffix}"
            taken.add(_folded(name))
        names.append(name)
    return names


def _input_folders(samples: Samples) -> list[Path]:
    """The folder that was read, and those that its files really lie in, as they may be linked."""
    files = [file.absolute() for file in samples.files or []]
    if len(files) == 1 and Path(samples.source or "").name == files[0].name:
        return []
    folders = {file.parent for file in files}
    with suppress(IndexError):  # An id is the path within the input, unless it is a whole path.
        folders.add(files[0].parents[len(Path(samples.id_of(0)).parts) - 1])
    return sorted(folder.resolve() for folder in folders)


def _folded(name: str) -> str:
    """Equal for names that macOS or Windows take for the same."""
    return unicodedata.normalize("NFD", name.casefold())


def _shorten(name: str, max_bytes: int) -> str:
    return name.encode(errors="ignore")[:max_bytes].decode(errors="ignore")


def _copy(file: Path, target: Path) -> None:
    """Keeps the dates, by which photos are sorted, but not a ban on changing the file."""
    status = file.stat()
    shutil.copyfile(file, target)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def _link(file: Path, target: Path) -> None:
    target.symlink_to(file.resolve())
