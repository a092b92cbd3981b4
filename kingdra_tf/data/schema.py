"""How each column of a table is read and used: decided once at fit, and stored in the model."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from kingdra_tf.data import roles
from kingdra_tf.data.cells import as_strings, find_column
from kingdra_tf.data.column import Column
from kingdra_tf.data.samples import Samples


def infer_schema(samples: Samples) -> list[Column]:
    """A `Column` for each column of a table, and for each one that describes the samples."""
    schema = []
    if samples.kind == "table":
        role_of = roles.assign_roles(samples.values, samples.column, samples.chosen)
        schema = [
            Column(n, k, "feature" if k in roles.USED else "ignored") for n, k in role_of.items()
        ]
    elif samples.column:
        schema = [Column(samples.column, "text", "feature")]
    if samples.shown is not None:
        role_of = roles.assign_roles(samples.shown, None, True)
        schema += [Column(name, kind, "description") for name, kind in role_of.items()]
    return schema


def apply_schema(samples: Samples, schema: Sequence[Column]) -> Samples:
    """The samples as the encoder takes them. Nothing is guessed here.

    A table's `values` become its feature columns, each as `Column.read` gives it. If the only
    feature is a column of text or of vectors, the samples become of that kind. `shown` gains the
    feature and description columns as they were written.
    """
    if samples.kind != "table":
        return replace(samples, schema=tuple(schema))
    table = samples.values
    features = [column for column in schema if column.role == "feature"]
    written = {
        column.name: table[find_column(column.name, table)]
        for column in schema
        if column.role == "feature" or (column.role == "description" and column.name in table)
    }
    shown = pd.concat([pd.DataFrame(written), samples.shown], axis=1)
    samples = replace(samples, schema=tuple(schema), shown=shown)
    if [column.kind for column in features] == ["text"]:
        name = features[0].name
        return replace(samples, kind="texts", values=as_strings(written[name]), column=name)
    return replace(
        samples, values=pd.DataFrame({c.name: c.read(written[c.name]) for c in features})
    )


def explain(schema: Sequence[Column]) -> str:
    """How each column is used, in a line for the user."""
    return roles.explain({column.name: column.kind for column in schema})
