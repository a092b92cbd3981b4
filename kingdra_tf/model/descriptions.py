"""A name and some traits for each group of samples."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from kingdra_tf.data.column import Column
from kingdra_tf.data.samples import Samples
from kingdra_tf.encoders.base import Encoder
from kingdra_tf.encoders.cleaning import Cleaner, apply_to_texts
from kingdra_tf.encoders.texts import TextEncoder
from kingdra_tf.model.groups import Description, Groups, sample_groups
from kingdra_tf.model.profiles import describe_columns
from kingdra_tf.model.text_names import Meanings, describe_texts
from kingdra_tf.model.words import READ_CHARACTERS

Descriptions = tuple[list[str], list[list[str]]]

MAX_ARRAY_COLUMNS = 64  # In a wider array, such as an embedding, one column means nothing.
MAX_TRAITS = 8
CLEANED_CHARACTERS = 3 * READ_CHARACTERS  # Enough is left once boilerplate is gone.


def describe_groups(
    samples: Samples, vectors: np.ndarray, partitions: Sequence[np.ndarray], encoder: Encoder
) -> list[Descriptions]:
    """For each partition, the name and the traits of each group from 0 to its highest number.

    A group with nothing to say for it, or without rows, is named by its number.

    Args:
        vectors: [samples, features], the encoded rows.
        partitions: Each [samples], with -1 for a row that is in no group.
    """
    rows, levels = sample_groups(partitions)
    columns = _shown_columns(samples)
    sources = [describe_columns(_read(samples, rows, columns), levels)]
    text_columns = [column for column in columns if column.kind == "text"]
    if isinstance(encoder, TextEncoder):
        sources.insert(0, _by_own_texts(samples, vectors, rows, levels, encoder))
    elif text_columns:
        # What shaped the groups names them, if it can.
        leads = samples.kind != "table" or any(c.role == "feature" for c in text_columns)
        texts = _joined_texts(samples, rows, text_columns)
        sources.insert(0 if leads else 1, describe_texts(texts, levels, may_be_unrelated=True))
    if samples.kind == "vectors":
        sources.append(_by_column_number(samples.values, rows, levels))
    described = []
    for groups, *own in zip(levels, *sources, strict=True):
        by_group = list(zip(*own, strict=True))
        names = [[name for part in parts for name in part.names] for parts in by_group]
        traits = [[t for part in parts for t in part.traits][:MAX_TRAITS] for parts in by_group]
        described.append((_distinct(names, groups.totals()[:-1]), traits))
    return described


def _shown_columns(samples: Samples) -> list[Column]:
    if samples.shown is None:
        return []
    return [c for c in samples.schema if c.role != "ignored" and c.name in samples.shown]


def _cells(samples: Samples, rows: np.ndarray, column: Column) -> Any:
    assert samples.shown is not None
    return column.read(samples.shown[column.name].iloc[rows])


def _read(
    samples: Samples, rows: np.ndarray, columns: list[Column]
) -> Iterator[tuple[str, str, Any]]:
    for column in columns:
        if column.kind in ("number", "date", "category"):
            yield column.name, column.kind, _cells(samples, rows, column)


def _joined_texts(samples: Samples, rows: np.ndarray, columns: list[Column]) -> list[str]:
    """A row's texts as one. The shortest come first, since only the start is read."""
    cleaned = []
    for column in columns:
        heads = [text[:CLEANED_CHARACTERS] for text in _cells(samples, rows, column)]
        cleaned.append(apply_to_texts(Cleaner.fit(heads).call, heads))
    return ["\n".join(sorted(row, key=len)) for row in zip(*cleaned, strict=True)]


def _by_own_texts(
    samples: Samples,
    vectors: np.ndarray,
    rows: np.ndarray,
    levels: list[Groups],
    encoder: TextEncoder,
) -> list[list[Description]]:
    texts, meanings = encoder.cleaned([samples.values[row] for row in rows]), None
    if sentences := encoder.sentences:
        meanings = Meanings(np.asarray(vectors[rows, : sentences.n_features]), sentences.encode)
    return describe_texts(texts, levels, meanings)


def _by_column_number(
    values: Any, rows: np.ndarray, levels: list[Groups]
) -> list[list[Description]]:
    """Traits alone: "high column 3" would be no better a name than a number."""
    is_narrow = isinstance(values, np.ndarray) and values.shape[1] <= MAX_ARRAY_COLUMNS
    columns = values[rows].T.astype(np.float64) if is_narrow else []
    numbered = ((f"column {place}", "number", column) for place, column in enumerate(columns))
    found = describe_columns(numbered, levels)
    return [[Description(traits=own.traits) for own in level] for level in found]


def _distinct(choices: list[list[str]], sizes: np.ndarray) -> list[str]:
    """Larger groups choose first. A name is taken in any order of its parts, or in the plural."""
    names, taken = [str(group) for group in range(len(choices))], set()
    for group in np.argsort(-sizes, kind="stable").tolist():
        if choices[group]:
            free = (name for name in choices[group] if _gist(name) not in taken)
            names[group] = next(free, f"{choices[group][0]} ({group})")
            taken.add(_gist(names[group]))
    return names


def _gist(name: str) -> frozenset[tuple[str, ...]]:
    parts = name.casefold().replace("-", " ").split(", ")
    return frozenset(tuple(word.removesuffix("s") for word in part.split()) for part in parts)
