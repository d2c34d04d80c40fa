"""Estimates what untried choices of edits would do, from the guide and from the choices that were tried."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array
from scipy.special import log_ndtr

from whyword.attribution.flips.edits import Choice, Edits
from whyword.methods.coalitions import Floats

P = {
    "knee": 0.1,
    "mean": 0.6,
    "slope": 0.3,
    "base": 0.03,
    "guided": 0.1,
    "seen": 0.2,
    "pairs": 0.3,
    "noise": 0.01,
    "cap": 1.3,
}
_MOST_OBSERVED = 300


class Surrogate:
    """A Gaussian process over choices of edits."""

    def __init__(self, edits: Edits, scores: Floats, margins: Mapping[Choice, float]) -> None:
        self._edits = edits
        own = scores[edits.word_of]
        self._guide = own / (np.abs(own).max() or 1.0)
        self._replaces = np.array([bool(edit.replacement) for edit in edits.all])
        original = max(margins[frozenset()], 1e-9)
        tried = sorted(filter(None, margins), key=lambda choice: (len(choice) > 1, margins[choice]))
        tried = tried[:_MOST_OBSERVED]
        fallen = 1 - np.array([margins[choice] for choice in tried]) / original
        progress = np.arcsinh(fallen.clip(-1, P["cap"]) / P["knee"]) / np.arcsinh(1 / P["knee"])
        alone = np.zeros(len(edits.all))
        for choice, value in zip(tried, progress, strict=True):
            if len(choice) == 1:
                alone[min(choice)] = value
        self._variances = P["base"] + P["guided"] * np.abs(self._guide) + P["seen"] * np.abs(alone)
        self._tried = self._rows(tried)
        kernel = self._kernel(self._tried, self._tried) + P["noise"] * np.eye(len(tried))
        self._factor = np.linalg.cholesky(kernel)
        self._weights = solve_triangular(self._factor, progress - self._prior(self._tried), lower=True)

    def estimate(self, choices: Sequence[Choice]) -> tuple[Floats, Floats]:
        """Returns each choice's expected progress, and the logarithm of its chance to be a flip."""
        rows = self._rows(choices)
        shared = solve_triangular(self._factor, self._kernel(self._tried, rows), lower=True)
        mean = self._prior(rows) + self._weights @ shared
        own = rows @ self._variances
        variance = (
            own + P["pairs"] * own**2 + P["slope"] * (rows @ self._guide) ** 2 - (shared**2).sum(axis=0)
        )
        return mean, log_ndtr((mean - 1) / np.sqrt(variance.clip(min=0) + P["noise"]))

    def _rows(self, choices: Sequence[Choice]) -> csr_array:
        columns = np.fromiter(chain.from_iterable(choices), dtype=np.int64)
        starts = np.cumsum([0, *map(len, choices)])
        return csr_array((np.ones(len(columns)), columns, starts), shape=(len(choices), len(self._guide)))

    def _prior(self, rows: csr_array) -> Floats:
        return np.asarray(P["mean"] * (rows @ self._guide))

    def _kernel(self, left: csr_array, right: csr_array) -> Floats:
        common = ((left * self._variances) @ right.T).toarray()
        slopes = P["slope"] * np.outer(left @ self._guide, right @ self._guide)
        return np.asarray(common + P["pairs"] * common**2 + slopes)
