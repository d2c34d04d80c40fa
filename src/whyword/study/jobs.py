"""A study's four stages, as jobs for any worker. Each returns a list of shards, which are JSON objects."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from whyword.attribution.explainer import Explainer
from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.errors import InputError
from whyword.evaluation.scoring import explain_instances, measure, scores_of
from whyword.evaluation.selection import Choice, Selector, instances_of
from whyword.evaluation.verdict import RANDOM
from whyword.metrics.case import Case
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.requests import Requests
from whyword.records.explanation import Explanation
from whyword.records.files import TRAINING_RECORD, read_json_unless_damaged
from whyword.records.folders import TrainingRecord, fits
from whyword.study.settings import StudySettings
from whyword.tasks.loading.api import load
from whyword.training import folder
from whyword.training.recipe import TrainingJob

Shard = dict[str, Any]


def train(training: TrainingJob, out: Path) -> list[Shard]:
    if (out / TRAINING_RECORD).exists():
        record = read_json_unless_damaged(out / TRAINING_RECORD) or {}
        if "task" not in record or (record.get("finished") and not fits(TrainingRecord, record)):
            shutil.rmtree(out)  # only a new training can give a damaged record's scores again
    record = folder.train(training, out)
    digests = [load(out / f"epoch-{each['epoch']}", device="cpu").digest() for each in record["epochs"]]
    return [record | {"digests": digests}]


def select(
    classifier: Classifier,
    settings: StudySettings,
    examples: Sequence[Example],
    labels: Mapping[str, str],
    limit: int | None,
    seed: int,
) -> list[Shard]:
    """`seed` decides the order in which texts are drawn."""
    tally = Tally()
    selector = Selector(classifier, settings.for_method(RANDOM, seed), settings.as_thesis, tally)
    choices = (instance.choice for instance in selector.select(examples, labels, limit))
    chosen = [[choice.document, choice.target, choice.label] for choice in choices]
    return [{"instances": chosen, "skipped": tally.skipped, "warnings": tally.warnings()}]


def explain(
    classifier: Classifier,
    settings: StudySettings,
    choices: Sequence[Choice],
    specs: Sequence[str],
    seed: int,
) -> list[Shard]:
    """Runs several settings of one method in one job, so that they share passes."""
    instances = instances_of(classifier, settings.for_method(RANDOM, seed), choices)

    def shard(spec: str) -> Shard:
        try:
            explainer = Explainer(classifier, settings.for_method(spec, seed))
        except InputError as error:
            return {"impossible": str(error)}
        explanations = zip(explain_instances(explainer, instances), choices, strict=True)
        return {"records": [each.to_dict() | {"id": choice.example.id} for each, choice in explanations]}

    return list(map(shard, specs))


def score(
    classifier: Classifier,
    settings: StudySettings,
    choices: Sequence[Choice],
    metrics: Sequence[Sequence[str]],
    *explained: Shard,
) -> list[Shard]:
    """Scores each of the `explained` shards by its list of `metrics`, so that all share perturbed inputs.

    A shard has a value or None for each instance, and under "errors" the message of each that failed.
    """
    instances = instances_of(classifier, settings.for_method(RANDOM, 0), choices)
    pairs = [
        (each["records"], spec) for each, specs in zip(explained, metrics, strict=True) for spec in specs
    ]
    shards: list[Shard] = [{"values": [None] * len(choices)} for _ in pairs]

    def measured(index: int, case: Case) -> Requests[None]:
        for shard, (records, spec) in zip(shards, pairs, strict=True):
            explanation, metric = Explanation.from_dict(records[index]), settings.metric(spec)
            if explanation.error is None and metric.applies(case):
                method, scores = explanation.method, scores_of(explanation, case)
                try:
                    value = yield from measure(spec, metric, case, method, scores, settings.as_thesis)
                    shard["values"][index] = value
                except InputError as error:
                    shard.setdefault("errors", {})[str(index)] = str(error)

    jobs = [measured(index, instance.case) for index, instance in enumerate(instances)]
    for error, _ in scheduler.run(classifier.engine, jobs):
        if error is not None:
            raise error
    return shards
