"""What the report keeps of data that is too large for it, and where it puts it on the map."""

import json
import re

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from kingdra_tf.data.column import Column
from kingdra_tf.data.images import ImagesInMemory
from kingdra_tf.data.samples import Samples
from kingdra_tf.outputs.report import listing, map_layout, page
from kingdra_tf.outputs.report.columns import CUT_MARK, longest_within
from tests.browser import made_up_results, write_report
from tests.helpers import blobs


def written(folder, samples, clusters):
    """The page's source, and its two blocks of data."""
    path = write_report(folder / "report.html", *made_up_results(samples, clusters))
    source = path.read_text(encoding="utf-8")
    blocks = re.findall(r'<script type="application/json" id="\w+">(.*?)</script>', source)
    assert sum(len(block.encode()) for block in blocks) <= page.MAX_DATA_BYTES
    return source, *map(json.loads, blocks)


@given(st.lists(st.integers(0, 30), min_size=1, max_size=8), st.integers(0, 150))
def test_the_cap_on_length_is_the_largest_that_fits(lengths, total):
    fitting = [cap for cap in range(31) if np.minimum(lengths, cap).sum() <= total]
    expected = None if sum(lengths) <= total else max(fitting)
    assert longest_within(np.array(lengths), total) == expected


def test_only_long_texts_are_cut_and_the_page_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MAX_DATA_BYTES", 60_000)
    texts = ["short", '<é"長' * 3000] * 20
    source, _, listed = written(tmp_path, Samples("texts", texts), [0, 1] * 20)
    for row, cell in zip(listed["row"], listed["columns"][0]["cells"], strict=True):
        assert texts[row].startswith(cell.removesuffix(CUT_MARK))
        assert len(cell) > 500 if row % 2 else cell == "short"
    assert "20 long texts are cut" in source


def test_past_the_limit_small_clusters_and_outliers_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "MAX_ROWS", 200)
    clusters = np.zeros(20_000, int)
    clusters[[1, 2, 3]], clusters[4] = 3, 4
    vectors = np.zeros((20_000, 2))
    source, about, listed = written(tmp_path, Samples("vectors", vectors), clusters)
    assert "holds 200 of the 20,000 samples" in source
    assert [group["size"] for group in about["levels"][1]] == [19_996, 0, 3, 1]
    assert {1, 2, 3, 4} < set(listed["row"])
    assert sum(listed["outlier"]) > 0.15 * 200


def test_thumbnails_shrink_to_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MAX_DATA_BYTES", 300_000)
    noise = np.random.default_rng(0).integers(256, size=(60, 128, 128, 3), dtype=np.uint8)
    source, _, listed = written(tmp_path, Samples("images", ImagesInMemory(noise)), [0, 1] * 30)
    assert len(listed["thumbnails"]) == 60
    assert 'id="left-out"' not in source


def test_a_text_beside_vectors_is_the_sample(tmp_path):
    shown, schema = pd.DataFrame({"title": list("abcd")}), (Column("title", "text", "description"),)
    samples = Samples("vectors", np.eye(4, 40), shown=shown, schema=schema)
    source, _, listed = written(tmp_path, samples, [3, 3, 1, 1])
    assert listed["layout"] == "texts"
    assert [column["cells"] for column in listed["columns"]] == [["abcd"[r] for r in listed["row"]]]
    assert "Cluster 3" in source


def test_samples_with_no_content_alone_still_make_a_page(tmp_path):
    _, about, listed = written(tmp_path, Samples("texts", ["", " "]), [-1, -1])
    assert about["noContent"] == len(listed["row"]) == 2


def test_rows_beside_the_landmarks_land_among_their_own_kind(monkeypatch):
    monkeypatch.setattr(map_layout, "LANDMARKS", 300)
    rows, kinds = blobs([250] * 6)
    # Each cluster holds two kinds, which only the rows themselves tell apart.
    places = map_layout.map_positions(rows, kinds // 2)
    closest = KDTree(places).query(places, 2)[1][:, 1]
    assert np.mean(kinds[closest] == kinds) > 0.97
