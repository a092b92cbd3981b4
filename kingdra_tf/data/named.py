"""Public data sets by name, with all their labelled splits joined."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.preprocessing import normalize

from kingdra_tf.arrays import sample_rows
from kingdra_tf.data.in_memory import as_samples, from_stream
from kingdra_tf.data.samples import Samples
from kingdra_tf.errors import InputError

REUTERS_TOPICS = ("CCAT", "ECAT", "GCAT", "MCAT")
REUTERS_ROWS, REUTERS_TERMS = 10_000, 2_000


def load_dataset(name: str) -> Samples:
    """`digits`, `20news`, `reuters`, or any TFDS set of images or texts."""
    loader = {"digits": _digits, "20news": _newsgroups, "reuters": _reuters}.get(name)
    try:
        return replace(loader() if loader else _from_tfds(name), source=name)
    except OSError as error:
        raise _failed_download(name, error) from None


def _failed_download(name: str, error: Exception) -> InputError:
    return InputError(
        f"Could not download the {name} data set. Check the connection and the free disk space, "
        f"then run the command again. The cause: {str(error).strip()[:300]}"
    )


def _digits() -> Samples:
    digits = datasets.load_digits()
    pixels = np.round(digits.images * (255 / 16)).astype(np.uint8)
    return replace(as_samples(pixels), labels=digits.target)


def _newsgroups() -> Samples:
    posts = datasets.fetch_20newsgroups(subset="all")
    return Samples("texts", list(posts.data), labels=np.array(posts.target_names)[posts.target])


def _reuters() -> Samples:
    """DEC's subset of RCV1, from the sublinear tf-idf rows that scikit-learn supplies."""
    corpus = datasets.fetch_rcv1()
    topics = [list(corpus.target_names).index(topic) for topic in REUTERS_TOPICS]
    in_topic = corpus.target[:, topics].toarray()
    rows = np.flatnonzero(in_topic.sum(axis=1) == 1)
    documents = corpus.data[rows]
    terms = np.sort(np.argsort(-documents.getnnz(axis=0), kind="stable")[:REUTERS_TERMS])
    sample = sample_rows(len(rows), REUTERS_ROWS)
    vectors = normalize(documents[sample][:, terms].toarray()) * np.sqrt(len(terms))
    labels = np.array(REUTERS_TOPICS)[in_topic[rows[sample]].argmax(axis=1)]
    return Samples("vectors", vectors.astype(np.float32), labels=labels)


def _from_tfds(name: str) -> Samples:
    import tensorflow_datasets as tfds  # Takes seconds, which the other sets should not pay.
    from tensorflow_datasets.core.download import downloader

    # Its own ten retries take minutes to find that there is no connection.
    downloader.MAX_RETRIES = 3
    try:
        builder = tfds.builder(name)
    except (tfds.core.registered.DatasetNotFoundError, ValueError, TypeError):
        raise InputError(
            f"There is no data set called {name!r}. Give digits, mnist, stl10, cifar10, reuters, "
            "20news, or the name of an image or text set in the TFDS catalogue."
        ) from None
    features = dict(builder.info.features.items())
    preferred = [key for key in builder.info.supervised_keys or () if isinstance(key, str)]

    def first_of(kind: type, usual_name: str) -> str | None:
        keys = [*preferred, usual_name, *features]
        return next((key for key in keys if isinstance(features.get(key), kind)), None)

    for media in (tfds.features.Audio, tfds.features.Video):
        if found := first_of(media, ""):  # Any text beside it is a file name or a transcript.
            raise InputError(
                f"{name} is a set of {media.__name__.lower()} (its feature {found!r}). "
                "Only sets of images or texts can be clustered."
            )
    key = first_of(tfds.features.Image, "image") or first_of(tfds.features.Text, "text")
    label = first_of(tfds.features.ClassLabel, "label")
    if key is None:
        raise InputError(f"{name} has no image or text feature; it has {', '.join(features)}.")
    try:
        config = tfds.download.DownloadConfig(try_download_gcs=False)
        builder.download_and_prepare(download_config=config)
    except Exception as error:  # Each data set's own code runs here, and fails in its own way.
        raise _failed_download(name, error) from None

    split_names = sorted(builder.info.splits, reverse=True)
    splits = [builder.as_dataset(split=split) for split in split_names]
    labelled = [s for s in splits if label and next(iter(s))[label] >= 0]
    labels: list[int] = []

    def items() -> Iterator[Any]:
        for split in labelled or splits:
            same_size = split.element_spec[key].shape.is_fully_defined()
            wanted = split.map(lambda example: (example[key], example[label] if labelled else -1))
            for values, classes in wanted.batch(512 if same_size else 1).as_numpy_iterator():
                labels.extend(classes)
                yield from values

    samples = from_stream(items())
    if builder.name == "mnist":  # Many other sets' files are sorted by class.
        sizes = {split: builder.info.splits[split].num_examples for split in split_names}
        samples = replace(samples, published_places=_places_before_tfds(sizes))
    if not labelled:
        return samples
    names = np.array([*features[label].names, None], dtype=object)
    return replace(samples, labels=names[labels])


def _places_before_tfds(sizes: dict[str, int]) -> np.ndarray:
    """Each row's place in the splits' original files, laid end to end.

    TFDS serves a split sorted by a hash of each row's key, and MNIST's key is that place.
    """
    from tensorflow_datasets.core.hashing import Hasher

    places: list[int] = []
    for split, size in sizes.items():
        first, hasher = len(places), Hasher(split)
        places += [first + place for place in sorted(range(size), key=hasher.hash_key)]
    return np.array(places)
