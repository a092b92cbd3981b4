"""The one treatment of columns of numbers, in an array or a table alike.

Skewed amounts are logged, wild values are pulled in, units are divided out, and each column is
weighted by what it says about groups. Embeddings and principal components are left alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from kingdra_tf.arrays import sample_rows
from kingdra_tf.encoders import relevance
from kingdra_tf.encoders.base import FittedLayer, serializable

FITTED_CELLS = 2**22
MIN_SKEW = 2.0  # An exponential's. Groups of unequal size seldom skew a column as much.
KNEES = (8, 4, 2, 1, 0.5, 0.25)  # Where the logarithm may set in, in medians.
MAX_LEVELS = 10  # A column with no more distinct values is a rating or a code, not an amount.
SPREADS_PER_RANGE = 10  # Keeps a column that is nearly constant from being blown up.
HALF_WEIGHT_SHARE = 0.2  # The predictable share at which a column gets half its full variance.
# With fewer columns than these, a table of mixed units could look the part by chance.
MIN_COMPONENTS, MIN_PIXELS, MIN_EMBEDDING_WIDTH = 8, 32, 100
SIMILAR_SPREADS = 4.0  # Among an embedding's columns, from the 5th percentile to the 95th.
MIN_CATEGORY_WEIGHT = 0.3  # Then a gap is about as wide as the step between neighbouring rows.
FLOAT32_ERROR = 1e-3  # Of a column's spread. With a larger rounding error it needs float64.


@serializable
class NumberScaler(FittedLayer):
    """[batch, columns] to float32 rows. An empty cell counts as the column's mean.

    Args:
        precise: For each column, whether float32 is too coarse to tell its values apart.
        soft_bounds: Whether a wild value is pulled toward its bound, rather than onto it.
    """

    def __init__(self, precise: Sequence[bool], soft_bounds: bool = True) -> None:
        super().__init__(precise=list(precise), soft_bounds=soft_bounds)
        # For each column: one over its knee or 0, and its centre, spread, bounds and weight.
        self.settings = self.constant(6, len(precise), dtype="float64")

    @classmethod
    def fit(cls, values: np.ndarray) -> "NumberScaler":
        """Puts the columns on like scales, with equal weights."""
        values = np.asarray(values[fitted_rows(*values.shape)], np.float64)
        settings = np.array([_column_settings(c[~np.isnan(c)]) for c in values.T]).reshape(-1, 6).T
        bend, centre, spread = settings[:3]
        error = np.finfo(np.float32).eps * np.abs(centre) / spread
        scaler = cls(((bend == 0) & (error > FLOAT32_ERROR)).tolist())
        scaler.settings.assign(settings)
        return scaler

    def weigh(self, weights: np.ndarray) -> None:
        self.settings.assign(np.vstack([self.settings.numpy()[:-1], weights]))

    def call(self, values: tf.Tensor) -> tf.Tensor:
        bend, centre, spread, low, high, weight = tf.unstack(self.settings.value)
        values = tf.cast(values, tf.float64)
        scores = (tf.where(bend > 0, tf.asinh(values * bend), values) - centre) / spread
        scores = tf.where(tf.math.is_nan(scores), tf.zeros_like(scores), scores)
        inside = tf.clip_by_value(scores, low, high)
        beyond = tf.asinh(scores - inside) if self.soft_bounds else 0
        return tf.cast((inside + beyond) * weight, tf.float32)


def fitted_rows(n_samples: int, width: int) -> np.ndarray:
    return sample_rows(n_samples, int(np.clip(FITTED_CELLS // max(width, 1), 1_000, 20_000)))


def _column_settings(values: np.ndarray) -> tuple[float, ...]:
    if not len(values) or values.min() == values.max():
        return 0, values[0] if len(values) else 0, 1, 0, 0, 0
    bend = _bend(values)
    values = np.arcsinh(values * bend) if bend else values
    low, high = _bounds(values)
    tame = values.clip(low, high)
    centre, spread = tame.mean(), max(tame.std(), np.ptp(tame) / SPREADS_PER_RANGE)
    return bend, centre, spread, (low - centre) / spread, (high - centre) / spread, 1


def _bounds(values: np.ndarray) -> tuple[float, float]:
    """A value is wild if it lies further from the middle 98% than that stretch is long."""
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    if low == high:
        low, high = values.min(), values.max()
    return 2 * low - high, 2 * high - low


def _bend(values: np.ndarray) -> float:
    """For a skewed amount, the `b` that makes `asinh(b * x)` likeliest to be normal; else 0."""
    is_amount = np.quantile(values, 0.05) >= 0 and len(np.unique(values)) > MAX_LEVELS
    tame = values.clip(*_bounds(values))
    if not (is_amount and np.mean((tame - tame.mean()) ** 3) > MIN_SKEW * tame.std() ** 3):
        return 0.0
    knees = np.median(np.abs(values[values != 0])) * np.array(KNEES)[:, None]
    costs = np.log(np.arcsinh(values / knees).std(axis=1)) + np.log(np.hypot(values, knees)).mean(1)
    return float(1 / knees[costs.argmin(), 0])


def share_one_unit(values: np.ndarray) -> bool:
    """Whether these are an embedding, pixels or principal components, whose proportions matter."""
    values = np.asarray(values[fitted_rows(*values.shape)], np.float64)
    if values.shape[1] < MIN_COMPONENTS or np.isnan(values).any():
        return False
    # Pixels and the like run between the same two ends.
    spans_all = (values.min(axis=0) == values.min()) & (values.max(axis=0) >= 0.9 * values.max())
    if values.shape[1] >= MIN_PIXELS and spans_all.mean() > 0.5:
        return True
    spreads = values.std(axis=0)
    narrow, wide = np.quantile(spreads, [0.05, 0.95])
    if values.shape[1] >= MIN_EMBEDDING_WIDTH and wide <= SIMILAR_SPREADS * narrow:
        return bool(spreads.max() <= SIMILAR_SPREADS**2 * narrow)
    # Components come in falling order of spread, and are uncorrelated.
    if not spreads[:MIN_COMPONENTS].all() or np.mean(np.diff(spreads) < 0.05 * spreads[1:]) < 0.95:
        return False
    correlations = np.corrcoef(values[:, :MIN_COMPONENTS].T) - np.eye(MIN_COMPONENTS)
    return bool(np.abs(correlations).mean() < 0.1 and spreads[0] > 1.2 * spreads[-1])


@dataclass(frozen=True)
class ColumnWeights:
    """For each column, numbers first.

    Attributes:
        unrelated: Whether it says nothing of groups, though another column does.
    """

    weights: np.ndarray
    unrelated: np.ndarray


def weigh_columns(
    numbers: np.ndarray, categories: Sequence[np.ndarray] = (), texts: Sequence[np.ndarray] = ()
) -> ColumnWeights:
    """Weights for the number and category columns, from a sample of the rows.

    Args:
        numbers: [samples, columns], from a `NumberScaler`.
        categories: Each [samples, values], one-hot.
        texts: Each [samples, features]. A text always says something, and is not weighted.
    """
    n_samples, n_numbers = numbers.shape
    if not n_numbers and not categories:
        return ColumnWeights(np.zeros(0), np.zeros(0, bool))
    blocks, n_columns = [*categories, *texts], n_numbers + len(categories)
    widths = [1] * n_numbers + [block.shape[1] for block in blocks]
    column_of = np.repeat(np.arange(len(widths)), widths)
    shares = relevance.predictable_share(np.hstack([numbers, *blocks]), column_of)[:n_columns]
    modes = np.array([*map(relevance.mode_ratio, numbers.T), *[1.0] * len(categories)])
    evidence, chance = np.maximum(shares, 1 - modes**-2), relevance.chance_share(n_samples)

    # Among few columns an idle one does little harm, and the evidence against it is thin.
    signal = evidence + chance / 2 + max(n_columns, 1) ** -2
    # The second factor leans toward equal spreads within groups, rather than over all rows.
    within = np.maximum((1 - shares.clip(max=0.9)) ** -0.25, modes)
    # A category has no spread to even out, and one that the others predict only repeats them.
    if categories:
        within[n_numbers:] = within[n_numbers:].mean()
    weights = np.sqrt(signal / (signal + HALF_WEIGHT_SHARE)) * within

    others_speak = bool(texts) or evidence.max() > chance + HALF_WEIGHT_SHARE / 2
    unrelated = (others_speak and n_samples >= relevance.MIN_ROWS) & (evidence < chance)
    # However light, a column of a few values cuts the rows into that many separate sheets.
    stepped = [len(np.unique(column)) <= MAX_LEVELS for column in numbers.T]
    idle = unrelated & np.array(stepped + [True] * len(categories), bool)
    # Unless the other columns have few values too: then it may be all that tells two groups apart.
    rest = np.hstack([numbers, *blocks])[:, ~np.isin(column_of, np.flatnonzero(idle))]
    if idle.any() and len(np.unique(rest, axis=0)) > MAX_LEVELS:
        weights[idle] = 0
    # The gap between two categories is of our making, and the graph would take it for a real one.
    # So categories are lightened as far as the numbers have more to say.
    share = np.sum(weights[n_numbers:] ** 2) / np.sum(weights**2 + 1e-12)
    weights[n_numbers:] *= max(share, MIN_CATEGORY_WEIGHT)
    return ColumnWeights(weights, unrelated)
