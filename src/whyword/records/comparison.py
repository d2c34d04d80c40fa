"""A comparison, and its JSON record (format 1)."""

from dataclasses import dataclass, field
from typing import Any

from whyword.records.record import Record
from whyword.records.schemas import Number, Whole, checked


@dataclass(kw_only=True)
class _MeanOfMetric:
    """The keys that each of a comparison's rows needs."""

    method: str
    metric: str
    mean: Number
    low: Number | None = None
    high: Number | None = None
    n: Whole


@dataclass(frozen=True, kw_only=True)
class Comparison(Record):
    """Methods scored on the same examples. The attributes are the keys of the JSON record, as plain data.

    Attributes:
        examples: How many were scored.
        skipped: How many were not, by reason.
        rows: For each method and metric, the `mean`, its 95% interval from `low` to `high`, and `n`.
        cost: For each method, its mean `forward` and `backward` passes and `seconds` for one example.
        verdict: For "faithfulness" and "ground_truth", which method to trust.
        metrics: For each metric, its `kind` and whether `higher_is_better`.
        curves: For each baseline, the target's mean probability as the best-ranked units are removed.
        details: Each example with every method's scores.
        extra: Keys that format 1 does not define, so that reading and writing a record loses nothing.
    """

    kind = "comparison"
    keeps_values = True

    model: str = ""
    data: str = ""
    protocol: str = "default"
    seed: Whole = 0
    examples: Whole
    skipped: dict[str, int] = field(default_factory=dict)
    rows: list[dict[str, Any]]
    cost: dict[str, dict[str, Any]] = field(default_factory=dict)
    verdict: dict[str, dict[str, Any]] = field(default_factory=dict)
    metrics: dict[str, dict[str, Any]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    curves: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    details: list[dict[str, Any]] = field(default_factory=list, repr=False)
    extra: dict[str, Any] = field(default_factory=dict)

    def _check(self) -> None:
        checked(dict[str, list[_MeanOfMetric]], {"rows": self.rows})
