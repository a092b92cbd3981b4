"""Tables: scaled numbers, one-hot categories and encoded text, side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf

from kingdra_tf.data.cells import as_numbers, as_strings, find_column
from kingdra_tf.data.roles import MAX_CATEGORIES, category_names
from kingdra_tf.encoders.base import Encoder, serializable
from kingdra_tf.encoders.texts import TextEncoder
from kingdra_tf.errors import InputError
from kingdra_tf.runtime.context import RunContext
from kingdra_tf.runtime.progress import Advance, ignore_progress

MAX_DEVIATIONS = 6.0
CATEGORY_WEIGHT = 0.5**0.5  # Two categories lie one standard deviation apart.


@serializable
class TableEncoder(Encoder):
    """
    Args:
        numbers: [name, mean, standard deviation] for each number column.
        categories: [name, values] for each category column.
        texts, text_encoders: The text columns' names and encoders.
    """

    kind = "table"

    def __init__(
        self,
        numbers: Sequence[Sequence],
        categories: Sequence[Sequence],
        texts: Sequence[str],
        text_encoders: Sequence[TextEncoder],
    ) -> None:
        super().__init__(
            numbers=numbers, categories=categories, texts=texts, text_encoders=text_encoders
        )
        self.n_features = len(numbers) + sum(len(values) for _, values in categories)
        self.n_features += sum(encoder.n_features for encoder in text_encoders)
        # A text column counts about as much as all the number and category columns together.
        self._text_weight = max(len(numbers) + len(categories), 1) ** 0.5

    @classmethod
    def fit(
        cls, table: pd.DataFrame, roles: dict[str, str], text_encoder: str, context: RunContext
    ) -> "TableEncoder":
        numbers, categories, texts, encoders = [], [], [], []
        for name, role in roles.items():
            if role == "number":
                values = _numbers(table[name])
                if empty := np.isnan(values).sum():
                    context.note(
                        f"{empty} cell(s) of {name!r} hold no number, and count as its mean."
                    )
                numbers.append([name, *_centre_and_scale(values[~np.isnan(values)])])
            elif role == "category":
                commonest = category_names(table[name]).value_counts().index[:MAX_CATEGORIES]
                categories.append([name, sorted(commonest)])
            elif role == "text":
                texts.append(name)
                encoders.append(TextEncoder.fit(as_strings(table[name]), text_encoder, context))
        return cls(numbers, categories, texts, encoders)

    def input_specs(self) -> dict[str, tf.TensorSpec]:
        strings = [*(name for name, _ in self.categories), *self.texts]
        specs = {name: tf.TensorSpec((None,), tf.float32) for name, *_ in self.numbers}
        return specs | {name: tf.TensorSpec((None,), tf.string) for name in strings}

    def _plain_parts(self, columns: dict[str, tf.Tensor]) -> list[tf.Tensor]:
        parts = []
        if self.numbers:
            names, means, deviations = zip(*self.numbers, strict=True)
            values = tf.stack([tf.cast(columns[name], tf.float64) for name in names], axis=1)
            scores = tf.cast((values - np.array(means)) / np.array(deviations), tf.float32)
            scores = tf.where(tf.math.is_nan(scores), 0.0, scores)
            parts.append(tf.clip_by_value(scores, -MAX_DEVIATIONS, MAX_DEVIATIONS))
        for name, values in self.categories:
            cells = tf.strings.lower(tf.strings.strip(columns[name]), "utf-8")
            known = tf.strings.lower(list(values), "utf-8")
            parts.append(CATEGORY_WEIGHT * tf.cast(cells[:, None] == known, tf.float32))
        return parts

    def call(self, columns: dict[str, tf.Tensor]) -> tf.Tensor:
        pairs = zip(self.texts, self.text_encoders, strict=True)
        texts = [self._text_weight * encoder.call(columns[name]) for name, encoder in pairs]
        return tf.concat([*self._plain_parts(columns), *texts], axis=1)

    def columns_of(self, table: pd.DataFrame) -> dict[str, Any]:
        """The columns that are used, found by name and read as numbers or strings."""
        return {
            name: (as_strings if spec.dtype == tf.string else _numbers)(
                table[find_column(name, table)]
            )
            for name, spec in self.input_specs().items()
        }

    def encode(self, values: pd.DataFrame, advance: Advance = ignore_progress) -> np.ndarray:
        columns = self.columns_of(values)
        plain = {name: tf.constant(columns[name]) for name, *_ in self.numbers}
        for name, _ in self.categories:
            plain[name] = tf.constant(category_names(pd.Series(columns[name])).tolist())
        pairs = zip(self.texts, self.text_encoders, strict=True)

        def advance_share(count: int) -> None:
            advance(count // len(self.texts))

        texts = [
            self._text_weight * encoder.encode(columns[name], advance_share)
            for name, encoder in pairs
        ]
        return np.hstack([*self._plain_parts(plain), *texts])

    def describe(self) -> str:
        return f"{self.n_features} values from {len(self.input_specs())} columns"


def _numbers(column: pd.Series) -> np.ndarray:
    values = as_numbers(column)
    if values is None:
        words = [cell for cell in as_strings(column) if as_numbers(pd.Series([cell])) is None][:1]
        raise InputError(f"Column {column.name!r} must hold numbers; got {words or column.dtype}.")
    if len(infinite := np.flatnonzero(np.isinf(values))):
        raise InputError(
            f"Row {infinite[0]} (counting from 0) of column {column.name!r} is infinite."
        )
    return values


def _centre_and_scale(values: np.ndarray) -> tuple[float, float]:
    """Mean and standard deviation, with wild values pulled in lest they flatten the rest."""
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    tame = values.clip(2 * low - high, 2 * high - low) if high > low else values
    return float(tame.mean()), float(tame.std())
