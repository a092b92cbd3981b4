"""What a fit found, apart from the networks themselves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kingdra_tf.data.samples import Samples
from kingdra_tf.model.trust import Trust


@dataclass(frozen=True)
class Summary:
    """The facts that are saved with a model, as plain values.

    Attributes:
        names: Each cluster's known label, else keywords for text, else its number.
        column: The table column that a text model reads.
        rounds: Each round's `measures`.
        other_counts: Other plausible numbers of clusters, if the number was chosen.
    """

    names: list[str]
    features: str
    column: str | None
    settings: dict[str, Any]
    trust: Trust
    rounds: list[dict[str, float]]
    other_counts: list[int]
    notes: list[str]


@dataclass(frozen=True)
class Assignment:
    """Some samples, encoded and assigned. A sample that could not be read has cluster -1."""

    samples: Samples
    vectors: np.ndarray
    clusters: np.ndarray
    confidence: np.ndarray

    @property
    def confident_share(self) -> float:
        return float(np.mean(self.confidence >= 0.8))
