import json

import keras
import numpy as np
import pytest
import tensorflow as tf

from experiments.comparison import __main__ as command
from experiments.comparison import cells, figures, table
from experiments.comparison.method import Task, all_methods
from experiments.comparison.methods import autoencoders, imsat, ladder
from experiments.comparison.published import PUBLISHED
from kingdra_tf import recipes
from kingdra_tf.metrics import accuracy
from tests.helpers import blobs


def run(folder, *flags):
    places = f"--cells={folder / 'cells.jsonl'}", f"--scratch={folder}"
    return command.main(["--sets=digits", "--budget=0.02", *places, *flags])


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    assert run(folder, "--set=members=2") == 0
    return folder, cells.read(folder / "cells.jsonl")


def test_smoke_run_fills_every_row_and_the_figures(smoke):
    folder, stored = smoke
    assert {cell["method"] for cell in stored} == {*PUBLISHED, "default"}
    assert all(cell["seconds"] >= 0 and cell["commit"] for cell in stored)
    rows = table.tables(stored)["comparison"].splitlines()
    assert len(rows) == 2 + 15
    assert rows[2].startswith("| K-means | not run<br>53.3 (0.1) |")
    figures.main([f"--cells={folder / 'cells.jsonl'}", f"--folder={folder}", "--grid=digits"])
    assert len([*folder.glob("*.png"), *folder.glob("*.jpg")]) == 3


def test_interrupted_table_runs_only_the_missing_cells(smoke, tmp_path):
    kept = [cell for cell in smoke[1] if cell["method"] != "kingdra-im"]
    (tmp_path / "cells.jsonl").write_text("".join(json.dumps(cell) + "\n" for cell in kept))
    run(tmp_path, "--set=members=2")
    *old, new = cells.read(tmp_path / "cells.jsonl")
    assert old == kept
    # This one had no first pass to build on, and comes out the same.
    (first,) = (cell for cell in smoke[1] if cell["method"] == "kingdra-im")
    assert (new["accuracy"], new["rounds"]) == (first["accuracy"], first["rounds"])


def test_another_seed_takes_a_stored_tables_schedule(tmp_path):
    run(tmp_path, "--methods=kmeans", "--set=starts=3")
    run(tmp_path, "--methods=kmeans,ac", "--seeds=0,1", f"--like={tmp_path / 'cells.jsonl'}")
    found = [(cell["seed"], cell["settings"]) for cell in cells.read(tmp_path / "cells.jsonl")]
    assert found == [(seed, s) for seed in (0, 1) for s in ({"starts": 3}, {"sample": 500})]


def test_figure_has_a_line_for_each_seed_though_one_found_no_pseudo_labels():
    found = {"rounds": {"accuracy": [0.5, 0.6], "pseudo_label_accuracy": [None, 0.9]}}
    none = {"rounds": {"accuracy": [0.3, 0.4]}}
    accuracies, _, purities = figures.by_round({("kingdra-dot", "mnist"): [found, none]}).axes
    assert [line.get_ydata().tolist() for line in accuracies.lines] == [[50, 60], [30, 40]]
    np.testing.assert_equal([line.get_ydata() for line in purities.lines], [[np.nan, 90], []])


def test_size_figure_marks_the_runs_with_the_tables_schedule():
    def cell(members, rounds, score):
        settings = {"members": members, "first_epochs": 1, "epochs": 1, "rounds": rounds}
        names = {"data": "mnist", "method": "kingdra-im"}
        return names | {"settings": settings, "accuracy": [score], "rounds": {}}

    stored = [cell(5, 4, 0.75), cell(2, 4, 0.5), cell(3, 1, 0.9)]
    (axes,) = figures.by_size(table.longest(stored), stored).axes
    assert axes.lines[-1].get_xydata().tolist() == [[5, 75], [2, 50]]


@pytest.mark.parametrize(
    "flag", ["--methods=dbscan", "--budget=2", "--set=member=3", "--sets=x", "--like=none.jsonl"]
)
def test_mistake_is_refused_before_any_work(flag, tmp_path):
    with pytest.raises(SystemExit, match="2"):
        run(tmp_path, flag)


def test_table_shows_the_longest_schedule_not_the_best():
    def cell(epochs, seed, score):
        settings = {"epochs": epochs}
        return {
            "data": "mnist",
            "method": "rim",
            "seed": seed,
            "settings": settings,
            "accuracy": [score],
        }

    made = table.tables([cell(9, 0, 0.5), cell(9, 1, 0.6), cell(2, 0, 0.9)])
    assert "| Deep RIM | **55.0** ± 7.1<br>58.5 (3.5) |" in made["comparison"]
    assert "| Deep RIM | 9 epochs; 2 seeds |" in made["schedules"]


@pytest.mark.parametrize("name", [name for name in recipes.RECIPES if name != "default"])
def test_whole_budget_is_the_papers_schedule(name):
    r = recipes.RECIPES[name]
    expected = {"first_epochs": r.first_epochs or r.epochs, "epochs": r.epochs, "rounds": r.rounds}
    assert ladder.schedule(r, 1) == expected
    assert ladder.schedule(r, 1e-6) == {"first_epochs": 1, "epochs": 1, "rounds": 1}


@pytest.mark.parametrize("name", list(PUBLISHED)[:9])
def test_baseline_separates_plain_blobs(name, tmp_path):
    rows, labels = blobs([250] * 3, width=12, spread=4)
    method, recipe = all_methods()[name], recipes.RECIPES["paper-mnist"]
    keras.utils.set_random_seed(0)
    outcome = method.run(Task(rows, 3, recipe, 0, tmp_path), **method.settings(recipe, 0.2))
    assert accuracy(labels, outcome.clusters) > 0.95


def test_decs_assignments_and_target_by_hand():
    found = autoencoders.student_t(np.array([[0.0], [0.5]]), np.array([[0.0], [1.0]])).numpy()
    np.testing.assert_allclose(found, [[2 / 3, 1 / 3], [1 / 2, 1 / 2]])
    # Masses are 7/6 and 5/6.
    np.testing.assert_allclose(autoencoders.sharpened(found), [[20 / 27, 7 / 27], [5 / 12, 7 / 12]])


def test_adversarial_direction_is_the_one_a_linear_model_looks_at():
    def predict(rows):
        return tf.nn.softmax(rows @ tf.constant([[3.0, 0], [4, 0], [0, 0]]))

    rows, probe = tf.zeros((1, 3)), tf.constant([[0.1, 0.0, 0.5]])
    found = imsat.adversarial(predict, rows, predict(rows), probe)
    np.testing.assert_allclose(found, [[0.6, 0.8, 0]], atol=1e-5)
