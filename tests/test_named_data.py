"""The loaders, on small made-up caches. Nothing here opens a connection."""

from functools import partial
from urllib.error import URLError

import joblib
import numpy as np
import pytest
import tensorflow_datasets as tfds
from scipy import sparse

from kingdra_tf import InputError
from kingdra_tf.data import named


def use_made_up_set(monkeypatch, folder, features, splits, name="made_up"):
    builder = tfds.dataset_builders.store_as_tfds_dataset(
        name=name,
        version="1.0.0",
        data_dir=folder,
        features=tfds.features.FeaturesDict(features),
        split_datasets={name: list(enumerate(examples)) for name, examples in splits.items()},
        download_config=tfds.download.DownloadConfig(try_download_gcs=False),
    )
    monkeypatch.setattr(tfds, "builder", lambda name: builder)
    return builder


@pytest.mark.parametrize("name", ["mnist", "made_up"])
def test_the_order_before_tfds_is_recovered_for_mnist_alone(name, monkeypatch, tmp_path):
    examples = [{"image": np.full((2, 2, 3), place, np.uint8)} for place in range(50)]
    splits = {"train": examples[:30], "test": examples[30:]}
    use_made_up_set(monkeypatch, tmp_path, {"image": tfds.features.Image()}, splits, name)
    samples = named.load_dataset(name)
    served = [samples.values.load(row).max() for row in range(50)]
    assert served != sorted(served)
    np.testing.assert_equal(samples.published_places, served if name == "mnist" else None)


def test_labelled_image_splits_are_joined(monkeypatch, tmp_path):
    def examples(*labels):
        return [
            {"image": np.full((4, 5 + n, 3), 100 + c, np.uint8), "label": c}
            for n, c in enumerate(labels)
        ]

    features = {
        "image": tfds.features.Image(),
        "label": tfds.features.ClassLabel(names=["cat", "dog"]),
    }
    splits = {"train": examples(0, 1, 1), "test": examples(0), "unlabelled": examples(-1, -1)}
    use_made_up_set(monkeypatch, tmp_path, features, splits)
    samples = named.load_dataset("made_up")
    pairs = sorted(
        (samples.values.load(row).max(), samples.labels[row]) for row in range(len(samples))
    )
    assert pairs == [(100, "cat"), (100, "cat"), (101, "dog"), (101, "dog")]


def test_text_set_without_labels_and_its_failed_download(monkeypatch, tmp_path):
    splits = {"train": [{"text": "café"}, {"text": "tea"}]}
    builder = use_made_up_set(monkeypatch, tmp_path, {"text": tfds.features.Text()}, splits)
    samples = named.load_dataset("made_up")
    assert (sorted(samples.values), samples.labels) == (["café", "tea"], None)

    def fail(**_):
        raise tfds.download.DownloadError("no route")

    monkeypatch.setattr(builder, "download_and_prepare", fail)
    with pytest.raises(InputError, match=r"Could not download the made_up data set.*no route"):
        named.load_dataset("made_up")


def test_audio_set_is_refused(monkeypatch, tmp_path):
    features = {"audio": tfds.features.Audio(), "audio/filename": tfds.features.Text()}
    splits = {"train": [{"audio": np.zeros(4, np.int64), "audio/filename": "blues.wav"}]}
    use_made_up_set(monkeypatch, tmp_path, features, splits)
    with pytest.raises(InputError, match="made_up is a set of audio"):
        named.load_dataset("made_up")


def test_failed_scikit_learn_download(monkeypatch):
    def fail(**_):
        raise URLError("offline")

    monkeypatch.setattr(named.datasets, "fetch_20newsgroups", fail)
    with pytest.raises(InputError, match=r"Could not download the 20news data set.*offline"):
        named.load_dataset("20news")


def test_reuters_keeps_single_topic_documents_and_common_terms(monkeypatch, tmp_path):
    terms = np.array([[3, 4, 0], [1, 1, 1], [0, 2, 0], [5, 12, 9], [1, 0, 0]], float)
    topics = [[1, 1, 0, 0, 0], [0, 1, 1, 0, 0], [0, 0, 0, 1, 0], [0, 0, 0, 0, 1], [1, 0, 0, 0, 0]]
    cache = {
        "samples": sparse.csr_matrix(terms),
        "sample_id": np.arange(5),
        "sample_topics": sparse.csr_matrix(np.array(topics, np.uint8)),
        "topics_names": np.array(["C11", *named.REUTERS_TOPICS], dtype=object),
    }
    (tmp_path / "RCV1").mkdir()
    for name, value in cache.items():
        joblib.dump(value, tmp_path / "RCV1" / f"{name}_py3.pkl")
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    offline = partial(named.datasets.fetch_rcv1, download_if_missing=False)
    monkeypatch.setattr(named.datasets, "fetch_rcv1", offline)
    monkeypatch.setattr(named, "REUTERS_TERMS", 2)
    samples = named.load_dataset("reuters")
    assert samples.labels.tolist() == ["CCAT", "GCAT", "MCAT"]
    np.testing.assert_allclose(
        samples.values / 2**0.5, [[0.6, 0.8], [0, 1], [5 / 13, 12 / 13]], atol=1e-6
    )
