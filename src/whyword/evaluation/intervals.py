"""Bootstrap intervals and paired tests. Documents are resampled, so the labels of one text stay together."""

from collections.abc import Iterator
from functools import lru_cache
from math import sqrt

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Floats = NDArray[np.float64]
Documents = NDArray[np.int64]

ALPHA = 0.05
_TEST_LEVEL = 0.035  # at 0.05, simulations of 20 examples gave up to 6% false differences
_BLOCKS, _RESAMPLES_IN_A_BLOCK = 16, 250


def intervals(values: Floats, documents: Documents, seed: int, shares: bool = False) -> Floats | None:
    """Returns the 95% interval of each column's mean, (2, methods), or None for a single document.

    The percentile interval is too narrow in small samples, so it is widened by the ratio of t to normal.
    `shares` says that the values lie from 0 to 1 by their definition, which their sample cannot show.
    """
    sums, sizes = _by_document(values, documents)
    if (count := len(sizes)) < 2:
        return None
    mean = values.mean(axis=0)
    means = np.concatenate([w @ sums / (w @ sizes)[:, None] for w in _weights(count, seed)])
    stretch = stats.t.isf(ALPHA / 2, count - 1) / stats.norm.isf(ALPHA / 2) * sqrt(count / (count - 1))
    bounds: Floats = mean + stretch * (np.quantile(means, [ALPHA / 2, 1 - ALPHA / 2], axis=0) - mean)
    if shares:
        bounds, hits = bounds.clip(0, 1), sums / sizes[:, None]
        # Resamples of rare hits or misses often hold none, so a count of documents gets Wilson's interval.
        for column in np.flatnonzero(np.isin(hits, (0, 1)).all(axis=0) & np.isclose(hits.mean(axis=0), mean)):
            bounds[:, column] = wilson(int(hits[:, column].sum()), count)
    return np.stack([np.minimum(bounds[0], mean), np.maximum(bounds[1], mean)])


@lru_cache(maxsize=1024)  # scipy also computes a p-value, which is slow
def wilson(hits: int, count: int) -> tuple[float, float]:
    """Returns Wilson's 95% interval of hits / count."""
    low, high = stats.binomtest(hits, count).proportion_ci(1 - ALPHA, "wilson")
    return float(low), float(high)


def beats(values: Floats, documents: Documents, seed: int) -> NDArray[np.bool_]:
    """Tests whether each method's mean is above each other's, (methods, methods), at 5% for all together.

    Each paired difference, in standard errors, must pass the upper tail of the resamples' largest
    (Westfall and Young 1993). All pairs count, because the best method is picked after seeing the data.
    """
    first, second = np.triu_indices(values.shape[1], 1)
    differences = values[:, first] - values[:, second]
    mean = differences.mean(axis=0)
    residuals, sizes = _by_document(differences - mean, documents)
    count, error = len(sizes), np.sqrt(np.sum(residuals**2, axis=0))
    varies = error > 1e-12
    scaled = residuals[:, varies] / error[varies]
    # NumPy is slow to reduce many short rows, so the columns are laid out whole.
    largest = [np.abs(w @ scaled, order="F").max(axis=1, initial=0) for w in _weights(count, seed)]
    # No less than for a single pair, and stretched for small samples as the intervals are.
    tail = min(stats.norm.sf(np.quantile(largest, 1 - _TEST_LEVEL)), _TEST_LEVEL / 2)
    critical = stats.t.isf(tail, count - 1) * sqrt(count / (count - 1))
    apart = np.abs(mean) > critical * error / len(values) + 1e-12
    result = np.zeros((values.shape[1],) * 2, dtype=bool)
    result[first, second], result[second, first] = apart & (mean > 0), apart & (mean < 0)
    return result


def _by_document(values: Floats, documents: Documents) -> tuple[Floats, Floats]:
    _, numbers, sizes = np.unique(documents, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), values.shape[1]))
    np.add.at(sums, numbers, values)
    return sums, sizes.astype(np.float64)


def _weights(count: int, seed: int) -> Iterator[Floats]:
    """Yields blocks (resamples, documents) of how often each document is drawn."""
    rng = np.random.default_rng(seed % 2**63)
    for _ in range(_BLOCKS):
        draws = rng.integers(count, size=(_RESAMPLES_IN_A_BLOCK, count))
        draws += count * np.arange(len(draws))[:, None]
        yield np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(np.float64)
