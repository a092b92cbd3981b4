"""How each column of a table is read and used: decided once at fit, and stored in the model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from kingdra_tf.data import number_styles, roles
from kingdra_tf.data.cells import find_column, matching_column
from kingdra_tf.data.column import Column
from kingdra_tf.data.samples import Samples
from kingdra_tf.data.vector_cells import is_vector_column
from kingdra_tf.errors import InputError
from kingdra_tf.runtime import limits

LISTED_COLUMNS = 12


def infer_schema(samples: Samples) -> list[Column]:
    """A `Column` for each column of a table, and for each one that describes the samples."""
    schema = []
    if samples.kind == "table":
        schema = _table_schema(samples)
    elif samples.column:
        schema = [
            Column(samples.column, "text" if samples.kind == "texts" else "vector", "feature")
        ]
    return schema + _descriptions(samples.shown)


def _table_schema(samples: Samples) -> list[Column]:
    table = samples.values
    limits.require_enough_rows(len(table))
    schema = [
        Column(column.name, "text", "feature") if column.name == samples.column else column
        for column in roles.infer_columns(table, samples.chosen)
    ]
    if any(column.kind == "vector" for column in schema):
        return _around_vectors(schema, samples)
    features = _features(schema)
    if len(features) <= 1:
        lone = features or [column for column in schema if column.kind != "constant"]
        changed = {column.name: roles.as_lone_column(column, table[column.name]) for column in lone}
        schema = [changed.get(column.name, column) for column in schema]
    if not _features(schema):
        raise InputError(
            f"No column can be used to cluster the {len(table)} rows. {explain(schema)}"
        )
    if all(column.kind == "number" for column in _features(schema)):
        # As an array would, a table of numbers keeps its constant ones, such as unused counts.
        schema = [
            replace(c, kind="number", role="feature") if c.kind == "constant" and c.style else c
            for c in schema
        ]
    return schema


def _around_vectors(schema: list[Column], samples: Samples) -> list[Column]:
    """The one column of vectors is the features, and a text beside it describes them."""
    vectors = [column.name for column in schema if column.kind == "vector"]
    if len(vectors) > 1:
        raise InputError(
            f"Columns {', '.join(map(repr, vectors))} all hold vectors. "
            "Pick one with --vector_column, or pass only that one."
        )
    text = samples.column or only_text_column(samples.values, schema)
    others = [column.name for column in schema if column.name not in (*vectors, text)]
    if samples.chosen and others:
        raise InputError(
            f"Column {vectors[0]!r} holds vectors, which cannot be joined with {others[0]!r}. "
            "Name the other columns in --describe_columns."
        )
    beside = {name: Column(name, "text", "description") for name in [text] if name}
    return [
        c if c.kind == "vector" else beside.get(c.name, replace(c, role="ignored")) for c in schema
    ]


def only_text_column(table: pd.DataFrame, schema: Sequence[Column]) -> str | None:
    """The one column of prose, or failing any, the one of short texts."""
    texts = [column.name for column in schema if column.kind == "text"] or [
        c.name for c in schema if roles.as_lone_column(c, table[c.name]).kind == "text"
    ]
    return texts[0] if len(texts) == 1 else None


def _descriptions(shown: pd.DataFrame | None) -> list[Column]:
    if shown is None or shown.empty:
        return []
    columns = roles.infer_columns(shown, chosen=False, strict=False)
    return [
        replace(
            roles.as_lone_column(c, shown[c.name]) if len(columns) == 1 else c, role="description"
        )
        for c in columns
    ]


def _features(schema: Sequence[Column]) -> list[Column]:
    return [column for column in schema if column.role == "feature"]


def apply_schema(samples: Samples, schema: Sequence[Column]) -> Samples:
    """The samples as the encoder takes them. No feature is guessed at here.

    A table's `values` become its feature columns, each as `Column.read` gives it. If the only
    feature is a column of text or of vectors, the samples become of that kind. `shown` gains the
    feature and description columns as they were written, and `schema` loses absent descriptions.
    """
    features = _features(schema)
    table = _as_table(samples, schema)
    if table is not None and not features:
        return _without_names(samples, schema)
    written = {} if samples.shown is None else dict(samples.shown.items())
    if table is not None:
        for column in schema:
            find = find_column if column.role == "feature" else matching_column
            if column.role != "ignored" and (found := find(column.name, table)) is not None:
                written[column.name] = table[found]
        samples = _with_features(samples, features, written)
    kept = [c for c in schema if c.role != "description" or c.name in written]
    names = [
        c.name for c in kept if c.name in written and c.role != "ignored" and c.kind != "vector"
    ]
    unknown = {name: written[name] for name in written.keys() - {c.name for c in kept}}
    kept += _descriptions(pd.DataFrame(dict(sorted(unknown.items()))))
    shown = pd.DataFrame({name: written[name] for name in [*names, *sorted(unknown)]}, copy=False)
    return replace(samples, schema=tuple(kept), shown=shown if shown.shape[1] else None)


def _with_features(
    samples: Samples, features: list[Column], written: dict[str, pd.Series]
) -> Samples:
    values = {column.name: column.read(written[column.name]) for column in features}
    name, kinds = features[0].name, [column.kind for column in features]
    if kinds == ["text"]:
        return replace(samples, kind="texts", values=values[name], column=name)
    if kinds == ["vector"]:
        return replace(samples, kind="vectors", values=values[name], column=name)
    return replace(samples, kind="table", values=pd.DataFrame(values))


def _as_table(samples: Samples, schema: Sequence[Column]) -> pd.DataFrame | None:
    """The samples under the schema's names, if they are a table or can stand for one."""
    features = _features(schema)
    kinds = {column.kind for column in features}
    if samples.kind == "table":
        table = samples.values
        nameless = list(table) == [str(place) for place in range(table.shape[1])]
        if not nameless or all(column.name in table for column in features):
            return table
    elif samples.kind == "vectors" and kinds == {"number"}:
        rows = samples.values
        table = pd.DataFrame(rows.toarray() if sparse.issparse(rows) else rows)
    elif samples.kind == "texts" and len(features) == 1 and kinds == {"category"}:
        table = pd.DataFrame({0: samples.values})
    else:
        return None
    width = table.shape[1]
    if kinds == {"vector"}:
        return pd.DataFrame({features[0].name: list(table.to_numpy())})
    if width == len(features):
        return table.set_axis([column.name for column in features], axis=1)
    if width <= len(schema) and all(column.role == "description" for column in schema[width:]):
        return table.set_axis([column.name for column in schema[:width]], axis=1)
    names = ", ".join(column.name for column in features[:LISTED_COLUMNS])
    raise InputError(f"The model takes {len(features)} columns ({names}); got {width}.")


