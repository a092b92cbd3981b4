"""One column's kind, role and way of writing."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from kingdra_tf.data import dates, number_styles, numbers
from kingdra_tf.data.cells import as_strings, is_missing
from kingdra_tf.data.vector_cells import read_vectors
from kingdra_tf.errors import InputError

BOOLEANS = dict.fromkeys(("true", "1", "1.0"), "True") | dict.fromkeys(
    ("false", "0", "0.0"), "False"
)


@dataclass(frozen=True)
class Column:
    """
    Attributes:
        kind: `number`, `date`, `category`, `text` or `vector`; or why it is none of those: `id`,
            `name` or `constant`.
        role: A feature shapes the clusters. A description is only shown, and used for names.
        style: Plain values that say how its cells are written, such as the decimal mark.
    """

    name: str
    kind: str
    role: Literal["feature", "description", "ignored"]
    style: dict[str, Any] = field(default_factory=dict)

    def read(self, cells: pd.Series) -> np.ndarray | list[str]:
        """Numbers, and dates in seconds since 1970, as float64 with NaN if empty; else strings.

        Vectors are float32, [samples, features].
        """
        if self.kind == "vector":
            return read_vectors(cells)
        if self.kind == "number":
            values = numbers.read_numbers(cells, self.style or _style_of_batch(cells))
        elif self.kind == "date":
            values = dates.read_dates(cells, self.style)
        elif self.style.get("boolean"):
            return [BOOLEANS.get(cell.strip().lower(), cell) for cell in as_strings(cells)]
        elif self.style.get("digits"):
            return [_without_padding(cell) for cell in as_strings(cells)]
        else:
            return as_strings(cells)
        if self.role == "feature":
            self._require_readable(cells, np.isnan(values))
        return values

    def _require_readable(self, cells: pd.Series, empty: np.ndarray) -> None:
        """A stray word counts as empty, but a column that is mostly words is the wrong column."""
        if not empty.any():
            return
        words = [cell for cell in as_strings(cells[empty]) if not is_missing(cell)]
        expected = number_styles.MAX_PLACEHOLDERS if self.style.get("strays") else 0
        if len(words) > np.count_nonzero(~empty) and len(set(words)) > expected:
            unit = f" in {self.style['unit']}" if "unit" in self.style else ""
            raise InputError(
                f"Column {self.name!r} must hold {self.kind}s{unit}; got {words[0][:40]!r}."
            )

    def describe(self) -> str:
        """Its name, and whatever is not plain about how it is read."""
        style = self.style
        details = {
            "decimal comma": style.get("decimal") == ",",
            f"unit: {style.get('unit')}": "unit" in style,
            "blank is 0": "blank" in style,
            "day first": style.get("day_first"),
            "month first": style.get("format", "").startswith("%m"),
        }
        said = ", ".join(detail for detail, applies in details.items() if applies)
        return f"{self.name} ({said})" if said else self.name


def _style_of_batch(cells: pd.Series) -> numbers.Style:
    """A version 1 model stored no style, and took it from the rows at hand."""
    style = number_styles.infer_style(cells) or {}
    return style | {"decimal": style.get("decimal") or number_styles.likely_decimal_mark(cells)}


def _without_padding(code: str) -> str:
    """02134, 2134 and 2134.0 are one code that has been through different programs."""
    digits = code.strip().removesuffix(".0")
    return (digits.lstrip("0") or "0") if digits.isdigit() else code
