"""Noticing clusters that tell the user nothing new."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_mutual_info_score

from kingdra_tf.arrays import sample_rows
from kingdra_tf.data.samples import Samples
from kingdra_tf.encoders.language import detect_languages

COMPARED_ROWS, COMPARED_TEXTS = 2_000, 300
MAX_COLUMNS = 100  # In a wider table no single column decides.
MIN_AGREEMENT = 0.9  # Adjusted mutual information, from 0 for none to 1.
MIN_LANGUAGE_AGREEMENT = 0.7  # Lower, since some texts' language is misjudged.
MAX_LEVELS = 12  # A column of numbers with no more values is a code.


def find_caveats(samples: Samples, clusters: np.ndarray) -> tuple[str, ...]:
    """A sentence if the clusters only repeat one column, or the texts' language."""
    assigned = np.flatnonzero(clusters >= 0)
    if len(np.unique(clusters[assigned])) < 2:
        return ()
    if samples.kind == "texts":
        rows = assigned[sample_rows(len(assigned), COMPARED_TEXTS)]
        languages = np.array(detect_languages([samples.values[row] for row in rows]))
        known = languages != ""
        if _agreement(languages[known], clusters[rows][known]) >= MIN_LANGUAGE_AGREEMENT:
            return ("The clusters mostly repeat the texts' language, not their topics.",)
    rows = assigned[sample_rows(len(assigned), COMPARED_ROWS)]
    found = [(_agreement(values, clusters[rows]), name) for name, values in _codes(samples, rows)]
    if found and max(found)[0] >= MIN_AGREEMENT:
        return (
            f"The clusters only repeat the column {max(found)[1]!r}. "
            "To see what else groups the rows, leave it out.",
        )
    return ()


def _codes(samples: Samples, rows: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The feature columns that have only a few values."""
    if samples.kind == "table" and samples.values.shape[1] <= MAX_COLUMNS:
        for column in samples.schema:
            if column.role == "feature":
                codes = pd.factorize(samples.values[column.name].iloc[rows])[0]
                if column.kind == "category" or codes.max() < MAX_LEVELS:
                    yield column.name, codes


def _agreement(values: np.ndarray, clusters: np.ndarray) -> float:
    if len(np.unique(values)) < 2:
        return 0.0
    return float(adjusted_mutual_info_score(values, clusters))
