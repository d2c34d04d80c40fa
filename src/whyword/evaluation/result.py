"""What the methods and metrics found for one instance, and the JSON form in which it is stored or sent."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from whyword.attribution.tally import Tally
from whyword.evaluation.intervals import Floats
from whyword.evaluation.selection import Instance
from whyword.metrics.base import Variation
from whyword.records.explanation import Cost


@dataclass
class Result:
    """One instance's results by method. `values` are then by metric, and `curves` by baseline."""

    instance: Instance
    scores: dict[str, Floats] = field(default_factory=dict)
    cost: dict[str, Cost] = field(default_factory=dict)
    values: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    curves: dict[str, dict[str, Floats]] = field(default_factory=lambda: defaultdict(dict))
    warnings: list[tuple[str, str]] = field(default_factory=list)  # each a subject and a message
    failure: tuple[str, str] | None = None  # the reason why the instance is left out, and a message
    # Only the sanity metrics read these scores, so they are not stored.
    varied: dict[str, dict[Variation, Floats]] = field(default_factory=lambda: defaultdict(dict))

    def count_in(self, tally: Tally) -> None:
        for subject, message in self.warnings:
            tally.warn(subject, message)
        if self.failure:
            tally.skip(*self.failure)

    def to_dict(self) -> dict[str, Any]:
        return {
            "document": self.instance.document,
            "target": self.instance.case.target,
            "scores": {method: listed_scores(scores) for method, scores in self.scores.items()},
            "cost": {method: asdict(cost) for method, cost in self.cost.items()},
            "values": dict(self.values),
            "curves": {m: {b: curve.tolist() for b, curve in own.items()} for m, own in self.curves.items()},
            "warnings": self.warnings,
            "failure": self.failure,
        }

    @classmethod
    def from_dict(cls, record: Mapping[str, Any], instance: Instance) -> Self:
        return cls(
            instance,
            {method: np.array(scores, dtype=np.float64) for method, scores in record["scores"].items()},
            {method: Cost(**cost) for method, cost in record["cost"].items()},
            defaultdict(dict, record["values"]),
            {m: {b: np.array(curve) for b, curve in own.items()} for m, own in record["curves"].items()},
            record["warnings"],
            record["failure"],
        )


def listed_scores(scores: Floats) -> list[float | None]:
    """Returns the scores as JSON holds them, with None for a unit that the model never saw."""
    return [None if np.isnan(score) else score for score in scores.tolist()]
