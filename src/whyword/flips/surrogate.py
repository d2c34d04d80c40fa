"""Estimates what untried choices of edits would do, from the guide and from the choices that were tried."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array
from scipy.special import log_ndtr

from whyword.flips.edits import Choice
from whyword.methods.coalitions import Floats
from whyword.methods.players import membership

# These were set by hand, and checked on SST's dev split.
_KNEE = 0.1  # the share of the margin above which progress grows as a logarithm
_MOST_FALL = 1.3  # of the margin, so that a flip far past the boundary is no outlier
_SLOPE, _VARIANCE_OF_THE_SLOPE = 0.6, 0.3  # the progress for the guide's largest score
_LEAST_VARIANCE, _VARIANCE_BY_SCORE, _VARIANCE_BY_PROGRESS = 0.03, 0.1, 0.2  # of one edit's effect
_WEIGHT_OF_PAIRS = 0.3
_NOISE = 0.01
_REMEMBERED = 150  # of the choices nearest to a flip, and as many of the latest


class Surrogate:
    """A Gaussian process for a choice's progress, which is 0 at the original text and 1 at the boundary.

    Progress is a multiple of the guide's summed scores, plus an effect for each edit and each pair of edits.
    It stretches small falls of the margin, because a confident model's output hardly moves at first.
    """

    def __init__(self, scores: Floats, margins: Mapping[Choice, float]) -> None:
        """`scores` has the guide's score for each edit, and `margins` holds the empty choice too."""
        self._scores = scores / (np.abs(scores).max() or 1.0)
        tried = list(filter(None, margins))
        self.best_first = sorted(tried, key=margins.__getitem__)
        tried = list(dict.fromkeys(self.best_first[:_REMEMBERED] + tried[-_REMEMBERED:]))
        fall = 1 - np.array([margins[choice] for choice in tried]) / max(margins[frozenset()], 1e-9)
        progress = np.arcsinh(fall.clip(-1, _MOST_FALL) / _KNEE) / np.arcsinh(1 / _KNEE)
        self._tried = membership(tried, len(scores))
        alone = np.abs(progress * (self._tried.sum(axis=1) == 1)) @ self._tried
        self._variances = _LEAST_VARIANCE + _VARIANCE_BY_SCORE * np.abs(self._scores)
        self._variances += _VARIANCE_BY_PROGRESS * alone
        self._factor = np.linalg.cholesky(self._covariances(self._tried) + _NOISE * np.eye(len(tried)))
        surprise = progress - _SLOPE * (self._tried @ self._scores)
        self._weights = solve_triangular(self._factor, surprise, lower=True)

    def estimate(self, choices: Sequence[Choice]) -> tuple[Floats, Floats]:
        """Returns each choice's expected progress, and the logarithm of its chance to be a flip."""
        rows = membership(choices, len(self._scores))
        explained = solve_triangular(self._factor, self._covariances(rows), lower=True)
        mean = _SLOPE * (rows @ self._scores) + self._weights @ explained
        variance = _kernel(rows @ self._variances, (rows @ self._scores) ** 2) - (explained**2).sum(axis=0)
        return mean, log_ndtr((mean - 1) / np.sqrt(variance.clip(min=0) + _NOISE))

    def _covariances(self, rows: csr_array) -> Floats:
        """Returns the covariance of each tried choice with each row."""
        shared = ((self._tried * self._variances) @ rows.T).toarray()
        return _kernel(shared, np.outer(self._tried @ self._scores, rows @ self._scores))


def _kernel(shared: Floats, product: Floats) -> Floats:
    """Two choices covary by the summed variances of their shared edits, and the product of their scores."""
    return shared + _WEIGHT_OF_PAIRS * shared**2 + _VARIANCE_OF_THE_SLOPE * product
