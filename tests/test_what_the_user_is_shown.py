"""The terminal's summary, and the command and pictures that the report offers."""

import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest

from kingdra_tf.cli import request
from kingdra_tf.data.in_memory import as_samples
from kingdra_tf.model.trust import Trust
from kingdra_tf.outputs import metrics_file
from tests.browser import Page, made_up_results, start_chromium, write_report
from tests.helpers import shapes


def summary_of(folder, clusters, changes=()):
    names = [f"topic {number}" for number in range(max(clusters) + 1)]
    samples = as_samples(["a text"] * len(clusters))
    summary, assignment = made_up_results(samples, clusters, names, [0] * len(names))
    trust, rounds = Trust(1.0, 1.0, 0.9, "clear"), [{"agreement": 1.0}]
    summary = replace(summary, trust=trust, rounds=rounds, changes=list(changes))
    metrics_file.write(folder, summary, assignment, {}, [])
    return metrics_file.terminal_summary(folder, reused_model=False).splitlines()


def test_the_largest_and_the_new_clusters_are_listed(tmp_path):
    new = {"cluster": 11, "name": "topic 11", "size_before": 0, "size": 1, "status": "new"}
    lines = summary_of(tmp_path, [*range(12), 10, 10], [new])
    assert lines[2].split() == ["10:", "3", "topic", "10"]
    heading = lines.index("Clusters against the previous model: 0 kept, 0 gone, 1 new:")
    assert lines[heading + 1].split() == ["11:", "1", "topic", "11"]


def test_one_cluster_claims_no_confidence(tmp_path):
    text = " ".join(summary_of(tmp_path, [0] * 5))
    assert "5 samples in 1 cluster," in text and "confidence" not in text


@pytest.mark.parametrize(
    ("on_path", "environment", "expected"),
    [
        (["kingdra"], ".venv", "kingdra"),
        ([], ".venv", "./run.sh"),
        (["python"], "other", "python -m kingdra_tf.main"),
        ([], "other", "/bin/python -m kingdra_tf.main"),
    ],
)
def test_the_program_is_named_shortly(on_path, environment, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run.sh").touch()
    monkeypatch.setattr(request, "__file__", str(tmp_path / "kingdra_tf/cli/request.py"))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / environment))
    monkeypatch.setattr(sys, "executable", "/bin/python")
    monkeypatch.setattr(shutil, "which", lambda name: f"/bin/{name}" if name in on_path else None)
    assert " ".join(request._program()) == expected


def test_a_clusters_pictures_come_from_all_its_parts(tmp_path):
    summary, assignment = made_up_results(as_samples(shapes(48)[0]), [0] * 48)
    # One part lies at the cluster's centre, so it has all the most typical pictures.
    is_outer = assignment.levels[:, -1] == 1
    assignment.vectors[is_outer] += 50 * np.random.default_rng(0).normal(size=(24, 6))
    with start_chromium() as chrome:
        page = Page(chrome).open(write_report(tmp_path / "report.html", summary, assignment))
        rows = page.run("return clusterNumbered(0).examples.map((index) => listing.row[index])")
    assert sorted(is_outer[rows]) == [False] * 3 + [True] * 3
