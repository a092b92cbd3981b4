import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from kingdra_tf import InputError
from kingdra_tf.data.column import Column
from kingdra_tf.data.in_memory import as_samples
from kingdra_tf.data.schema import apply_schema
from kingdra_tf.encoders import cache
from kingdra_tf.encoders.choose import fit_encoder
from kingdra_tf.encoders.tables import TableEncoder
from kingdra_tf.metrics import accuracy
from kingdra_tf.runtime.context import RunContext
from tests.helpers import quick, shapes, texts


def encode(data, name="auto"):
    samples = as_samples(data)
    return fit_encoder(samples, name, RunContext()).encode(samples.values)


def test_cache_computes_each_content_once_and_mends_damage():
    asked = []

    def through(keys, encoder_id="test"):
        def compute(rows):
            asked.append([keys[row] for row in rows])
            return np.array([[keys[row][0]] for row in rows])

        return cache.cached_vectors(encoder_id, keys, 1, compute)[:, 0].tolist()

    assert through([b"a", b"b", b"a"]) == [97, 98, 97]
    assert through([b"c", b"b"]) == [99, 98]
    with sqlite3.connect(cache.cache_folder() / "test.sqlite") as store:
        store.execute("UPDATE vectors SET vector = x'00000000' WHERE key = ?", [b"a"])
    assert through([b"a", b"c"]) == [97, 99]
    assert through([b"c"], "other") == [99]
    assert asked == [[b"a", b"b"], [b"c"], [b"a"], [b"c"]]
    (cache.cache_folder() / "other.sqlite").write_bytes(b"junk" * 100)
    assert through([b"c"], "other") == [99]


def test_papers_text_features_equal_scikit_learns():
    documents = texts(60)[0]
    theirs = TfidfVectorizer(sublinear_tf=True).fit_transform(documents).toarray()
    ours = encode(documents, "tfidf") / 30**0.5
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-5)


def test_embeddings_and_pixels_go_in_as_they_are():
    rows, images = np.random.default_rng(0).normal(size=(20, 384)), shapes(4)[0]
    np.testing.assert_array_equal(encode(rows), rows)
    np.testing.assert_allclose(encode(images, "pixels"), images.reshape(4, -1) / 255, atol=1e-6)


@pytest.mark.parametrize("invert", [False, True])
def test_gradients_sort_shapes_on_either_background(invert):
    images, labels = shapes(150)
    assert accuracy(labels, quick(3).fit_predict(255 - images if invert else images)) == 1


def test_gradients_keep_a_figures_place():
    images, labels = (
        np.random.default_rng(0).integers(30, size=(160, 16, 16), dtype=np.uint8),
        np.arange(160) % 4,
    )
    for image, label in zip(images, labels, strict=True):
        image[label // 2 * 8 + 1 :, label % 2 * 8 + 1 :][:6, :6] += 200
    assert accuracy(labels, quick(4).fit_predict(images)) == 1


def test_gradients_keep_a_figures_slant():
    rng, labels = np.random.default_rng(0), np.arange(120) % 3
    images, ys = rng.integers(30, size=(120, 28, 28), dtype=np.uint8), np.arange(6, 22)
    for image, label, middle in zip(images, labels, rng.integers(11, 16, 120), strict=True):
        for thickness in range(3):
            image[ys, middle + thickness + (label - 1) * (ys - 14) // 2] = 220
    assert accuracy(labels, quick(3).fit_predict(images)) == 1


def test_unknown_encoder():
    with pytest.raises(InputError, match="no encoder called 'dino'"):
        encode(shapes(4)[0], "dino")


@pytest.mark.pretrained
def test_sentences_know_meaning_and_accents():
    rows = encode(["my cat is hungry", "the kitten wants food", "tax law", "cafe", "Café"])[:, :384]
    similarity = rows @ rows.T
    assert similarity[0, 1] > 0.5 > 0.2 > similarity[0, 2]
    assert similarity[3, 4] == pytest.approx(1, abs=1e-4)


@pytest.mark.pretrained
def test_bar_counts_a_row_once_however_many_text_columns_it_has():
    table = pd.DataFrame({"title": texts(40)[0], "body": texts(40, seed=1)[0]})
    schema = [Column(name, "text", "feature") for name in table]
    encoder = TableEncoder.fit(apply_schema(as_samples(table), schema), "auto", RunContext())
    counts = []
    encoder.encode(table, counts.append)
    assert 38 <= sum(counts) <= 40
