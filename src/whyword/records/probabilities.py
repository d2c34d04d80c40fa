"""Tells from a model's probabilities alone whether its labels exclude each other."""

import numpy as np
from numpy.typing import ArrayLike

_USUAL_ERROR, _LARGEST_ERROR = 0.05, 0.105  # of a sum of probabilities that were rounded


def are_exclusive(probabilities: ArrayLike) -> bool:
    """Returns whether the rows (rows, labels) are those of a model that gives exactly one label.

    Most rows must add up to 1. So must most of those in which no label or several reach one half, because
    only they would be read otherwise. No single row outweighs the rest.
    """
    rows = np.atleast_2d(probabilities)
    errors = np.abs(rows.sum(axis=1) - 1)
    fits = (errors <= _LARGEST_ERROR) & ((rows > 0.5).sum(axis=1) < 2)
    disputed = (rows >= 0.5).sum(axis=1) != 1
    return bool(np.median(errors) <= _USUAL_ERROR and 2 * fits[disputed].sum() >= disputed.sum())
