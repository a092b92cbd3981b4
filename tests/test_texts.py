"""Cleaning texts, telling their language, and what a model keeps of them."""

import unicodedata

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from kingdra_tf.encoders.boilerplate import Boilerplate, find_boilerplate
from kingdra_tf.encoders.characters import normalize
from kingdra_tf.encoders.cleaning import apply_to_texts
from kingdra_tf.encoders.language import detect_languages, language_shares
from kingdra_tf.encoders.language_axes import LanguageAxes
from kingdra_tf.encoders.texts import TextEncoder
from kingdra_tf.runtime.context import RunContext
from tests.helpers import texts
from tests.odd_inputs import FOOTER, SUBJECTS

TEMPLATES = [
    "the export could not be finished because the disk of the worker is full",
    "a new device has signed in to the account and was asked for a code",
]


def fit(documents, name="lexical"):
    context = RunContext()
    return TextEncoder.fit(documents, name, context), context.notes


def is_blank(encoder, documents):
    rows = encoder.encode(documents)
    np.testing.assert_allclose(encoder.call(tf.constant(documents)), rows, atol=1e-5)
    assert (np.isnan(rows).any(axis=1) == np.isnan(rows).all(axis=1)).all()
    return np.isnan(rows[:, 0]).tolist()


@settings(max_examples=30)
@given(st.lists(st.text("aé ệİñᾅ한글がй中🎉", max_size=6), min_size=1, max_size=4))
def test_accents_are_joined_as_unicode_joins_them(documents):
    apart = [unicodedata.normalize("NFD", text) for text in documents]
    assert apply_to_texts(normalize, apart) == documents


def test_odd_spaces_become_plain_and_invisible_marks_go():
    odd = ["a\u00a0b\u3000c\x00d\u200be\tf\n", "\ufeffco\u00adop", "e", "\u0301", b"bad\xff"]
    plain = ["a b c d e\tf\n", "coop", "e", "\u0301", "bad\ufffd"]
    assert [text.decode() for text in normalize(tf.constant(odd)).numpy()] == plain


def test_a_passage_goes_only_whole_in_order_and_beside_a_message():
    cases = {
        "x  a b\nc\ty": "x   \ty",
        "a b c x a b c": "  x  ",
        "c a b c": "c  ",
        "x p q": "x  ",
        **{text: text for text in ("b a c x", "a b x", "x a b", "c x", " a b c ", "")},
    }
    assert apply_to_texts(Boilerplate.of(["a b c", "p q"]).call, list(cases)) == [*cases.values()]


@pytest.mark.parametrize(
    "form",
    [
        "2024-03-{n} 10:{n}:07 host{n} {template}",
        "{month} {n} 10:{n} web-{n} WARN user {user} from 10.0.0.{n}: {template}",
        "Dear {first} {last},\n{template}\nYour order is {n}. Regards, {last}",
        "{template} (id={n}, took {n} ms) please try again later",
    ],
)
def test_a_template_with_fields_is_the_message(form):
    rng = np.random.default_rng(0)
    choices = {
        "month": ["Jan", "Feb", "Mar"],
        "user": ["ann", "bo", "cy", "di"],
        "first": ["Ann", "Bo", "Cy"],
        "last": ["Lee", "Ito", "Roy"],
        "template": TEMPLATES,
    }
    lines = [
        form.format(n=n, **{key: rng.choice(values) for key, values in choices.items()})
        for n in range(200)
    ]
    assert find_boilerplate(lines) == []


@pytest.mark.parametrize("style", [str, str.capitalize, lambda text: f"{text} {text}".upper()])
def test_a_signature_goes_from_messages_though_templates_stay(style):
    signed = [f"{style(message)}\n{FOOTER}" for message in texts(100)[0]]
    logs = [f"10:{n} host{n} {TEMPLATES[n % 2]}" for n in range(100)]
    assert find_boilerplate(signed + logs) == [FOOTER]


def test_blanks_and_placeholders_have_no_content():
    encoder, _ = fit([*texts(60)[0], "None"])
    assert all(is_blank(encoder, ["", " \n", "\u00a0\u200d", "-", "...", "N/A", "No comment."]))
    assert not any(is_blank(encoder, ["None", "no", "🎉", "0", "no comment on the oven"]))


def test_evasions_are_blank_only_where_they_stand_in_for_answers():
    evasions = ["Not sure", "none", "I don\u2019t know", "Nothing!"]
    survey, notes = fit(texts(60)[0] + evasions * 3)
    assert all(is_blank(survey, evasions))
    assert notes == ["12 of 72 texts are non-answers, and count as blank."]
    assert not any(is_blank(fit(["mild", "severe", "none"] * 20)[0], evasions))


@pytest.mark.parametrize("documents", [["cat dog", "cat dog bird", "tax law"], [""]])
def test_a_tiny_corpus_leaves_no_trace_in_the_weights(documents):
    ours, others = fit(documents)[0], fit(["quite another text"])[0]
    for weight, other in zip(ours.weights, others.weights, strict=True):
        np.testing.assert_array_equal(weight, other)
    rows = ours.encode(["cat dog", "dog cat", "tax law"])
    assert (rows @ rows[0]).round(3).tolist() == [1, 1, 0]


def test_a_word_of_one_text_is_not_kept_and_no_text_can_be_solved_for():
    rng = np.random.default_rng(0)
    documents = [" ".join(f"w{n}" for n in rng.choice(200, 25)) for _ in range(40)]
    lexicon = fit([*documents, "hunter2"])[0].lexicon
    assert not lexicon.call(tf.constant(["hunter2"])).numpy().any()
    axes, lexicon.projection = lexicon.projection.matrix.numpy(), None
    in_span = np.linalg.norm(lexicon.call(tf.constant(documents)) @ axes, axis=1)
    assert in_span.max() < 0.97


def test_languages():
    assert detect_languages([pair[0] for pair in SUBJECTS.values()]) == list(SUBJECTS)
    assert detect_languages(["今天北京的天气怎么样", "", "12345"]) == ["zh", "", ""]
    terse = ["numpy reshape 2d array", "lol omg so tru", "top up card", *texts(200)[0]]
    assert sum(share for code, share in language_shares(terse).items() if code != "en") < 0.03


@pytest.mark.parametrize(("shift", "left"), [(0.05, 0), (0.5, 0.4)])
def test_a_small_shift_between_languages_goes_and_a_large_one_mostly_stays(shift, left):
    meanings = np.float32([[shift, 1], [shift, -1], [-shift, 1], [-shift, -1]] * 10)
    axes = LanguageAxes.fit(meanings, ["en", "en", "de", "de"] * 10)
    np.testing.assert_allclose(axes.call(meanings)[:2], [[left, 1], [left, -1]], atol=1e-6)
    assert LanguageAxes.fit(meanings, ["en"] * 40) is None
