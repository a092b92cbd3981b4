"""Texts as one stream of whole words, in any script."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from icu4py.breakers import WordBreaker

from kingdra_tf.model.function_words import fold

READ_CHARACTERS = 600  # A text says early what it is about.
MAX_WORD_CHARACTERS = 30
ADDRESS = re.compile(r"https?://\S+|www\.\S+|[\w.+-]{1,64}@[\w-]+\.\S+", re.ASCII)
HAN_RUN, KANA = re.compile(r"([\u4e00-\u9fff]+)"), re.compile(r"[\u3041-\u30ff]")
BREAK = -1


@dataclass(frozen=True)
class Words:
    """Punctuation, numbers, codes and each text's end stand in the stream as `BREAK`.

    Attributes:
        stream: [places], numbers in `folded`.
        text_of: [places], the text that each place is in.
        joiners: [places], what stood before the word: a space, a hyphen or nothing.
        folded, written: Each word without regard to case, and as it is most often written.
    """

    stream: np.ndarray
    text_of: np.ndarray
    joiners: np.ndarray
    folded: list[str]
    written: list[str]

    @classmethod
    def split(cls, texts: Sequence[str]) -> "Words":
        pieces = [_pieces(text) for text in texts]
        text_of = np.repeat(np.arange(len(texts)), [len(own) for own in pieces])
        codes, forms = pd.factorize(np.array([p for own in pieces for p in own], object))
        joiner_of = np.array([_joiner(form) for form in forms], object)
        kept = (joiner_of == "")[codes]
        joiners, codes = joiner_of[np.roll(codes, 1)[kept]], codes[kept]
        as_words = np.array([fold(form) if _is_word(form) else None for form in forms], object)
        word_of, folded = pd.factorize(as_words)
        stream = word_of[codes]
        # A capital at the start of a sentence says nothing about the word.
        uses = np.bincount(codes[np.roll(stream, 1) != BREAK], minlength=len(forms))
        written = [""] * len(folded)
        for code in np.argsort(uses, kind="stable"):
            if word_of[code] != BREAK:
                written[word_of[code]] = forms[code] if uses[code] else _lowered(forms[code])
        return cls(stream, text_of[kept], joiners, folded.tolist(), written)

    def phrase(self, start: int, length: int) -> str:
        places = range(start, start + length)
        parts = (self.joiners[place] + self.written[self.stream[place]] for place in places)
        return "".join(parts).lstrip(" -")


def _pieces(text: str) -> list[str]:
    """ICU keeps marks with their letters, and has dictionaries for scripts without spaces.

    Its Chinese one lacks many everyday words in simplified characters, so Jieba splits those.
    """
    head = ADDRESS.sub(".", text[:READ_CHARACTERS])
    pieces: list[str] = []
    for place, run in enumerate([head] if KANA.search(head) else HAN_RUN.split(head)):
        pieces += _chinese_words(run) if place % 2 else WordBreaker(run, "")
    if len(text) > READ_CHARACTERS:
        pieces.pop()  # It may have been cut.
    return [*pieces, "\n"]


def _chinese_words(run: str) -> list[str]:
    import rjieba  # Importing it loads the dictionary, which most runs do not need.

    return rjieba.cut(run)


def _joiner(piece: str) -> str:
    if piece == "-":
        return piece
    return " " if piece.isspace() and "\n" not in piece else ""


def _is_word(piece: str) -> bool:
    """Words such as "mp3" have a digit. What has more is a code, which may identify someone."""
    has_letter = any(map(str.isalpha, piece))
    return has_letter and sum(map(str.isdigit, piece)) <= 1 and len(piece) <= MAX_WORD_CHARACTERS


def _lowered(word: str) -> str:
    return word.lower() if word.istitle() and len(word.lower()) == len(word) else word
