"""Every way of predicting gives the same clusters."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse

from kingdra_tf import Kingdra
from kingdra_tf.metrics import accuracy
from tests.helpers import blobs, python, quick, shape, shapes, texts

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
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG", **options)
    return buffer.getvalue()


def test_counts(tmp_path):
    counts = np.random.default_rng(0).poisson(np.kron(np.eye(3), np.ones((30, 40))) + 0.05)
    model = quick(3).fit(sparse.csr_array(counts))
    check_agreement(
        model, counts, [("serving_default", {"inputs": counts.astype("float32")})], tmp_path
    )


def test_grey_images_as_arrays_and_as_turned_files_of_any_size(tmp_path):
    model, rng = quick(3).fit(shapes(90)[0]), np.random.default_rng(1)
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
    new = [*texts(6, seed=1)[0], "Crème brûlée 🎉", "rocket " * 9000]
    check_agreement(model, new, [("serving_default", {"inputs": new})], tmp_path)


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
