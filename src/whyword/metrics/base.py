"""The base classes of the metrics."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

from whyword.data.example import Example
from whyword.methods.coalitions import Floats
from whyword.metrics.case import Case
from whyword.model.requests import Requests
from whyword.specs import Configurable
from whyword.text.units import UnitKind

Kind = Literal["faithfulness", "ground_truth", "sanity", "other"]
Variation = Literal["target", "seed", "weights"]


class Metric(Configurable):
    """A metric's fields are its options. Its docstring's first line is its entry in `whyword metrics`."""

    kind: ClassVar[Kind]
    higher_is_better: ClassVar[bool] = True
    is_share: ClassVar[bool] = False  # whether each value is a part of a whole, and so lies from 0 to 1
    cost: ClassVar[str] = "no pass"
    needs: ClassVar[str] = ""  # what `applies` asks for, in words
    variation: ClassVar[Variation | None] = None

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    def applies(self, case: Case) -> bool:
        """Returns whether the case can be scored. It sees no method, so all get the same examples."""
        return True

    def with_defaults(self, examples: Sequence[Example], unit: UnitKind | None) -> Self:
        """Returns the metric with each `auto` option that depends on the data filled in."""
        return self

    def __call__(self, case: Case, scores: Floats) -> float | Requests[float]:
        """Measures one method's scores. With a `variation`, a second row has the scores under it."""
        raise NotImplementedError


class OfRanking(Metric):
    """A metric that judges the order of the units, and so needs more than one."""

    needs = "texts of two units or more"

    def applies(self, case: Case) -> bool:
        return case.players > 1