def _without_names(samples: Samples, schema: Sequence[Column]) -> Samples:
    """A table for a model that was fitted on a plain array or on plain texts."""
    table = samples.values
    if table.shape[1] and all(number_styles.infer_style(cells) for _, cells in table.items()):
        rows = [Column(name, "number", "feature").read(cells) for name, cells in table.items()]
        return apply_schema(replace(samples, kind="vectors", values=np.column_stack(rows)), schema)
    if table.shape[1] == 1:
        name = table.columns[0]
        lone = [Column(name, "vector" if is_vector_column(table[name]) else "text", "feature")]
        return apply_schema(_with_features(samples, lone, dict(table.items())), schema)
    return samples


def explain(schema: Sequence[Column]) -> str:
    """How each column is used, in a line for the user."""
    groups = defaultdict(list)
    has_vectors = any(column.kind == "vector" for column in _features(schema))
    for column in schema:
        headings = {
            "feature": f"As {column.kind}",
            "description": "Only to describe",
            "ignored": f"Left out ({'beside vectors' if has_vectors else column.kind})",
        }
        name = column.name if column.role == "ignored" else column.describe()
        groups[headings[column.role]].append(name)
    return " ".join(f"{heading}: {_listed(names)}." for heading, names in sorted(groups.items()))


def _listed(names: list[str]) -> str:
    more = len(names) - LISTED_COLUMNS
    return ", ".join(names[:LISTED_COLUMNS]) + (f" and {more:,} more" if more > 0 else "")
