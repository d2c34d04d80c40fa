"""A comparison as it is drawn: its sections of ranked methods, and their wording."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import regex
from rich.cells import cell_len

from whyword.records.comparison import Comparison
from whyword.render import glossary
from whyword.render.formatting import counted, printable
from whyword.traits import CLASSIFICATION, TASKS, Traits

TITLES = {
    "faithfulness": "Faithfulness",
    "ground_truth": "Agreement with ground truth",
    "sanity": "Sanity checks (not ranked)",
    "other": "Other metrics (not ranked)",
}
RANKED = ("faithfulness", "ground_truth")
BEST, TIED, CHEAPEST, CHANCE = "best", "tied", "cheapest", "not shown to beat random"
MISSING = "-"
COSTS = "Passes (forward plus backward runs of the model) and seconds are means for one example."
TIES = "Ties come from paired tests on the same examples, so overlapping intervals do not imply a tie."


@dataclass(frozen=True)
class Estimate:
    """A mean over `n` examples, with its 95% interval."""

    mean: float
    low: float | None = None
    high: float | None = None
    n: int | None = None

    @property
    def value(self) -> str:
        return _digits(self.mean)

    @property
    def interval(self) -> str:
        return "" if self.low is None or self.high is None else f"[{_digits(self.low)}, {_digits(self.high)}]"


@dataclass(frozen=True)
class Method:
    key: str  # as the record names it
    label: str
    spec: str
    signed: bool
    passes: float | None  # forward and backward together
    seconds: float | None

    @property
    def costs(self) -> tuple[str, str]:
        """Formats the passes and the seconds."""
        n, seconds = self.passes, self.seconds
        passes = MISSING if n is None else f"{n:,.0f}" if n >= 100 else f"{n:.3g}"
        return passes, MISSING if seconds is None else _digits(seconds)


@dataclass(frozen=True)
class Metric:
    key: str
    label: str
    spec: str
    kind: str
    higher_is_better: bool | None

    @property
    def direction(self) -> str:
        return glossary.direction(self.higher_is_better)


@dataclass(frozen=True)
class Row:
    method: Method
    score: Estimate | None
    marks: list[str]
    cells: list[Estimate | None]  # one for each metric of the section

    @property
    def leads(self) -> bool:
        return BEST in self.marks or TIED in self.marks


@dataclass(frozen=True)
class Section:
    """A table of the metrics of one kind. If the kind is ranked, the best method comes first."""

    kind: str
    summary: str
    averaged: list[str]  # the labels of the metrics behind the score
    n: int | None
    metrics: list[Metric]
    rows: list[Row]

    @property
    def title(self) -> str:
        return TITLES[self.kind]

    @property
    def ranking(self) -> list[Row]:
        return [row for row in self.rows if row.score]

    @property
    def has_costs(self) -> bool:
        return any(row.method.passes for row in self.ranking)

    @property
    def definitions(self) -> list[str]:
        return glossary.definitions([self.kind, *(metric.label for metric in self.metrics)])

    @property
    def scoring(self) -> str:
        over = "" if self.n is None else f", over {counted(self.n, 'example')}"
        lower = [m.label for m in self.metrics if m.higher_is_better is False and m.label in self.averaged]
        parts = [f"{label} (negated)" if label in lower else label for label in self.averaged]
        what = parts[0] if len(parts) == 1 else f"the mean of {', '.join(parts) or 'these metrics'}"
        return f"The score is {what}{over}. Higher is better."

    def count(self, column: int) -> str:
        """Says how many examples a metric's means were taken over."""
        counts = [cell.n for row in self.rows if (cell := row.cells[column]) and cell.n is not None]
        low, high = min(counts, default=0), max(counts, default=0)
        return f"n = {low:,}" if low == high else f"n = {low:,} to {high:,}"


@dataclass(frozen=True)
class Report:
    comparison: Comparison
    methods: list[Method]
    metrics: list[Metric]
    sections: list[Section]

    @property
    def facts(self) -> dict[str, str]:
        c = self.comparison
        reasons = "; ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in c.skipped.items() if n)
        facts = {
            "Model": c.model,
            "Data": c.data,
            "Scored": f"{counted(c.examples, 'example')}, protocol {c.protocol}, seed {c.seed}",
            "Skipped": reasons,
        }
        return {name: printable(fact) for name, fact in facts.items() if fact}

    @property
    def traits(self) -> Traits:
        """Those of the model's task, which only the examples record."""
        names = (str(detail.get("task")) for detail in self.comparison.details)
        return TASKS.get(next(names, ""), CLASSIFICATION)

    @property
    def in_order(self) -> list[Method]:
        """Returns the methods in the order of the first ranking."""
        ranked = [row.method for section in self.sections for row in section.ranking]
        return list(dict.fromkeys([*ranked, *self.methods]))

    @property
    def shortened(self) -> list[tuple[str, str]]:
        """Returns each label that leaves options out, with its full spec."""
        pairs = [(m.label, m.spec) for m in self.methods] + [(m.label, m.spec) for m in self.metrics]
        return [(label, spec) for label, spec in pairs if label != spec]


def verdict_in_words(verdict: Mapping[str, Any]) -> str:
    """Returns the summary. Release 0.1.0 claimed more than a test can show when no method won."""
    return printable(verdict.get("summary", "")).replace("No method beats", "No method is shown to beat")


def labels(specs: Iterable[str]) -> dict[str, str]:
    """Shortens each spec by leaving out the options that all specs of that name share."""
    families: dict[str, dict[str, list[str]]] = defaultdict(dict)
    short = {spec: spec for spec in specs}
    for spec in short:
        name, _, rest = spec.partition(":")
        if not rest or "=" in rest:  # `module:Name` has no options
            families[name][spec] = rest.split(",") if rest else []
    for name, family in families.items():
        for spec, options in family.items():
            differing = [item for item in options if any(item not in other for other in family.values())]
            short[spec] = f"{name}:{','.join(differing)}" if differing else name
    uses = Counter(short.values())
    return {spec: printable(label if uses[label] == 1 else spec) for spec, label in short.items()}


def wrapped(text: str, width: int) -> list[str]:
    """Breaks lines at spaces and between options. A name or a number is never cut, even if too long."""
    lines = [""]
    for word in regex.split(r"(?<= )|(?<=[:,])(?=\p{L})", text):
        if lines[-1].strip() and cell_len((lines[-1] + word).rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return [line.rstrip() for line in lines]


def finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def _digits(value: float) -> str:
    return f"{value:z.3f}" if abs(value) < 100 else f"{value:.0f}"
