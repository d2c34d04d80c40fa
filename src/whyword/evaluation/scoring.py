"""Runs every method and metric on the chosen instances, a few at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isfinite
from time import perf_counter

import numpy as np

from whyword import methods
from whyword.attribution.explainer import Explainer, Settings, timed
from whyword.attribution.tally import Tally
from whyword.errors import InputError
from whyword.evaluation.intervals import Floats
from whyword.evaluation.saved_methods import Saved, scores_of
from whyword.evaluation.selection import Instance
from whyword.metrics.base import Attribution, Metric, Variation
from whyword.metrics.case import Case
from whyword.metrics.faithfulness import Faithfulness
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.requests import Requests
from whyword.records.explanation import Cost, Explanation

Progress = Callable[[float, int], None]  # examples done, examples in all

_LARGEST_GROUP = 32
_TOKENS_IN_A_GROUP = 4096


@dataclass
class Result:
    """One instance. Every dictionary is by method."""

    instance: Instance
    scores: dict[str, Floats] = field(default_factory=dict)
    varied: dict[str, dict[Variation, Floats]] = field(default_factory=lambda: defaultdict(dict))
    cost: dict[str, Cost] = field(default_factory=dict)
    values: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))  # then by metric
    curves: dict[str, dict[str, Floats]] = field(
        default_factory=lambda: defaultdict(dict)
    )  # then by baseline


@dataclass
class Scorer:
    classifier: Classifier
    live: Mapping[str, Settings]
    saved: Mapping[str, Saved]
    metrics: Mapping[str, Metric]
    averages_pieces: bool
    tally: Tally

    def __post_init__(self) -> None:
        self._stages: list[tuple[str, Variation | None, Classifier, Explainer]] = []
        for variation in dict.fromkeys([None, *(metric.variation for metric in self.metrics.values())]):
            seed = next(iter(self.live.values())).seed
            model = self.classifier.scrambled(seed) if variation == "weights" else self.classifier
            for name, settings in self.live.items():
                settings = replace(settings, seed=seed + 1) if variation == "seed" else settings
                self._stages.append((name, variation, model, Explainer(model, settings)))
        tracing = [m for m in self.metrics.values() if isinstance(m, Faithfulness) and m.fractions()]
        # For each baseline, the metric that reads the finest deletion curve.
        self.traced = {m.baseline: m for m in sorted(tracing, key=lambda metric: len(metric.fractions()))}

    def score(self, instances: Sequence[Instance], progress: Progress | None) -> list[Result]:
        """Those that every method and metric could handle, in order."""
        results: list[Result] = []
        done = 0
        seconds = np.full(len(self._stages) + 1, 1e-6)  # of each stage so far, to tell how far a group is
        for group in _groups(instances):
            shares, pending = seconds.cumsum() / seconds.sum(), [Result(instance) for instance in group]
            for index, stage in enumerate([*self._stages, None]):
                began = perf_counter()
                pending = list(self._measured(pending) if stage is None else self._explained(pending, *stage))
                seconds[index] += perf_counter() - began
                if progress and (done or stage is None):
                    progress(done + len(group) * (1 if stage is None else shares[index]), len(instances))
            for instance in group:
                instance.memo.forget()
                instance.case.probe.release()
            results, done = results + pending, done + len(group)
        return results

    def _explained(
        self,
        results: list[Result],
        name: str,
        variation: Variation | None,
        model: Classifier,
        explainer: Explainer,
    ) -> Iterator[Result]:
        def job(instance: Instance) -> Requests[Explanation]:
            case, memo = instance.case, instance.memo
            target = case.target
            if variation == "target":
                order = instance.logits.argsort(descending=True).tolist()
                target = next((other for other in order if other != target), target)
            texts = case.example.text, case.example.text_pair
            return explainer.steps(*texts, case.encoded, target, None if variation == "weights" else memo)

        outcomes = scheduler.run(model.engine, [job(result.instance) for result in results])
        for result, (outcome, seconds) in zip(results, outcomes, strict=True):
            case = result.instance.case
            if isinstance(outcome, InputError):
                self.tally.skip("method_failed", f"{name} on example {case.example.id!r}. {outcome}")
                continue
            if variation is None:
                self._take(result, name, timed(outcome, seconds))
            else:
                result.varied[name][variation] = scores_of(outcome, case)
            yield result

    def _take(self, result: Result, name: str, explanation: Explanation) -> None:
        case = result.instance.case
        result.scores[name], result.cost[name] = scores_of(explanation, case), explanation.cost
        for message in explanation.warnings:
            if message not in case.encoded.warnings:
                self.tally.warn(name, message)

    def _measured(self, results: list[Result]) -> Iterator[Result]:
        outcomes = scheduler.run(self.classifier.engine, [self._measure(result) for result in results])
        for result, (outcome, _) in zip(results, outcomes, strict=True):
            case = result.instance.case
            if isinstance(outcome, InputError):
                self.tally.skip("metric_failed", f"Example {case.example.id!r}. {outcome}")
                continue
            for message in case.probe.warnings:
                self.tally.warn("Examples", message)
            yield result

    def _measure(self, result: Result) -> Requests[None]:
        case = result.instance.case
        for name, saved in self.saved.items():
            explanation = saved.of(case)
            assert explanation is not None
            self._take(result, name, explanation)
        for metric_name, metric in self.metrics.items():
            for name, scores in result.scores.items() if metric.applies(case) else ():
                if metric.variation and name in self.saved:
                    continue  # a record cannot be run again
                if metric.kind == "ground_truth":
                    scores = self._for_ground_truth(name, case, scores)
                value = yield from metric(case, Attribution(scores, result.varied[name]))
                if not isfinite(value):
                    raise InputError(f"{metric_name} gave {value} for {name}. It must give a finite number.")
                result.values[name][metric_name] = value
        for baseline, tracer in self.traced.items():
            for name, scores in result.scores.items():
                result.curves[name][baseline] = yield from tracer.curve(case, scores, tracer.fractions())

    def _for_ground_truth(self, name: str, case: Case, scores: Floats) -> Floats:
        spec = self.saved[name].spec if name in self.saved else methods.spec_of(self.live[name].method)
        return averaged(case, scores, spec) if self.averages_pieces else scores


def averaged(case: Case, scores: Floats, spec: str) -> Floats:
    """The mean of each unit's pieces in place of their sum. `random` draws for whole units."""
    alignment = case.encoded.alignment
    means: Floats = scores / np.bincount(alignment.unit, minlength=alignment.unit_count).clip(min=1)
    return scores if spec == "random" else means


def _groups(instances: Sequence[Instance]) -> Iterator[list[Instance]]:
    """Small at first, so that there is soon a time to estimate from. Then large enough to fill batches."""
    group: list[Instance] = []
    size, tokens = 2, 0
    for instance in instances:
        if len(group) >= size or tokens >= _TOKENS_IN_A_GROUP:
            yield group
            group, size, tokens = [], min(2 * size, _LARGEST_GROUP), 0
        group.append(instance)
        tokens += len(instance.case.encoded.ids)
    yield group
