"""Samples of coalitions, and the regressions that turn their values into scores.

A coalition is a set of players that stay in the text. A sample is a boolean matrix (rows, players) with a
weight for each row. A sample for Shapley values never holds the empty or the full coalition.
"""

from collections.abc import Callable
from itertools import combinations
from math import comb

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.linalg import lstsq

from whyword.probe.coalition_table import Mask

Floats = NDArray[np.float64]

_CHUNK = 4096


def kernel_sample(n: int, rows: int, rng: Generator) -> tuple[Mask, Floats]:
    """Draws independent coalitions whose sizes follow the Shapley kernel (Lundberg and Lee 2017)."""
    sizes = np.arange(1, n)
    kernel = 1 / (sizes * (n - sizes))
    coalitions = np.zeros((rows, n), dtype=bool)
    for coalition in coalitions:
        coalition[rng.permutation(n)[: rng.choice(sizes, p=kernel / kernel.sum())]] = True
    return coalitions, np.ones(rows)


def lime_sample(n: int, rows: int, rng: Generator) -> tuple[Mask, Floats]:
    """Draws the whole text, then texts that lack 1 to n players, weighted by cosine distance from it.

    The kernel's width of 0.25 is that of the authors' text explainer (Ribeiro et al. 2016).
    """
    coalitions = np.ones((rows, n), dtype=bool)
    for coalition in coalitions[1:]:
        coalition[rng.permutation(n)[: rng.integers(1, n + 1)]] = False
    distances = 1 - np.sqrt(coalitions.mean(axis=1))
    return coalitions, np.exp(-((distances / 0.25) ** 2) / 2)


def leverage_sample(n: int, rows: int, rng: Generator) -> tuple[Mask, Floats]:
    """Draws distinct coalitions with their complements, equally many of each size (Musco and Witter 2025).

    The complements form the second half, in the same order. With 2^n - 2 rows or more, every coalition is
    drawn.
    """
    halves = [_distinct(n, size, pairs, rng) for size, pairs in _pairs_by_size(n, rows // 2, rng).items()]
    drawn = np.concatenate([np.zeros((0, n), dtype=bool), *halves])
    coalitions = np.concatenate([drawn, ~drawn])
    sizes = coalitions.sum(axis=1)
    return coalitions, 1 / (sizes * (n - sizes) * np.bincount(sizes)[sizes])


def _pairs_by_size(n: int, pairs: int, rng: Generator) -> dict[int, int]:
    """Returns how many pairs to draw of each smaller size. A size with few subsets passes its share on."""
    counts = {}
    sizes = list(range(1, n // 2 + 1))
    # A pair of the middle size gives two rows of that one size, so it has half a share.
    shares = np.array([1 if 2 * size == n else 2 for size in sizes])
    while sizes and _available(n, sizes[0]) * int(shares.sum()) <= pairs * int(shares[0]):
        size, shares = sizes.pop(0), shares[1:]
        counts[size] = _available(n, size)
        pairs -= counts[size]
    if sizes:
        # Systematic rounding keeps the total, and gives each size its exact share on average.
        edges = (pairs * np.cumsum([0, *shares]) + rng.integers(shares.sum())) // shares.sum()
        counts.update(zip(sizes, np.diff(edges).tolist(), strict=True))
    return counts


def _available(n: int, size: int) -> int:
    return comb(n, size) // 2 if 2 * size == n else comb(n, size)


def _distinct(n: int, size: int, count: int, rng: Generator) -> Mask:
    """Draws subsets without replacement, of which none is the complement of another."""
    # Of the middle size, only those without the last player: their complements are the rest.
    pool = n - 1 if 2 * size == n else n
    if 2 * count >= _available(n, size):
        every = list(combinations(range(pool), size))
        subsets = [every[index] for index in rng.permutation(len(every))[:count]]
    else:
        found: dict[tuple[int, ...], None] = {}
        while len(found) < count:
            found[tuple(sorted(rng.permutation(pool)[:size].tolist()))] = None
        subsets = list(found)
    coalitions = np.zeros((count, n), dtype=bool)
    for coalition, subset in zip(coalitions, subsets, strict=True):
        coalition[list(subset)] = True
    return coalitions


def regress(coalitions: Mask, weights: Floats, gains: Floats, total: float) -> tuple[Floats, bool]:
    """Returns the scores that add up to `total` and best fit each coalition's gain over the empty one.

    Also returns whether the sample determines them. If not, they are the nearest to an equal split.
    """
    n, fractions = coalitions.shape[1], coalitions.mean(axis=1)
    gram, right, slopes = _normal_equations(
        lambda rows: coalitions[rows] - fractions[rows, None], n, weights, gains - fractions * total
    )
    # Pivoted QR has no iteration. The default driver's SVD can fail to converge on a small sample's matrix.
    solution, _, rank, _ = lstsq(gram, right, cond=1e-11, lapack_driver="gelsy")
    return slopes(solution) + total / n, bool(rank >= n - 1)


def ridge(coalitions: Mask, weights: Floats, values: Floats) -> Floats:
    """Returns the slopes of a weighted linear fit with a free intercept and a ridge penalty of 1."""
    mean = np.einsum("r,rp->p", weights, coalitions) / weights.sum()
    gram, right, slopes = _normal_equations(lambda rows: coalitions[rows] - mean, len(mean), weights, values)
    gram[np.diag_indices_from(gram)] += 1
    return slopes(np.asarray(np.linalg.solve(gram, right), dtype=np.float64))


def _normal_equations(
    design: Callable[[slice], Floats], n: int, weights: Floats, targets: Floats
) -> tuple[Floats, Floats, Callable[[Floats], Floats]]:
    """Returns a weighted fit's matrix and right side, and the function from their solution to its slopes.

    There is one equation for each of the n players. If the design has fewer rows, there is one for each row.
    """
    if 0 < len(targets) < n:
        roots = np.sqrt(weights)
        scaled = design(slice(None))
        scaled *= roots[:, None]
        return scaled @ scaled.T, roots * targets, lambda solution: solution @ scaled
    gram, moments = np.zeros((n, n)), np.zeros(n)
    for start in range(0, len(targets), _CHUNK):
        rows = slice(start, start + _CHUNK)
        block = design(rows)
        weighted = block.T * weights[rows]
        gram += weighted @ block
        moments += weighted @ targets[rows]
    return gram, moments, lambda solution: solution
