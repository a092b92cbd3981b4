"""Every way of predicting gives the same clusters."""

import pickle
import zipfile

import keras_hub
import numpy as np
import pandas as pd
import pytest
import sentencepiece
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import sparse

from kingdra_tf import Kingdra
from kingdra_tf.metrics import accuracy
from tests.helpers import blobs, python, quick, served, shape, shapes, texts
from tests.odd_inputs import FOOTER, IMAGE_KINDS, SUBJECTS, file_bytes, odd_image, odd_texts

SERVE = """
import pickle, sys
import numpy as np, tensorflow as tf, tensorflow_text

folder = sys.argv[1]
model = tf.saved_model.load(folder + "/saved_model")
answers = []
for name, inputs in pickle.load(open(folder + "/requests", "rb")):
    def serve(rows):
        return model.signatures[name](**{k: tf.constant(v[rows]) for k, v in inputs.items()})
    together = serve(slice(None))
    alone = [int(serve(slice(row, row + 1))["cluster"][0]) for row in range(3)]
    assert alone == together["cluster"].numpy()[:3].tolist()
    answers.append(together["probabilities"].numpy())
assert "kingdra_tf" not in sys.modules
np.save(folder + "/answers.npy", answers)
"""


def check_agreement(model, data, requests, folder, tolerance=1e-4):
    expected = model.predict_proba(data)
    model.save(folder / "model")
    np.testing.assert_allclose(
        Kingdra.load(folder / "model").predict_proba(data), expected, atol=1e-6
    )
    model.export(folder / "saved_model")
    (folder / "requests").write_bytes(pickle.dumps(requests))
    process = python("-c", SERVE, folder, cwd=folder)
    assert process.returncode == 0, process.stderr
    for answer in np.load(folder / "answers.npy"):
        np.testing.assert_array_equal(answer.argmax(axis=1), expected.argmax(axis=1))
        np.testing.assert_allclose(answer, expected, atol=tolerance)


def png(pixels, **options):
    return file_bytes(Image.fromarray(pixels), **options)


def check_same_answers(model, data, answer):
    clusters = model.predict(data)
    np.testing.assert_array_equal(answer["cluster"], clusters)
    np.testing.assert_allclose(
        answer["probabilities"][clusters >= 0], model.predict_proba(data)[clusters >= 0], atol=1e-4
    )


@pytest.fixture(scope="module")
def signed_texts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("texts")
    model = quick(3, encoder="lexical").fit([f"{text}\n{FOOTER}" for text in texts(90)[0]])
    model.save(folder / "model")
    return Kingdra.load(folder / "model"), served(model, folder), folder


