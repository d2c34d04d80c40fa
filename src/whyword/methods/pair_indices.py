"""The Shapley interaction index of each pair of players in a game (Grabisch and Roubens 1999).

The index of i and j is a mean of v(S + i + j) - v(S + i) - v(S + j) + v(S) over the coalitions S of the other
players, in which every size of S has the same weight. Pairs are in the order of `np.triu_indices`.
"""

from collections.abc import Callable
from math import comb

import numpy as np
from numpy.random import Generator

from whyword.methods.coalitions import Floats, leverage_sample, regress
from whyword.methods.pair_fit import Prior, fitted_indices
from whyword.model.requests import Indices, Requests
from whyword.probe.coalition_table import Mask

Values = Callable[[Mask], Requests[Floats]]

# These were chosen on SST's dev split and on the first five of PolySHAP's sentiment games.
_FIRST_SHARE = 0.4  # of the budget, for the sample that favours no pair
_CONTEXTS = 1, 2, 4  # for each leading pair, in each further round
_ROUNDING = 1e-12  # as a share of the largest value


def interaction_indices(
    values: Values, wanted: Mask, n: int, budget: int, rng: Generator
) -> Requests[Floats]:
    """Returns the indices from at most `budget` coalitions. They are exact if that is all of them.

    A first sample finds the leading pairs among those `wanted`. Each further round tries fewer leaders in
    more coalitions, and the fit to all values so far ranks the pairs again.
    """
    if budget >= 1 << n:
        return exact_indices((yield from values(every_coalition(n))))
    # Each coalition runs with its complement, so only one of the two is listed.
    sample, weights = leverage_sample(n, int(budget * _FIRST_SHARE) - 2, rng)
    listed = np.vstack([np.ones(n, dtype=bool), sample[: len(sample) // 2]])
    direct, opposite = yield from _with_complements(values, listed)
    gains, even = np.append(direct[1:], opposite[1:]) - opposite[0], (direct + opposite) / 2
    shapley_values, _ = regress(sample, weights, gains, direct[0] - opposite[0])
    if np.ptp(even) <= _ROUNDING * np.abs(direct).max():  # the game is additive
        even = np.zeros_like(even)
    indices = fitted_indices(listed, even, Prior.of_players(np.abs(shapley_values)))
    pairs = np.transpose(np.triu_indices(n, 1))[wanted]
    for done, contexts in enumerate(_CONTEXTS if even.any() else ()):
        leaders = pairs[np.argsort(-np.abs(indices[wanted]), kind="stable")]
        room = (budget // 2 - len(listed)) // (len(_CONTEXTS) - done)
        if len(new := _around(leaders, contexts, listed, room, rng)):
            found = yield from _with_complements(values, new)
            listed, even = np.vstack([listed, new]), np.append(even, found.mean(axis=0))
        indices = fitted_indices(listed, even, Prior.of_pairs(indices, n))
    return indices


def every_coalition(n: int) -> Mask:
    """Returns all coalitions. Row k holds the players whose bits are set in k."""
    return (np.arange(1 << n)[:, None] >> np.arange(n) & 1).astype(bool)


def exact_indices(values: Floats) -> Floats:
    """Returns the indices from the values of `every_coalition`."""
    n = len(values).bit_length() - 1
    present = every_coalition(n)
    weights = np.array([1 / ((n - 1) * comb(n - 2, size)) for size in range(n - 1)])
    sizes, indices = present.sum(axis=1), []
    for i, j in zip(*np.triu_indices(n, 1), strict=True):
        s, one, other = np.flatnonzero(~present[:, i] & ~present[:, j]), 1 << i, 1 << j
        differences = values[s + one + other] - values[s + one] - values[s + other] + values[s]
        indices.append(weights[sizes[s]] @ differences)
    return np.where(np.abs(indices) > _ROUNDING * np.abs(values).max(), indices, 0.0)


def _with_complements(values: Values, coalitions: Mask) -> Requests[Floats]:
    return (yield from values(np.vstack([coalitions, ~coalitions]))).reshape(2, -1)


def _around(leaders: Indices, contexts: int, known: Mask, room: int, rng: Generator) -> Mask:
    """Returns at most `room` new coalitions: each leader's players in and out, among the same others.

    The numbers of others are spread evenly up to half of them. The complements have the larger numbers.
    """
    n = known.shape[1]
    seen = {row.tobytes() for row in (*known, *~known)}
    found: list[Mask] = []
    for i, j in leaders:
        for size in np.linspace(0, (n - 2) / 2, contexts, endpoint=False).round().astype(int):
            four = np.zeros((4, n), dtype=bool)
            four[:, rng.permutation(np.delete(np.arange(n), [i, j]))[:size]] = True
            four[[1, 3], i] = four[[2, 3], j] = True
            for row in four:
                if len(found) < room and row.tobytes() not in seen:
                    seen |= {row.tobytes(), (~row).tobytes()}
                    found.append(row)
        if len(found) >= room:
            break
    return np.array(found, dtype=bool).reshape(-1, n)
