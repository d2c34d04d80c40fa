"""The Shapley interaction indices of a Gaussian process that is fitted to a sample of coalitions.

A coalition is written as signs s, with +1 for a player that is present and -1 for one that is absent.
The indices depend only on a game's even part, (v(s) + v(-s)) / 2. Its prior has the covariance

    k(s, t) = 1 + cosh(c Σ r_i s_i t_i) / (cosh(c) - 1) + λ Σ w_ij s_i s_j t_i t_j.

The second term holds interactions of every size. A larger rate c lets more players take part in one, and the
relevances r concentrate them on the strong players. The third term holds pure pairs, with the variances w.
Pairs are in the order of `np.triu_indices`.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial.legendre import leggauss

from whyword.methods.coalitions import Floats
from whyword.methods.gaussian_process import condition
from whyword.probe.coalition_table import Mask

# These were chosen on SST's dev split and on the first five of PolySHAP's sentiment games.
_RATES = 3.0, 6.0, 12.0
_PAIR_VARIANCES = 0.3, 3.0, 1000.0
_RELEVANCE_FLOOR = 0.3  # as a share of the mean relevance
_NEIGHBOUR_BONUS = 2.0  # how much more variance two adjacent players have than two distant ones
_NODES = 12


class Prior(NamedTuple):
    """The relevances r and the pairs' variances w. Each adds up to 1."""

    relevances: Floats
    variances: Floats

    @classmethod
    def of_players(cls, strengths: Floats) -> Self:
        """Expects interactions between strong players, and between neighbours."""
        first, second = np.triu_indices(len(strengths), 1)
        relevances = _shares(_shares(strengths) + _RELEVANCE_FLOOR / len(strengths))
        nearness = 1 + _NEIGHBOUR_BONUS / (second - first) ** 2
        return cls(relevances, _shares(relevances[first] * relevances[second] * nearness))

    @classmethod
    def of_pairs(cls, indices: Floats, n: int) -> Self:
        """Expects interactions where an earlier fit found them, so that the strong ones shrink less."""
        squares = np.bincount(np.concatenate(np.triu_indices(n, 1)), np.tile(indices**2, 2))
        relevances, variances = cls.of_players(np.sqrt(squares))
        return cls(relevances, (variances + _shares(indices**2)) / 2)


def fitted_indices(coalitions: Mask, even: Floats, prior: Prior) -> Floats:
    """Returns each pair's index under the likeliest c and λ. `even` is the even part at the coalitions."""
    signs = np.where(coalitions, 1.0, -1.0)
    first, second = np.triu_indices(signs.shape[1], 1)
    if (scale := np.ptp(even)) == 0:
        return np.zeros(len(first))
    observed, products = (even - even.mean()) / scale, signs[:, first] * signs[:, second]
    pairs, overlaps = (products * prior.variances) @ products.T, (signs * prior.relevances) @ signs.T
    fits = []
    for rate in _RATES:
        every_size = 1 + np.cosh(rate * overlaps) / (np.cosh(rate) - 1)
        fits += [(*condition(every_size + each * pairs, observed), rate, each) for each in _PAIR_VARIANCES]
    coefficients, _, rate, variance = max(fits, key=lambda fit: fit[1])
    of_every_size = kernel_indices(signs, coefficients, rate * prior.relevances) / (np.cosh(rate) - 1)
    indices: Floats = scale * (of_every_size + 4 * variance * prior.variances * (coefficients @ products))
    return indices


def kernel_indices(signs: Floats, coefficients: Floats, rates: Floats) -> Floats:
    """Returns the indices of the game s -> Σ_t coefficient_t cosh(Σ rates_i s_i t_i), over the rows t.

    Each term is the even part of the product of cosh(rates_i) + sinh(rates_i) t_i s_i. A pair's index is
    twice the integral of the product's mixed derivative along s = (u, ..., u), from u = -1 to 1.
    """
    slopes, total = np.sinh(rates) * signs, np.zeros((len(rates), len(rates)))
    for node, weight in zip(*leggauss(_NODES), strict=True):
        factors = np.cosh(rates) + slopes * node
        ratios = slopes / factors
        total += 2 * weight * (ratios.T * coefficients * factors.prod(axis=1)) @ ratios
    return total[np.triu_indices(len(rates), 1)]


def _shares(sizes: Floats) -> Floats:
    total = float(sizes.sum())
    return sizes / total if total else np.full(len(sizes), 1 / len(sizes))
