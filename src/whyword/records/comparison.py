"""A comparison, and its JSON record (format 1)."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from whyword.defaults import FORMAT
from whyword.records.display import Displayed


@dataclass(frozen=True, kw_only=True)
class Comparison(Displayed):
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

    model: str = ""
    data: str = ""
    protocol: str = "default"
    seed: int = 0
    examples: int
    skipped: dict[str, int] = field(default_factory=dict)
    rows: list[dict[str, Any]]
    cost: dict[str, dict[str, Any]] = field(default_factory=dict)
    verdict: dict[str, dict[str, Any]] = field(default_factory=dict)
    metrics: dict[str, dict[str, Any]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    curves: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    details: list[dict[str, Any]] = field(default_factory=list, repr=False)
    extra: dict[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """Returns the JSON record."""
        own = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "extra"}
        return copy.deepcopy({"format": FORMAT, **own, **self.extra})

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Reads a JSON record back. Raises InputError, naming the key, if it is not a valid one."""
        from whyword.records.schemas import ComparisonSchema, checked

        extra = checked(ComparisonSchema, record).model_extra or {}
        own = {key: value for key, value in record.items() if key != "format" and key not in extra}
        return cls(**copy.deepcopy(own), extra=copy.deepcopy(extra))
