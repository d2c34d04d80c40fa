"""Explains and scores a group of `compare`'s instances together, so that they share passes and batches."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from whyword.attribution.explainer import Explainer
from whyword.attribution.settings import Settings
from whyword.errors import InputError
from whyword.evaluation.result import Result
from whyword.evaluation.saved_methods import SavedMethod
from whyword.evaluation.scoring import explain_instances, measure, scores_of
from whyword.evaluation.selection import Instance
from whyword.metrics.base import Metric, Variation
from whyword.metrics.faithfulness import Faithfulness
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.requests import Requests
from whyword.records.explanation import Explanation


@dataclass
class Evaluator:
    classifier: Classifier
    live: Mapping[str, Settings]  # the methods to run, by name
    saved: Mapping[str, SavedMethod]
    metrics: Mapping[str, Metric]
    as_thesis: bool
    scramble: Callable[[Classifier, int], Classifier] = Classifier.scrambled

    def __post_init__(self) -> None:
        self._stages: list[tuple[str, Variation | None, Explainer]] = []
        self.variations = list(dict.fromkeys([None, *(m.variation for m in self.metrics.values())]))
        for variation in self.variations:
            seed = next(iter(self.live.values())).seed
            model = self.scramble(self.classifier, seed) if variation == "weights" else self.classifier
            for name, settings in self.live.items():
                settings = replace(settings, seed=seed + 1) if variation == "seed" else settings
                self._stages.append((name, variation, Explainer(model, settings)))
        self.specs = {name: each.spec for name, each in self.saved.items()}
        self.specs |= {name: explainer.spec for name, _, explainer in self._stages}
        tracing = [m for m in self.metrics.values() if isinstance(m, Faithfulness) and m.fractions()]
        # For each baseline, the metric that reads the finest deletion curve.
        self.traced = {m.baseline: m for m in sorted(tracing, key=lambda metric: len(metric.fractions()))}

    def evaluate(self, group: Sequence[Instance]) -> list[Result]:
        """Returns a result for each instance. Work on an instance ends at its first failure."""
        results = [Result(instance) for instance in group]
        for stage in self._stages:
            self._explain([result for result in results if not result.failure], *stage)
        self._score([result for result in results if not result.failure])
        for instance in group:
            instance.cache.clear()
            instance.case.probe.release()
        return results

    def _explain(
        self, results: list[Result], name: str, variation: Variation | None, explainer: Explainer
    ) -> None:
        explanations = explain_instances(explainer, [result.instance for result in results], variation)
        for result, explanation in zip(results, explanations, strict=True):
            case = result.instance.case
            if explanation.error is not None:
                result.failure = "method_failed", f"{name} on {case.example.id!r}. {explanation.error}"
            elif variation is None:
                self._keep(result, name, explanation)
            else:
                result.varied[name][variation] = scores_of(explanation, case)

    def _keep(self, result: Result, name: str, explanation: Explanation) -> None:
        case = result.instance.case
        result.scores[name], result.cost[name] = scores_of(explanation, case), explanation.cost
        result.warnings += [
            (name, each) for each in explanation.warnings if each not in case.encoded.warnings
        ]

    def _score(self, results: list[Result]) -> None:
        outcomes = scheduler.run(self.classifier.engine, [self._measure(result) for result in results])
        for result, (outcome, _) in zip(results, outcomes, strict=True):
            case = result.instance.case
            if isinstance(outcome, InputError):
                result.failure = "metric_failed", f"Example {case.example.id!r}. {outcome}"
            else:
                result.warnings += [("Examples", message) for message in case.probe.warnings]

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
