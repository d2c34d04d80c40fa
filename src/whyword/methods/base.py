"""The base class of the methods, their result, and the options that several of them have."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from whyword.model.requests import Requests
from whyword.model.task import Capability
from whyword.probe.function import Probe
from whyword.specs import Between, Configurable
from whyword.traits import Traits

ACCEPTABLE_GAP = 0.05

GRADIENTS: frozenset[Capability] = frozenset({"gradients"})
ATTENTION: frozenset[Capability] = frozenset({"attention"})

Auto = Literal["auto"]
MOST_SAMPLES = 2**20
Samples = Annotated[int, Between(1, MOST_SAMPLES)]


@dataclass(frozen=True)
class Scores:
    """One score for each token, the template's included, or else for each unit.

    `effects` holds for each token the effect of deleting its unit, or NaN where no deletion was run.
    `extra` holds further keys for the explanation's record.
    """

    values: Tensor | NDArray[np.float64]
    gap: float | None = None
    per: Literal["token", "unit"] = "token"
    effects: NDArray[np.float64] | None = None
    extra: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Passes:
    """What a method costs for one text. A pass is one row through the model.

    The forward and backward passes are repeated for each of `per`, which is an option's name or "unit".
    """

    forward: int = 0
    backward: int = 0
    per: str | None = None
    extra_forward: int = 0
    note: str = ""

    def __str__(self) -> str:
        counts = [f"{n} {way}" for way, n in [("forward", self.forward), ("backward", self.backward)] if n]
        text = f"{' and '.join(counts) or 'no'} pass{'es' * ((self.backward or self.forward) > 1)}"
        if self.per:
            text += " for each unit" if self.per == "unit" else f" for each of `{self.per}`"
        if self.extra_forward:
            text += f", and {self.extra_forward} more forward"
        return f"{text}; {self.note}" if self.note else text


class Method(Configurable):
    """A method's fields are its options. Its docstring's first line is its entry in `whyword methods`.

    Attributes:
        requirements: What the model must offer.
        cost: The passes that it takes.
        stream: Methods with the same stream draw the same random numbers. By default each has its own.
        derives_from_lrp: Whether the patent notice applies.
        one_pass: Whether it runs one pass at the text itself, and draws no random number.
        predicts: Whether its first pass gives the prediction, so that the target need not be known before.
        has_target: Whether its scores depend on which label is explained.
    """

    requirements: ClassVar[frozenset[Capability]] = frozenset({"values"})
    cost: ClassVar[Passes] = Passes()
    stream: ClassVar[str | None] = None
    derives_from_lrp: ClassVar[bool] = False
    one_pass: ClassVar[bool] = False
    predicts: ClassVar[bool] = False
    has_target: ClassVar[bool] = True

    def unmet_requirements(self, offered: frozenset[Capability]) -> frozenset[Capability]:
        return self.requirements - offered

    def compatibility_check(self) -> "Method | None":
        """For a method that looks inside the model, returns a cheap one that fails on the same models."""
        return None

    def for_task(self, traits: Traits) -> Self:
        """Returns the method with each `auto` option that depends only on the model's task filled in."""
        return self

    def with_defaults(self, probe: Probe) -> Self:
        """Returns the method with each `auto` option that depends on the model or the text filled in."""
        return self

    def expected_passes(self, units: float) -> float:
        """Returns the forward plus backward passes for a text, with any `auto` option at its usual size."""
        return (self.cost.forward + self.cost.backward) * self._repeats(units) + self.cost.extra_forward

    def _repeats(self, units: float) -> float:
        per = self.cost.per
        return 1 if per is None else units if per == "unit" else float(getattr(self, per))

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        raise NotImplementedError


def completeness_gap(total: float, at_text: float, at_baseline: float) -> float:
    """Returns by how much the scores' total misses the change in the output, as a share of that change.

    A difference below a ten-thousandth of the outputs is mostly rounding, so that is the least divisor.
    """
    difference = at_text - at_baseline
    divisor = max(abs(difference), 1e-4 * max(abs(at_text), abs(at_baseline)), 1e-30)
    return float(abs(total - difference) / divisor)
