import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kingdra_tf.pseudo_labels import agreement
from kingdra_tf.pseudo_labels.agreement import extract_pseudo_labels
from kingdra_tf.pseudo_labels.matching import align_members, majority, targets_for_members
from tests.helpers import python


def brute_force(votes, n_clusters, t_pos, t_neg, confident):
    together = (votes[:, None] == votes[None]).sum(axis=2)
    positive, negative = together >= t_pos, votes.shape[1] - together >= t_neg
    remaining, labels = confident.copy(), np.full(len(votes), -1)
    for label in range(n_clusters):
        if remaining.any():
            seed = np.where(remaining, (positive & remaining).sum(axis=1), -1).argmax()
            labels[remaining & positive[seed]] = label
            remaining &= negative[seed] & ~positive[seed]
    return labels


@settings(max_examples=300)
@given(st.data())
def test_graph_equals_brute_force(data):
    members, clusters = data.draw(st.integers(1, 10)), data.draw(st.integers(1, 6))
    t_pos, t_neg = (data.draw(st.integers(1, members)) for _ in range(2))
    rng = np.random.default_rng(data.draw(st.integers(0, 10**6)))
    size = (data.draw(st.integers(1, 150)), members)
    stray = rng.random(size) < data.draw(st.sampled_from([0, 0.1, 0.4, 1]))
    votes = np.where(
        stray, rng.integers(clusters, size=size), rng.integers(clusters, size=(size[0], 1))
    )
    confident = rng.random(len(votes)) < data.draw(st.sampled_from([0, 0.7, 1]))
    arguments = votes, clusters, t_pos, t_neg, confident
    np.testing.assert_array_equal(extract_pseudo_labels(*arguments), brute_force(*arguments))


@pytest.mark.parametrize("t_pos", range(1, 7))
def test_both_degree_counts_agree_as_weights_fall(t_pos):
    rng = np.random.default_rng(t_pos)
    nodes, weights = rng.integers(3, size=(6, 80)), rng.integers(1, 5, size=80)
    counters = agreement._by_subsets(nodes, t_pos), agreement._by_pairs(nodes, t_pos)
    for _ in range(3):
        np.testing.assert_array_equal(*(count(weights) for count in counters))
        weights = weights * (rng.random(80) < 0.6)


def test_worked_example_at_four_of_five():
    votes = np.array(
        [
            [0, 0, 0, 0, 0],
            [0, 0, 0, 0, 1],  # 4 of 5 with row 0: positive.
            [0, 0, 0, 1, 1],  # 3 of 5: no edge, so it is removed without a label.
            [1, 1, 1, 1, 0],  # 4 of 5 apart: negative, so it remains.
            [2, 0, 0, 0, 0],
            [3, 0, 0, 0, 0],
        ]
    )
    assert extract_pseudo_labels(votes, 3, 4, 4).tolist() == [0, 0, -1, 1, 0, 0]


def test_patterns_too_many_for_one_integer():
    votes = np.random.default_rng(0).integers(1000, size=(30, 40)).repeat(2, axis=0)
    arguments = votes, 30, 40, 36, np.ones(60, bool)
    np.testing.assert_array_equal(extract_pseudo_labels(*arguments), brute_force(*arguments))


def test_threshold_out_of_range():
    with pytest.raises(ValueError, match="t_pos must be from 1 to 3 members; got 4"):
        extract_pseudo_labels(np.zeros((2, 3), int), 2, 4, 1)


def test_targets_follow_each_members_numbering():
    votes = np.array([[0, 2], [0, 2], [1, 0], [2, 1]])
    labels = np.array([1, 1, 0, -1])
    assert targets_for_members(labels, votes, 3).tolist() == [[0, 0, 1, -1], [2, 2, 0, -1]]
    assert targets_for_members(labels, votes, 3, fill_missing=True).tolist() == votes.T.tolist()


def test_members_are_matched_before_they_are_counted():
    votes = np.array([[0, 1, 2], [0, 1, 2], [0, 1, 0], [1, 2, 0], [1, 2, 0], [2, 0, 1]])
    assert align_members(votes, 3).tolist() == [[0, 1, 2], [1, 2, 0], [2, 0, 1]]
    clusters, share = majority(votes, 3)
    assert (clusters.tolist(), share) == ([0, 0, 0, 1, 1, 2], pytest.approx(17 / 18))


def test_graph_functions_need_no_tensorflow():
    code = "import sys, kingdra_tf.graph.start; print('tensorflow' in sys.modules)"
    assert python("-c", code).stdout.strip() == "False"
