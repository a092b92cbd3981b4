"""One column's kind, role and way of writing."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from kingdra_tf.data.cells import as_numbers, as_strings
from kingdra_tf.errors import InputError


@dataclass(frozen=True)
class Column:
    """
    Attributes:
        kind: `number`, `date`, `category`, `text` or `vector`; or why it is none of those, such
            as `id` or `constant`.
        role: A feature shapes the clusters. A description is only shown, and used for names.
        style: Plain values that say how its cells are written, such as the decimal mark.
    """

    name: str
    kind: str
    role: Literal["feature", "description", "ignored"]
    style: dict[str, Any] = field(default_factory=dict)

    def read(self, cells: pd.Series) -> np.ndarray | list[str]:
        """Numbers, and dates in seconds since 1970, as float64 with NaN if empty; else strings."""
        if self.kind != "number":
            return as_strings(cells)
        values = as_numbers(cells)
        if values is None:
            raise InputError(f"Column {self.name!r} must hold numbers.")
        return values
