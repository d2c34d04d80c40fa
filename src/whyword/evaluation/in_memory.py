"""Takes `compare`'s instances through the pipeline in memory, a few at a time, so that passes are shared."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from time import perf_counter

import numpy as np

from whyword.attribution.explainer import Explainer, Settings
from whyword.attribution.tally import Tally
from whyword.errors import InputError
from whyword.evaluation.intervals import Floats
from whyword.evaluation.saved_methods import SavedMethod
from whyword.evaluation.scoring import explain_instances, measure, scores_of
from whyword.evaluation.selection import Instance
from whyword.metrics.base import Metric, Variation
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
    """One instance's results by method. `values` are then by metric, and `curves` by baseline."""

    instance: Instance
    scores: dict[str, Floats] = field(default_factory=dict)
    varied: dict[str, dict[Variation, Floats]] = field(default_factory=lambda: defaultdict(dict))
    cost: dict[str, Cost] = field(default_factory=dict)
    values: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    curves: dict[str, dict[str, Floats]] = field(default_factory=lambda: defaultdict(dict))


@dataclass
class Evaluator:
    classifier: Classifier
    live: Mapping[str, Settings]  # the methods to run, by name
    saved: Mapping[str, SavedMethod]
    metrics: Mapping[str, Metric]
    as_thesis: bool
    tally: Tally

    def __post_init__(self) -> None:
        self._stages: list[tuple[str, Variation | None, Explainer]] = []
        for variation in dict.fromkeys([None, *(metric.variation for metric in self.metrics.values())]):
            seed = next(iter(self.live.values())).seed
            model = self.classifier.scrambled(seed) if variation == "weights" else self.classifier
            for name, settings in self.live.items():
                settings = replace(settings, seed=seed + 1) if variation == "seed" else settings
                self._stages.append((name, variation, Explainer(model, settings)))
        self.specs = {name: each.spec for name, each in self.saved.items()}
        self.specs |= {name: explainer.spec for name, _, explainer in self._stages}
        tracing = [m for m in self.metrics.values() if isinstance(m, Faithfulness) and m.fractions()]
        # For each baseline, the metric that reads the finest deletion curve.
        self.traced = {m.baseline: m for m in sorted(tracing, key=lambda metric: len(metric.fractions()))}

    def evaluate(self, instances: Sequence[Instance], progress: Progress | None) -> list[Result]:
        """Returns the results in order. An instance on which any method or metric fails is left out."""
        results: list[Result] = []
        done = 0
        seconds = np.full(len(self._stages) + 1, 1e-6)  # each stage's so far, to show progress in a group
        for group in _groups(instances):
            shares, pending = seconds.cumsum() / seconds.sum(), [Result(instance) for instance in group]
            for index, stage in enumerate([*self._stages, None]):
                began = perf_counter()
                pending = list(self._measured(pending) if stage is None else self._explained(pending, *stage))
                seconds[index] += perf_counter() - began
                if progress and (done or stage is None):
                    progress(done + len(group) * (1 if stage is None else shares[index]), len(instances))
            for instance in group:
                instance.cache.clear()
                instance.case.probe.release()
            results, done = results + pending, done + len(group)
        return results

    def _explained(
        self, results: list[Result], name: str, variation: Variation | None, explainer: Explainer
    ) -> Iterator[Result]:
        explanations = explain_instances(explainer, [result.instance for result in results], variation)
        for result, explanation in zip(results, explanations, strict=True):
            case = result.instance.case
            if explanation.error is not None:
                self.tally.skip("method_failed", f"{name} on {case.example.id!r}. {explanation.error}")
                continue
            if variation is None:
                self._keep(result, name, explanation)
            else:
                result.varied[name][variation] = scores_of(explanation, case)
            yield result

    def _keep(self, result: Result, name: str, explanation: Explanation) -> None:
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
            self._keep(result, name, explanation)
        for metric_name, metric in self.metrics.items():
            for name, scores in result.scores.items() if metric.applies(case) else ():
                if not (metric.variation and name in self.saved):  # a saved method cannot be run again
                    result.values[name][metric_name] = yield from measure(
                        metric_name,
                        metric,
                        case,
                        self.specs[name],
                        scores,
                        self.as_thesis,
                        result.varied[name],
                    )
        for baseline, tracer in self.traced.items():
            for name, scores in result.scores.items():
                result.curves[name][baseline] = yield from tracer.curve(case, scores, tracer.fractions())


def _groups(instances: Sequence[Instance]) -> Iterator[list[Instance]]:
    """Yields groups that start small, for an early estimate of the time, and grow to fill batches."""
    group: list[Instance] = []
    size, tokens = 2, 0
    for instance in instances:
        if len(group) >= size or tokens >= _TOKENS_IN_A_GROUP:
            yield group
            group, size, tokens = [], min(2 * size, _LARGEST_GROUP), 0
        group.append(instance)
        tokens += len(instance.case.encoded.ids)
    yield group
