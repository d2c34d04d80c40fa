"""The settings of an explanation, which are checked before a model is loaded."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self, get_args

from whyword import defaults, methods
from whyword.errors import InputError, require_at_least, unknown
from whyword.methods import UserMethod
from whyword.methods.base import Method
from whyword.model.tokens import Long, check_long
from whyword.text.units import UnitKind


@dataclass(frozen=True)
class Settings:
    """How to explain a text. `of` checks the values without a model, so that a mistake is found early."""

    method: Method
    target: str | int | None
    unit: UnitKind | None  # None means a list's sentences, or a text's words
    long: Long
    seed: int
    against: str | int | None  # the label that the target is contrasted with
    interactions: int  # how many pairs of units to find
    is_default: bool  # whether no method was named, so that another may stand in
    by_sentence: bool = False  # whether each sentence of a generated answer gets a verdict, as a list's does

    @classmethod
    def of(
        cls,
        method: str | UserMethod | None,
        target: str | int | None,
        unit: Any,
        long: Any,
        seed: int,
        against: str | int | None = None,
        interactions: int | None = None,
    ) -> Self:
        if unit is not None and unit not in get_args(UnitKind):
            raise unknown("unit", unit, get_args(UnitKind))
        check_long(long)
        if isinstance(seed, bool) or not isinstance(seed, Integral):
            raise InputError(f"The seed must be a whole number, not {seed!r}.")
        require_at_least(0, **{"number of interactions": interactions})
        resolved = methods.resolve(defaults.METHOD if method is None else method)
        return cls(resolved, target, unit, long, int(seed), against, int(interactions or 0), method is None)
