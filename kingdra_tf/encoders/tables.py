"""Tables: numbers, categories and texts side by side, each weighted by what it has to say."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from kingdra_tf.arrays import sample_rows
from kingdra_tf.data.column import Column
from kingdra_tf.data.samples import Samples
from kingdra_tf.encoders import relevance
from kingdra_tf.encoders.base import Encoder
from kingdra_tf.encoders.categories import CategoryEncoder
from kingdra_tf.encoders.numbers import ColumnWeights, NumberScaler, weigh_columns
from kingdra_tf.encoders.texts import TextEncoder
from kingdra_tf.encoders.vectors import VectorEncoder
from kingdra_tf.errors import InputError
from kingdra_tf.runtime.context import RunContext
from kingdra_tf.runtime.progress import Advance, ignore_progress

MAX_NOTES = 12  # A wide table may have empty cells in every column.


@keras.saving.register_keras_serializable("kingdra_tf", "WeightedTable")
class TableEncoder(Encoder):
    """
    Args:
        specs: The type of each column's input with its name, in the order of the encoders.
        numbers: Takes all the number and date columns together.
    """

    kind = "table"

    def __init__(
        self,
        specs: Sequence[Sequence[str]],
        numbers: VectorEncoder | None,
        categories: Sequence[CategoryEncoder],
        texts: Sequence[TextEncoder],
        text_weight: float,
    ) -> None:
        super().__init__(
            specs=specs,
            numbers=numbers,
            categories=categories,
            texts=texts,
            text_weight=text_weight,
        )
        self.n_features = sum(encoder.n_features for encoder in [numbers, *texts] if encoder)
        self.n_features += sum(len(encoder.values) for encoder in categories)

    @classmethod
    def fit(cls, samples: Samples, text_encoder: str, context: RunContext) -> "TableEncoder":
        table, (number_names, category_names, text_names) = samples.values, _by_kind(samples.schema)
        values = _finite_numbers(table, number_names)
        for name, empty in zip(number_names, np.isnan(values).sum(axis=0), strict=True):
            if empty and len(context.notes) < MAX_NOTES:
                context.note(
                    f"{empty:,} cell(s) of {name!r} hold no number, and count as its mean."
                )
        numbers: VectorEncoder | None
        categories, text_weight = list[CategoryEncoder](), 1.0
        if not category_names and not text_names:
            numbers = VectorEncoder.fit(values)
        else:
            scaler, categories, found = _weigh(samples)
            scaler.weigh(found.weights[: len(number_names)])
            numbers = VectorEncoder(len(number_names), scaler=scaler) if number_names else None
            pairs = zip(categories, found.weights[len(number_names) :], strict=True)
            categories = [
                CategoryEncoder(c.values, float(c.height * weight)) for c, weight in pairs
            ]
            # A text counts about as much as all the number and category columns together.
            text_weight = max(float(np.linalg.norm(found.weights)), 1.0)
        dates = {column.name for column in samples.schema if column.kind == "date"}
        precise = numbers.precise_columns() if numbers else []
        specs = [
            [name, "float64" if needed or name in dates else "float32"]
            for name, needed in zip(number_names, precise, strict=True)
        ]
        specs += [[name, "string"] for name in category_names + text_names]
        texts = [
            TextEncoder.fit(table[name].tolist(), text_encoder, context) for name in text_names
        ]
        return cls(specs, numbers, categories, texts, text_weight)

    def input_specs(self) -> dict[str, tf.TensorSpec]:
        return {name: tf.TensorSpec((None,), dtype) for name, dtype in self.specs}

    def call(self, columns: Mapping[str, tf.Tensor]) -> tf.Tensor:
        number_names, category_names, text_names = self._names()
        numbers = [tf.cast(columns[name], tf.float64) for name in number_names]
        return self._join(
            tf.stack(numbers, axis=1) if numbers else None,
            [columns[name] for name in category_names],
            [encoder.call(columns[n]) for n, encoder in zip(text_names, self.texts, strict=True)],
        )

    def encode(self, values: pd.DataFrame, advance: Advance = ignore_progress) -> np.ndarray:
        def advance_share(count: int) -> None:
            advance(count // len(self.texts))

        number_names, category_names, text_names = self._names()
        pairs = zip(text_names, self.texts, strict=True)
        return self._join(
            tf.constant(_finite_numbers(values, number_names)),
            [tf.constant(values[name].tolist()) for name in category_names],
            [encoder.encode(values[name].tolist(), advance_share) for name, encoder in pairs],
        ).numpy()

    def describe(self) -> str:
        return f"{self.n_features} values from {len(self.specs)} columns"

    def _names(self) -> tuple[list[str], list[str], list[str]]:
        names = [name for name, _ in self.specs]
        texts_from = len(names) - len(self.texts)
        categories_from = texts_from - len(self.categories)
        return names[:categories_from], names[categories_from:texts_from], names[texts_from:]

    def _join(
        self, numbers: tf.Tensor | None, categories: list[tf.Tensor], texts: list[tf.Tensor]
    ) -> tf.Tensor:
        parts = [self.numbers.call(numbers)] if self.numbers else []
        parts += [e.call(cells) for e, cells in zip(self.categories, categories, strict=True)]
        parts += [self.text_weight * rows for rows in texts]
        rows = tf.concat(parts, axis=1)
        return tf.where(tf.math.is_nan(rows), 0.0, rows)  # An empty text, for one.


def set_aside_unrelated(samples: Samples, schema: Sequence[Column]) -> list[Column]:
    """The schema, in which a column that would only slice the clusters describes them instead.

    Args:
        samples: After `apply_schema`.
    """
    numbers, categories, texts = _by_kind(schema)
    if samples.kind != "table" or samples.chosen or not (categories or texts):
        return list(schema)
    found = _weigh(samples)[2]
    # Among numbers an idle one is only made light, as in an array. Beside a text it goes.
    idle = found.unrelated if texts else found.weights == 0
    names = {name for name, is_idle in zip(numbers + categories, idle, strict=True) if is_idle}
    return [replace(c, role="description") if c.name in names else c for c in schema]


def _by_kind(schema: Sequence[Column]) -> tuple[list[str], list[str], list[str]]:
    """The names of the feature columns of numbers or dates, of categories, and of texts."""

    def named(*kinds: str) -> list[str]:
        return [c.name for c in schema if c.role == "feature" and c.kind in kinds]

    return named("number", "date"), named("category"), named("text")


def _weigh(samples: Samples) -> tuple[NumberScaler, list[CategoryEncoder], ColumnWeights]:
    """The unweighted encoders of the numbers and categories, and the weights they should have."""
    table, (number_names, category_names, text_names) = samples.values, _by_kind(samples.schema)
    some = table.iloc[sample_rows(len(table), relevance.MAX_ROWS)]
    scaler = NumberScaler.fit(_finite_numbers(table, number_names))
    categories = [CategoryEncoder.fit(table[name]) for name in category_names]
    one_hots = [
        encoder.call(tf.constant(some[name].tolist())).numpy()
        for name, encoder in zip(category_names, categories, strict=True)
    ]
    words = [
        np.nan_to_num(TextEncoder.fit(texts, "lexical", RunContext()).encode(texts))
        for texts in (some[name].tolist() for name in text_names)
    ]
    weight = max(len(number_names) + len(category_names), 1) ** 0.5
    numbers = scaler.call(_finite_numbers(some, number_names)).numpy()
    return scaler, categories, weigh_columns(numbers, one_hots, [weight * rows for rows in words])


def _finite_numbers(table: pd.DataFrame, names: list[str]) -> np.ndarray:
    values = table[names].to_numpy(np.float64)
    if len(infinite := np.argwhere(np.isinf(values))):
        row, column = infinite[0]
        raise InputError(
            f"Row {table.index[row]} (counting from 0) of column {names[column]!r} is infinite."
        )
    return values
