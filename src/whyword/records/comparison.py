"""A comparison, and its JSON record (format 1)."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from whyword.records.record import Record
from whyword.records.schemas import Number, Whole, checked
from whyword.traits import CLASSIFICATION, TASKS, Traits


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

    @property
    def traits(self) -> Traits:
        """Those of the model's task, which only the examples record."""
        return TASKS.get(str(self.details[0].get("task")) if self.details else "", CLASSIFICATION)

    @property
    def all_rows(self) -> list[dict[str, Any]]:
        """`rows`, which hold the metrics that the user named, and the rows of those that a verdict added."""
        rows, named = list(self.rows), {row["metric"] for row in self.rows}
        for verdict in self.verdict.values():
            methods = [entry["method"] for entry in verdict.get("ranking", ())]
            for metric in verdict.get("metrics", ()):
                if metric not in named:
                    stored = [row for row in verdict.get("rows", ()) if row["metric"] == metric]
                    rows += stored or self._rows_from_details(metric, methods)
        return rows

    def _rows_from_details(self, metric: str, methods: list[str]) -> list[dict[str, Any]]:
        """Returns the means, without intervals, for a record of release 0.1.0. Its verdicts have no rows."""
        examples = [detail.get("metrics", {}) for detail in self.details]
        values = [[example.get(method, {}).get(metric) for method in methods] for example in examples]
        columns = zip(*(example for example in values if None not in example), strict=True)
        return [
            {"method": method, "metric": metric, "mean": fmean(column), "n": len(column)}
            for method, column in zip(methods, columns, strict=False)
        ]

    def _check(self) -> None:
        checked(dict[str, list[_MeanOfMetric]], {"rows": self.rows})
