"""How far a clustering can be trusted, from measures that need no labels."""

from dataclasses import dataclass

import numpy as np

from kingdra_tf.arrays import sample_rows
from kingdra_tf.graph.partitions import renumber
from kingdra_tf.graph.separation import MIN_SEPARATION, separation

MEASURED_ROWS = 30_000
CLEAR_SEPARATION, CLEAR_AGREEMENT = 0.6, 0.97
CHANCE_AGREEMENT = 0.6

VERDICTS = {
    "clear": "The groups are clear. They lie well apart, and independent searches agree on them.",
    "partial": "The groups are real but overlap. Check the doubtful samples before you use them.",
    "none": "No clear structure was found. Treat these groups as arbitrary slices of the data.",
}


@dataclass(frozen=True)
class Trust:
    """
    Attributes:
        separation: How far the data thins out between a cluster and its nearest, from 0 to 1.
        stability: The share of the members' first, independent votes that side with the majority.
        caveats: Sentences for the user, such as that the clusters only repeat one column.
    """

    separation: float
    stability: float
    caveats: tuple[str, ...] = ()

    @classmethod
    def measure(cls, rows: np.ndarray, clusters: np.ndarray, stability: float) -> "Trust":
        sample = sample_rows(len(rows), MEASURED_ROWS)
        labels = renumber(clusters[sample])
        depths = separation(rows[sample], labels)[labels] if labels.max() else np.zeros(1)
        return cls(float(depths.mean()), stability)

    @property
    def score(self) -> float:
        """From 0 to 1, how far the run as a whole can be believed."""
        return self.separation * self.stability

    @property
    def level(self) -> str:
        if self.separation < MIN_SEPARATION or self.stability < CHANCE_AGREEMENT:
            return "none"
        clear = self.separation >= CLEAR_SEPARATION and self.stability >= CLEAR_AGREEMENT
        return "clear" if clear else "partial"

    @property
    def verdict(self) -> str:
        return VERDICTS[self.level]
