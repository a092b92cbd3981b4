import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse

from experiments import oversized
from kingdra_tf import InputError, Kingdra, Recipe
from kingdra_tf.data.in_memory import as_samples
from kingdra_tf.data.inputs import read_input
from kingdra_tf.encoders import blocks
from kingdra_tf.encoders.images import PixelEncoder
from kingdra_tf.metrics import accuracy
from kingdra_tf.runtime import limits
from kingdra_tf.runtime.context import RunContext
from tests.helpers import ROOT, blobs


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("make", oversized.HEADERS_ONLY, ids=lambda make: make.__name__)
def test_oversized_file_is_refused_without_being_loaded(make, tmp_path):
    path = make(tmp_path)

    def read():
        with pytest.raises(InputError, match="The limit is"):
            read_input(path)

    assert peak_of(read) < 20e6


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.jsonl", "a.parquet", "a.csv.gz"])
def test_rows_are_counted_in_every_format_and_the_limit_itself_is_allowed(
    name, tmp_path, monkeypatch
):
    monkeypatch.setitem(limits.LIMITS, "rows", 20)

    def read(count):
        table, path = pd.DataFrame({"text": [f"row\n{i}" for i in range(count)]}), tmp_path / name
        if "csv" in name:
            table.to_csv(path, index=False)
        elif "txt" in name:
            path.write_text("a line\n\n" * count)
        elif "parquet" in name:
            table.to_parquet(path)
        else:
            table.to_json(path, orient="records", lines=True)
        return read_input(path)

    assert len(read(20)) == 20
    for count in (21, 30):
        with pytest.raises(InputError, match=rf"limit is 20 rows; .* has {count}"):
            read(count)


def test_gzipped_file_counts_by_its_content(tmp_path, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "bytes in a file of text", 1000)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"word\n" * 400))
    with pytest.raises(InputError, match="has 2,000"):
        read_input(tmp_path / "a.txt.gz")


@pytest.mark.parametrize(
    ("make", "n_clusters", "message"),
    [
        (lambda: np.ones((3000, 2)), 2001, "2,000 clusters"),
        (lambda: ["short", "x" * 20_000_001], 2, "characters in a text; text 1 has"),
        (lambda: pd.DataFrame({"a": ["x y z" * 4_000_001, "b c d"]}), 2, "characters in a text"),
        (lambda: sparse.coo_array((10**10, 5)), 2, "rows; the data has 10,000,000,000"),
        (lambda: pd.DataFrame(np.ones((2, 30_001))), 2, "columns in a table"),
        (lambda: np.broadcast_to(np.uint8(0), (2, 20_000, 20_000)), 2, "pixels in an image"),
    ],
)
def test_oversized_python_input(make, n_clusters, message):
    with pytest.raises(InputError, match=message):
        Kingdra(n_clusters).fit(make())


def test_rows_that_cannot_fit_in_memory_are_refused():
    with pytest.raises(InputError, match=r"would take 20,000.0 GB"):
        Kingdra(2, encoder="none").fit(sparse.csr_array((5_000_000, 1_000_000), dtype="float32"))


def test_every_limit_is_in_the_manual():
    page = (ROOT / "docs/scale.md").read_text().lower()
    assert [
        what for what, most in limits.LIMITS.items() if f"| {what} | {most:,} |" not in page
    ] == []


def test_memory_does_not_grow_with_the_raw_images(tmp_path):
    Image.new("RGB", (400, 400), "red").save(tmp_path / "a.png")
    encoder = PixelEncoder((4, 4, 1))
    few, many = (
        peak_of(
            lambda n=n: blocks.encode(encoder, as_samples([tmp_path / "a.png"] * n), RunContext())
        )
        for n in (10, 200)
    )
    assert many - few < 4 * 400 * 400 * 3


def test_a_sample_trains_and_every_row_is_assigned():
    rows, labels = blobs([9000, 6000, 3000])
    model, seen = Kingdra(3, recipe=Recipe(members=2, rounds=0, max_rows=500)), []
    model.fit_assign(rows, on_round=seen.append)
    assert (len(seen[0].rows), accuracy(labels, model.labels_)) == (500, 1)
