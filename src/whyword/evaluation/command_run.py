"""Runs the comparison of a command line, here or on a cluster, into an output that can be resumed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from whyword.attribution.settings import Settings
from whyword.data import shortcuts
from whyword.data.example import Dataset
from whyword.errors import InputError
from whyword.evaluation.comparison_run import ComparisonRun
from whyword.evaluation.evaluator import Evaluated, Evaluator
from whyword.evaluation.plan import Plan
from whyword.evaluation.saved_methods import SavedMethod, key_of
from whyword.evaluation.selection import Choice, Instance, instances_of
from whyword.evaluation.verdict import RANDOM
from whyword.metrics import spec_of
from whyword.metrics.base import Metric
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.records.comparison import Comparison
from whyword.records.explanation import Explanation
from whyword.runs import rechecks
from whyword.runs.checkpoint import Checkpoint
from whyword.runs.fingerprints import fingerprint, fingerprint_examples
from whyword.runs.runner import Runner
from whyword.runs.work_file import WorkFile

# What an Evaluator is made of, apart from its model.
_Lineup = tuple[Mapping[str, Settings], Mapping[str, SavedMethod], Mapping[str, Metric], bool]

# A worker keeps the copy for its next job.
_scrambled = lru_cache(maxsize=1)(lambda model, seed: model.scrambled(seed))


def run_comparison(
    runner: Runner,
    model: Checkpoint,
    data: Dataset,
    plan: Plan,
    records: Sequence[Explanation] | None,
    shortcut: str | None,
) -> Comparison:
    """Returns the comparison, after saving it. With an output, each group is on disk before it is counted."""
    work, settings = WorkFile(runner), plan.settings
    model, classifier = runner.load(model)
    spans = [example.answer_span for example in data.examples]
    work.resume(
        lambda: {
            "model": model.digest,
            "set of examples": [fingerprint_examples(data.examples), fingerprint(spans)],
            "set of saved explanations": records and fingerprint(list(map(_fingerprint_record, records))),
            "list of methods": plan.methods and list(plan.methods),
            "list of metrics": plan.metrics and list(plan.metrics),
            "--protocol": plan.protocol,
            "--limit": plan.limit,
            "--min-words": plan.min_words,
            "--labels": plan.labels,
            "--shortcut": shortcut,
            "--unit": settings.unit or (None if any(each.is_list for each in data.examples) else "word"),
            "--long": settings.long or classifier.task.long,
            "--seed": settings.seed,
        }
    )
    examples = data.examples
    if shortcut is not None:
        examples = shortcuts.planted(examples, classifier.labels, shortcut, settings.seed % 2**63)
    run = ComparisonRun(classifier, replace(data, examples=examples), plan, records)
    return work.finish(partial(_finish, run, model, work))


def _finish(run: ComparisonRun, model: Checkpoint, work: WorkFile) -> Comparison:
    evaluator, runner = run.evaluator, work.runner
    if model.is_object:
        now = {instance.choice.document: _sketch(instance) for instance in run.instances}
        pairs = ((kept["sketch"], now.get(kept["document"])) for kept in work.kept.values())
        rechecks.require_unchanged(evaluator.classifier, pairs)
    # Work is not used if another version of whyword defined its methods or its units differently.
    specs = fingerprint([evaluator.specs, {name: spec_of(each) for name, each in evaluator.metrics.items()}])
    keys = {
        i: f"{i.choice.document} {i.case.target} {len(i.case.encoded.units)} {specs}" for i in run.instances
    }
    run.results = {i: Evaluated(**work.kept[key]["result"]) for i, key in keys.items() if key in work.kept}
    groups = run.groups_left()
    jobs = (
        partial(evaluator.evaluate, group) if runner.is_inline else _job_for_worker(model, evaluator, group)
        for group in groups
    )
    finished = runner.run(jobs, lambda: len(run.results), len(run.instances))
    for results, group in zip(finished, groups, strict=True):
        run.results.update(zip(group, results, strict=True))
        work.keep({keys[instance]: _to_keep(instance, run.results[instance]) for instance in group})
    if all(result.failure for result in run.results.values()):
        work.discard()  # there is nothing to resume, and other settings should not be refused
    return run.comparison()


def _to_keep(instance: Instance, result: Evaluated) -> dict[str, Any]:
    return {"document": instance.choice.document, "sketch": _sketch(instance), "result": vars(result)}


def _sketch(instance: Instance) -> float:
    return rechecks.sketch(instance.case.encoded.head.probabilities(instance.logits).tolist())


def _job_for_worker(
    model: Checkpoint, evaluator: Evaluator, group: Sequence[Instance]
) -> Callable[[], list[Evaluated]]:
    """Returns a job that holds only the group's choices and their saved explanations."""
    keys = [key_of(each.case) for each in group]
    saved = {
        n: SavedMethod(m.spec, {key: m.records[key] for key in keys}) for n, m in evaluator.saved.items()
    }
    lineup = evaluator.live, saved, evaluator.metrics, evaluator.as_thesis
    return partial(model.call, _on_worker, [each.choice for each in group], lineup)


def _on_worker(classifier: Classifier, choices: Sequence[Choice], lineup: _Lineup) -> list[Evaluated]:
    """Evaluates the instances as selection leaves them: predicted, and with one cache for each example."""
    evaluator = Evaluator(classifier, *lineup, _scrambled)
    group = instances_of(classifier, evaluator.live[RANDOM], choices, share_caches=True)
    for outcome, _ in scheduler.run(classifier.engine, [each.case.probe.predict() for each in group]):
        if isinstance(outcome, InputError):
            raise outcome
    return evaluator.evaluate(group)


def _fingerprint_record(record: Explanation) -> str:
    units = [(unit.segment, unit.start, unit.end, unit.score) for unit in record.units]
    passes = record.cost.forward, record.cost.backward
    return fingerprint([record.texts, record.method, record.target, units, passes, record.warnings])
