"""Fits that keep an earlier model's clusters, and corrections to them."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone

from kingdra_tf import InputError, Kingdra, fitting
from tests.helpers import QUICK, blobs, quick, same_groups, served, texts

# The first fit sees groups 0 to 4, and is asked for four clusters. Group 5 comes later.
ALL_ROWS, GROUPS = blobs([160, 120, 80, 60, 40, 50], seed=3)
ALL_ROWS[GROUPS == 4] += ALL_ROWS[GROUPS == 0].mean(0) - ALL_ROWS[GROUPS == 4].mean(0) + 4
FIRST = np.flatnonzero(GROUPS < 5)[::2]
ROWS, OLD_GROUPS = ALL_ROWS[FIRST], GROUPS[FIRST]
MOVED = int(np.flatnonzero(OLD_GROUPS == 1)[0])


@pytest.fixture(scope="module")
def first():
    model = quick(4).fit(ROWS)
    np.testing.assert_array_equal(model.labels_, OLD_GROUPS % 4)
    return model


@pytest.fixture(scope="module")
def corrected(first):
    edits = {"rename": {"1": "Kept"}, "merge": [[2, 3]], "split": {"0": 2}, "move": {str(MOVED): 2}}
    return clone(first).fit(ROWS, previous=first, edits=edits)


@pytest.fixture(scope="module")
def later(corrected, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corrected") / "model"
    corrected.save(folder)
    description = json.loads((folder / "kingdra.json").read_text())
    description["names"][4] = "Typed in"
    (folder / "kingdra.json").write_text(json.dumps(description))
    loaded = Kingdra.load(folder)
    return clone(loaded).fit(ALL_ROWS, previous=loaded)


def statuses(model):
    return {row["cluster"]: row["status"] for row in model.summary_.changes}


def test_edits_are_applied_and_predict_follows(first, corrected):
    expected = np.where(OLD_GROUPS == 3, 2, OLD_GROUPS)
    expected[MOVED] = 2
    np.testing.assert_array_equal(corrected.labels_, expected)
    np.testing.assert_array_equal(corrected.predict(ROWS), expected)
    assert corrected.summary_.names[1:3] == ["Kept", first.summary_.names[2]]
    assert statuses(corrected) == {0: "kept", 1: "kept", 2: "kept", 3: "gone", 4: "new"}
    np.testing.assert_array_equal(first.predict(ROWS), OLD_GROUPS % 4)


def test_a_small_cluster_that_was_merged_into_a_distant_one_is_no_outlier(corrected, later):
    assert corrected.outliers_[OLD_GROUPS == 3].mean() < 0.1
    assert later.outliers_[GROUPS == 3].mean() < 0.1


def test_a_retired_number_has_no_row_and_no_probability(corrected, tmp_path):
    assert corrected.clusters_["cluster"].tolist() == [0, 1, 2, 4]
    probabilities = corrected.predict_proba(ROWS)
    assert not probabilities[:, 3].any()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    saved = served(corrected, tmp_path)
    answer = saved.signatures["serving_default"](inputs=ROWS)
    np.testing.assert_array_equal(answer["cluster"], corrected.labels_)


def test_a_later_fit_keeps_numbers_names_and_corrections_and_adds_the_new_group(corrected, later):
    np.testing.assert_array_equal(later.labels_[FIRST], corrected.labels_)
    assert set(later.labels_[GROUPS == 5]) == {5}
    assert (later.summary_.names[1], later.summary_.names[4]) == ("Kept", "Typed in")
    assert statuses(later) == {0: "kept", 1: "kept", 2: "kept", 4: "kept", 5: "new"}


def test_a_later_fit_keeps_a_row_that_was_moved_away_from_all_its_neighbours(later):
    assert later.labels_[FIRST[MOVED]] == 2


def test_the_highest_number_is_not_used_again_after_it_is_retired(later):
    merged = clone(later).fit(ALL_ROWS, previous=later, edits={"merge": [[4, 5]]})
    parted = clone(later).fit(ALL_ROWS, previous=merged, edits={"split": {4: 2}})
    assert parted.summary_.clusters == [0, 1, 2, 4, 6]
    assert parted.summary_.retired == [3, 5]
    edited = later.labels_ >= 4
    assert same_groups(parted.labels_[edited], later.labels_[edited])
    for number in (0, 1, 2):
        assert np.mean(parted.labels_[later.labels_ == number] == number) >= 0.98


def test_moving_every_row_out_of_a_cluster_into_one_that_is_split(first):
    moves = dict.fromkeys(np.flatnonzero(first.labels_ == 3).tolist(), 2)
    model = clone(first).fit(ROWS, previous=first, edits={"move": moves, "split": {2: 2}})
    assert statuses(model) == {0: "kept", 1: "kept", 2: "kept", 3: "gone", 4: "new"}
    assert same_groups(model.predict(ROWS), first.labels_)


def test_overlapping_clusters_keep_their_rows_through_an_edit_of_another():
    rows = blobs([150] * 4, spread=1.2)[0]
    before = quick(4).fit(rows)
    after = clone(before).fit(rows, previous=before, edits={"split": {3: 2}})
    for cluster in range(3):
        assert np.mean(after.labels_[before.labels_ == cluster] == cluster) >= 0.98


def test_a_larger_count_splits_the_widest_cluster_and_known_labels_name_theirs(first):
    model = quick(5).fit(ROWS, known_labels={MOVED: "mine"}, previous=first)
    assert same_groups(model.labels_, OLD_GROUPS)
    assert model.labels_[MOVED] == model.summary_.names.index("mine") == 1


def test_a_small_sample_loses_no_earlier_cluster_and_no_known_row(first):
    recipe = replace(QUICK, max_rows=4)
    model = quick(4, recipe=recipe).fit(ROWS, known_labels={MOVED: "mine"}, previous=first)
    np.testing.assert_array_equal(model.labels_, first.labels_)
    assert model.summary_.names[1] == "mine"


def test_blanks_stay_out_of_every_cluster_through_labels_sampling_and_edits(tmp_path):
    documents, topics = texts(90)
    documents[:2] = "", "  "
    recipe = replace(QUICK, max_rows=60, encoder="lexical")
    known = {0: "blank", 5: "mine"}
    before = quick("auto", recipe=recipe).fit(documents, known_labels=known)
    edits = {"move": {1: 0}, "merge": [[1, 2]]}
    after = clone(before).fit(documents, previous=before, edits=edits)
    assert same_groups(before.labels_[2:], topics[2:])
    assert before.summary_.names[before.labels_[5]] == "mine"
    np.testing.assert_array_equal(after.labels_, before.labels_.clip(max=1))
    for model in (before, after):
        assert (model.levels_[:2] == -1).all()
        assert not model.outliers_[:2].any()
        assert model.clusters_["size"].sum() == 88
        assert not hasattr(model, "n_features_in_")
    after.report(tmp_path / "report.html", documents)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([], "must be a mapping"),
        ({"delete": [1]}, "a key 'delete'"),
        ({"merge": [1, 2]}, "must look like"),
        ({"merge": [[1]]}, "two clusters or more"),
        ({"merge": [[0, 1], [1, 2]]}, "merged twice"),
        ({"merge": [[0, 1]], "split": {1: 2}}, "both merged and split"),
        ({"merge": [[0, 1]], "rename": {1: "x"}}, "merged into 0"),
        ({"rename": {9: "x"}}, "cluster 9, which the previous model does not have"),
        ({"rename": {0: " "}}, "not blank"),
        ({"split": {0: 1}}, "2 parts or more"),
        ({"split": {0: 2.5}}, "whole number"),
        ({"split": {3: 500}}, "too few to split"),
        ({"move": {-1: 0}}, "rows from 0"),
        ({"move": {"T-1": 0}}, "whole number"),
    ],
)
def test_bad_edits_are_refused_before_training(first, monkeypatch, edits, message):
    monkeypatch.delattr(fitting, "Trainer")
    with pytest.raises(InputError, match=message):
        clone(first).fit(ROWS, previous=first, edits=edits)


def test_other_misuses_of_a_previous_model_are_refused(first):
    with pytest.raises(InputError, match="give that model as previous"):
        quick(4).fit(ROWS, edits={})
    with pytest.raises(InputError, match="fitted or loaded"):
        quick(4).fit(ROWS, previous=quick(4))
    with pytest.raises(InputError, match="Merge some with edits"):
        quick(2).fit(ROWS, previous=first)


def test_a_checkpoint_serves_only_the_same_fit(first, tmp_path):
    done = quick(4).fit_assign(ROWS, checkpoint=tmp_path, previous=first)
    for model, rows, arguments in [
        (quick(4), ROWS + 1, {"previous": first}),
        (quick(4, random_state=1), ROWS, {"previous": first}),
        (quick(4), ROWS, {"previous": first, "known_labels": {0: "a"}}),
        (quick(4), ROWS, {"previous": first, "edits": {"merge": [[0, 1]]}}),
        (quick(4), ROWS, {}),
    ]:
        with pytest.raises(InputError, match="other data or settings"):
            model.fit_assign(rows, checkpoint=tmp_path, **arguments)
    again = quick(4).fit_assign(ROWS, checkpoint=tmp_path, previous=first)
    np.testing.assert_array_equal(again.confidence, done.confidence)
