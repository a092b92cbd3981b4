"""Names and keywords for groups of texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.preprocessing import normalize

from kingdra_tf.model.groups import Description, Groups
from kingdra_tf.model.phrase_ranking import Candidate, rank_phrases
from kingdra_tf.model.phrases import Phrases

MAX_TRAITS, MAX_NAME_PHRASES, MAX_NAME_CHARACTERS = 6, 3, 48
MAX_COMPARED = 10  # Phrases for each group; fewer if embedding them would slow the fit.
MIN_EMBEDDED, EMBEDDED_PER_SAMPLE = 200, 0.3  # A phrase costs under half of what a short text does.
NEIGHBOUR_WEIGHT = 0.3  # How much it counts against a name that it suits another group too.
FORM_WEIGHT = 0.05  # In cosine similarity, as is the next.
MIN_GAIN = 0.04  # What a further phrase must add to a name.
MIN_COVERAGE = 0.25  # A further phrase speaks for this much of the group, or about as the first.
MIN_RELATIVE_COVERAGE = 0.7
# Phrases that are nearly always in the same texts are pieces of one passage, which must not be
# saved. Of those, one phrase is kept, or two single words.
SAME_TEXTS_SHARE, MAX_WORDS_OF_A_PASSAGE = 0.8, 2

Fit = Callable[[list[Candidate]], float]


@dataclass(frozen=True)
class Meanings:
    """A sentence encoder's view of the texts: their [rows, features] vectors, and the encoder."""

    vectors: np.ndarray
    embed: Callable[[list[str]], np.ndarray]


def describe_texts(
    texts: Sequence[str],
    partitions: Sequence[Groups],
    meanings: Meanings | None = None,
    may_be_unrelated: bool = False,
) -> list[list[Description]]:
    """A name is the phrase, or few phrases, nearest in meaning to its group and not to the others.

    Without `meanings`, it is those that set the group apart by how often they are used.
    """
    phrases = Phrases.find(texts)
    ranked = [rank_phrases(phrases, groups, may_be_unrelated) for groups in partitions]
    budget = max(MIN_EMBEDDED, EMBEDDED_PER_SAMPLE * partitions[0].weights.sum())
    for n_compared in range(MAX_COMPARED, 1, -1):
        compared = sorted({c.phrase for level in ranked for own in level for c in own[:n_compared]})
        if len(compared) <= budget or not meanings:
            break
    vector_of = {}
    if meanings and compared:
        embedded = meanings.embed([phrases.text(phrase) for phrase in compared])
        vector_of = dict(zip(compared, embedded, strict=True))
    described = []
    for groups, level in zip(partitions, ranked, strict=True):
        fits: list[Fit] = [_fit_by_use] * groups.count
        if meanings:
            centres = normalize(groups.membership() @ np.nan_to_num(meanings.vectors))
            fit = partial(_fit_by_meaning, phrases, vector_of, centres.astype(np.float32))
            fits = [partial(fit, group) for group in range(groups.count)]
        pairs = zip(level, fits, strict=True)
        described.append([_describe(phrases, own, n_compared, fit) for own, fit in pairs])
    return described


def _fit_by_meaning(
    phrases: Phrases,
    vector_of: dict[int, np.ndarray],
    centres: np.ndarray,
    group: int,
    name: list[Candidate],
) -> float:
    vector = np.sum([vector_of[part.phrase] for part in name], axis=0)
    similarity = centres @ vector / np.linalg.norm(vector)
    rival = np.delete(similarity, group).max()
    finish = phrases.finish[name[0].phrase]
    return float(similarity[group] - NEIGHBOUR_WEIGHT * rival + FORM_WEIGHT * finish)


def _fit_by_use(name: list[Candidate]) -> float:
    """Scaled so that a further phrase gains enough if it scores a third of those before it."""
    return MIN_GAIN * float(np.log(sum(part.score for part in name)) / np.log(4 / 3))


def _describe(phrases: Phrases, ranked: list[Candidate], n_compared: int, fit: Fit) -> Description:
    if not ranked:
        return Description()
    compared = ranked[:n_compared]
    first = max(compared, key=lambda candidate: fit([candidate]))
    traits = _extended(phrases, first, compared, fit)
    n_parts = len(traits)
    for candidate in ranked:
        if len(traits) < MAX_TRAITS and _adds_to(phrases, traits, candidate):
            traits.append(candidate)
    # If another group has the best name, more of the traits tell this one apart, or other words.
    names = [traits[:n_parts], traits[: n_parts + 1], *([trait] for trait in traits[1:])]
    return Description(
        [_written(phrases, name) for name in names], [phrases.text(t.phrase) for t in traits]
    )


def _extended(
    phrases: Phrases, first: Candidate, candidates: list[Candidate], fit: Fit
) -> list[Candidate]:
    """The name that starts with `first`, and takes further phrases while they improve it."""
    name = [first]
    min_coverage = min(MIN_COVERAGE, MIN_RELATIVE_COVERAGE * first.coverage)
    min_gain = MIN_GAIN if first.coverage >= MIN_COVERAGE else 0
    while len(name) < MAX_NAME_PHRASES:
        longer = [
            [*name, other]
            for other in candidates
            if other.coverage >= min_coverage
            and _adds_to(phrases, name, other)
            and len(_written(phrases, [*name, other])) <= MAX_NAME_CHARACTERS
        ]
        best = max(longer, key=fit, default=name)
        if fit(best) - fit(name) <= min_gain:
            break
        name = best
    return name


def _adds_to(phrases: Phrases, chosen: list[Candidate], new: Candidate) -> bool:
    """Whether `new` says something else, and could not be joined with `chosen` into a passage."""
    if any(not new.stems.isdisjoint(other.stems) for other in chosen):
        return False
    passage = [c for c in chosen if phrases.overlap(c.phrase, new.phrase) >= SAME_TEXTS_SHARE]
    n_words = sum(phrases.lengths[candidate.phrase] for candidate in [*passage, new])
    return not passage or n_words <= MAX_WORDS_OF_A_PASSAGE


def _written(phrases: Phrases, name: list[Candidate]) -> str:
    return ", ".join(phrases.text(part.phrase) for part in name)
