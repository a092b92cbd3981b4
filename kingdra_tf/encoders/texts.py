"""Texts as sentence embeddings joined with lexical features."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import chunks, sample_rows
from kingdra_tf.encoders.base import Encoder, serializable
from kingdra_tf.encoders.cleaning import Cleaner, apply_to_texts, head
from kingdra_tf.encoders.language import ENGLISH, detect_languages, language_shares
from kingdra_tf.encoders.language_axes import LanguageAxes
from kingdra_tf.encoders.lexical import Lexicon
from kingdra_tf.encoders.sentences import Sentences
from kingdra_tf.runtime.context import RunContext
from kingdra_tf.runtime.progress import Advance, ignore_progress

FITTED_TEXTS, PROBED_TEXTS = 50_000, 1_000
EMBEDDED_TEXTS = 10_000  # For mixed languages, before the rest. The cache keeps their embeddings.
TERMS, LEXICAL_WIDTH, PAPER_TERMS = 40_000, 128, 2_000
MAX_SHARE = 0.5  # A word in more texts than this tells none apart.
# The network covers common words well. What it lacks is rare ones: names and jargon.
JOINED_SHARE, JOINED_WIDTH, JOINED_WEIGHT = 0.1, 64, 0.6
MIXED_WEIGHT = 0.8  # Words placed by meaning cannot split a topic by language, so they count more.
# The multilingual network is weaker in English, which outweighs a gain on fewer texts than this.
# It is also five times the share of English texts that are mistaken for another language.
MIN_FOREIGN_SHARE = 0.05
# The languages that the multilingual network was trained on, and close kin of them.
TRAINED_LANGUAGES = """ar bg bs ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko
ku lt lv mk mn mr ms my nl nn no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"""


@serializable
class TextEncoder(Encoder):
    """A text that says nothing gives a row of NaN.

    Args:
        lexical_weight: The length of the lexical part; the sentence part has length 1.
        boilerplate: In a model of format 1, which has no `cleaner`, a pattern to remove first.
    """

    kind = "texts"

    def __init__(
        self,
        lexicon: Lexicon | None,
        lexical_weight: float,
        sentences: Sentences | None,
        boilerplate: str = "",
        cleaner: Cleaner | None = None,
        language_axes: LanguageAxes | None = None,
    ) -> None:
        super().__init__(
            lexicon=lexicon,
            lexical_weight=lexical_weight,
            sentences=sentences,
            boilerplate=boilerplate,
            cleaner=cleaner,
            language_axes=language_axes,
        )
        self.n_features = sum(part.n_features for part in (sentences, lexicon) if part)

    @classmethod
    def fit(cls, texts: Sequence[str], name: str, context: RunContext) -> "TextEncoder":
        """`name` is auto, lexical, tfidf (the paper's features), or a pretrained encoder."""
        texts = [texts[row] for row in sample_rows(len(texts), FITTED_TEXTS)]
        as_in_paper = name in ("tfidf", "none")
        cleaner = Cleaner() if as_in_paper else Cleaner.fit(texts)
        cleaned = apply_to_texts(cleaner.call, texts)
        _note_cleaning(cleaner, texts, cleaned, context)
        sample = list(dict.fromkeys(filter(None, cleaned)))
        if as_in_paper or name == "lexical":
            terms, width = (PAPER_TERMS, None) if as_in_paper else (TERMS, LEXICAL_WIDTH)
            lexicon = Lexicon.fit(sample, terms, MAX_SHARE, width) or Lexicon.without_vocabulary()
            return cls(lexicon, lexicon.n_terms**0.5 if as_in_paper else 1.0, None, "", cleaner)

        shares = language_shares([sample[row] for row in sample_rows(len(sample), PROBED_TEXTS)])
        sentences = Sentences.from_preset(_network_for(name, shares, context))
        if sum(list(shares.values())[1:]) < MIN_FOREIGN_SHARE:
            rare_words = Lexicon.fit(sample, TERMS, JOINED_SHARE, JOINED_WIDTH)
            return cls(rare_words, JOINED_WEIGHT, sentences, "", cleaner)

        # Languages share few words, so words are compared by the meaning of the texts they are in.
        sample = [sample[row] for row in sample_rows(len(sample), EMBEDDED_TEXTS)]
        with context.progress.bar("Comparing languages", len(sample), "texts") as bar:
            meanings = sentences.encode(sample, bar.update)
        axes = LanguageAxes.fit(meanings, detect_languages(sample))
        meanings = axes.call(meanings).numpy() if axes else meanings
        rare_words = Lexicon.fit(sample, TERMS, JOINED_SHARE, JOINED_WIDTH, meanings)
        return cls(rare_words, MIXED_WEIGHT, sentences, "", cleaner, axes)

    def input_specs(self) -> tf.TensorSpec:
        return tf.TensorSpec((None,), tf.string)

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        texts = self._clean(texts)
        return self._join(texts, self.sentences.call(texts) if self.sentences else None)

    def encode(self, values: Sequence[str], advance: Advance = ignore_progress) -> np.ndarray:
        texts = self.cleaned(values)
        meanings = self.sentences.encode(texts, advance) if self.sentences else None
        parts = [
            self._join(tf.constant(texts[rows]), None if meanings is None else meanings[rows])
            for rows in (slice(part.start, part.stop) for part in chunks(range(len(texts))))
        ]
        return np.concatenate(parts)

    def cleaned(self, texts: Sequence[str]) -> list[str]:
        """The texts as the encoder reads them: "" for one that says nothing."""
        return apply_to_texts(self._clean, texts)

    def describe(self) -> str:
        parts = []
        if self.sentences:
            parts.append(f"{self.sentences.n_features} outputs of {self.sentences.source}")
        if self.lexicon:
            parts.append(f"{self.lexicon.n_features} lexical features")
        return " and ".join(parts)

    def _clean(self, texts: tf.Tensor) -> tf.Tensor:
        if self.cleaner:
            return self.cleaner.call(texts)
        texts = head(texts)
        return tf.strings.regex_replace(texts, self.boilerplate, " ") if self.boilerplate else texts

    def _join(self, cleaned: tf.Tensor, meanings: tf.Tensor | None) -> tf.Tensor:
        parts = []
        if meanings is not None:
            parts.append(self.language_axes.call(meanings) if self.language_axes else meanings)
        if self.lexicon:
            parts.append(self.lexical_weight * self.lexicon.call(cleaned))
        rows = tf.concat(parts, axis=1)
        return tf.where(cleaned[:, None] == "", np.nan, rows) if self.cleaner else rows


def _network_for(name: str, shares: dict[str, float], context: RunContext) -> str:
    """The pretrained encoder to use, with a note if it is new to many texts' language."""
    foreign = sum(share for language, share in shares.items() if language != ENGLISH)
    if name == "auto":
        name = "multilingual" if foreign >= MIN_FOREIGN_SHARE else "minilm"
    english = [ENGLISH]
    known = {"minilm": english, "minilm-l12": english, "multilingual": TRAINED_LANGUAGES.split()}
    unknown = {code: share for code, share in shares.items() if code not in known.get(name, shares)}
    if sum(unknown.values()) >= MIN_FOREIGN_SHARE:
        context.note(
            f"{sum(unknown.values()):.0%} of the texts are in languages that {name} was not "
            f"trained on (mostly {next(iter(unknown))}); they may be grouped by language."
        )
    return name


def _note_cleaning(
    cleaner: Cleaner, texts: Sequence[str], cleaned: Sequence[str], context: RunContext
) -> None:
    """Notes are saved in the model, so they quote nothing."""
    if cleaner.boilerplate:
        count = len(cleaner.boilerplate.lengths)
        context.note(f"Ignored {count} passage(s) that many texts repeat, such as signatures.")
    if count := sum(bool(old.strip()) and not new for old, new in zip(texts, cleaned, strict=True)):
        context.note(f"{count:,} of {len(texts):,} texts are non-answers, and count as blank.")
