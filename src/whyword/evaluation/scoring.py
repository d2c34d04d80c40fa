"""The second and third stages: a method explains the instances, and metrics score its explanations."""

from collections.abc import Generator, Iterator, Sequence
from math import isfinite

import numpy as np

from whyword.attribution.explainer import Explainer
from whyword.errors import InputError, OutageError
from whyword.evaluation.intervals import Floats
from whyword.evaluation.selection import Instance
from whyword.metrics.base import Metric, Variation
from whyword.metrics.case import Case
from whyword.model.requests import Requests
from whyword.records.explanation import Explanation
from whyword.text.alignment import align
from whyword.text.units import Span


def explain_instances(
    explainer: Explainer, instances: Sequence[Instance], variation: Variation | None = None
) -> Iterator[Explanation]:
    """Yields an explanation or an error record for each instance. A sanity metric asks for a variation."""

    def job(instance: Instance) -> Requests[Explanation]:
        case, target = instance.case, instance.case.target
        cache = None if variation == "weights" else instance.cache
        if variation == "target":
            order = instance.logits.argsort(descending=True).tolist()
            target = next((other for other in order if other != target), target)
        return explainer.steps(case.example, case.encoded, target, cache)

    for result in explainer.run(map(job, instances)):
        if isinstance(result, OutageError):  # kept work must not hold it as the instance's failure
            raise result
        yield Explanation(error=str(result)) if isinstance(result, InputError) else result


def scores_of(explanation: Explanation, case: Case) -> Floats:
    """Returns a score for each of the case's units. Units that were cut otherwise share by characters."""
    spans = [Span(unit.segment, unit.start, unit.end) for unit in explanation.units]
    scores = np.array([unit.score for unit in explanation.units], dtype=np.float64)
    if tuple(spans) == case.encoded.units:
        return scores
    known = [None if np.isnan(score) else span for span, score in zip(spans, scores, strict=True)]
    alignment = align(known, case.encoded.units)
    # A unit that the model saw and the record leaves out scores zero.
    return np.where(case.encoded.alignment.seen, alignment.pool(np.nan_to_num(scores)), np.nan)


def measure(
    name: str, metric: Metric, case: Case, method: str, scores: Floats, as_thesis: bool
) -> Requests[float]:
    """Returns the metric's value for one method's scores, or raises InputError if it cannot be measured.

    For ground truth, the thesis averages a word's tokens. `random` has no token scores to average.
    """
    if as_thesis and metric.kind == "ground_truth" and method != "random":
        alignment = case.encoded.alignment
        scores = scores / np.bincount(alignment.unit, minlength=alignment.unit_count).clip(min=1)
    if isinstance(value := metric(case, scores), Generator):
        value = yield from value
    if not isfinite(value):
        raise InputError(f"{name} gave {value} for {method}. It must give a finite number.")
    return value
