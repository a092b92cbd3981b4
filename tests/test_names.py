"""Names and traits of groups: phrases for texts, profiles for tables, and what is never saved."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kingdra_tf.data.column import Column
from kingdra_tf.data.in_memory import as_samples
from kingdra_tf.data.samples import Samples
from kingdra_tf.data.schema import apply_schema, infer_schema
from kingdra_tf.encoders.texts import TextEncoder
from kingdra_tf.model.descriptions import describe_groups
from kingdra_tf.model.groups import sample_groups
from kingdra_tf.model.phrases import Phrases
from kingdra_tf.model.text_names import Meanings, describe_texts
from kingdra_tf.runtime.context import RunContext
from tests.helpers import TOPICS, texts

OPENINGS = ["Why is it that", "I see that", "Hi, I think", "Again", "Today", "It seems", "So"]
ENDINGS = ["yet again", "for me", "and I am upset", "so what do I do", "as of now", "this week"]


def variants(message):
    return [f"{start} {message} {end}." for start in OPENINGS for end in ENDINGS]


def grouped(*groups):
    rows = [row for group in groups for row in group]
    return rows, np.repeat(np.arange(len(groups)), [len(group) for group in groups])


def described(samples, labels, encoder=None):
    return describe_groups(samples, np.zeros((len(labels), 2)), [labels], encoder)[0]


@pytest.fixture(scope="module")
def by_texts():
    encoder = TextEncoder.fit(texts(60)[0], "lexical", RunContext())

    def describe(*groups):
        rows, labels = grouped(*groups)
        return described(Samples("texts", rows), labels, encoder)

    return describe


def by_table(table, labels):
    samples = as_samples(table)
    return described(apply_schema(samples, infer_schema(samples)), labels)


def test_names_are_phrases_without_function_words_at_their_ends(by_texts):
    messages = "my top up failed", "the PIN is blocked", "there is a fee for the transfer"
    names, _ = by_texts(*map(variants, messages))
    assert names == ["top up failed", "PIN is blocked", "fee for the transfer"]


@pytest.mark.parametrize(
    ("topics", "fillers", "space"),
    [
        (["बल्लेबाज़ गेंदबाज़ विकेट", "मंत्री चुनाव संसद"], "को में है और", " "),
        (["联赛 教练 冠军", "台风 多云 气温"], "的 是 了 在", ""),
        (["パスワード 変更 設定", "天気 予報 台風"], "を の は が", ""),
        (["ฟุตบอล กีฬา สนาม", "อากาศ พายุ ฤดู"], "และ ของ ที่", ""),
        (
            ["Überweisung Gebühr Konto", "Wetter Sturm Größe"],
            "der die das und ist ein mit von",
            " ",
        ),
    ],
)
def test_whole_words_in_any_script(by_texts, topics, fillers, space):
    rng = np.random.default_rng(0)

    def text(topic):
        return space.join(rng.choice(part.split()) for part in (topic, fillers) * 2)

    names, traits = by_texts(*([text(topic) for _ in range(60)] for topic in topics))
    for topic, name, own in zip(topics, names, traits, strict=True):
        assert name == ", ".join(own[: name.count(",") + 1])
        rest = "".join(own)
        for word in sorted([*topic.split(), *fillers.split(), " "], key=len, reverse=True):
            rest = rest.replace(word, "")
        assert rest == ""
        assert all(trait.startswith(tuple(topic.split())) for trait in own)


def test_blanks_and_non_answers_name_nothing(by_texts):
    padding = ["", "No comment", "no comment.", "N/A"] * 40
    names, _ = by_texts(
        variants("the parcel is late") + padding, variants("my card broke"), padding
    )
    assert names == ["parcel is late", "card broke", "2"]


def test_a_repeated_message_gives_two_words_at_most(by_texts):
    message = "Alice Smith owes the clinic money after surgery"
    names, traits = by_texts([message] * 50, variants("my card broke"), ["Bob has measles"] * 2)
    assert len(traits[0]) == 2 and all(word in message.split() for word in traits[0])
    assert (names[2], traits[2]) == ("2", [])


def test_a_shared_passage_gives_one_phrase(by_texts):
    passage = "secret merger talks between Acme and Globex resume in Paris under heavy guard"
    _, traits = by_texts(variants(passage), variants("my card broke"))
    assert len(" ".join(traits[0]).split()) <= 4


@settings(max_examples=40)
@given(st.lists(st.lists(st.sampled_from(["ox", "elk", "the", "yak", ",", "42"]), max_size=8)))
def test_phrases_agree_with_a_plain_search(word_lists):
    rows = [" ".join(words) for words in word_lists] + ["."]
    phrases = Phrases.find(rows)
    for phrase in range(len(phrases.starts)):
        text = phrases.text(phrase)
        holders = [f" {text} " in f" {row} " for row in rows]
        assert phrases.in_texts[:, [phrase]].toarray().ravel().tolist() == holders
        assert len(text.split()) <= 4 and "the" not in (text.split()[0], text.split()[-1])
        assert " " not in text or len(set(np.array(rows)[holders])) >= 3


@settings(max_examples=40)
@given(st.lists(st.tuples(st.text("ab c字,\n-", max_size=12), st.integers(-1, 3)), min_size=1))
def test_any_texts_get_distinct_names(pairs):
    rows, labels = zip(*pairs * 3, strict=True)
    shown, schema = pd.DataFrame({"t": rows}), (Column("t", "text", "description"),)
    samples = Samples("vectors", np.zeros((len(rows), 1)), shown=shown, schema=schema)
    names, traits = described(samples, np.array(labels))
    assert len(set(names)) == len(traits) == max(labels) + 1 and all(names)


def test_meaning_picks_among_the_phrases_and_few_are_embedded():
    rows, labels = grouped(
        variants("the screen is dark") + variants("the display is dead")[:20], variants("I paid")
    )
    asked = []

    def embed(phrases):
        asked.append(phrases)
        return np.array([[1.0, 0.0] if p == "display is dead" else [0.6, 0.8] for p in phrases])

    levels = sample_groups([labels, labels])[1]
    assert describe_texts(rows, levels)[0][0].names[0].startswith("screen is dark")
    found = describe_texts(rows, levels, Meanings(np.eye(2)[labels], embed))
    assert [level[0].names[0] for level in found] == ["display is dead"] * 2
    assert len(asked) == 1 and len(asked[0]) == len(set(asked[0])) <= 20


def test_a_text_column_beside_vectors_names_them_only_if_it_is_related():
    rows, labels = grouped(variants("my card broke"), variants("the parcel is late"))
    labels = np.where(labels == 0, 2, -1)
    schema = (Column("t", "text", "description"),)
    for order, name in (slice(None), "card broke"), (np.random.default_rng(0).permutation(84), "2"):
        shown = pd.DataFrame({"t": np.array(rows)[order]})
        samples = Samples("vectors", np.zeros((84, 100)), shown=shown, schema=schema)
        assert described(samples, labels)[0] == ["0", "1", name]


def test_a_describing_texts_signature_names_nothing():
    signature = " Kind regards from the Acme support desk, open on every weekday from nine to five."
    signed = [text + signature for text in texts(60, topics=TOPICS[:1])[0]]
    rows, labels = grouped(signed, texts(60, topics=TOPICS[1:2])[0])
    shown, schema = pd.DataFrame({"t": rows}), (Column("t", "text", "description"),)
    _, traits = described(
        Samples("vectors", np.zeros((120, 100)), shown=shown, schema=schema), labels
    )
    assert traits[0] and set(" ".join(traits[0]).split()) <= set(TOPICS[0].split())


def test_a_table_is_named_by_robust_and_related_columns():
    rng, labels = np.random.default_rng(0), np.arange(300) % 3
    table = pd.DataFrame(
        {
            "income": np.array([20_300, 51_234, 150_789])[labels] + rng.normal(0, 100, 300),
            "plan": np.array(["Basic", "Basic", "Premium"])[labels],
            "visits": rng.normal(size=300),
            "region": rng.choice(["north", "south"], 300),
        }
    )
    table.loc[0, ["income", "visits"]] = 1e9
    names, traits = by_table(table, labels)
    assert [set(name.split(", ")) for name in names] == [
        {"low income", "plan Basic"},
        {"medium income", "plan Basic"},
        {"high income", "plan Premium"},
    ]
    assert sorted(traits[2]) == [
        "high income (about 150,000, overall 51,000)",
        "plan Premium (100%, overall 33%)",
    ]


def test_dates_years_empty_cells_and_small_groups():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2], [60, 60, 3])
    days = np.array([0, 1000, 5000])[labels] + rng.integers(10, 20, len(labels))
    table = pd.DataFrame(
        {
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "year": np.array([2011.5, 2019.2, 1950.1])[labels] + rng.normal(0, 0.01, len(labels)),
            "score": np.where(labels == 0, np.nan, rng.normal(size=len(labels))),
        }
    )
    _, traits = by_table(table, labels)
    assert "early joined (about 2020-01, overall 2022-10)" in traits[0]
    assert "no score (100%, overall 49%)" in traits[0]
    assert any(trait.startswith("high year (about 2019,") for trait in traits[1])
    assert traits[2] == []


def test_groups_that_differ_only_in_degree_get_different_names():
    labels = np.arange(600) % 6
    names, _ = by_table(pd.DataFrame({"x": 10 * labels + np.linspace(10, 10.4, 600)}), labels)
    assert len(set(names)) == 6 and (names[0], names[1]) == ("low x", "x about 20")


def test_arrays_keep_their_numbers_and_narrow_ones_get_traits():
    labels = np.arange(40) % 2
    narrow = np.column_stack([np.zeros(40), 5.0 * labels + 1])
    names, traits = described(Samples("vectors", narrow), labels)
    assert (names, traits[1]) == (["0", "1"], ["high column 1 (about 6, overall 1)"])
    assert described(Samples("vectors", np.tile(narrow, 50)), labels) == (["0", "1"], [[], []])


def test_a_sample_has_every_small_group_and_weighs_as_the_whole():
    labels = np.repeat([-1, 0, 1], [50_000, 50_000, 12])
    rows, (groups,) = sample_groups([labels])
    assert len(rows) < 2_500
    assert groups.totals() == pytest.approx([50_000, 12, 50_000], rel=0.1)
