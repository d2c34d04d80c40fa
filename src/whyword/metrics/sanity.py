"""Sanity metrics: scores should change with the target and the weights, and not with the seed."""

import numpy as np
from scipy.stats import spearmanr

from whyword.metrics.base import Attribution, Direct, OfRanking
from whyword.metrics.case import Case


class _Sanity(OfRanking, Direct):
    kind = "sanity"
    cost = "each method once more"

    def _correlation(self, case: Case, attribution: Attribution) -> float:
        """Returns Spearman's correlation. Constant scores correlate at 1 with constant ones, else at 0."""
        assert self.variation is not None
        first, second = (case.by_player(s) for s in (attribution.scores, attribution.varied[self.variation]))
        if not np.ptp(first) or not np.ptp(second):
            return float(np.ptp(first) == np.ptp(second))
        return float(spearmanr(first, second).statistic)


class TargetSensitivity(_Sanity):
    """From 0 if the ranking is the same for the likeliest other label, to 1 if it is reversed."""

    variation = "target"
    is_share = True
    needs = "a model with two labels or more, and texts of two units or more"

    def applies(self, case: Case) -> bool:
        return super().applies(case) and len(case.probe.head.labels) > 1

    def measure(self, case: Case, attribution: Attribution) -> float:
        return (1 - self._correlation(case, attribution)) / 2


class SeedStability(_Sanity):
    """The rank correlation between the scores under two seeds."""

    variation = "seed"

    def measure(self, case: Case, attribution: Attribution) -> float:
        return self._correlation(case, attribution)


class WeightRandomization(_Sanity):
    """1 minus the size of the rank correlation with the scores for shuffled weights (Adebayo et al. 2018)."""

    variation = "weights"
    cost = "each method once more, on a copy of the model"

    def measure(self, case: Case, attribution: Attribution) -> float:
        return 1 - abs(self._correlation(case, attribution))
