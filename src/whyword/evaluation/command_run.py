"""Runs the comparison of a command line, here or on a cluster, into an output that can be resumed."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from whyword.data import shortcuts
from whyword.data.corpora.queries import ExampleWithQuery
from whyword.data.example import Dataset, Example
from whyword.errors import InputError, first_line
from whyword.evaluation.comparison_run import ComparisonRun
from whyword.evaluation.plan import Plan
from whyword.evaluation.result import Result
from whyword.evaluation.workers import WorkerError, evaluate_on
from whyword.model.tokens import Long
from whyword.records.audit import Audit
from whyword.records.comparison import Comparison
from whyword.records.explanation import Explanation
from whyword.render.output import save
from whyword.runs import cluster, rechecks, work_file
from whyword.runs.checkpoint import Checkpoint

Progress = Callable[[int, int], None]  # examples done, examples in all


@dataclass(frozen=True)
class CommandRun:
    model: Checkpoint
    data: Dataset
    plan: Plan
    records: Sequence[Explanation] | None
    shortcut: str | None
    workers: int | None
    scheduler: str | None

    def finish(self, output: Path | None, overwrite: bool, progress: Progress) -> Comparison:
        """Returns the comparison, after saving it to the output if there is one.

        `progress` is called first with the number of examples that were resumed, and then after each group.
        With an output, a group is on disk by then.
        """
        with ExitStack() as stack:
            work = None if output is None else stack.enter_context(work_file.beside(output))
            if work and not overwrite:
                work.require_journal()
            classifier, data = self.model.load(), self.data
            if self.shortcut is not None:
                seed = self.plan.settings.seed % 2**63
                planted = shortcuts.planted(data.examples, classifier.labels, self.shortcut, seed)
                data = replace(data, examples=planted)
            digest = classifier.digest() if work or self._on_cluster else ""
            if work:
                work.start(self._described(digest, classifier.task.long), overwrite)
            run = ComparisonRun(classifier, data, self.plan, self.records)
            if work and self.model.is_object:
                try:
                    rechecks.require_unchanged(classifier, work.sketches(run.instances))
                except rechecks.ChangedModelError:
                    if not overwrite:
                        raise
                    work.start_again()
            if work:
                run.results |= work.results(run.instances, run.specs)
            progress(len(run.results), len(run.instances))
            try:
                for results in self._evaluate(run, digest, stack):
                    if work:
                        work.add(results, run.specs)
                    run.add(results)
                    progress(len(run.results), len(run.instances))
            except WorkerError as error:
                raise InputError(
                    f"{error} Run the same command {'to resume' if work else 'again'}."
                ) from error
            if work and all(result.failure for result in run.results.values()):
                work.discard()  # there is nothing to resume, and other settings should not be refused
            comparison = run.comparison()
            if work and output:
                save_keeping_work(comparison, output, overwrite)
                work.discard()
            return comparison

    @property
    def _on_cluster(self) -> bool:
        return self.workers is not None or self.scheduler is not None

    def _evaluate(self, run: ComparisonRun, digest: str, stack: ExitStack) -> Iterator[list[Result]]:
        groups = run.groups_left()
        if not (groups and self._on_cluster):
            return map(run.evaluator.evaluate, groups)
        pool = stack.enter_context(cluster.pool(self.workers, self.scheduler))
        return evaluate_on(pool, replace(self.model, digest=digest), run.evaluator, groups)

    def _described(self, model_digest: str, default_long: Long) -> dict[str, str]:
        """Returns what decides the results, under the names that an error gives to whatever differs.

        Journals store this, so a change to a name or a value would keep older runs from resuming.
        """
        plan, settings = self.plan, self.plan.settings
        described = {
            "model": model_digest,
            "set of examples": _digest(_example_parts(self.data.examples)),
            "set of saved explanations": self.records and _digest(map(_record_parts, self.records)),
            "list of methods": plan.methods and list(plan.methods),
            "list of metrics": plan.metrics and list(plan.metrics),
            "--protocol": plan.protocol,
            "--limit": plan.limit,
            "--min-words": plan.min_words,
            "--labels": sorted(plan.labels.items()),
            "--shortcut": self.shortcut,
            "--unit": settings.unit,
            "--long": settings.long or default_long,
            "--seed": settings.seed,
        }
        return {key: v if isinstance(v, str) else json.dumps(v) for key, v in described.items()}


def save_keeping_work(result: Comparison | Audit, output: Path, overwrite: bool) -> None:
    try:
        save(result, output, overwrite=overwrite)
    except InputError as error:
        # The usual advice is to choose another name, but under that name the work would not be found.
        if isinstance(cause := error.__cause__, OSError):
            problem = f"Cannot write {str(output)!r}: {cause.strerror or first_line(cause)}."
        else:
            problem = f"{str(output)!r} cannot be written, or another file has taken its place."
        raise InputError(f"{problem} The work is kept. Fix that, and run the same command.") from error


def _example_parts(examples: Sequence[Example]) -> Iterator[object]:
    for e in examples:
        yield e.id, e.text, e.text_pair, e.labels, e.rationale, e.words, e.word_values, e.planted
        if (e.answer, e.focus) != (None, None):
            yield e.answer, e.focus
        if isinstance(e, ExampleWithQuery) and e.answer_span:
            yield e.answer_span
    for keywords in dict.fromkeys(example.keywords for example in examples):
        if keywords:
            yield keywords.language, {label: sorted(stems) for label, stems in keywords.by_label.items()}


def _record_parts(record: Explanation) -> object:
    units = [(unit.segment, unit.start, unit.end, unit.score) for unit in record.units]
    passes = record.cost.forward, record.cost.backward
    return record.text, record.text_pair, record.method, record.target, units, passes, record.warnings


def _digest(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(json.dumps(part, sort_keys=True).encode())
    return digest.hexdigest()
