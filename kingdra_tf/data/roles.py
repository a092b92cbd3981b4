"""Deciding how each column of a table is to be used."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from kingdra_tf.data.cells import as_numbers, as_strings
from kingdra_tf.errors import InputError

USED = ("number", "category", "text")
MAX_CATEGORIES = 100
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|index|key)$|^unnamed)|[a-z]I[dD]$")
DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[a-z]{3,9})[-/. ]\d{2,4}"
    r"|[a-z]{3,9} \d\d?, \d{4})([ t][\d:.+\- apmzutc]{0,25})?"
)


def category_names(column: pd.Series) -> pd.Series:
    """Cells without the differences of case and outer space that do not make another category."""
    return pd.Series(as_strings(column), dtype="str").str.normalize("NFKC").str.strip().str.lower()


def assign_roles(table: pd.DataFrame, text_column: str | None, chosen: bool) -> dict[str, str]:
    """Each column's role: one of `USED`, or the reason it is left out.

    Args:
        chosen: Whether the user named these columns, so that none is taken for an id.
    """
    roles = {name: "text" if name == text_column else _role(table[name], chosen) for name in table}
    if not set(roles.values()) & set(USED):
        raise InputError(
            f"No column can be used to cluster the {len(table)} rows. {explain(roles)}"
        )
    return roles


def explain(roles: dict[str, str]) -> str:
    names = defaultdict(list)
    for name, role in roles.items():
        names[f"As {role}" if role in USED else f"Left out ({role})"].append(name)
    return " ".join(
        f"{role}: {', '.join(some[:12])}{f' and {len(some) - 12} more' * (len(some) > 12)}."
        for role, some in sorted(names.items())
    )


def _role(column: pd.Series, chosen: bool) -> str:
    named_id = bool(ID_NAME.search(str(column.name))) and not chosen
    numbers = as_numbers(column)
    if numbers is not None:
        distinct = np.unique(numbers[~np.isnan(numbers)])
        if len(distinct) < 2:
            return "constant"
        whole = np.isfinite(distinct).all() and (distinct % 1 == 0).all()
        serial = len(distinct) == len(numbers) > 10 and np.ptp(distinct) < 1.5 * len(numbers)
        is_id = whole and (
            (serial and not chosen) or (named_id and len(distinct) > len(numbers) / 2)
        )
        return "id" if is_id else "number"
    cells = category_names(column)
    n_distinct, filled = cells.nunique(), cells[cells != ""]
    if n_distinct < 2:
        return "constant"
    if column.dtype.kind in "mM" or filled.str.fullmatch(DATE).mean() > 0.9:
        return "date"
    varied = n_distinct > min(MAX_CATEGORIES, len(filled) / 2)
    spaced = filled.str.count(r"\s+").mean() >= 2
    unspaced_script = filled.str.contains("[\u0e00-\u0e7f\u3040-\u9fff]{5}").mean() > 0.5
    if varied and (spaced or unspaced_script):
        return "text"
    if n_distinct > len(filled) / 2:
        return "text" if chosen else "id"
    return "category"