@pytest.fixture(scope="module")
def grey_images(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("images"), quick(3).fit(shapes(90)[0])
    return model, served(model, folder), folder


@settings(max_examples=25)
@given(st.lists(odd_texts, min_size=1, max_size=8))
def test_odd_texts_are_served_as_they_are_predicted(signed_texts, documents):
    model, loaded, _ = signed_texts
    documents = [*documents, " ", f"oven {FOOTER}"]
    answer = loaded.signatures["serving_default"](inputs=tf.constant(documents))
    check_same_answers(model, documents, answer)
    assert answer["cluster"][-2] == -1


@settings(max_examples=10)
@given(st.lists(st.tuples(st.sampled_from(IMAGE_KINDS), st.integers(0, 99)), max_size=6))
def test_odd_images_are_served_as_they_are_predicted(grey_images, kinds):
    model, loaded, folder = grey_images
    files = [odd_image(kind, seed)[0] for kind, seed in [("jpeg", 0), *kinds]]
    files.append(files[0][:-30])
    paths = [folder / f"{number}.png" for number in range(len(files))]
    for path, data in zip(paths, files, strict=True):
        path.write_bytes(data)
    answer = loaded.signatures["from_bytes"](inputs=tf.constant(files))
    check_same_answers(model, paths, answer)
    assert answer["cluster"][-1] == -1


def test_no_file_of_a_model_holds_the_signature_that_it_removes(signed_texts):
    model, _, folder = signed_texts
    assert any("Ignored 1 passage" in note for note in model.summary_.notes)
    contents = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    with zipfile.ZipFile(folder / "model/networks.keras") as archive:
        contents += map(archive.read, archive.namelist())
    assert not any(word in data for data in contents for word in (b"desk", b"sleeps"))


def test_counts(tmp_path):
    counts = np.random.default_rng(0).poisson(np.kron(np.eye(3), np.ones((30, 40))) + 0.05)
    model = quick(3).fit(sparse.csr_array(counts))
    check_agreement(
        model, counts, [("serving_default", {"inputs": counts.astype("float32")})], tmp_path
    )


def test_grey_images_as_arrays_and_as_turned_files_of_any_size(grey_images, tmp_path):
    model, rng = grey_images[0], np.random.default_rng(1)
    images = np.stack([shape(row % 3, rng, side=50) for row in range(9)])
    undo = [
        None,
        "FLIP_LEFT_RIGHT",
        "ROTATE_180",
        "FLIP_TOP_BOTTOM",
        "TRANSPOSE",
        "ROTATE_90",
        "TRANSVERSE",
        "ROTATE_270",
    ]
    files = [png(images[0])]
    for orientation, (pixels, turn) in enumerate(zip(images[1:], undo, strict=True), start=1):
        exif, stored = Image.Exif(), Image.fromarray(pixels)
        exif[0x0112] = orientation
        files.append(
            png(np.asarray(stored.transpose(Image.Transpose[turn]) if turn else stored), exif=exif)
        )
    requests = [
        ("serving_default", {"inputs": images}),
        ("serving_default", {"inputs": images[..., None].repeat(3, axis=-1)}),
        ("from_bytes", {"inputs": files}),
    ]
    check_agreement(model, images, requests, tmp_path)


def test_table_with_awkward_column_names(tmp_path):
    documents, labels = texts(150)
    size = (labels + blobs([150], width=1, spread=0)[0][:, 0] / 10).astype("float32")
    size[5] = np.nan
    table = pd.DataFrame(
        {"Size (m)": size, "2nd": np.array(["A", "é", "c"])[labels], "note": documents}
    )
    model = quick(3, encoder="lexical").fit(table)
    assert accuracy(labels, model.labels_) == 1
    inputs = {"Size__m_": size, "column_2nd": table["2nd"].tolist(), "note": documents}
    check_agreement(model, table, [("serving_default", inputs)], tmp_path)


@pytest.mark.pretrained
def test_sentences(tmp_path):
    documents, labels = texts(120)
    model = quick(3).fit(documents)
    assert accuracy(labels, model.labels_) == 1
    new = [*texts(6, seed=1)[0], "Cre\u0300me\u00a0brûlée\x00🎉", "rocket " * 9000]
    check_agreement(model, new, [("serving_default", {"inputs": new})], tmp_path)


@pytest.mark.pretrained
def test_mixed_languages_are_grouped_by_meaning():
    documents = [f"{text} {n}" for n in range(12) for pair in SUBJECTS.values() for text in pair]
    model = quick(2).fit(documents)
    assert "multilingual" in model.summary_.features
    assert accuracy(np.arange(len(documents)) % 2, model.labels_) == 1
    new = ["明天会下雨", "Quiero una pizza\u00a0grande"]
    assert model.predict(new).tolist() == model.labels_[:2].tolist()


def test_mixed_languages_and_sentence_pieces_are_saved_and_served(tmp_path):
    documents = [f"{text} {n}" for n in range(12) for pair in SUBJECTS.values() for text in pair]
    keras_hub.models.BertBackbone(90, 1, 1, 8, 8).save_to_preset(tmp_path / "tiny")
    with (tmp_path / "tiny/sentencepiece.bpe.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(documents), model_writer=file, model_type="bpe", vocab_size=88
        )
    model = quick(2, encoder=str(tmp_path / "tiny")).fit(documents)
    model.save(tmp_path / "model")
    new = [*documents[:6], "", "明天\x00会下雨", "Ka\u0308se\u00a0" * 900]
    answer = served(model, tmp_path).signatures["serving_default"](inputs=tf.constant(new))
    check_same_answers(Kingdra.load(tmp_path / "model"), new, answer)


@pytest.mark.pretrained
@pytest.mark.parametrize("encoder", ["auto", "resnet50"])
def test_photos(encoder, tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(18) % 3
    photos = np.stack(
        [shape(label, rng, side=96)[..., None] // np.uint8([1, 2, 4]) for label in labels]
    )
    model = quick(3, encoder=encoder).fit(photos)
    assert accuracy(labels, model.labels_) == 1
    requests = [
        ("serving_default", {"inputs": photos[:5]}),
        ("from_bytes", {"inputs": [*map(png, photos[:5])]}),
    ]
    check_agreement(model, photos[:5], requests, tmp_path, tolerance=0.01)
