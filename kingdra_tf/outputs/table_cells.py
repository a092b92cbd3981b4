"""A user's cells in the types that a file format has, changed only where nothing is lost."""

import json
import math
import re
from typing import Any

import numpy as np
import pandas as pd

from kingdra_tf.data.cells import as_string, as_strings

MAX_DIGITS = 15  # All that a spreadsheet keeps of a number.
DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
FLOAT = re.compile(r"-?[0-9]+(?:\.[0-9]+(?:e[+-][0-9]+)?|e[+-][0-9]+)")
NESTED = (list, tuple, dict, np.ndarray)


def as_texts(column: pd.Series) -> list[str]:
    """The cells as written; lists and records as JSON."""
    if column.dtype == "str":
        return as_strings(column)
    return [
        json.dumps(cell, ensure_ascii=False) if isinstance(cell, NESTED) else as_string(cell)
        for cell in as_json_values(column)
    ]


def as_json_values(column: pd.Series) -> list[Any]:
    if column.dtype == np.float32:  # Else 0.1 would become 0.10000000149.
        column = pd.Series(column.to_numpy().astype(str).astype(np.float64))
    return [_json_value(cell) for cell in column.tolist()]


def _json_value(cell: Any) -> Any:
    if isinstance(cell, np.ndarray | np.generic):
        cell = cell.tolist()
    if isinstance(cell, list | tuple):
        return [_json_value(item) for item in cell]
    if isinstance(cell, dict):
        return {as_string(key): _json_value(item) for key, item in cell.items()}
    if isinstance(cell, int) or (isinstance(cell, float) and math.isfinite(cell)):
        return cell
    return None if pd.isna(cell) else as_string(cell)


def exact_number(text: str) -> int | float | None:
    """The number that the text plainly is, or None if a spreadsheet could not hold it exactly."""
    if DECIMAL.fullmatch(text) and sum(map(str.isdigit, text)) <= MAX_DIGITS:
        return float(text) if "." in text else int(text)
    if FLOAT.fullmatch(text) and repr(float(text)) == text:
        return float(text)
    return None
