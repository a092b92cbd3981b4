"""Files that are each one sample: a folder of them, or a list."""

import os
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path

from kingdra_tf.data import images
from kingdra_tf.data.cells import as_string
from kingdra_tf.data.mail import message_text
from kingdra_tf.data.samples import Samples
from kingdra_tf.data.text_files import TextFile, open_bytes, suffix_of
from kingdra_tf.errors import InputError
from kingdra_tf.runtime import limits

TEXT_SUFFIXES = {".txt", ".md", ".text", ".rst", ".eml"}
RUN_MARKER = ".kingdra-run.json"
NAMED_FILES = 10


def read_folder(folder: Path, encoding: str | None) -> Samples:
    paths, skipped = _walk(folder)
    pictures = sorted(path for path in paths if path.suffix.lower() in images.SUFFIXES)
    documents = sorted(path for path in paths if suffix_of(path) in TEXT_SUFFIXES)
    # A caption or label file beside each image does not make it a folder of texts.
    used = pictures if 2 * len(pictures) >= len(documents) else documents
    skipped.update(path.suffix.lower() or "no extension" for path in set(paths) - set(used))
    counts = ", ".join(f"{count} {kind}" for kind, count in sorted(skipped.items()))
    if not used:
        raise InputError(f"{folder} holds 0 images or text files{counts and f' (only {counts})'}.")
    samples = read_files(used, [path.relative_to(folder).as_posix() for path in used], encoding)
    notes = [f"Skipped files: {counts}."] if skipped else []
    return replace(samples, notes=notes + samples.notes)


def _walk(folder: Path) -> tuple[list[Path], Counter[str]]:
    """Follows links to folders, but enters no folder twice, and none that holds this one."""
    paths, skipped = [], Counter[str]()
    top = folder.resolve()
    entered = {top, *top.parents}

    def is_new(path: Path) -> bool:
        real = Path(os.path.realpath(path))
        inside = real.is_relative_to(top) and "/." not in f"/{real.relative_to(top).as_posix()}"
        if real in entered or (path.is_symlink() and inside):
            return False
        entered.add(real)
        return not os.path.exists(path / RUN_MARKER)

    walk = os.walk(folder, onerror=lambda _: skipped.update(["closed folder"]), followlinks=True)
    for root, folders, names in walk:
        folders[:] = [f for f in sorted(folders) if f[0] != "." and is_new(Path(root, f))]
        paths += [Path(root, name) for name in names if name[0] != "."]
        skipped.update("hidden" for name in names if name[0] == ".")
    return paths, skipped


def read_files(paths: list[Path], names: list[str], encoding: str | None = None) -> Samples:
    """Texts if they all are text files, else images. An unreadable text is blank."""
    ids = [as_string(name) for name in names]
    if not all(suffix_of(path) in TEXT_SUFFIXES for path in paths):
        return Samples("images", images.ImageFiles(paths), ids, files=paths)
    texts, unreadable, encodings = [], [], Counter[str]()
    for path, name in zip(paths, ids, strict=True):
        try:
            texts.append(_read_document(path, encoding, encodings))
        except (OSError, EOFError, zlib.error, ValueError, LookupError):
            texts.append("")
            unreadable.append(name)
    notes = [f"Read {count} file(s) as {name}." for name, count in sorted(encodings.items())]
    if unreadable:
        listed = ", ".join(unreadable[:NAMED_FILES])
        more = ", ..." if len(unreadable) > NAMED_FILES else ""
        notes.append(f"{len(unreadable)} file(s) could not be read as text: {listed}{more}.")
    return Samples("texts", texts, ids, notes=notes, files=paths)


def _read_document(path: Path, encoding: str | None, encodings: Counter[str]) -> str:
    if not path.is_file():  # A broken link, or a pipe that would never end.
        raise FileNotFoundError(path)
    if suffix_of(path) == ".eml":
        limits.require("bytes in a file of text", path.stat().st_size, str(path))
        with open_bytes(path) as message:
            return as_string(message_text(message.read()))
    file = TextFile.open(path, encoding)
    text = "".join(file.lines(unfenced=False))
    if not (file.encoding.startswith("utf-8") or text.isascii()):
        encodings[file.encoding] += 1
    return text
