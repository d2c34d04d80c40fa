"""Gathers a comparison's mean for each method and metric, with every metric that a verdict rests on."""

from statistics import fmean
from typing import Any

from whyword.records.comparison import Comparison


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
        {"method": method, "metric": metric, "mean": fmean(own), "low": None, "high": None, "n": len(own)}
        for method, own in zip(methods, zip(*complete, strict=True), strict=False)
    ]
