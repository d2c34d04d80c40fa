"""Arranges a comparison's record into sections of ranked methods."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from whyword.records.comparison import Comparison
from whyword.render.comparison import view
from whyword.render.comparison.view import Estimate, Method, Metric, Report, Row, Section, finite, labels
from whyword.render.formatting import printable


def build_report(comparison: Comparison) -> Report:
    ranked = [entry for verdict in comparison.verdict.values() for entry in verdict.get("ranking", ())]
    rows = all_rows(comparison)
    names = [*(entry["method"] for entry in [*rows, *ranked]), *comparison.cost]
    methods = [_method(key, label, comparison.cost.get(key, {})) for key, label in labels(names).items()]
    metrics = _metrics(comparison, [row["metric"] for row in rows])
    sections = [_section(comparison, rows, kind, methods, metrics) for kind in view.TITLES]
    return Report(comparison, methods, metrics, [s for s in sections if s.rows or s.summary])


def all_rows(comparison: Comparison) -> list[dict[str, Any]]:
    """Returns the record's `rows`, which hold the metrics that the user named, and those a verdict added."""
    rows = list(comparison.rows)
    named = {row["metric"] for row in rows}
    for verdict in comparison.verdict.values():
        methods = [entry["method"] for entry in verdict.get("ranking", ())]
        for metric in verdict.get("metrics", ()):
            if metric not in named:
                stored = [row for row in verdict.get("rows", ()) if row["metric"] == metric]
                rows += stored or _from_examples(comparison, metric, methods)
    return rows


def _from_examples(comparison: Comparison, metric: str, methods: list[str]) -> list[dict[str, Any]]:
    """Returns the means for a record of release 0.1.0, whose verdicts have no rows. They lack intervals."""
    values = [
        [detail.get("metrics", {}).get(method, {}).get(metric) for method in methods]
        for detail in comparison.details
    ]
    complete = [example for example in values if None not in example]
    return [
        {"method": method, "metric": metric, "mean": fmean(each), "low": None, "high": None, "n": len(each)}
        for method, each in zip(methods, zip(*complete, strict=True), strict=False)
    ]


def _metrics(comparison: Comparison, keys: list[str]) -> list[Metric]:
    """Labels the metrics by their full specs, so that each of a metric's two baselines is named."""
    about = {key: comparison.metrics.get(key, {}) for key in keys}
    specs = {key: entry.get("spec") or key for key, entry in about.items()}
    short, families = labels(specs.values()), [key.partition(":")[0] for key in about]
    metrics = []
    for key in sorted(about, key=lambda key: families.index(key.partition(":")[0])):
        entry, spec = about[key], specs[key]
        kind = entry["kind"] if entry.get("kind") in view.TITLES else "other"
        metrics.append(Metric(key, short[spec], printable(spec), kind, entry.get("higher_is_better")))
    return metrics


def _method(key: str, label: str, cost: Mapping[str, Any]) -> Method:
    passes = None if cost.get("forward") is None else cost["forward"] + (cost.get("backward") or 0)
    spec = printable(cost.get("spec") or key)
    return Method(key, label, spec, cost.get("signed", True), finite(passes), finite(cost.get("seconds")))


def _section(
    comparison: Comparison,
    means: list[dict[str, Any]],
    kind: str,
    methods: list[Method],
    all_metrics: list[Metric],
) -> Section:
    verdict = comparison.verdict.get(kind, {}) if kind in view.RANKED else {}
    metrics = [metric for metric in all_metrics if metric.kind == kind]
    cells = {(row["method"], row["metric"]): _estimate(row) for row in means}
    scores = {entry["method"]: _estimate(entry) for entry in verdict.get("ranking", ())}
    places = {key: place for place, key in enumerate(scores)}
    marked = {
        view.BEST: [verdict.get("best")],
        view.TIED: verdict.get("tied", ()),
        view.CHEAPEST: [verdict.get("cheapest")],
        view.CHANCE: verdict.get("no_better_than_random", ()),
    }
    rows = [
        Row(
            method,
            scores.get(method.key),
            [mark for mark, keys in marked.items() if method.key in keys],
            [cells.get((method.key, metric.key)) for metric in metrics],
        )
        for method in sorted(methods, key=lambda method: places.get(method.key, len(places)))
    ]
    short = {metric.key: metric.label for metric in all_metrics}
    judged = verdict.get("metrics", ())
    averaged = [label for key, label in short.items() if key in judged]
    averaged += [printable(key) for key in judged if key not in short]
    shown = [row for row in rows if row.score or any(row.cells)]
    return Section(kind, view.verdict_in_words(verdict), averaged, verdict.get("n"), metrics, shown)


def _estimate(entry: Mapping[str, Any]) -> Estimate | None:
    if (mean := finite(entry.get("mean"))) is None:
        return None
    return Estimate(mean, finite(entry.get("low")), finite(entry.get("high")), entry.get("n"))
