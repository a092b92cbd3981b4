"""How much each column has to say about groups, judged without labels.

A column that tells groups apart either goes with other columns, or has separate modes of its own.
"""

import numpy as np

MAX_ROWS = 1_500  # Enough to tell a share of 2% from none, and quick to compare in pairs.
MIN_ROWS = 40  # With fewer, chance explains as much as the columns do.
NEIGHBOURS, FOLDS = 15, 8
QUANTILES = 20
MAX_MODE_RATIO = 10.0  # Modes this far apart are plain to see, and more would drown other columns.


def predictable_share(rows: np.ndarray, column_of: np.ndarray) -> np.ndarray:
    """For each column, the share of its variance that a row's neighbours predict, from 0 to 1.

    The neighbours are found without that column.

    Args:
        rows: [samples, features], centred and on like scales.
        column_of: [features], numbered from 0. A category or a text spans several features.
    """
    n_columns = column_of.max() + 1
    shares = _predictable_share(rows, column_of, np.ones(n_columns))
    # Many idle columns blur the neighbours, so a second look leans on those that seemed to matter.
    return np.maximum(shares, _predictable_share(rows, column_of, np.sqrt(shares + 0.02)))


def _predictable_share(rows: np.ndarray, column_of: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if len(weights) < 2 or len(rows) < MIN_ROWS:
        return np.zeros(len(weights))
    rows = rows.astype(np.float32)
    weighted = rows * weights[column_of].astype(np.float32)
    rng = np.random.default_rng(0)
    fold_of = rng.permutation(len(weights))[column_of] % FOLDS
    # Ties, as among categories, would make the same few rows everyone's neighbours.
    ties = 1e-4 * rng.random((len(rows), len(rows)), np.float32)
    np.fill_diagonal(ties, np.inf)
    count, explained = min(NEIGHBOURS, len(rows) // 8), np.zeros(rows.shape[1])
    for fold in np.unique(fold_of):
        others, target = weighted[:, fold_of != fold], rows[:, fold_of == fold]
        distances = (others**2).sum(axis=1) - 2 * others @ others.T + ties
        guess = target[np.argpartition(distances, count, axis=1)[:, :count]].mean(axis=1)
        covariance = ((target - target.mean(axis=0)) * guess).mean(axis=0).clip(0)
        explained[fold_of == fold] = covariance**2 / (guess.var(axis=0) + 1e-12)
    return np.bincount(column_of, explained) / np.bincount(column_of, rows.var(axis=0) + 1e-12)


def chance_share(n_samples: int) -> float:
    """A `predictable_share` that an unrelated column seldom reaches: four standard errors."""
    return 0.01 + 4**2 / n_samples


def mode_ratio(values: np.ndarray) -> float:
    """How many times wider a column is than it would be without the valleys between its modes."""
    steps = np.diff(np.unique(values))
    if len(values) < MIN_ROWS or not len(steps):
        return 1.0
    # The steps of a rating or a count are not valleys, so each value is spread over its step.
    values = values + np.random.default_rng(0).random(len(values)) * np.median(steps)
    n_quantiles = min(QUANTILES, len(values) // 10)
    gaps = np.diff(np.quantile(values, np.linspace(0.01, 0.99, n_quantiles + 1)))
    from_left, from_right = np.minimum.accumulate(gaps), np.minimum.accumulate(gaps[::-1])[::-1]
    # With one mode, gaps widen toward both ends. Chance makes one up to twice as wide as that.
    valleys = (gaps - 2 * np.maximum(from_left, from_right)).clip(0).sum()
    return float(gaps.sum() / max(gaps.sum() - valleys, gaps.sum() / MAX_MODE_RATIO))
