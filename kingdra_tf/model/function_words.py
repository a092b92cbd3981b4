"""The words that carry no topic, in the languages that some texts are written in."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import stopwordsiso

# The published English lists also hold nouns that name topics, such as "bill", "order" and "name".
ENGLISH = frozenset(
    """
    a an the this that these those some any each every all both either neither such other another
    much many more most few several no not none nothing something anything everything someone
    anyone i me my mine myself you your yours yourself he him his she her hers it its itself we us
    our ours they them their theirs who whom whose which what when where why how there here
    am is are was were be been being do does did done doing have has had having can cannot could
    may might must shall should will would i'm i've i'd i'll you're you've you'll we're we've
    they're he's she's it's that's there's what's where's who's how's let's isn't aren't wasn't
    weren't don't doesn't didn't hasn't haven't hadn't can't couldn't won't wouldn't shouldn't
    im ive dont doesnt didnt cant whats about above across after against along among around as at
    before behind below between by during for from into of onto per since through to toward
    under until near upon via with within without up down in out on off over and but or nor so if
    because although though while whether than then also again already always ever just now only
    quite really still too very yet ok okay hi hey dear please regards
    get gets got getting want wants need needs like know tell let sure able said says
    """.split()  # noqa: SIM905
)
# These end a phrase where they belong to the verb before them: "log in", "top up".
PARTICLES = frozenset(["up", "down", "in", "out", "on", "off", "over"])
# These start a phrase whose meaning they decide: "not working", "how long".
OPENERS = frozenset(["not", "can't", "cannot", "how", "why"])
# A language is present if its list covers this much of the text that earlier lists do not, with
# several words. One or two matches are chance: "die" and "war" are English too.
MIN_LANGUAGE_SHARE, MIN_LANGUAGE_WORDS = 0.02, 8


def fold(word: str) -> str:
    """The same for any way of writing one word."""
    return unicodedata.normalize("NFKC", word).casefold().replace("’", "'")


def find_function_words(words: Sequence[str], counts: np.ndarray) -> np.ndarray:
    """For each of the folded `words`, which occur `counts` times, whether it is a function word."""
    place_of = {word: place for place, word in enumerate(words)}
    found = np.array([word in ENGLISH for word in words], bool)
    lists = []
    for language in sorted(stopwordsiso.langs() - {"en"}):
        listed = set(map(fold, stopwordsiso.stopwords(language)))
        lists.append(np.array([place_of[word] for word in listed if word in place_of], int))
    # Outside the Latin script, no match is an English word by chance.
    evidence = np.array([1 if word.isascii() else MIN_LANGUAGE_WORDS for word in words], int)
    while True:
        fresh = [places[~found[places]] for places in lists]
        likely = [places for places in fresh if evidence[places].sum() >= MIN_LANGUAGE_WORDS]
        best = max(likely, key=lambda places: counts[places].sum(), default=None)
        if best is None or counts[best].sum() < MIN_LANGUAGE_SHARE * counts.sum():
            return found
        found[best] = True
