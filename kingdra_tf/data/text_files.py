"""Bytes to text."""

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import chardet

from kingdra_tf.errors import InputError
from kingdra_tf.runtime import limits

# What Windows and spreadsheets save in. Each rarer candidate would win some files by chance.
ENCODINGS = ["utf-8", "cp1252", "cp1250", "cp1251"]
ENCODINGS += ["gb18030", "big5hkscs", "cp932", "cp949"]
WORD_END = re.compile(rb"[\x80-\xff][@-~\x80-\xff]*")  # From its first byte outside ASCII.
WORD_START = re.compile(rb"[A-Za-z]*\Z")
MAX_WORDS, MAX_WORD_START = 5_000, 12
CONTROL = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f]")
MAX_CONTROL_SHARE = 0.02  # Random bytes have 10%.
FENCE = re.compile(r"\s*(```|~~~)[\w+-]*\s*")


def suffix_of(path: Path) -> str:
    """In lower case. Text formats may be gzipped, and go by the suffix before `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def require_encoding(name: str) -> None:
    try:
        "".encode(name)
    except LookupError:
        raise InputError(f"There is no encoding called {name!r}. Try utf-8 or cp1252.") from None


def open_bytes(path: Path) -> Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


@dataclass(frozen=True)
class TextFile:
    """A file that can be read as text any number of times, a line at a time.

    Attributes:
        notes: What the user should know of how it is read.
        max_lines: No fewer than its lines.
    """

    path: Path
    encoding: str
    notes: list[str]
    max_lines: int
    has_nulls: bool

    @classmethod
    def open(cls, path: Path, encoding: str | None = None) -> "TextFile":
        with open_bytes(path) as file:
            limits.require("bytes in a file of text", file.seek(0, io.SEEK_END), str(path))
            file.seek(0)
            data = file.read()
        encoding = codecs.lookup(encoding or _detect(data)).name
        start = data[:4096].decode(encoding, "replace")
        if len(CONTROL.findall(start)) > 1 + MAX_CONTROL_SHARE * len(start):
            raise InputError(f"{path} holds binary data, not text.")
        is_utf8 = encoding.startswith("utf-8") or data.isascii()
        notes = [] if is_utf8 else [f"Read as {encoding}; --encoding names another."]
        if FENCE.fullmatch(start.lstrip("\ufeff \r\n").partition("\n")[0]):
            notes.append("Skipped a Markdown code fence.")
        max_lines = 1 + data.count(b"\n") + data.count(b"\r")
        return cls(path, encoding, notes, max_lines, b"\0" in data)

    def lines(self, unfenced: bool = True) -> Iterator[str]:
        """With their line ends. A code fence around them all becomes blank lines."""
        with io.TextIOWrapper(open_bytes(self.path), self.encoding, newline="") as file:
            try:
                lines: Iterator[str] = chain([file.readline().lstrip("\ufeff")], file)
                if self.has_nulls:
                    lines = (line.replace("\0", "") for line in lines)
                if unfenced and any("fence" in note for note in self.notes):
                    lines = ("\n" if FENCE.fullmatch(line) else line for line in lines)
                yield from lines
            except UnicodeError as error:
                raise InputError(
                    f"{self.path} is not {self.encoding} text ({getattr(error, 'reason', error)}). "
                    "Name its encoding with --encoding."
                ) from None

    def require_few_rows(self, rows: Iterator[object]) -> None:
        """Counts the rows without keeping them, if there are lines enough for too many."""
        if self.max_lines > limits.LIMITS["rows"]:
            limits.require("rows", sum(1 for _ in rows), str(self.path))


def _detect(data: bytes) -> str:
    """Asks chardet about the words that the encodings disagree on.

    The rest of a table, its digits and English names, would outvote them. A symbol that stands
    alone, such as a one-byte pound sign, is no word, and so leaves the Western default.
    """
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    words = []
    for end in islice(WORD_END.finditer(data), MAX_WORDS):
        start = WORD_START.search(data, max(end.start() - MAX_WORD_START, 0), end.start())
        words.append((start[0] if start else b"") + end[0])
    sample = b"".join(word + b" " for word in words if len(word) > 1)
    found = chardet.detect(
        sample,
        max_bytes=len(sample) + 1,
        include_encodings=ENCODINGS,
        compat_names=False,
        empty_input_encoding="cp1252",
    )
    return found["encoding"] or "cp1252"
