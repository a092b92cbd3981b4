"""Finding signatures and disclaimers: long passages that many different texts repeat."""

import re
from collections import Counter
from collections.abc import Sequence

PASSAGE_WORDS = 10
MIN_SHARE, MIN_TEXTS = 0.03, 5
MIN_WORDS_LEFT = 3
MAX_PASSAGES = 50
# Only a text's two ends are searched: that is where such passages stand, and it bounds the work.
END_WORDS = 300


def find_boilerplate(texts: Sequence[str]) -> list[str]:
    """The passages, longest first. One counts only where a message is left without it."""
    documents = [_ends(text.split()) for text in dict.fromkeys(texts)]
    least = max(MIN_TEXTS, MIN_SHARE * len(documents))
    runs = [
        [hash(run) for run in zip(*(words[i:] for i in range(PASSAGE_WORDS)), strict=False)]
        for words in documents
    ]
    in_texts = Counter(run for own in runs for run in set(own))
    passages = Counter[str]()
    for words, own in zip(documents, runs, strict=True):
        spans = _spans([in_texts[run] if in_texts[run] >= least else 0 for run in own])
        if len(words) - sum(stop - start for start, stop in spans) >= MIN_WORDS_LEFT:
            passages.update(" ".join(words[start:stop]) for start, stop in spans)
    common = [text for text, count in passages.most_common(MAX_PASSAGES) if count >= least]
    return sorted(common, key=len, reverse=True)


def as_pattern(passages: Sequence[str]) -> str:
    """A regular expression for any of the passages, however its lines are broken."""
    return "|".join(r"[\s\p{Z}]+".join(map(re.escape, passage.split())) for passage in passages)


def _ends(words: list[str]) -> list[str]:
    return words if len(words) <= 2 * END_WORDS else words[:END_WORDS] + words[-END_WORDS:]


def _spans(counts: list[int]) -> list[tuple[int, int]]:
    """Word ranges covered by stretches of common runs.

    A run that takes in a message's last word is much rarer than the signature's own runs, so each
    stretch is trimmed to the runs that are nearly as common as its median one.
    """
    spans = []
    for stretch in re.finditer("1+", "".join("1" if count else "0" for count in counts)):
        places = range(*stretch.span())
        typical = sorted(counts[place] for place in places)[len(places) // 2]
        core = [place for place in places if counts[place] >= 0.75 * typical]
        spans.append((core[0], core[-1] + PASSAGE_WORDS))
    return spans
