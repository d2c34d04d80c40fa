"""The parts of a comparison beside its means and verdicts: costs, deletion curves and single examples."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from whyword.attribution.explainer import optional_keys
from whyword.evaluation.evaluator import Evaluated
from whyword.evaluation.selection import Instance
from whyword.evaluation.verdict import RANDOM
from whyword.metrics.faithfulness import Faithfulness
from whyword.metrics.ground_truth import keyword_mask
from whyword.model.classifier import Classifier
from whyword.records.method_specs import is_signed
from whyword.text.segments import input_keys


def cost(results: Collection[Evaluated], method: str, spec: str, is_saved: bool) -> dict[str, Any]:
    costs = [result.cost[method] for result in results]
    means = {key: float(np.mean([each[key] for each in costs])) for key in costs[0]}
    unknown = is_saved and not means["forward"]
    return {"spec": spec, "signed": is_signed(spec), **(dict.fromkeys(means) if unknown else means)}


def curves(
    results: Collection[Evaluated], methods: Sequence[str], traced: Mapping[Any, Faithfulness]
) -> dict[str, dict[str, Any]]:
    return {
        baseline: {
            "fractions": list(metric.fractions()),
            "methods": {m: np.mean([r.curves[m][baseline] for r in results], 0).tolist() for m in methods},
        }
        for baseline, metric in traced.items()
    }


def example(
    classifier: Classifier, instance: Instance, result: Evaluated, methods: Sequence[str]
) -> dict[str, Any]:
    case, head = instance.case, instance.case.probe.head
    planted = case.overlapping(case.example.planted) if case.example.planted else None
    truth = next((t for t in (planted, case.graded, case.marked, keyword_mask(case)) if t is not None), None)
    return {
        "id": case.example.id,
        **input_keys(case.example.segments),
        "target": head.labels[case.target],
        **optional_keys(classifier, case.encoded, instance.logits),
        "probability": float(head.probabilities(instance.logits)[case.target]),
        "units": [list(unit) for unit in case.encoded.units],
        "truth": None if truth is None else truth.astype(float).tolist(),
        "scores": {m: result.scores[m] for m in methods},
        "metrics": {method: result.values[method] for method in methods},
        "disagreement": _disagreement(
            [case.by_player(np.array(result.scores[m], float)) for m in methods if m != RANDOM]
        ),
    }


def _disagreement(scores: Sequence[Any]) -> float:
    """Returns 0 if all methods rank the units alike, up to 1 if they reverse each other."""
    ordered = [rankdata(each) for each in scores if np.ptp(each)]
    if len(ordered) < 2:
        return 0.0
    return float(np.clip((1 - np.corrcoef(ordered)[np.triu_indices(len(ordered), 1)].mean()) / 2, 0, 1))
