"""What people write when they have nothing to say."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

# Lower case, with commas between. These never say anything.
PLACEHOLDERS = """n/a, n.a., #n/a, no comment, no comments, not applicable, no answer, no response,
keine angabe, kein kommentar, sans commentaire, pas de commentaire, ns/nc, sin comentarios,
sem comentários, nessun commento, n.v.t., geen commentaar, без комментариев, 无评论, 特になし"""
# These can be a real reply, as in a chat. They are non-answers where they often stand in for one.
EVASIONS = """none, nil, null, nan, no, nope, nah, nothing, nothing else, nothing really,
nothing much, nothing to add, nothing to say, nothing in particular, nothing comes to mind,
none at this time, none really, not at this time, not really, no idea, no clue, no opinion,
no thanks, no thank you, no feedback, no suggestions, not sure, i'm not sure, unsure, don't know,
i don't know, do not know, i do not know, dunno, idk, can't say, can't think of anything,
prefer not to say, unknown, blank, empty, skip, pass, x, xx, xxx, tbd, nein, nichts, keine,
weiß nicht, keine ahnung, non, rien, aucun, ras, je ne sais pas, nada, ninguno, ninguna, no sé,
não, nenhum, não sei, niente, nessuno, non so, nee, niets, geen, weet niet, нет, ничего, не знаю,
无, 没有, 不知道, なし, わからない, 없음, 없다"""
MIN_SHARE, MIN_TEXTS = 0.01, 5  # Fewer than this could not make or name a cluster.
MIN_ANSWER_WORDS = 3  # Among answers of a word or two, "none" is as good as any.
MIN_ANSWER_BYTES = 18  # About as much, in a script without spaces.
MAX_CHARACTERS = 200  # None is longer, even when padded with spaces.


def phrase_hashes(texts: tf.Tensor) -> tf.Tensor:
    """The same for texts that differ only in case, spaces, punctuation and typographic quotes."""
    heads = tf.strings.substr(texts, 0, MAX_CHARACTERS, unit="UTF8_CHAR")
    letters = tf.strings.regex_replace(tf.strings.lower(heads, "utf-8"), r"[\s\p{P}]+", "")
    is_whole = tf.strings.length(heads) == tf.strings.length(texts)
    return tf.where(is_whole, tf.strings.to_hash_bucket_fast(letters, 2**62), -1)


def find_non_answers(texts: Sequence[str]) -> np.ndarray:
    """The `phrase_hashes` of what counts as no answer among these texts, bare punctuation too."""
    always, often = (
        phrase_hashes(tf.constant(phrases.split(","))).numpy()
        for phrases in (f",{PLACEHOLDERS}", EVASIONS)
    )
    evades = np.isin(phrase_hashes(tf.constant(texts, tf.string)), often)
    answers = [text for text, evasion in zip(texts, evades, strict=True) if not evasion]
    is_common = evades.sum() >= max(MIN_TEXTS, MIN_SHARE * len(texts))
    if is_common and sum(map(_is_phrase, answers)) > len(answers) / 2:
        return np.union1d(always, often)
    return np.unique(always)


def _is_phrase(text: str) -> bool:
    return len(text.split()) >= MIN_ANSWER_WORDS or len(text.encode()) >= MIN_ANSWER_BYTES
