"""From each instance's results to the parts of a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.stats import rankdata

from whyword.evaluation.scoring import Result
from whyword.evaluation.verdict import RANDOM, estimates, judge, unmeasured
from whyword.metrics.base import Metric
from whyword.metrics.faithfulness import Faithfulness
from whyword.metrics.ground_truth import keyword_mask
from whyword.records.method_specs import is_signed

_UNMEASURED = {
    "faithfulness": "Not measured. Name a metric of faithfulness, such as comprehensiveness.",
    "ground_truth": "Not measured. It takes rationales, word values or keywords, and a metric for them.",
}


def rows(
    results: Sequence[Result], methods: Sequence[str], metrics: Sequence[str], seed: int
) -> list[dict[str, Any]]:
    found = []
    for metric in metrics:
        if scored := [result for result in results if metric in result.values[RANDOM]]:
            names = [method for method in methods if metric in scored[0].values[method]]
            values = np.array([[result.values[name][metric] for name in names] for result in scored])
            found += [
                {"method": row["method"], "metric": metric, **row, "n": len(scored)}
                for row in estimates(names, values, _documents(scored), seed)
            ]
    return sorted(found, key=lambda row: methods.index(row["method"]))


def cost(results: Sequence[Result], spec: str, method: str, is_saved: bool) -> dict[str, Any]:
    costs = [asdict(result.cost[method]) for result in results]
    means = {key: float(np.mean([each[key] for each in costs])) for key in costs[0]}
    unknown = is_saved and not means["forward"]
    return {"spec": spec, "signed": is_signed(spec), **(dict.fromkeys(means) if unknown else means)}


def verdicts(
    results: Sequence[Result],
    metrics: Mapping[str, Metric],
    costs: Mapping[str, Mapping[str, Any]],
    seed: int,
) -> dict[str, dict[str, Any]]:
    """Each kind's score is the mean of its metrics, with those negated where lower is better."""
    passes = {m: None if c["forward"] is None else c["forward"] + c["backward"] for m, c in costs.items()}
    found = {}
    for kind, excuse in _UNMEASURED.items():
        signs = {name: 1 if m.higher_is_better else -1 for name, m in metrics.items() if m.kind == kind}
        scored = [result for result in results if signs.keys() & result.values[RANDOM].keys()]
        values = [
            [
                np.mean([signs[name] * v for name, v in result.values[method].items() if name in signs])
                for method in costs
            ]
            for result in scored
        ]
        used = [name for name in signs if any(name in result.values[RANDOM] for result in scored)]
        found[kind] = (
            judge(passes, np.array(values), _documents(scored), seed) | {"metrics": used}
            if scored
            else unmeasured(excuse)
        )
    return found


def curves(
    results: Sequence[Result], methods: Sequence[str], traced: Mapping[Any, Faithfulness]
) -> dict[str, dict[str, Any]]:
    return {
        baseline: {
            "fractions": list(metric.fractions()),
            "methods": {
                m: np.mean([r.curves[m][baseline] for r in results], axis=0).tolist() for m in methods
            },
        }
        for baseline, metric in traced.items()
    }


def detail(result: Result, methods: Sequence[str]) -> dict[str, Any]:
    case, head = result.instance.case, result.instance.case.probe.head
    planted = case.overlapping(case.example.planted) if case.example.planted else None
    truth = next((t for t in (planted, case.graded, case.marked, keyword_mask(case)) if t is not None), None)
    return {
        "id": case.example.id,
        "text": case.example.text,
        "text_pair": case.example.text_pair,
        "target": head.labels[case.target],
        "probability": float(head.probabilities(result.instance.logits)[case.target]),
        "units": [list(unit) for unit in case.encoded.units],
        "truth": None if truth is None else truth.astype(float).tolist(),
        "scores": {m: [None if np.isnan(s) else s for s in result.scores[m].tolist()] for m in methods},
        "metrics": {method: result.values[method] for method in methods},
        "disagreement": _disagreement([case.by_player(result.scores[m]) for m in methods if m != RANDOM]),
    }


def _disagreement(scores: Sequence[Any]) -> float:
    """From 0 where all methods rank the units alike, to 1 where they reverse each other."""
    ordered = [rankdata(each) for each in scores if np.ptp(each)]
    if len(ordered) < 2:
        return 0.0
    return float(np.clip((1 - np.corrcoef(ordered)[np.triu_indices(len(ordered), 1)].mean()) / 2, 0, 1))


def _documents(results: Sequence[Result]) -> Any:
    return np.array([result.instance.document for result in results])
