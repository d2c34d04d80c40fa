"""A comparison as it is drawn: its tables of ranked methods, and their wording."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import regex
from rich.cells import cell_len

from whyword.records.comparison import Comparison
from whyword.records.method_specs import name_of
from whyword.render import glossary
from whyword.render.formatting import counted, printable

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


class Estimate:
    """A mean over `n` examples, with its 95% interval."""

    def __init__(self, entry: Mapping[str, Any]) -> None:
        self.mean: float = entry["mean"]
        self.low, self.high, self.n = finite(entry.get("low")), finite(entry.get("high")), entry.get("n")
        self.value, self.interval = _digits(self.mean), ""
        if self.low is not None and self.high is not None:
            self.interval = f"[{_digits(self.low)}, {_digits(self.high)}]"


class ComparedMethod:
    """`key` is the method's name in the record. `costs` holds its passes and its seconds, formatted."""

    def __init__(self, key: str, label: str, cost: Mapping[str, Any]) -> None:
        self.key, self.label, self.spec = key, label, printable(cost.get("spec") or key)
        self.signed, self.seconds = cost.get("signed", True), finite(cost.get("seconds"))
        forward, backward = cost.get("forward"), cost.get("backward") or 0
        self.passes = n = None if forward is None else finite(forward + backward)
        passes = MISSING if n is None else f"{n:,.0f}" if n >= 100 else f"{n:.3g}"
        self.costs = passes, MISSING if self.seconds is None else _digits(self.seconds)


class ComparedMetric:
    def __init__(self, key: str, label: str, about: Mapping[str, Any]) -> None:
        self.key, self.label, self.spec = key, label, printable(about.get("spec") or key)
        self.kind = about["kind"] if about.get("kind") in TITLES else "other"
        self.higher_is_better = about.get("higher_is_better")
        self.direction = glossary.DIRECTIONS[self.higher_is_better]


class Standing(NamedTuple):
    """A method's row in a table, with a cell for each of the table's metrics."""

    method: ComparedMethod
    score: Estimate | None
    marks: list[str]
    cells: list[Estimate | None]

    @property
    def leads(self) -> bool:
        return BEST in self.marks or TIED in self.marks


class Scoreboard:
    """A table of the metrics of one kind. If the kind is ranked, the best method comes first."""

    def __init__(self, report: "Report", kind: str) -> None:
        verdict = report.comparison.verdict.get(kind, {}) if kind in RANKED else {}
        self.title, self.summary = TITLES[kind], verdict_in_words(verdict)
        self.metrics = [metric for metric in report.metrics if metric.kind == kind]
        self.definitions = glossary.definitions([kind, *(metric.label for metric in self.metrics)])
        self.scoring = _scoring(verdict, report.metrics)
        scores = {entry["method"]: _estimate(entry) for entry in verdict.get("ranking", ())}
        places = {key: place for place, key in enumerate(scores)}
        self.rows: list[Standing] = []
        for method in sorted(report.methods, key=lambda method: places.get(method.key, len(places))):
            cells = [report.means.get((method.key, metric.key)) for metric in self.metrics]
            if (score := scores.get(method.key)) or any(cells):
                self.rows.append(Standing(method, score, marks_of(method.key, verdict), cells))
        self.ranking = [row for row in self.rows if row.score]
        self.has_costs = any(row.method.passes for row in self.ranking)

    def count(self, column: int) -> str:
        """Says how many examples a metric's means were taken over."""
        counts = [cell.n for row in self.rows if (cell := row.cells[column]) and cell.n is not None]
        low, high = min(counts, default=0), max(counts, default=0)
        return f"n = {low:,}" if low == high else f"n = {low:,} to {high:,}"


class Report:
    """A comparison, arranged for drawing.

    Attributes:
        in_order: The methods in the order of the first ranking.
        shortened: Each label that leaves options out, with its full spec.
    """

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.traits, rows = comparison, comparison.traits, comparison.all_rows
        self.means = {(row["method"], row["metric"]): _estimate(row) for row in rows}
        ranked = [entry for verdict in comparison.verdict.values() for entry in verdict.get("ranking", ())]
        names = labels([*(entry["method"] for entry in [*rows, *ranked]), *comparison.cost])
        self.methods = [ComparedMethod(key, names[key], comparison.cost.get(key, {})) for key in names]
        self.metrics = _metrics({row["metric"]: comparison.metrics.get(row["metric"], {}) for row in rows})
        self.sections = [each for kind in TITLES if (each := Scoreboard(self, kind)).rows or each.summary]
        leading = [row.method for section in self.sections for row in section.ranking]
        self.in_order = list(dict.fromkeys([*leading, *self.methods]))
        specs = [(m.label, m.spec) for m in self.methods] + [(m.label, m.spec) for m in self.metrics]
        self.shortened = [(label, spec) for label, spec in specs if label != spec]

    @property
    def facts(self) -> dict[str, str]:
        c = self.comparison
        facts = {
            "Model": c.model,
            "Data": c.data,
            "Scored": f"{counted(c.examples, 'example')}, protocol {c.protocol}, seed {c.seed}",
            "Skipped": "; ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in c.skipped.items() if n),
        }
        return {name: printable(fact) for name, fact in facts.items() if fact}


def _metrics(about: dict[str, dict[str, Any]]) -> list[ComparedMetric]:
    """Labels the metrics by their full specs, so that each of a metric's two baselines is named."""
    specs = {key: entry.get("spec") or key for key, entry in about.items()}
    short, families = labels(specs.values()), list(map(name_of, about))
    keys = sorted(about, key=lambda key: families.index(name_of(key)))
    return [ComparedMetric(key, short[specs[key]], about[key]) for key in keys]


def _estimate(entry: Mapping[str, Any]) -> Estimate | None:
    return None if finite(entry.get("mean")) is None else Estimate(entry)


def _scoring(verdict: Mapping[str, Any], metrics: list[ComparedMetric]) -> str:
    """Says which metrics a verdict's score is the mean of."""
    named = {m.key: m.label + " (negated)" * (m.higher_is_better is False) for m in metrics}
    judged = verdict.get("metrics", ())
    parts = [named[key] for key in named if key in judged] + [printable(k) for k in judged if k not in named]
    what = parts[0] if len(parts) == 1 else f"the mean of {', '.join(parts) or 'these metrics'}"
    over = "" if verdict.get("n") is None else f", over {counted(verdict['n'], 'example')}"
    return f"The score is {what}{over}. Higher is better."


def marks_of(method: str, verdict: Mapping[str, Any]) -> list[str]:
    marked = {
        BEST: [verdict.get("best")],
        TIED: verdict.get("tied", ()),
        CHEAPEST: [verdict.get("cheapest")],
        CHANCE: verdict.get("no_better_than_random", ()),
    }
    return [mark for mark, methods in marked.items() if method in methods]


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
