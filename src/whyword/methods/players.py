"""Ranks and groups players, which are the units or tokens that are removed as one, and shares out scores."""

from collections.abc import Collection, Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from whyword.methods.coalitions import Floats
from whyword.model.requests import Indices

CLEAR_SHARE = 0.2  # an effect is clear, and a score is strong, from this share of the text's largest


def places(scores: Floats) -> Indices:
    """Returns for each score how many rank above it. Ties go to the earlier, and NaN comes last."""
    return np.argsort(-scores, kind="stable").argsort()


def token_shares(owners: Indices, scores: Floats) -> Floats:
    """Divides each player's score equally among its tokens. `owners` holds each token's player, or -1."""
    return np.where(owners >= 0, (scores / np.bincount(owners[owners >= 0]))[owners], 0.0)


def rising_counts(wanted: Indices, players: int) -> Indices:
    """Returns how many players each copy of a text loses: as wanted, but always one more, and never all."""
    steps = np.arange(1, len(wanted) + 1)
    counts: Indices = steps + np.maximum.accumulate((wanted - steps).clip(min=0))
    return counts[counts < players]


def membership(groups: Sequence[Collection[int]], count: int) -> csr_array:
    """Returns a matrix (groups, count) with a 1 for each member of a group."""
    members, starts = np.fromiter(chain.from_iterable(groups), np.intp), np.cumsum([0, *map(len, groups)])
    return csr_array((np.ones(len(members)), members, starts), shape=(len(groups), count))
