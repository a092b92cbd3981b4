"""The graph code, on graphs small enough to work by hand."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles, make_moons

from kingdra_tf.graph import cuts, neighbours
from kingdra_tf.graph.coarse import CoarseGraph, smooth_partition, vote_among_neighbours
from kingdra_tf.graph.hierarchy import Hierarchy, communities
from kingdra_tf.graph.levels import choose_levels, nest_levels
from kingdra_tf.graph.neighbours import Neighbourhood, nearest
from kingdra_tf.graph.partitions import fill_empty, group_means, group_medians, match, overlaps
from kingdra_tf.graph.repeats import distinct_rows, find_bursts, merge_repeats
from kingdra_tf.graph.start import find_start, weighted_vote
from kingdra_tf.graph.steering import steer
from kingdra_tf.graph.weighing import size_costs, unevenness_weight, vote_weights
from kingdra_tf.metrics import accuracy
from kingdra_tf.model.trust import group_quality, most_confused
from tests.helpers import are_nested, blobs, same_groups

TRIANGLE_OF = np.arange(12) // 3


def triangles(*bridges):
    """A chain of triangles with edges of weight 1, joined by edges of the given weights."""
    graph = np.kron(np.eye(len(bridges) + 1), 1 - np.eye(3))
    for place, weight in enumerate(bridges):
        graph[3 * place + 2, 3 * place + 3] = graph[3 * place + 3, 3 * place + 2] = weight
    return sparse.csr_array(graph.astype(np.float32))


def line(*places):
    return np.float32(places)[:, None]


def test_contracting_sums_the_edges_between_groups():
    between = cuts.contract(triangles(0.5, 2), TRIANGLE_OF[:9])
    assert between.tolist() == [[6, 0.5, 0], [0.5, 6, 2], [0, 2, 6]]


def test_measures_of_an_uneven_cut():
    # The volumes are 7 and 15, and each side loses one edge.
    found = cuts.Measures.of(triangles(1, 1), np.repeat([0, 1], [3, 6]))
    assert np.exp(found.log_conductance) - cuts.FLOOR == pytest.approx((1 / 7 + 1 / 15) / 2)
    assert np.exp(found.log_cut) - cuts.FLOOR == pytest.approx(2 / 22)
    assert found.unevenness == pytest.approx(7 / 22 * np.log(14 / 22) + 15 / 22 * np.log(30 / 22))


@pytest.mark.parametrize(("pull", "expected"), [(0, [0, 0, 0, 1]), (5, [0, 0, 1, 1])])
def test_merging_keeps_the_weakest_bridge_unless_pulled_to_equal_sizes(pull, expected):
    merged = cuts.merge(triangles(2, 1, 0.1), TRIANGLE_OF, 2, pull)
    assert same_groups(merged, np.repeat(expected, 3))


@pytest.mark.parametrize("mend", [smooth_partition, lambda *given: cuts.polish(*given, pull=0)])
def test_a_misplaced_node_goes_back_and_no_cluster_is_emptied(mend):
    assert mend(triangles(0.5), np.array([0, 0, 1, 1, 1, 1])).tolist() == [0, 0, 0, 1, 1, 1]
    assert set(mend(triangles(0.5), np.array([0, 0, 0, 1, 1, 2]))) == {0, 1, 2}


def test_damping_lets_a_small_group_outvote_a_large_one():
    # Node 2 hears a weight of 2 for a group of three, and 1.5 for a group of one.
    graph, labels = triangles(1.5), np.array([0, 0, 0, 1, 2, 2])
    assert vote_among_neighbours(graph, labels)[2] == 0
    assert vote_among_neighbours(graph, labels, damping=1)[2] == 1


def test_a_coarse_graph_keeps_all_the_weight_in_pure_parts():
    rows, labels = blobs([600, 400, 200])
    graph = Neighbourhood.of(rows, 10).wide_graph(10)
    coarse = CoarseGraph(rows, graph, 3, np.random.default_rng(0))
    assert coarse.graph.shape[0] < len(rows)
    assert coarse.graph.sum() == graph.sum()
    assert are_nested(labels, coarse.part_of)
    groups = coarse.by_geometry(3)
    assert same_groups(groups[coarse.part_of], labels)
    scatter = ((rows - group_means(rows, labels)[labels]) ** 2).sum()
    assert coarse.log_scatter(groups) == pytest.approx(np.log(scatter), abs=1e-3)


@pytest.mark.parametrize("most_exact", [5_000, 100])
def test_neighbours_equal_brute_force(monkeypatch, most_exact):
    monkeypatch.setattr(neighbours, "MAX_EXACT_ROWS", most_exact)
    rows = np.random.default_rng(0).random((400, 2), np.float32)
    expected = cdist(rows, rows)
    found, distances = nearest(rows, 5)
    assert np.mean(found == expected.argsort(axis=1)[:, 1:6]) > 0.995
    np.testing.assert_allclose(distances, np.sort(expected, axis=1)[:, 1:6], atol=1e-3)


def test_an_edge_counts_twice_where_both_ends_chose_it():
    graph = Neighbourhood.of(line(0, 1, 3), 2).wide_graph(1)
    assert graph.toarray().tolist() == [[0, 2, 0], [2, 0, 1], [0, 1, 0]]


def test_a_narrow_graph_is_symmetric_and_leaves_no_row_without_an_edge():
    graph = Neighbourhood.of(line(0, 1, 2, 3, 4, 1000), 5).narrow_graph().toarray()
    np.testing.assert_allclose(graph, graph.T)
    assert graph[0, 1] > graph[0, 3] > graph[0, 5] > 0


def test_copies_become_one_row_with_a_weight():
    rows = line(0.0, 1, -0.0, 2, 1, 0.0)
    assert [a.tolist() for a in distinct_rows(rows)] == [[0, 1, 3], [0, 1, 0, 2, 1, 0]]
    near, row_of = merge_repeats(rows, 2, 2)
    np.testing.assert_array_equal(near.rows[row_of], rows)
    assert near.weights.tolist() == [3, 2, 1]


def test_a_burst_ends_at_a_gap():
    rows = line(*range(0, 200, 10), 54, 54.1, 54.2)
    burst_of = find_bursts(*nearest(rows, 8), max_size=4)
    assert len(set(burst_of[20:])) == 1
    assert burst_of[20] not in burst_of[:20]


def test_the_hierarchy_parts_the_weakest_bridge_first():
    graph = triangles(0.5, 0.1, 0.3)
    assert same_groups(communities(graph), TRIANGLE_OF)
    tree = Hierarchy.of(graph)
    for expected in ([0, 0, 0, 0], [0, 0, 1, 1], [0, 0, 1, 2], [0, 1, 2, 3]):
        assert same_groups(tree.partition(max(expected) + 1), np.repeat(expected, 3))
    assert same_groups(tree.partition(9), TRIANGLE_OF)


def test_a_coarser_level_merges_whole_clusters():
    levels, place = nest_levels(triangles(0.5, 0.1, 0.3), TRIANGLE_OF, np.arange(12)[None] % 2)
    assert place == 1
    assert same_groups(levels[0], TRIANGLE_OF // 2)


def test_a_finer_group_that_crosses_a_cluster_is_cut_back():
    crossing = np.array([[0, 0, 0, 1, 1, 2, 2, 2, 2, 3, 3, 3]])
    levels, place = nest_levels(triangles(0.5, 0.1, 0.3), TRIANGLE_OF // 2, crossing)
    assert place == 0
    assert same_groups(levels[1], TRIANGLE_OF)


@settings(max_examples=40)
@given(st.lists(st.lists(st.integers(0, 7), min_size=12, max_size=12), min_size=2, max_size=4))
def test_levels_nest_whatever_they_are_made_from(partitions):
    clusters, *others = (np.unique(labels, return_inverse=True)[1] for labels in partitions)
    levels, place = nest_levels(triangles(1, 1, 1), clusters, np.array(others))
    np.testing.assert_array_equal(levels[place], clusters)
    assert are_nested(*levels)
    assert all(np.bincount(level).all() for level in levels)


@pytest.mark.parametrize(("weights", "third"), [([1, 1, 1], 1), ([3, 1, 1], 0)])
def test_a_vote_matches_the_numbers_and_then_weighs_them(weights, third):
    partitions = np.array([[0, 0, 0, 1, 1, 1], [1, 1, 0, 0, 0, 0], [0, 0, 1, 1, 1, 1]])
    found = weighted_vote(list(partitions), np.array(weights, float), partitions[0], 2)
    assert found.tolist() == [0, 0, third, 1, 1, 1]


def test_unequal_sizes_cost_less_the_less_even_the_even_searches_end():
    assert cuts.unevenness(np.array([3, 1])) == pytest.approx(0.75 * np.log(1.5) - np.log(2) / 4)
    weights = [unevenness_weight(unevenness, 0.03) for unevenness in (0, 0.04, 1)]
    assert weights == pytest.approx([4, 0, -7])
    assert unevenness_weight(1, cut_share=0) == 0


def test_sizes_far_from_the_usual_candidates_cost_more_if_lumped_than_if_evened():
    kinds, uneven = np.array([*"abcde", "pieces"]), np.array([0, 0.15, 0.15, 0.35, 0.75, 1.55])
    expected = np.log(2) * np.array([1, 0, 0, 0, 10, 20])
    np.testing.assert_allclose(size_costs(kinds, uneven, np.zeros(6)), expected, atol=1e-9)


def test_the_true_groups_outweigh_a_slicing_and_a_lumping():
    rows, labels = blobs([120, 60, 30])
    near, halves = Neighbourhood.of(rows, 10), rows[:, 0] > np.median(rows[labels == 0, 0])
    by_kind = {
        "true": labels,
        "sliced": np.where(labels == 0, halves, 2),
        "lumped": np.r_[1, 2, np.zeros(208, int)],
    }
    assert vote_weights(near, near.narrow_graph(), by_kind)[0] > 0.95


def test_a_members_start_depends_on_neither_the_ensemble_nor_the_cores(monkeypatch):
    near = Neighbourhood.of(blobs([400] * 3, spread=0.7)[0], 20)
    five = find_start(near, 3, 5, seed=0)
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    np.testing.assert_array_equal(find_start(near, 3, 2, seed=0).partitions, five.partitions[:2])
    assert len(np.unique(five.partitions, axis=0)) > 1


def test_an_empty_cluster_takes_half_of_the_widest():
    filled = fill_empty(np.array([0, 0, 2, 2, 2, 2]), line(0, 1, 10, 11, 20, 21), 3)
    assert same_groups(filled, [0, 0, 1, 1, 2, 2])
    assert filled[0] == 0


def test_small_operations_on_partitions():
    labels, values = np.array([2, 0, 2, 2]), np.array([1.0, 5, 2, 9])
    assert group_means(values[:, None], labels).tolist() == [[5], [0], [4]]
    assert group_medians(values, labels, 4).tolist() == [5, 0, 2, 0]
    assert overlaps(labels, np.array([0, 0, 1, 1])).tolist() == [[1, 0], [0, 0], [1, 2]]
    assert match(np.array([0, -1, 1, 2]), np.array([2, 0, 0, 1]), 3).tolist() == [2, 0, 1]


def test_known_rows_number_the_clusters_that_they_lie_in():
    steered = steer(triangles(0.1), TRIANGLE_OF[:6], np.array([1, -1, -1, -1, -1, 0]), 2)
    assert steered.tolist() == [1, 1, 1, 0, 0, 0]


def test_the_nearest_cluster_is_the_most_linked_not_the_closest():
    graph, rows = triangles(0.1, 2), line(0, 1, 2, 3, 4, 5, 90, 91, 92)
    assert most_confused(rows, graph, TRIANGLE_OF[:9]).tolist() == [1, 2, 1]


def test_a_whole_group_has_a_higher_quality_than_a_slice_of_one():
    rows, groups = blobs([60, 60])
    sliced = groups + groups * (rows[:, 0] > np.median(rows[groups == 1, 0]))
    quality = group_quality(Neighbourhood.of(rows, 20), sliced, np.c_[groups, sliced])
    assert 1 >= quality[0] > quality[1:].max() > 0


def test_groups_that_no_edge_joins_are_joined_by_distance():
    rng, kind = np.random.default_rng(0), np.arange(540) % 9
    centres = 60 * rng.normal(size=(3, 8)).repeat(3, axis=0) + 8 * rng.normal(size=(9, 8))
    rows = (centres[kind] + rng.normal(size=(540, 8))).astype(np.float32)
    answer, others = choose_levels(Neighbourhood.of(rows, 20))
    assert answer == 9
    assert any(accuracy(kind // 3, level) == 1 for level in others)


@pytest.mark.parametrize("make", [make_moons, partial(make_circles, factor=0.5)])
def test_curved_pieces_are_not_cut_into_arcs(make):
    rows = make(800, noise=0.04, random_state=0)[0].astype(np.float32)
    assert choose_levels(Neighbourhood.of(rows, 20))[0] == 2
