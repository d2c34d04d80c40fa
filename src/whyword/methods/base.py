"""What every method shares: its shape, its result and its common options."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from whyword.model.requests import Requests
from whyword.probe.function import Probe
from whyword.specs import Between

ACCEPTABLE_GAP = 0.05
PATENT_NOTICE = (
    "According to the README of LXT, its authors' library, layer-wise relevance propagation is patented and "
    "free only for personal and scientific use."
)

Auto = Literal["auto"]
MOST_SAMPLES = 2**20
Samples = Annotated[int, Between(1, MOST_SAMPLES)]


@dataclass(frozen=True)
class Scores:
    """One score for each token, the template's included, or else for each unit."""

    values: Tensor | NDArray[np.float64]
    gap: float | None = None
    per: Literal["token", "unit"] = "token"


@dataclass(frozen=True)
class Method:
    """A method's fields are its options. Its docstring's first line is its entry in `whyword methods`."""

    cost: ClassVar[str]
    # Methods that name one stream draw the same random numbers. By default each has its own.
    stream: ClassVar[str | None] = None
    derives_from_lrp: ClassVar[bool] = False
    # One pass at the text itself, and no random number.
    one_pass: ClassVar[bool] = False

    @property
    def predicts(self) -> bool:
        """Whether it draws no random number, and its first pass can give the prediction."""
        return self.one_pass

    def rehearsal(self) -> "Method | None":
        """For a method that looks inside the model: a cheap one that fails on the same models."""
        return None

    def settled(self, probe: Probe) -> Self:
        """The method with every option that depends on the model or the text filled in, for the record."""
        return self

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        raise NotImplementedError


def completeness_gap(total: float, at_text: float, at_baseline: float) -> float:
    """The share of the output difference that the scores' total misses.

    A difference below a ten-thousandth of the outputs is mostly rounding, so that is the least divisor.
    """
    difference = at_text - at_baseline
    divisor = max(abs(difference), 1e-4 * max(abs(at_text), abs(at_baseline)), 1e-30)
    return float(abs(total - difference) / divisor)
