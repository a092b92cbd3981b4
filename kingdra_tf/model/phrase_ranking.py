"""For each group of texts, the phrases that are common in it and rare elsewhere."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from kingdra_tf.model.groups import Groups
from kingdra_tf.model.phrases import Phrases

CONSIDERED_PHRASES, RANKED_PHRASES = 100, 24
# Texts put the same words in many orders, so a phrase scores by its words' shares of the group,
# each up to this multiple of the phrase's own share.
MAX_CREDIT = 8
LENGTH_POWER = 0.25  # The words' sum is divided by their number to this power.
FULL_LIFT = 4  # Words that meet this many times more often than by chance are surely a phrase.
CUT_DISCOUNT = 0.5
REPEAT_DISCOUNT = 0.7  # For each better phrase with a word in common, so that the list is varied.
MIN_EVIDENCE = 3.0  # A log likelihood ratio; less is asked of a group of very few texts.
STRAY_EVIDENCE = 6.0
CHANCE_MARGIN = 2.0  # Unrelated texts then give a phrase to about one group in a hundred.


@dataclass(frozen=True)
class Candidate:
    """
    Attributes:
        phrase: Its number in `Phrases`.
        stems: Of its words, bar function words.
        coverage: The share of the group's texts that have its rarest word.
    """

    phrase: int
    stems: frozenset[str]
    score: float
    coverage: float


def rank_phrases(phrases: Phrases, groups: Groups, may_be_unrelated: bool) -> list[list[Candidate]]:
    """
    Args:
        may_be_unrelated: Whether the groups came from other data than these texts. Then a phrase
            must stand out more than the luckiest of all the phrases would by chance.
    """
    groups = replace(groups, weights=groups.weights * phrases.weights)
    words, whole = _Shares(groups, phrases.words_in_texts), _Shares(groups, phrases.in_texts)
    sizes, text_lengths = groups.sizes(), words.counts.sum(axis=1) / words.totals.clip(1e-9)
    form = CUT_DISCOUNT**phrases.cuts * phrases.finish
    min_evidence = np.minimum(MIN_EVIDENCE, sizes / 4)
    if may_be_unrelated:
        min_evidence[:] = np.log1p(len(form)) + CHANCE_MARGIN
    has_digit = np.array([any(map(str.isdigit, word)) for word in phrases.words.folded], bool)
    ranked = []
    for group, size in enumerate(sizes[:-1]):
        own_words, inside, outside = words.of(group)
        shares, contrasts = np.zeros((2, phrases.content.shape[1]))
        shares[own_words], contrasts[own_words] = inside, np.log(inside / outside).clip(0)
        # A label such as "host4" that is as common elsewhere only happens to stand beside a phrase.
        is_stray = has_digit.copy()
        is_stray[own_words] &= _evidence(inside, outside, size, sizes.sum() - size) < STRAY_EVIDENCE

        own, inside, outside = whole.of(group)
        content = phrases.content[own]
        scores = form[own] * _distinction(content, inside, shares, contrasts)
        scores *= _cohesion(content, inside, shares, text_lengths[group], size)
        evidence = _evidence(inside, outside, size, sizes.sum() - size)
        is_all = size == sizes.sum()
        kept = (scores > 0) & (inside > outside) & (is_all | (evidence > min_evidence[group]))
        kept &= content @ is_stray == 0
        best = np.flatnonzero(kept)[np.argsort(-scores[kept], kind="stable")[:CONSIDERED_PHRASES]]
        candidates = [
            Candidate(phrase, phrases.stems(phrase), score, shares[phrases.own(phrase)].min())
            for phrase, score in zip(own[best].tolist(), scores[best].tolist(), strict=True)
        ]
        ranked.append(_varied(candidates))
    return ranked


class _Shares:
    """The shares of the texts in a group, and of the others, that have each word or phrase."""

    def __init__(self, groups: Groups, present: sparse.sparray) -> None:
        self.counts, self.totals = groups.membership() @ present, groups.totals()
        self.overall = self.counts.sum(axis=0)

    def of(self, group: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Those that the group has, and their two shares. Half a text more keeps both above 0."""
        span = slice(*self.counts.indptr[group : group + 2])
        own, counts, total = self.counts.indices[span], self.counts.data[span], self.totals[group]
        outside = (self.overall[own] - counts + 0.5) / (self.totals.sum() - total + 1)
        return own, counts / total, outside


def _distinction(
    content: sparse.csr_array, inside: np.ndarray, shares: np.ndarray, contrasts: np.ndarray
) -> np.ndarray:
    """For each phrase, how much its words add to the group's divergence from the other texts."""
    phrase_of, word_of = content.nonzero()
    credit = np.minimum(shares[word_of], MAX_CREDIT * inside[phrase_of])
    total = np.bincount(phrase_of, credit * contrasts[word_of], len(inside))
    return total / content.sum(axis=1) ** LENGTH_POWER


def _cohesion(
    content: sparse.csr_array, inside: np.ndarray, shares: np.ndarray, text_length: float, size: int
) -> np.ndarray:
    """For each phrase, 0 if its words would meet as often in shuffled texts, and up to 1."""
    phrase_of, word_of = content.nonzero()
    log_chances = np.bincount(phrase_of, np.log(shares[word_of] / text_length), len(inside))
    at_least = inside - np.sqrt(inside / max(size, 1))  # Less one standard error.
    lift = at_least / (text_length * np.exp(log_chances))
    return np.where(content.sum(axis=1) > 1, np.clip((lift - 1) / (FULL_LIFT - 1), 0, 1), 1)


def _evidence(inside: np.ndarray, outside: np.ndarray, n_inside: int, n_outside: int) -> np.ndarray:
    """The log likelihood ratio of two different shares to one common share."""

    def log_likelihood(share: np.ndarray, count: int) -> np.ndarray:
        share = share.clip(0, 1)
        return count * (xlogy(share, share) + xlogy(1 - share, 1 - share))

    count = n_inside + n_outside
    common = log_likelihood((n_inside * inside + n_outside * outside) / count, count)
    return log_likelihood(inside, n_inside) + log_likelihood(outside, n_outside) - common


def _varied(candidates: list[Candidate]) -> list[Candidate]:
    scores, chosen = np.array([candidate.score for candidate in candidates]), []
    for _ in range(min(RANKED_PHRASES, len(candidates))):
        place = scores.argmax()
        chosen.append(candidates[place])
        scores[[not chosen[-1].stems.isdisjoint(c.stems) for c in candidates]] *= REPEAT_DISCOUNT
        scores[place] = -np.inf
    return chosen
