"""Evaluates groups of instances on a Dask cluster."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from whyword.attribution.settings import Settings
from whyword.errors import InputError
from whyword.evaluation.evaluator import Evaluator
from whyword.evaluation.result import Result
from whyword.evaluation.saved_methods import SavedMethod
from whyword.evaluation.selection import Choice, Instance
from whyword.evaluation.verdict import RANDOM
from whyword.metrics.base import Metric
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.probe.cache import Cache
from whyword.runs.checkpoint import Checkpoint, load_in_job
from whyword.runs.cluster import Failure, Pool

_scrambled = lru_cache(maxsize=1)(Classifier.scrambled)  # a worker keeps the copy for its next job


class WorkerError(InputError):
    """A job failed on the cluster."""


def evaluate_on(
    pool: Pool, model: Checkpoint, evaluator: Evaluator, groups: Sequence[Sequence[Instance]]
) -> Iterator[list[Result]]:
    """Yields each group's results, in order."""

    def job(group: Sequence[Instance]) -> _Job:
        cases = [instance.case for instance in group]
        choices = [Choice(i.document, i.case.example, i.case.target, i.case.label) for i in group]
        saved = {name: method.only_for(cases) for name, method in evaluator.saved.items()}
        return _Job(model, choices, evaluator.live, saved, evaluator.metrics, evaluator.as_thesis)

    for group, records in zip(groups, pool.run(map(job, groups)), strict=True):
        if isinstance(records, Failure):
            raise WorkerError(f"A worker failed. {records.message}")
        yield [Result.from_dict(*pair) for pair in zip(records, group, strict=True)]


@dataclass(frozen=True)
class _Job:
    model: Checkpoint
    choices: Sequence[Choice]
    live: Mapping[str, Settings]
    saved: Mapping[str, SavedMethod]
    metrics: Mapping[str, Metric]
    as_thesis: bool

    def __call__(self) -> list[dict[str, Any]]:
        classifier = load_in_job(self.model)
        evaluator = Evaluator(classifier, self.live, self.saved, self.metrics, self.as_thesis, _scrambled)
        return [result.to_dict() for result in evaluator.evaluate(self._instances(classifier))]

    def _instances(self, classifier: Classifier) -> list[Instance]:
        """Returns the instances as selection leaves them: predicted, and with one cache for each example."""
        settings, vocabulary = self.live[RANDOM], classifier.vocabulary()
        caches: dict[int, Cache] = defaultdict(Cache)
        instances = []
        for choice in self.choices:
            encoded = classifier.task.encode(choice.example, settings.unit, settings.long)
            instances.append(Instance(choice, encoded, vocabulary, caches[choice.document]))
        for outcome, _ in scheduler.run(classifier.engine, [i.case.probe.predict() for i in instances]):
            if isinstance(outcome, InputError):
                raise outcome
        return instances
