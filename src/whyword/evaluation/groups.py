"""Divides the instances into the groups that are evaluated together, and saved together."""

from collections.abc import Sequence

from whyword.evaluation.evaluator import Evaluator
from whyword.evaluation.selection import Instance
from whyword.metrics.base import Metric
from whyword.metrics.faithfulness import BINS, DecisionFlip, Faithfulness, LooCorrelation, NormalizedAopc
from whyword.runs.blocks import cut

_LARGEST_GROUP = 32
_TOKENS_IN_A_GROUP = 4096
# Work is tokens times passes. With less in a group, batches are part empty and the whole run slows down.
_WORK_ON_A_CPU, _WORK_ELSEWHERE = 2**17, 2**21


def groups(instances: Sequence[Instance], done: int, evaluator: Evaluator) -> list[list[Instance]]:
    """Returns the groups of the instances that are left after `done` others.

    Groups start small, for an early estimate of the time, and grow to fill batches. The slower the methods
    and the longer the texts, the smaller a group is, down to one instance.
    """
    most_work = _WORK_ON_A_CPU if evaluator.classifier.device.type == "cpu" else _WORK_ELSEWHERE
    work = {each: _tokens(each) * _expected_passes(evaluator, each.case.players) for each in instances}

    def ends_early(group: list[Instance], following: Instance, earlier: int) -> bool:
        is_full = len(group) >= min(done + earlier + 2, _LARGEST_GROUP)
        return is_full or sum(work[each] for each in (*group, following)) > most_work

    return list(cut(instances, _tokens, _TOKENS_IN_A_GROUP, ends_early))


def _tokens(instance: Instance) -> int:
    return len(instance.case.encoded.ids)


def _expected_passes(evaluator: Evaluator, units: int) -> float:
    """Estimates the passes of all methods and metrics for one instance."""
    explaining = sum(settings.method.expected_passes(units) for settings in evaluator.live.values())
    scoring = sum(_metric_passes(m, units, len(evaluator.specs)) for m in evaluator.metrics.values())
    return explaining * len(evaluator.variations) + scoring


def _metric_passes(metric: Metric, units: int, methods: int) -> int:
    match metric:
        case NormalizedAopc():
            return metric.beam * units**2
        case DecisionFlip():
            return methods * units
        case LooCorrelation():
            return units
        case Faithfulness():
            return methods * min(units, getattr(metric, "steps", len(BINS)))
    return 0
