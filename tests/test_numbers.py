"""One treatment of numbers and categories, in any container, fitted or served."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import skew
from sklearn.decomposition import PCA

from kingdra_tf import Recipe
from kingdra_tf.data.in_memory import as_samples
from kingdra_tf.encoders.categories import CategoryEncoder, folded
from kingdra_tf.encoders.numbers import NumberScaler
from kingdra_tf.fitting import fit_features
from kingdra_tf.runtime.context import RunContext
from tests.helpers import blobs, quick, same_groups, served

ROWS, LABELS = blobs([120, 100, 80], width=4)
PLACES = ["50 m²", "İzmir", unicodedata.normalize("NFD", "Café")]
EPOCH = 1.7e9  # Here float32 has steps of 128.


def features(data):
    """The encoded rows, and each column's role."""
    samples, schema, encoder = fit_features(as_samples(data), Recipe(), RunContext())
    return encoder.encode(samples.values), {column.name: column.role for column in schema}


def frame(rows):
    return pd.DataFrame(rows).add_prefix("x")


def test_an_array_and_a_table_give_the_same_features():
    rows = np.c_[ROWS * [1, 1000, 0.01, 1], np.exp(ROWS[:, 0] / 3)]
    np.testing.assert_allclose(features(frame(rows))[0], features(rows)[0], atol=1e-5)


def test_units_and_origins_make_no_difference():
    other = np.float64(ROWS) * [1e6, 1, 1e-4, 12] + [0, EPOCH, 0, -40]
    np.testing.assert_allclose(features(other)[0], features(ROWS)[0], atol=0.02)


def test_a_skewed_amount_is_logged_and_a_wild_value_is_pulled_in():
    rng = np.random.default_rng(0)
    values = np.c_[rng.lognormal(8, 1.5, 500), rng.normal(size=500)]
    values[0, 1] = 1e9
    scaled = NumberScaler.fit(values).call(values).numpy()
    assert abs(skew(scaled[:, 0])) < 1 < 4 < skew(values[:, 0])
    assert scaled[1:, 1].std() > 0.5
    assert scaled[1:, 1].max() < scaled[0, 1] < 40
    np.testing.assert_array_equal(scaled.argsort(axis=0), values.argsort(axis=0))


def test_an_empty_cell_and_a_constant_column_count_for_nothing():
    values = np.array([[1, 7], [3, 7], [np.nan, 7]])
    assert NumberScaler.fit(values).call(values).numpy().tolist() == [[-1, 0], [1, 0], [0, 0]]


@pytest.mark.parametrize("container", ["default", "pandas"])
def test_principal_components_keep_their_proportions(container):
    components = PCA(12).set_output(transform=container).fit_transform(blobs([50] * 5, 40)[0])
    np.testing.assert_allclose(features(components)[0], components, atol=1e-4)


def test_an_unrelated_category_only_describes_and_a_related_one_counts():
    colours = np.random.default_rng(0).choice(["red", "green", "blue"], len(ROWS))
    table = frame(ROWS).assign(plan=np.array(["free", "paid", "paid"])[LABELS])
    rows, roles = features(table.assign(colour=colours))
    assert (roles["colour"], roles["plan"]) == ("description", "feature")
    np.testing.assert_allclose(rows, features(table)[0], atol=1e-5)


def test_dates_are_points_in_time_however_they_are_written():
    days = 300 * LABELS + np.random.default_rng(0).integers(30, size=len(LABELS))
    dates = pd.Timestamp("2021-01-01") + pd.to_timedelta(days, "D")
    expected = features(frame(ROWS).assign(day=days + 0.5))[0]
    for written in (dates, dates.strftime("%Y-%m-%d"), dates.strftime("%d %b %Y")):
        np.testing.assert_allclose(
            features(frame(ROWS).assign(day=written))[0], expected, atol=0.02
        )


def test_spellings_of_a_category_are_one_and_a_lone_value_is_not_stored():
    encoder = CategoryEncoder.fit(["Café", " CAFE\u0301", "50 m²", "50 M2", "Ada Lovelace"])
    assert list(encoder.values) == ["50 m2", "café"]
    found = encoder.call(tf.constant(["café ", "５０\u00a0m²", "Ada Lovelace", ""])).numpy()
    assert (found > 0).tolist() == [[0, 1], [1, 0], [0, 0], [0, 0]]


def test_turkish_and_greek_capitals_fold_to_plain_letters():
    assert folded(["İzmir", "IZMIR", "ΒΟΛΟΣ", "βολος"]) == ["izmir", "izmir", "βολοσ", "βολοσ"]


def timed_rows():
    return np.c_[EPOCH + 40 * LABELS + np.random.default_rng(0).random(len(ROWS)), ROWS[:, 0]]


@pytest.fixture(scope="module")
def table_model(tmp_path_factory):
    model = quick(3).fit(frame(timed_rows()).assign(place=np.array(PLACES)[LABELS]))
    assert same_groups(model.labels_, LABELS)
    return model, served(model, tmp_path_factory.mktemp("table"))


@pytest.fixture(scope="module")
def array_model(tmp_path_factory):
    model = quick(3).fit(timed_rows()[:, :1])
    assert same_groups(model.labels_, LABELS)
    return model, served(model, tmp_path_factory.mktemp("array"))


def check_served(model, saved, data, inputs):
    serve = saved.signatures["serving_default"]
    specs = serve.structured_input_signature[1]
    answer = serve(**{name: tf.constant(inputs[name], spec.dtype) for name, spec in specs.items()})
    assignment = model.assign(data)
    np.testing.assert_array_equal(answer["cluster"], assignment.clusters)
    np.testing.assert_allclose(answer["probabilities"], model.predict_proba(data), atol=1e-4)
    np.testing.assert_allclose(answer["score"], assignment.typicality, rtol=1e-3, atol=1e-2)


times = st.floats(EPOCH - 20, EPOCH + 100) | st.sampled_from([0.0, -1e15, 1e30])
amounts = st.floats(-(2.0**100), 2.0**100, width=32) | st.just(np.nan)
spellings = [str, str.upper, " {}\u00a0".format, lambda text: unicodedata.normalize("NFKC", text)]
places = st.sampled_from([spell(place) for place in PLACES for spell in spellings]) | st.text()


@settings(max_examples=25)
@given(st.lists(st.tuples(times, amounts, places), min_size=1, max_size=5))
def test_odd_cells_are_served_as_they_are_predicted(table_model, rows):
    table = pd.DataFrame(rows, columns=["x0", "x1", "place"])
    check_served(*table_model, table, table.to_dict("list"))


@settings(max_examples=15)
@given(st.lists(times, min_size=1, max_size=5))
def test_large_close_numbers_in_an_array_are_served_as_they_are_predicted(array_model, values):
    rows = np.array(values)[:, None]
    check_served(*array_model, rows, {"inputs": rows})


def test_input_columns_are_reported_as_scikit_learn_does(table_model, array_model):
    assert table_model[0].feature_names_in_.tolist() == ["x0", "x1", "place"]
    assert table_model[0].feature_names_in_.dtype == object
    assert (table_model[0].n_features_in_, array_model[0].n_features_in_) == (3, 1)
    assert not hasattr(array_model[0], "feature_names_in_")
