"""Finds out whether a model that is a Python object still answers as it did before a run was stopped.

A digest of the weights does not cover a model's code, and a function has no weights at all.
"""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from whyword.errors import InputError
from whyword.model.classifier import Classifier
from whyword.runs.journal import CannotResumeError

T = TypeVar("T")

ROWS = 32  # that are asked again
_TOLERANCE, _TOLERANCE_IN_HALF_PRECISION = 0.01, 0.25  # in log-odds


class ChangedModelError(CannotResumeError):
    """The model does not give the numbers that a stopped run has kept."""


def spread(items: Sequence[T], most: int) -> list[T]:
    """Returns some of the items, from all over. An even step could miss every row of one label."""
    chosen = np.random.default_rng(0).permutation(len(items))[:most]
    return [items[index] for index in sorted(chosen.tolist())]


def sketch(probabilities: Iterable[float]) -> float:
    """Returns one number that changes if any of a row's probabilities, or raw scores, does."""
    values = np.array(list(probabilities))
    clipped = values.clip(1e-300, 1 - 1e-9)
    weights = (-1.0) ** np.arange(len(values)) * (1 + np.arange(len(values)) * 0.618 % 1) / 2
    return float(weights @ (np.log(clipped) - np.log1p(-clipped) + values))


def require_unchanged(classifier: Classifier, pairs: Iterable[tuple[Any, Any]]) -> None:
    """Compares the numbers that a run kept with those of now. An error stands for a text that failed now."""
    errors, pairs = [], list(pairs)
    for before, now in pairs:
        if isinstance(now, InputError):
            errors.append(now)
            continue
        old, new = (np.array(each, dtype=float) for each in (before, now))
        tolerance = _TOLERANCE_IN_HALF_PRECISION if classifier.is_half_precision else _TOLERANCE
        if old.shape != new.shape or not np.allclose(old, new, rtol=0, atol=tolerance, equal_nan=True):
            cause = f"The model {classifier.name!r} is not shown to answer as it did when this run began"
            raise ChangedModelError(f"{cause}, so the run cannot resume", "Restore the model")
    if 2 * len(errors) > len(pairs):  # an outage must not cost the finished work, even with --overwrite
        raise InputError(f"{errors[0]} The finished work is kept, and the same command resumes it.")
