"""The intervals, tests and samples that the audit's checks share."""

from math import sqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from whyword.evaluation.intervals import ALPHA, wilson
from whyword.records.audit_parts import Interval

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

_Z = float(stats.norm.isf(ALPHA / 2))


def share(hits: int, count: int) -> Interval:
    """Returns hits / count with Wilson's 95% interval."""
    low, high = wilson(hits, count)
    return {"mean": hits / count, "low": low, "high": high}


def share_of(flags: Flags) -> Interval | None:
    """Returns the share of true flags, or None if there are no flags."""
    return share(int(flags.sum()), flags.size) if flags.size else None


def excess_p_values(hits: ArrayLike, sizes: ArrayLike, all_hits: int, count: int) -> Floats:
    """Returns the chance that a random group of each size has at least that many hits (Fisher's test)."""
    return np.asarray(stats.hypergeom.sf(np.asarray(hits) - 1, count, all_hits, sizes), dtype=np.float64)


def paired_p_value(gains: int, losses: int) -> float:
    """Returns the two-sided p-value of McNemar's exact test, from the pairs that disagree."""
    return min(1.0, 2 * float(stats.binom.cdf(min(gains, losses), gains + losses, 0.5)))


def paired_difference(gains: int, losses: int, count: int, squares: int | None = None) -> Interval:
    """Returns the difference of two shares on the same rows, with Agresti and Min's (2005) interval.

    If some of the gains and losses are copies of each other, `squares` sums the squared size of each set.
    """
    middle = (gains - losses) / (count + 2)
    half = _Z * sqrt((squares or gains + losses) + 1 - (gains - losses) * middle) / (count + 2)
    mean = (gains - losses) / count
    return {
        "mean": mean,
        "low": max(-1.0, min(mean, middle - half)),
        "high": min(1.0, max(mean, middle + half)),
    }


def generator(seed: int, purpose: str) -> np.random.Generator:
    """Returns random numbers for one check, which do not depend on what the other checks drew."""
    return np.random.default_rng([seed % 2**63, *purpose.encode()])


def drawn(rows: Indices, most: int, seed: int, purpose: str) -> Indices:
    """Returns at most `most` of the rows, drawn at random and in their own order."""
    return rows if len(rows) <= most else np.sort(generator(seed, purpose).choice(rows, most, replace=False))


def ranked(indices: Indices, scores: Floats) -> Indices:
    """Sorts the indices by their scores, the highest first. Equal ones keep their order."""
    return indices[np.argsort(-scores[indices], kind="stable")]
