"""Repeats, small groups and tiny inputs. No cluster is ever empty."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from kingdra_tf.encoders.scaler import Scaler
from kingdra_tf.training.preparation import Guidance, prepare
from tests.helpers import QUICK, blobs, quick, same_groups


def start_of(rows, n_clusters):
    """What the members would start from."""
    rows, unknown = np.float32(rows), np.full(len(rows), -1)
    guidance = Guidance(n_clusters, unknown, unknown, with_levels=n_clusters is None)
    return prepare(Scaler.fit(rows).apply(rows), guidance, QUICK, seed=0)


@pytest.mark.parametrize("n_clusters", [11, None])
def test_small_far_groups_beside_a_large_one_are_not_bursts(n_clusters):
    rows, labels = blobs([4700] + [30] * 10, width=10)
    found = start_of(rows, n_clusters)
    assert same_groups(found.starts[0][found.row_of], labels)


def test_many_tight_groups_are_a_level():
    rows, labels = blobs([20] * 150, width=16)
    found = start_of(rows, None)
    levels = [found.starts[0], *found.other_levels]
    assert any(same_groups(level[found.row_of], labels) for level in levels)


@pytest.mark.parametrize(
    ("data", "labels"),
    [
        (np.repeat([[0, 0], [5, 5], [9, 0]], 200, axis=0), np.repeat([0, 1, 2], 200)),
        ([[0, 0], [0, 1], [9, 9], [9, 8]], [0, 0, 1, 1]),
        (["lost my card", "late parcel", "wrong size", "need a refund"] * 30, [0, 1, 2, 3] * 30),
    ],
    ids=["three points", "four rows", "four messages"],
)
def test_a_few_values_give_the_obvious_groups(data, labels):
    encoder = "lexical" if isinstance(data[0], str) else "auto"
    model = quick(max(labels) + 1, encoder=encoder).fit(data)
    assert same_groups(model.labels_, labels)
    np.testing.assert_array_equal(model.predict(data), model.labels_)


def test_a_value_that_most_rows_repeat_is_a_cluster_of_its_own():
    rows, labels = blobs([1, 50, 50], width=4, spread=5)
    counts = np.where(labels == 0, 900, 1)
    model = quick(3).fit(rows.repeat(counts, axis=0))
    assert same_groups(model.labels_, labels.repeat(counts))


def test_ratings_are_grouped_as_well_as_by_k_means():
    rng, labels = np.random.default_rng(0), np.arange(1500) % 3
    usual = np.array([[1, 2, 5, 4], [5, 4, 4, 1], [3, 5, 1, 5]])
    answers = (usual[labels] + rng.normal(0, 0.6, (1500, 4))).round().clip(1, 5).astype(int)
    found = quick(3).fit_predict(pd.DataFrame(answers, columns=list("abcd")))
    peer = KMeans(3, n_init=5, random_state=0).fit_predict(answers)
    assert adjusted_rand_score(labels, found) > adjusted_rand_score(labels, peer) - 0.02


@settings(max_examples=150)
@given(
    arrays(int, st.tuples(st.integers(2, 12), st.integers(1, 3)), elements=st.integers(0, 5)),
    st.none() | st.integers(1, 12),
)
def test_every_start_uses_every_cluster_on_tiny_and_degenerate_rows(rows, n_clusters):
    n_distinct = len(np.unique(rows, axis=0))
    assume(n_distinct > 1)
    n_clusters = n_clusters and min(n_clusters, n_distinct)
    found = start_of(rows, n_clusters)
    assert n_clusters in (None, len(found.numbers))
    assert all(set(start) == set(found.numbers) for start in found.starts)
    data = found.training_set(np.float32(rows)[None], QUICK)
    assert np.isfinite(data.prior).all()
    assert np.isfinite(data.noise_unit)


@pytest.mark.parametrize(
    ("rows", "n_clusters"),
    [([[0], [1]], 2), ([[0, 7], [1, 7], [2, 7], [3, 7], [3, 7]], 4), ([[0], [1], [5]], 1)],
)
def test_a_tiny_fit_uses_every_cluster(rows, n_clusters):
    model = quick(n_clusters).fit(rows)
    assert set(model.labels_) == set(range(n_clusters))
    assert np.isfinite(model.score_samples(rows)).all()
