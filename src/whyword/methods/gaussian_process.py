"""Shapley values of a Gaussian process that is fitted to a paired sample of coalitions.

A coalition is written as signs s, with +1 for a player that is present and -1 for one that is absent.
Shapley values depend only on a game's odd part, (v(s) - v(-s)) / 2. Its prior has the covariance

    k(s, t) = sinh(c Σ r_i s_i t_i) / sinh(c) + λ Σ s_i t_i / n.

The first term holds the interactions. A larger rate c lets more players take part in one, and the relevances
r, which sum to 1, concentrate them on the strong players. The second term is an additive game.
"""

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax

from whyword.methods.coalitions import Floats
from whyword.probe.coalition_table import Mask

_RATES = 1.5, 3.0, 6.0
_ADDITIVE_VARIANCES = 0.0, 1.0, 30.0, 1000.0
_RELEVANCE_FLOOR = 0.3  # as a share of the mean size of a score
_JITTER = 1e-8
_NODES = 32


def nonlinear_fit(coalitions: Mask, gains: Floats, total: float, linear: Floats) -> Floats:
    """Returns the fit's Shapley values, averaged over a grid of c and λ by their marginal likelihood.

    The second half of `coalitions` holds the complements of the first. `gains` and `total` are the values of
    those and of the full coalition, less that of the empty one. `linear` holds the linear fit's scores.
    """
    n, pairs = len(linear), len(coalitions) // 2
    signs = np.vstack([np.ones(n), np.where(coalitions[:pairs], 1.0, -1.0)])
    odd = np.append(total, gains[:pairs] - gains[pairs:]) / 2
    scale = np.abs(odd).max()
    if scale == 0 or np.allclose(coalitions @ linear, gains, rtol=0, atol=1e-9 * scale):
        return linear  # It reproduces every sample, so there is no interaction to fit.

    relevance = np.abs(linear) + _RELEVANCE_FLOOR * np.abs(linear).mean() + 1e-6 * scale
    relevance /= relevance.sum()
    additive = signs @ signs.T / n
    scores, log_likelihoods = [], []
    for rate in _RATES:
        interactions = np.sinh((signs * rate * relevance) @ signs.T) / np.sinh(rate)
        interaction_scores = kernel_shapley_values(signs, rate * relevance) / np.sinh(rate)
        for variance in _ADDITIVE_VARIANCES:
            coefficients, log_likelihood = condition(interactions + variance * additive, odd / scale)
            scores.append(coefficients @ (interaction_scores + variance * 2 * signs / n))
            log_likelihoods.append(log_likelihood)
    mean: Floats = scale * softmax(log_likelihoods) @ np.array(scores)
    return mean + (total - float(mean.sum())) / n  # The jitter leaves a tiny remainder.


def kernel_shapley_values(signs: Floats, rates: Floats) -> Floats:
    """Returns the Shapley values of the game s -> sinh(Σ rates_i s_i t_i), for each row t of `signs`.

    That game is the odd part of the product of cosh(rates_i) + sinh(rates_i) t_i s_i, so both have the same
    values. Player i's is the integral of the product's slope in s_i along s = (u, ..., u), from u = -1 to 1.
    The quadrature is exact for 64 players. For more, its error is below rounding while Σ rates is at most 6.
    """
    slopes = np.sinh(rates) * signs
    values = np.zeros_like(slopes)
    for node, weight in zip(*leggauss(_NODES), strict=True):
        factors = np.cosh(rates) + slopes * node
        values += weight * slopes * factors.prod(axis=1, keepdims=True) / factors
    return values


def condition(covariance: Floats, observed: Floats) -> tuple[Floats, float]:
    """Returns the posterior mean's coefficients, and the log likelihood at the best scale, up to a constant.

    Overwrites `covariance`.
    """
    covariance[np.diag_indices_from(covariance)] += _JITTER
    factor = cho_factor(covariance.T, overwrite_a=True)  # LAPACK takes the transpose without a copy.
    coefficients = cho_solve(factor, observed)
    log_determinant = 2 * np.log(np.diag(factor[0])).sum()
    return coefficients, -(len(observed) * np.log(coefficients @ observed) + log_determinant) / 2
