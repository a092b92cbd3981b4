"""Inputs on which clustering tools tend to fail."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, make_moons

from kingdra_tf import InputError, Kingdra
from kingdra_tf.encoders.boilerplate import find_boilerplate
from kingdra_tf.metrics import accuracy
from tests.helpers import blobs, quick, texts

SIGNATURES = [
    "Kind regards, Ann Lee, Acme Ltd. This message is confidential and only for its addressee.",
    "Sent from my phone; please excuse the brevity and any typos the keyboard made (sorry).",
    "Best wishes from the whole support desk, open Monday to Friday between nine and five o'clock.",
    "Think of the environment before printing. Our office is at 12 Harbour Street, Leith.",
]


@pytest.mark.parametrize("n_clusters", [5, "auto"])
@pytest.mark.parametrize("width", [2, 30])
def test_unequal_blobs(n_clusters, width):
    rows, labels = blobs([600, 200, 100, 70, 30], width, seed=3, spread=30)
    model = Kingdra(n_clusters).fit(rows)
    assert model.n_clusters_ == 5
    assert accuracy(labels, model.labels_) == 1


@pytest.mark.parametrize(("n_clusters", "size"), [(2, 100), (200, 15), (300, 8)])
def test_few_or_many_clusters_are_all_used(n_clusters, size):
    rows, labels = blobs([size] * n_clusters, width=32)
    found = quick(n_clusters).fit_predict(rows)
    assert len(set(found)) == n_clusters
    assert accuracy(labels, found) > 0.99


def test_curved_clusters():
    rows, labels = make_moons(600, noise=0.05, random_state=0)
    assert accuracy(labels, Kingdra(2).fit_predict(rows)) > 0.99


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.eye(3).repeat(10, axis=0), r"5 distinct rows; the data has 3"),
        (np.zeros((0, 4)), r"2 rows; the data has 0"),
        (np.ones((1, 4)), r"5 rows; the data has 1"),
    ],
)
def test_too_few_rows(rows, message):
    with pytest.raises(InputError, match=message):
        quick(5).fit(rows)


@pytest.mark.parametrize("count", [12, 257, 512])
def test_awkward_row_counts(count):
    rows, labels = blobs([count // 2, count - count // 2])
    assert accuracy(labels, quick(2).fit_predict(rows)) == 1


@pytest.mark.parametrize("make", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "-inf")])
def test_value_that_is_not_finite(make, value, word):
    rows = np.ones((9000, 4))
    rows[8500, 2] = value
    with pytest.raises(InputError, match=f"row 8500, column 2 .* holds {word}"):
        quick(2).fit(make(rows))


def test_rows_sorted_by_class_and_real_digits():
    digits = load_digits()
    order = np.argsort(digits.target, kind="stable")
    found = Kingdra(10).fit_predict(digits.images[order].astype(np.uint8) * 15)
    assert accuracy(digits.target[order], found) > 0.94


@pytest.mark.parametrize("n_clusters", [5, "auto"])
def test_bursts_of_near_copies(n_clusters):
    rows, labels = blobs([60] * 5, width=40, spread=0.9)
    copies = rows.repeat(15, axis=0) + np.random.default_rng(0).normal(0, 0.05, (4500, 40))
    model = quick(n_clusters).fit(copies)
    assert model.n_clusters_ == 5
    assert accuracy(labels.repeat(15), model.labels_) > 0.98


@pytest.mark.parametrize(("width", "n_clusters"), [(2, 5), (20, "auto"), (200, 8)])
def test_noise_has_no_structure_and_low_confidence(width, n_clusters):
    model = quick(n_clusters).fit(np.random.default_rng(0).normal(size=(1000, width)))
    assert "No clear structure was found" in model.summary_.trust.verdict
    assert model.confidence_.max() < 1 / model.n_clusters_ + 0.1


def test_counts_are_normalised_for_depth():
    rng = np.random.default_rng(0)
    labels, depths = np.arange(300) % 3, rng.choice([60, 3000], 300)
    profiles = rng.dirichlet(np.full(400, 0.2), 3)
    counts = sparse.csr_array(rng.poisson(profiles[labels] * depths[:, None]))
    model = quick(3).fit(counts)
    assert "normalised for depth" in model.summary_.features
    assert accuracy(labels, model.labels_) == 1
    np.testing.assert_array_equal(model.predict(counts.toarray()), model.labels_)


def test_messy_table_gives_the_tidy_tables_clusters():
    rows, labels = blobs([150, 100, 100], width=4)
    table = pd.DataFrame(rows, columns=list("abcd"), dtype=float)
    table["a"] = 1e6 + table["a"] / 100
    table["b"] *= 1e4
    table.loc[[3, 50, 200], "c"] = np.nan
    table = table.assign(
        site="Leeds", order_id=np.arange(350) * 7, colour=np.resize(["red", "tan"], 350)
    )
    model = quick(3).fit(table)
    assert accuracy(labels, model.labels_) == 1
    assert model.summary_.notes[0] == (
        "As number: a, b, c, d. Left out (constant): site. Left out (id): order_id. "
        "Only to describe: colour."
    )
    np.testing.assert_array_equal(
        model.predict(table.iloc[:, ::-1].rename(columns=str.upper)), model.labels_
    )


def test_array_with_one_huge_column_is_scaled():
    rows, labels = blobs([100, 100, 100], width=6)
    noisy = np.c_[rows, np.random.default_rng(0).normal(1e6, 1e4, 300)]
    assert accuracy(labels, quick(3).fit_predict(noisy)) == 1


def test_blobs_along_one_axis_are_not_scaled_away():
    labels = np.repeat(range(5), [600, 200, 100, 70, 30])
    rows = np.random.default_rng(0).normal(size=(1000, 10))
    rows[:, 0] += 50 * labels
    assert accuracy(labels, Kingdra("auto").fit_predict(rows)) == 1


def test_one_text_repeated_500_times():
    documents, labels = texts(1500)
    found = quick(3, encoder="lexical").fit_predict(documents + documents[:1] * 500)
    assert len(set(found[1500:])) == 1
    assert accuracy(labels, found[:1500]) == 1


def test_clusters_follow_the_messages_not_the_signatures():
    documents, labels = texts(400)
    signed = [f"{text}\n{SIGNATURES[row % 4]}" for row, text in enumerate(documents)]
    assert sorted(find_boilerplate(signed)) == sorted(SIGNATURES)
    model = quick(3, encoder="lexical").fit(signed)
    assert accuracy(labels, model.labels_) == 1
    assert not any("regards" in name for name in model.summary_.names)


def test_a_passage_that_is_the_whole_message_is_kept():
    assert find_boilerplate([f"{SIGNATURES[row % 4]} #{row}" for row in range(200)]) == []


def test_odd_texts():
    documents, labels = texts(150)
    odd = ["", "   ", "🎉🎉", "crème brûlée", "None", "\ud800\x00", "rocket orbit " * 80_000]
    model = quick(3, encoder="lexical").fit(documents + odd)
    assert accuracy(labels, model.labels_[:150]) == 1
    assert model.labels_[-1] == model.labels_[np.argmax(labels == 2)]
    plain = quick(3, encoder="lexical").fit(documents)
    assert plain.predict_proba(["", "words it has never seen"]).max() < plain.confidence_.min()
