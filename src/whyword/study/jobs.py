"""A study's four stages, as jobs for any worker. Each returns shards: JSON results, named by their inputs."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whyword.attribution.explainer import Explainer
from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.errors import InputError
from whyword.evaluation.labels import match_labels, restore_spellings, with_label_columns
from whyword.evaluation.scoring import explain_instances, measure, scores_of
from whyword.evaluation.selection import Choice, Instance, Selector
from whyword.evaluation.verdict import RANDOM
from whyword.model import scheduler
from whyword.model.requests import Requests
from whyword.probe.cache import Cache
from whyword.records.explanation import Explanation
from whyword.records.files import TRAINING_RECORD, read_json_unless_damaged
from whyword.records.folders import TrainingRecord, fits
from whyword.runs.checkpoint import Checkpoint, load_in_job
from whyword.study.settings import StudySettings
from whyword.tasks.loading.api import load
from whyword.training.folder import train
from whyword.training.recipe import TrainingJob

Shards = dict[str, dict[str, Any]]  # by key


@dataclass(frozen=True)
class Train:
    key: str
    training: TrainingJob
    out: Path

    def __call__(self) -> Shards:
        if self._has_damaged_record():  # only a new training can give its scores again
            shutil.rmtree(self.out)
        record = train(self.training, self.out)
        digests = [load(self.out / f"epoch-{e['epoch']}", device="cpu").digest() for e in record["epochs"]]
        return {self.key: record | {"digests": digests}}

    def _has_damaged_record(self) -> bool:
        if not (self.out / TRAINING_RECORD).exists():
            return False
        record = read_json_unless_damaged(self.out / TRAINING_RECORD) or {}
        return "task" not in record or (bool(record.get("finished")) and not fits(TrainingRecord, record))


@dataclass(frozen=True)
class Select:
    key: str
    model: Checkpoint
    settings: StudySettings
    examples: Sequence[Example]
    labels: dict[str, str]
    limit: int | None
    seed: int  # of the order in which texts are drawn

    def __call__(self) -> Shards:
        classifier, tally = load_in_job(self.model), Tally()
        examples = with_label_columns(self.examples, classifier.head)
        examples = restore_spellings(examples, classifier.head, self.labels, tally)
        labels = match_labels(examples, classifier.head, self.labels, tally)
        settings = self.settings.for_method(RANDOM, self.seed)
        selector = Selector(classifier, settings, self.settings.as_thesis, labels, tally)
        instances = selector.select(examples, self.limit)
        chosen = [[each.document, each.case.target, each.case.label] for each in instances]
        return {self.key: {"instances": chosen, "skipped": tally.skipped, "warnings": tally.warnings()}}


@dataclass(frozen=True)
class _OnInstances:
    model: Checkpoint
    settings: StudySettings
    choices: Sequence[Choice]

    def _instances(self) -> list[Instance]:
        classifier, unit, long = load_in_job(self.model), self.settings.unit, self.settings.long
        vocabulary, encode = classifier.vocabulary(), classifier.task.encode
        return [Instance(c, encode(c.example, unit, long), vocabulary, Cache()) for c in self.choices]


@dataclass(frozen=True)
class Explain(_OnInstances):
    """Runs several settings of one method in one job, so that they share passes."""

    specs: dict[str, str]  # by key
    seed: int

    def __call__(self) -> Shards:
        instances = self._instances()
        return {key: self._shard(spec, instances) for key, spec in self.specs.items()}

    def _shard(self, spec: str, instances: list[Instance]) -> dict[str, Any]:
        try:
            explainer = Explainer(load_in_job(self.model), self.settings.for_method(spec, self.seed))
        except InputError as error:
            return {"impossible": str(error)}
        explanations = zip(explain_instances(explainer, instances), self.choices, strict=True)
        return {"records": [each.to_dict() | {"id": choice.example.id} for each, choice in explanations]}


@dataclass(frozen=True)
class Score(_OnInstances):
    """Scores several pairs of a method and a metric in one job, so that they share perturbed inputs.

    A shard has a value or None for each instance, and under "errors" the message of each that failed.
    """

    wanted: dict[str, tuple[list[dict[str, Any]], str]]  # by key: a method's records, and a metric's spec

    def __call__(self) -> Shards:
        shards: Shards = {key: {"values": [None] * len(self.choices)} for key in self.wanted}
        jobs = [self._measure(index, instance, shards) for index, instance in enumerate(self._instances())]
        for error, _ in scheduler.run(load_in_job(self.model).engine, jobs):
            if error is not None:
                raise error
        return shards

    def _measure(self, index: int, instance: Instance, shards: Shards) -> Requests[None]:
        case, as_thesis = instance.case, self.settings.as_thesis
        for key, (records, spec) in self.wanted.items():
            explanation, metric = Explanation.from_dict(records[index]), self.settings.metric(spec)
            if explanation.error is None and metric.applies(case):
                scores = scores_of(explanation, case)
                try:
                    value = yield from measure(spec, metric, case, explanation.method, scores, as_thesis)
                    shards[key]["values"][index] = value
                except InputError as error:
                    shards[key].setdefault("errors", {})[str(index)] = str(error)
