import pickle

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from kingdra_tf import InputError, Kingdra, Recipe
from kingdra_tf.data.in_memory import as_samples
from kingdra_tf.metrics import accuracy, scores
from tests.helpers import blobs, quick, shapes

ROWS, LABELS = blobs([120, 80, 50])


@pytest.fixture(scope="module")
def model():
    return quick(3).fit(ROWS)


def test_scikit_learn_checks():
    reason = "It takes any estimator with predict_proba for a classifier of the check's labels."
    check_estimator(
        Kingdra(2, recipe=Recipe(members=1, rounds=0, epochs=15, widths=(16,))),
        expected_failed_checks=dict.fromkeys(
            ["check_estimator_sparse_array", "check_estimator_sparse_matrix"], reason
        ),
    )


def test_clusters_are_numbered_largest_first_and_predict_repeats_them(model):
    np.testing.assert_array_equal(model.labels_, LABELS)
    np.testing.assert_array_equal(model.predict(ROWS), model.labels_)
    assert [model.predict(row[None])[0] for row in ROWS[:9]] == LABELS[:9].tolist()
    probabilities = model.predict_proba(ROWS)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(probabilities.max(axis=1), model.confidence_)


def test_pipeline_ignores_y_and_another_seed_gives_other_members(model):
    pipeline = make_pipeline(StandardScaler(with_mean=False, with_std=False), clone(model))
    np.testing.assert_array_equal(
        pipeline.fit(ROWS, LABELS[::-1])[-1].confidence_, model.confidence_
    )
    assert not np.array_equal(quick(3, random_state=1).fit(ROWS).confidence_, model.confidence_)


def test_unseen_class_gets_the_least_confidence():
    model = quick(2).fit(ROWS[LABELS < 2])
    confidence = model.predict_proba(ROWS).max(axis=1)
    assert confidence[LABELS == 2].max() < np.quantile(confidence[LABELS < 2], 0.02)


def test_other_width_or_kind_is_refused(model):
    with pytest.raises(InputError, match=r"has 5 features.*expecting 8"):
        model.predict(ROWS[:, :5])
    with pytest.raises(InputError, match="takes vectors; got texts"):
        model.predict(["a text"])


def test_save_load_and_pickle(model, tmp_path):
    model.save(tmp_path / "model")
    model.save(tmp_path / "model")
    for copy in (Kingdra.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_proba(ROWS), model.predict_proba(ROWS))
        np.testing.assert_array_equal(copy.labels_, model.labels_)
        assert copy.summary_.trust == model.summary_.trust
        assert clone(copy).recipe == model.recipe


def test_saving_never_replaces_other_files(model, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for write in (model.save, model.export):
        with pytest.raises(InputError, match="holds other files"):
            write(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_known_labels_name_and_steer():
    # Four blobs in two far pairs. Unsteered, K = 2 gives the pairs; the labels ask otherwise.
    rng = np.random.default_rng(0)
    corner = np.arange(400) % 4
    rows = np.array([[0, 0], [0, 12], [30, 0], [30, 12]])[corner] + rng.normal(size=(400, 2))
    known = {row: ("low", "high")[row % 2] for row in range(12)}
    model = quick(2, n_rounds=1).fit(rows, known_labels=known)
    names = np.array(model.summary_.names)[model.labels_]
    assert (names == np.array(["low", "high"])[corner % 2]).all()


def test_known_labels_for_some_clusters_and_a_stray_one_keeps_its_label():
    first, stray = np.flatnonzero(LABELS == 2)[:4], np.flatnonzero(LABELS == 0)[0]
    model = quick(3).fit(ROWS, known_labels=dict.fromkeys([*first, stray], "rare"))
    assert model.summary_.names == ["0", "1", "rare"]
    assert model.labels_[stray] == 2
    assert accuracy(LABELS, model.labels_) > 0.97


@pytest.mark.parametrize(
    ("known", "message"),
    [({250: "a"}, "rows from 0 to 249; got 250"), (dict(enumerate("abcd")), "4 different.*only 3")],
)
def test_bad_known_labels(known, message):
    with pytest.raises(InputError, match=message):
        quick(3).fit(ROWS, known_labels=known)


IMAGES = shapes(6)[0]
slices = tf.data.Dataset.from_tensor_slices


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda: ROWS[:6].tolist(), "vectors"),
        (lambda: sparse.coo_matrix(ROWS[:6]), "vectors"),
        (lambda: pd.Series(["a", None, "c"] * 2), "texts"),
        (lambda: pd.DataFrame(ROWS[:6]), "table"),
        (lambda: IMAGES / 255, "images"),
        (lambda: slices(ROWS[:6]), "vectors"),
        (lambda: slices((ROWS[:6], LABELS[:6])).batch(4), "vectors"),
        (lambda: slices(IMAGES), "images"),
        (lambda: slices(IMAGES).batch(4), "images"),
        (lambda: slices({"image": IMAGES[..., None], "label": LABELS[:6]}).batch(4), "images"),
        (lambda: slices(list("abcdef")).batch(4), "texts"),
        (lambda: slices({"age": range(6), "town": list("abcdef")}).batch(4), "table"),
    ],
)
def test_kinds_of_python_input(make, kind):
    samples = as_samples(make())
    assert (samples.kind, len(samples)) == (kind, 6)
    if kind == "images":
        np.testing.assert_array_equal(samples.values.load(5)[..., 0], IMAGES[5])


@pytest.mark.parametrize("labels", [["a", "a", "b", "b", "b"], [-2, -2, 1000, 1000, 1000]])
def test_any_labels_are_scored(labels):
    assert scores(np.array(labels), np.array([1, 1, 0, 0, 2]))["accuracy"] == pytest.approx(0.8)


def test_rows_without_a_label_or_a_cluster_are_not_scored():
    labels = np.array(["a", "b", None, "a"], dtype=object)
    assert scores(labels, np.array([0, 1, 0, -1])) == {"accuracy": 1, "nmi": 1, "ari": 1}
