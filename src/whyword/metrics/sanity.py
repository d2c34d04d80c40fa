"""Sanity metrics: scores should change with the target and the weights, and not with the seed."""

import numpy as np
from scipy.stats import spearmanr

from whyword.methods.coalitions import Floats
from whyword.metrics.base import OfRanking
from whyword.metrics.case import Case


class _Sanity(OfRanking):
    kind = "sanity"
    cost = "each method once more"

    def __call__(self, case: Case, scores: Floats) -> float:
        """Returns Spearman's correlation. Constant scores correlate at 1 with constant ones, else at 0."""
        first, second = map(case.by_player, scores)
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

    def __call__(self, case: Case, scores: Floats) -> float:
        return (1 - super().__call__(case, scores)) / 2


class SeedStability(_Sanity):
    """The rank correlation between the scores under two seeds."""

    variation = "seed"


class WeightRandomization(_Sanity):
    """1 minus the size of the rank correlation with the scores for shuffled weights (Adebayo et al. 2018)."""

    variation = "weights"
    cost = "each method once more, on a copy of the model"

    def __call__(self, case: Case, scores: Floats) -> float:
        return 1 - abs(super().__call__(case, scores))
