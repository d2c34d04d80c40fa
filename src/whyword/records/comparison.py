"""A comparison, and its JSON record (format 1)."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from whyword.errors import InputError
from whyword.records.explanation import FORMAT, checked

_ROW = {"method": str, "metric": str, "mean": (int, float), "low": (int, float, type(None)), "n": int}


@dataclass(frozen=True, kw_only=True)
class Comparison:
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
        """The JSON record."""
        own = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "extra"}
        return copy.deepcopy({"format": FORMAT, **own, **self.extra})

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Reads a JSON record back. Raises InputError, naming the key, if it is not a valid one."""
        rest = copy.deepcopy(dict(checked(record, "record", Mapping)))
        if (version := checked(rest.pop("format", None), "format", int)) != FORMAT:
            raise InputError(f"The record has format {version}, and this whyword reads {FORMAT}. Upgrade it.")
        own = {}
        for name, empty in cls(examples=0, rows=[]).to_dict().items():
            if name in rest or name in ("examples", "rows"):
                own[name] = checked(rest.pop(name, None), name, type(empty))
        for row in own["rows"]:
            for key, types in {**_ROW, "high": _ROW["low"]}.items():
                checked(checked(row, "rows", Mapping).get(key), key, types)
        return cls(**own, extra=rest)

    def __str__(self) -> str:
        from whyword.render.comparison.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from whyword.render.comparison.page import fragment

        return fragment(self)
