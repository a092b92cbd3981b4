"""Which language each text is in."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

ENGLISH, NO_LANGUAGE = "en", "zxx"
# Latin, Esperanto and Volapük: far more often a list of English terms that looks like them.
RARELY_WRITTEN = ("la", "eo", "vo")
PROBED_CHARACTERS = 300  # A few sentences settle it, and the time grows with the length.
MIN_PROBABILITY = 0.3
# Keywords, code and slang make English look faintly like many languages. At these odds under 1%
# of English tweets, queries and titles pass for another language, and 9 in 10 foreign ones do.
MIN_ODDS_AGAINST_ENGLISH = 20
MIN_TEXTS = 2  # In a small set, a single mistake would be a large share.


def detect_languages(texts: Sequence[str]) -> list[str]:
    """An ISO 639-1 code for each text, or "" if it is unclear."""
    return [_language_of(text[:PROBED_CHARACTERS]) for text in texts]


def _language_of(text: str) -> str:
    ranked = _identifier().rank(text)
    language, probability = ranked[0]
    odds = 1 if language == ENGLISH else MIN_ODDS_AGAINST_ENGLISH
    is_clear = probability >= max(MIN_PROBABILITY, odds * dict(ranked)[ENGLISH])
    return language if is_clear and language != NO_LANGUAGE else ""


@cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # The longer codes are mostly dialects, which would make one language look like several.
    codes = [code for code in identifier.labels if len(code) == 2 and code not in RARELY_WRITTEN]
    identifier.set_languages([NO_LANGUAGE, *codes])
    return identifier


def language_shares(texts: Sequence[str]) -> dict[str, float]:
    """The share of the texts that are clearly in each language, largest first."""
    counts = Counter(filter(None, detect_languages(texts)))
    least = min(MIN_TEXTS, len(texts))
    return {language: n / len(texts) for language, n in counts.most_common() if n >= least}
