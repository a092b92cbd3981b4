"""What a fit says besides the clusters: levels, outliers, new groups and caveats."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

from kingdra_tf import Kingdra
from kingdra_tf.data.in_memory import as_samples
from kingdra_tf.data.schema import apply_schema, infer_schema
from kingdra_tf.metrics import accuracy
from kingdra_tf.model.caveats import find_caveats
from kingdra_tf.model.novelty import possible_new_clusters
from tests.helpers import are_nested, quick, served
from tests.odd_inputs import SUBJECTS

WIDTH = 12


def families(seed, size=50):
    """Three families of three kinds each, and each row's kind."""
    fixed, kinds = np.random.default_rng(0), np.arange(9 * size) % 9
    centres = 10 * fixed.normal(size=(3, WIDTH)).repeat(3, 0) + 1.5 * fixed.normal(size=(9, WIDTH))
    return centres[kinds] + np.random.default_rng(seed).normal(size=(len(kinds), WIDTH)), kinds


ROWS, KINDS = families(1)
JUNK = 15 * np.random.default_rng(5).normal(size=(20, WIDTH))


@pytest.fixture(scope="module")
def model():
    return quick("auto").fit(ROWS)


def test_levels_nest_and_one_is_the_answer(model):
    summary, levels = model.summary_, model.levels_.T
    assert 2 <= len(levels) <= 4
    assert are_nested(*levels)
    assert max(accuracy(KINDS, level) for level in levels) > 0.98
    np.testing.assert_array_equal(levels[summary.answer_level], model.labels_)
    for level, groups in zip(summary.levels, levels, strict=True):
        assert level.sizes == np.bincount(groups).tolist() == sorted(level.sizes, reverse=True)
    for level, (coarse, fine) in zip(summary.levels[1:], pairwise(levels), strict=True):
        np.testing.assert_array_equal(np.array(level.parents)[fine], coarse)


def test_levels_and_outliers_are_the_same_fitted_loaded_and_served(model, tmp_path):
    model.save(tmp_path / "model")
    loaded, rows = Kingdra.load(tmp_path / "model"), np.r_[ROWS, JUNK]
    found, saved = loaded.assign(rows), served(model, tmp_path)
    answer = saved.signatures["serving_default"](inputs=tf.constant(rows, tf.float32))
    for levels in (loaded.levels_, found.levels, answer["levels"]):
        np.testing.assert_array_equal(levels[: len(ROWS)], model.levels_)
    for outliers in (loaded.outliers_, found.outliers, answer["outlier"]):
        np.testing.assert_array_equal(outliers[: len(ROWS)], model.outliers_)
    assert are_nested(*found.levels.T)
    pd.testing.assert_frame_equal(loaded.clusters_, model.clusters_)


def test_junk_is_flagged_and_keeps_a_cluster_while_usual_rows_pass(model):
    junk, usual = model.assign(JUNK), model.assign(families(2)[0])
    assert junk.outliers.all()
    assert junk.clusters.min() >= 0
    assert max(usual.outliers.mean(), model.outliers_.mean()) < 0.03
    assert model.score_samples(JUNK).max() < usual.typicality.min()
    np.testing.assert_array_equal(usual.outliers, usual.typicality < -3)


def test_junk_among_the_training_rows_is_flagged():
    flagged = quick(3).fit(np.r_[ROWS, JUNK[:8]]).outliers_
    assert flagged[len(ROWS) :].all()
    assert flagged[: len(ROWS)].mean() < 0.03


def test_a_rows_result_does_not_depend_on_its_batch(model):
    rows = np.r_[ROWS[:3], JUNK]
    together = model.assign(rows)
    for row in range(5):
        alone = model.assign(rows[[row]])
        assert alone.levels[0].tolist() == together.levels[row].tolist()
        assert alone.typicality[0] == pytest.approx(together.typicality[row], abs=1e-3)
        assert alone.confidence[0] == pytest.approx(together.confidence[row], abs=1e-4)


def test_noise_is_one_cluster():
    model = quick("auto").fit(np.random.default_rng(0).normal(size=(500, 6)))
    assert model.n_clusters_ == 1
    assert model.levels_.tolist() == [[0]] * 500
    assert model.summary_.trust.level == "none"


def test_a_group_of_strange_rows_is_a_possible_new_cluster_and_strays_are_not(model):
    usual, group = families(2)[0], JUNK[0] + np.random.default_rng(0).normal(size=(30, WIDTH))
    (found,) = possible_new_clusters(model.assigner_, model.assign(np.r_[group, usual]))
    assert (found["size"], [*map(int, found["examples"])]) == (30, [0, 1, 2])
    assert possible_new_clusters(model.assigner_, model.assign(np.r_[usual, JUNK[:6]])) == []


def test_a_caveat_names_the_column_that_the_clusters_repeat():
    table = as_samples(pd.DataFrame({"size": ROWS[:, 0], "town": np.array([*"abc"])[KINDS % 3]}))
    table = apply_schema(table, infer_schema(table))
    assert "only repeat the column 'town'" in find_caveats(table, KINDS % 3)[0]
    assert find_caveats(table, KINDS // 3) == ()


def test_a_caveat_says_when_the_clusters_repeat_the_language():
    rows = [(text, language) for language, pair in enumerate(SUBJECTS.values()) for text in pair]
    documents, languages = zip(*rows * 10, strict=True)
    samples = as_samples(list(documents))
    assert "language" in find_caveats(samples, np.array(languages))[0]
    assert find_caveats(samples, np.arange(len(documents)) % 2) == ()
