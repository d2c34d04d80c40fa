"""A study's four stages, as jobs for any worker. Each gives shards: JSON, by the hash of its inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from typing import Any

from whyword import methods, metrics
from whyword.attribution.cluster import Checkpoint
from whyword.attribution.explainer import Explainer, Settings, timed
from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.errors import InputError
from whyword.evaluation import labels as label_matching
from whyword.evaluation.saved_methods import scores_of
from whyword.evaluation.scoring import averaged
from whyword.evaluation.selection import Selector
from whyword.metrics.base import Attribution, Metric
from whyword.metrics.case import Case
from whyword.model import scheduler
from whyword.model.requests import Requests
from whyword.probe.cache import Memo
from whyword.probe.multipart import probe_of
from whyword.records.explanation import Explanation
from whyword.study.design import plugin
from whyword.tasks.loading import load
from whyword.training.folder import train
from whyword.training.recipe import Task

Shards = dict[str, dict[str, Any]]
Item = tuple[
    Example, int, str | None
]  # with the target, and the data's name for it if the prediction is right


@dataclass(frozen=True)
class Manner:
    """What all of a study's jobs share."""

    as_thesis: bool
    unit: Any
    long: Any
    folder: Path  # of the study's file, where its own methods and metrics are

    def settings(self, spec: str, seed: int) -> Settings:
        return Settings.of(plugin(spec, methods.METHODS, self.folder), None, self.unit, self.long, seed)

    def metric(self, spec: str) -> Metric:
        return metrics.resolve(plugin(spec, metrics.METRICS, self.folder))


@dataclass(frozen=True)
class Train:
    key: str
    task: Task
    out: Path

    def __call__(self) -> Shards:
        record = train(self.task, self.out)
        digests = [load(self.out / f"epoch-{e['epoch']}", device="cpu").digest() for e in record["epochs"]]
        return {self.key: record | {"digests": digests}}


@dataclass(frozen=True)
class Predict:
    key: str
    model: Checkpoint
    manner: Manner
    examples: Sequence[Example]
    labels: dict[str, str]
    limit: int | None
    seed: int  # of the order in which texts are drawn

    def __call__(self) -> Shards:
        classifier, tally = self.model.load(), Tally()
        names = {label for example in self.examples for label in example.labels}
        labels = label_matching.match(names, classifier.head, self.labels) if classifier.head.decides else {}
        # The choice does not depend on the metrics.
        settings, any_metric = self.manner.settings("random", self.seed), [Metric()]
        selector = Selector(
            classifier, settings, self.manner.as_thesis, 0, labels, any_metric, lambda _: True, tally
        )
        chosen = [
            [i.document, i.case.target, i.case.label] for i in selector.select(self.examples, self.limit)
        ]
        return {self.key: {"instances": chosen, "skipped": tally.skipped, "warnings": tally.warnings()}}


@dataclass(frozen=True)
class _OnItems:
    model: Checkpoint
    manner: Manner
    items: Sequence[Item]

    def _cases(self) -> list[Case]:
        classifier, cases = self.model.load(), []
        vocabulary, unit, long = classifier.vocabulary(), self.manner.unit, self.manner.long
        for example, target, label in self.items:
            encoded = classifier.encoder(example.text, example.text_pair, unit, long, example.words)
            cases.append(
                Case(
                    example,
                    encoded,
                    probe_of(encoded, vocabulary, classifier.head, target, Memo()),
                    target,
                    label,
                )
            )
        return cases


@dataclass(frozen=True)
class Explain(_OnItems):
    """Several settings of a method at once, so that they share passes."""

    specs: dict[str, str]  # by key
    seed: int

    def __call__(self) -> Shards:
        cases = self._cases()
        memos = [Memo() for _ in cases]
        return {key: self._shard(spec, cases, memos) for key, spec in self.specs.items()}

    def _shard(self, spec: str, cases: list[Case], memos: list[Memo]) -> dict[str, Any]:
        classifier, records = self.model.load(), []
        try:
            explainer = Explainer(classifier, self.manner.settings(spec, self.seed))
        except InputError as error:
            return {"impossible": str(error)}
        jobs = [
            explainer.steps(c.example.text, c.example.text_pair, c.encoded, c.target, memo)
            for c, memo in zip(cases, memos, strict=True)
        ]
        for case, (result, seconds) in zip(cases, scheduler.run(classifier.engine, jobs), strict=True):
            explanation = (
                Explanation(error=str(result)) if isinstance(result, InputError) else timed(result, seconds)
            )
            records.append(explanation.to_dict() | {"id": case.example.id})
        return {"records": records}


@dataclass(frozen=True)
class Score(_OnItems):
    """All the missing pairs of a method and a metric at once, so that they share perturbed inputs."""

    wanted: dict[str, tuple[list[dict[str, Any]], str]]  # by key: a method's records, and a metric's spec

    def __call__(self) -> Shards:
        jobs, rows = [self._values(index, case) for index, case in enumerate(self._cases())], []
        for result, _ in scheduler.run(self.model.load().engine, jobs):
            if isinstance(result, InputError):
                raise result
            rows.append(result)
        return {key: {"values": [row[key] for row in rows]} for key in self.wanted}

    def _values(self, index: int, case: Case) -> Requests[dict[str, float | None]]:
        values: dict[str, float | None] = dict.fromkeys(self.wanted)
        for key, (records, spec) in self.wanted.items():
            explanation, metric = Explanation.from_dict(records[index]), self.manner.metric(spec)
            if explanation.error is None and metric.applies(case):
                scores = scores_of(explanation, case)
                if self.manner.as_thesis and metric.kind == "ground_truth":
                    scores = averaged(case, scores, explanation.method)
                values[key] = value = yield from metric(case, Attribution(scores))
                if not isfinite(value):
                    raise InputError(f"{spec} gave {value}. It must give a finite number.")
        return values
