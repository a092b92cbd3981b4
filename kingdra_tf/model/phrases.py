"""The short phrases that several texts share: the candidates for a name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from kingdra_tf.model.function_words import OPENERS, PARTICLES, find_function_words
from kingdra_tf.model.words import BREAK, READ_CHARACTERS, Words

# Names are saved with the model. These three limits keep any one text from being read out of it.
MAX_WORDS = 4
MIN_DISTINCT_TEXTS = 3
MIN_COPIES = 5  # A message sent this often may lend single words, but no phrase.

MIN_MESSAGE_WORDS = 3  # Copies of a shorter text, such as "no comment", count as one.
BOUND_SHARE = 0.8  # A word is bound to a neighbour that it has this often, as "york" is to "new".
PARTICLE_SHARE = 0.3  # A particle belongs to a word that it follows this often.
UNFINISHED_DISCOUNT = 0.3
STEM_CHARACTERS = 6


@dataclass(frozen=True)
class Phrases:
    """
    Attributes:
        starts, lengths: [phrases], where in `words` each one is first found.
        in_texts: [texts, phrases], 1 where the text has the phrase.
        words_in_texts: [texts, words], the same for words.
        content: [phrases, words], 1 for each word of the phrase that is no function word.
        cuts: [phrases], at how many of its two ends the phrase parts words that are bound.
        weights: [texts], less than 1 for each copy of a repeated text.
        finish: [phrases], below 1 for one that usually goes on, such as "use a different".
    """

    words: Words
    starts: np.ndarray
    lengths: np.ndarray
    in_texts: sparse.csc_array
    words_in_texts: sparse.csr_array
    content: sparse.csr_array
    cuts: np.ndarray
    weights: np.ndarray
    finish: np.ndarray

    @classmethod
    def find(cls, texts: Sequence[str]) -> "Phrases":
        words = Words.split(texts)
        stream, text_of, n_words = words.stream, words.text_of, len(words.folded)
        is_word = stream != BREAK
        counts = np.bincount(stream[is_word], minlength=n_words)
        is_content = np.append(~find_function_words(words.folded, counts), False)[stream]
        may_start, may_end, cut_before, cut_after = _boundaries(words, counts, is_content)

        original = pd.factorize(np.array([_essence(text) for text in texts], object))[0]
        copies = np.bincount(original)[original]
        is_message = np.bincount(text_of[is_word], minlength=len(texts)) >= MIN_MESSAGE_WORDS
        is_first = ~pd.Series(original).duplicated().to_numpy()
        is_repeated = is_message & (copies >= MIN_COPIES)

        starts, lengths, in_texts, unfinished = [], [], [], []
        for length, places, codes in _runs(stream, is_content):
            whole = may_start[places] & may_end[places + length - 1]
            places = places[whole]
            _, first, numbers = np.unique(codes[whole], return_index=True, return_inverse=True)
            present = _marks(text_of[places], numbers, (len(texts), len(first)))
            shared = is_first.astype(int) @ present >= MIN_DISTINCT_TEXTS
            if length == 1:
                shared |= is_repeated.astype(int) @ present > 0
            goes_on = np.bincount(numbers, is_content[places + length]) / np.bincount(numbers)
            starts.append(places[first[shared]])
            lengths.append(np.full(shared.sum(), length))
            in_texts.append(present[:, shared])
            unfinished.append(goes_on[shared])

        start, length_of = np.concatenate(starts), np.concatenate(lengths)
        phrase, offset = np.nonzero(np.arange(MAX_WORDS) < length_of[:, None])
        inside = start[phrase] + offset
        own = is_content[inside]
        return cls(
            words=words,
            starts=start,
            lengths=length_of,
            in_texts=sparse.hstack(in_texts, format="csc"),
            words_in_texts=_marks(text_of[is_word], stream[is_word], (len(texts), n_words)),
            content=_marks(phrase[own], stream[inside[own]], (len(start), n_words)),
            cuts=cut_before[start].astype(int) + cut_after[start + length_of - 1],
            finish=1 - UNFINISHED_DISCOUNT * np.concatenate(unfinished),
            weights=np.where(is_message, copies**-0.5, 1 / copies),
        )

    def text(self, phrase: int) -> str:
        return self.words.phrase(self.starts[phrase], self.lengths[phrase])

    def own(self, phrase: int) -> np.ndarray:
        """Its words, bar function words."""
        return _entries(self.content, phrase)

    def stems(self, phrase: int) -> frozenset[str]:
        """Crude ones, that are enough to tell that "deposited" repeats "deposits"."""
        own = (self.words.folded[word] for word in self.own(phrase))
        return frozenset(word.removesuffix("s")[:STEM_CHARACTERS] for word in own)

    def overlap(self, first: int, second: int) -> float:
        """The share of the texts of the commoner of the two that have both.

        For two of several words each it is that of the rarer, which may be a variant's piece.
        """
        one, other = _entries(self.in_texts, first), _entries(self.in_texts, second)
        pick = min if min(self.lengths[first], self.lengths[second]) > 1 else max
        return len(np.intersect1d(one, other, assume_unique=True)) / pick(len(one), len(other))


def _runs(
    stream: np.ndarray, is_content: np.ndarray
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each length, where unbroken runs of words start, and a number that equal runs share."""
    places = np.flatnonzero(stream != BREAK)
    codes = stream[places]
    for length in range(1, MAX_WORDS + 1):
        yield length, places, codes
        following = stream[places + length]
        # Only what is common enough as it stands can be so with one more word.
        grows = (np.bincount(codes)[codes] >= MIN_DISTINCT_TEXTS) & (following != BREAK)
        for offset in range(length):  # No phrase says a word twice.
            grows &= ~is_content[places + offset] | (stream[places + offset] != following)
        places = places[grows]
        codes = pd.factorize(codes[grows] * len(stream) + following[grows])[0]


def _entries(matrix: sparse.csr_array | sparse.csc_array, place: int) -> np.ndarray:
    return matrix.indices[matrix.indptr[place] : matrix.indptr[place + 1]]


def _essence(text: str) -> str:
    """The same for texts that differ only in case, spaces or punctuation."""
    return "".join(filter(str.isalnum, text[:READ_CHARACTERS].casefold()))


def _marks(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """1 at the given places, however often each is given."""
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape).sign()


def _boundaries(words: Words, counts: np.ndarray, is_content: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each place: may a phrase start here, end here, and would either part bound words?"""
    stream, following = words.stream, np.roll(words.stream, -1)
    pairs = pd.factorize(stream * (len(counts) + 1) + following)[0]
    together, alone = np.bincount(pairs)[pairs], np.append(counts, np.inf)
    is_particle = np.array([word in PARTICLES for word in words.folded] + [False])
    verb = is_content & is_particle[following] & (together >= PARTICLE_SHARE * alone[stream])
    may_end = is_content | np.roll(verb, 1)
    is_opener = np.array([word in OPENERS for word in words.folded] + [False])
    may_start = is_content | (is_opener[stream] & np.roll(is_content, -1))
    joined = may_start & np.roll(may_end, -1)
    cut_after = joined & (together >= BOUND_SHARE * alone[stream])
    cut_before = np.roll(joined & (together >= BOUND_SHARE * alone[following]), 1)
    return may_start, may_end, cut_before, cut_after
