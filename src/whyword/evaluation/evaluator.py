"""Explains and scores a group of `compare`'s instances together, so that they share passes and batches."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from whyword.attribution.explainer import Explainer
from whyword.attribution.settings import Settings
from whyword.errors import InputError, OutageError
from whyword.evaluation.intervals import Floats
from whyword.evaluation.saved_methods import SavedMethod, key_of
from whyword.evaluation.scoring import explain_instances, measure, scores_of
from whyword.evaluation.selection import Instance
from whyword.metrics.base import Metric, Variation
from whyword.metrics.case import Case
from whyword.metrics.faithfulness import Faithfulness
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.requests import Requests
from whyword.records.explanation import Explanation

_Varied = dict[tuple[str, Variation], Floats]  # by method, the scores that only the sanity metrics read


@dataclass
class Evaluated:
    """One instance's results as JSON, by method. `values` are then by metric, and `curves` by baseline."""

    scores: dict[str, list[float | None]] = field(default_factory=dict)  # None if the model never saw a unit
    cost: dict[str, dict[str, float]] = field(default_factory=dict)
    values: dict[str, dict[str, float]] = field(default_factory=dict)
    curves: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    warnings: list[tuple[str, str]] = field(default_factory=list)  # each a subject and a message
    failure: tuple[str, str] | None = None  # the reason why the instance is left out, and a message

    def add(self, method: str, explanation: Explanation, case: Case) -> None:
        self.scores[method] = [None if np.isnan(s) else s for s in scores_of(explanation, case).tolist()]
        self.cost[method], self.values[method], self.curves[method] = asdict(explanation.cost), {}, {}
        self.warnings += [
            (method, each) for each in explanation.warnings if each not in case.encoded.warnings
        ]


@dataclass
class Evaluator:
    classifier: Classifier
    live: Mapping[str, Settings]  # the methods to run, by name
    saved: Mapping[str, SavedMethod]
    metrics: Mapping[str, Metric]
    as_thesis: bool
    scramble: Callable[[Classifier, int], Classifier] = lambda model, seed: model.scrambled(seed)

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

    def evaluate(self, group: Sequence[Instance]) -> list[Evaluated]:
        """Returns a result for each instance. Work on an instance ends at its first failure."""
        results, left = {instance: Evaluated() for instance in group}, list(group)
        varied: dict[Instance, _Varied] = {instance: {} for instance in group}
        for name, variation, explainer in self._stages:
            explanations = explain_instances(explainer, left, variation)
            for instance, explanation in zip(left, explanations, strict=True):
                case, result = instance.case, results[instance]
                if explanation.error is not None:
                    result.failure = "method_failed", f"{name} on {case.example.id!r}. {explanation.error}"
                elif variation is None:
                    result.add(name, explanation, case)
                else:
                    varied[instance][name, variation] = scores_of(explanation, case)
            left = [instance for instance in left if not results[instance].failure]
        jobs = [self._measure(instance.case, results[instance], varied[instance]) for instance in left]
        for instance, (error, _) in zip(left, scheduler.run(self.classifier.engine, jobs), strict=True):
            if isinstance(error, OutageError):
                raise error
            if isinstance(error, InputError):
                results[instance].failure = "metric_failed", f"Example {instance.case.example.id!r}. {error}"
        for instance in group:
            instance.cache.clear()
            instance.case.probe.release()
        return list(results.values())

    def _measure(self, case: Case, result: Evaluated, varied: _Varied) -> Requests[None]:
        for name, saved in self.saved.items():
            result.add(name, saved.records[key_of(case)], case)
        by_method = {name: np.array(scores, dtype=np.float64) for name, scores in result.scores.items()}
        for title, metric in self.metrics.items():
            for name, scores in by_method.items() if metric.applies(case) else ():
                if not (metric.variation and name in self.saved):  # a saved method cannot be run again
                    rows = np.stack([scores, varied[name, metric.variation]]) if metric.variation else scores
                    value = yield from measure(title, metric, case, self.specs[name], rows, self.as_thesis)
                    result.values[name][title] = value
        for baseline, tracer in self.traced.items():
            for name, scores in by_method.items():
                result.curves[name][baseline] = (yield from tracer.curve(case, scores)).tolist()
        result.warnings += [("Examples", message) for message in case.probe.ledger.warnings]
