"""What `whyword explain` does and says, for one text and for a file."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import typer

from whyword.attribution import cluster
from whyword.attribution import file_run as writing
from whyword.attribution.blocks import Row, by_target, explained, here, on
from whyword.attribution.explainer import Explainer, Settings, memos_for
from whyword.attribution.tally import Tally
from whyword.cli.messages import progress_bar, tell
from whyword.data.tables import Table, open_table
from whyword.data.tables.layout import Layout
from whyword.errors import InputError
from whyword.model.classifier import Classifier
from whyword.model.encoding import checked_texts
from whyword.records.explanation import Explanation
from whyword.records.files import json_lines
from whyword.records.journal import locked
from whyword.render.explanation.terminal import as_text
from whyword.render.output import check_destination, save
from whyword.tasks.loading import load


@dataclass(frozen=True)
class Job:
    model: str
    tokenizer: str | None
    device: str | None
    token_budget: int | None
    plans: Sequence[Settings]
    as_json: bool
    output: Path | None
    overwrite: bool
    workers: int | None
    scheduler: str | None

    def prepare(self) -> tuple[Classifier, list[Explainer]]:
        classifier = load(self.model, self.tokenizer, device=self.device, token_budget=self.token_budget)
        return classifier, [Explainer(classifier, settings) for settings in self.plans]

    def blocks(
        self, stack: ExitStack, table: Table, classifier: Classifier, explainers: list[Explainer], done: int
    ) -> Iterable[list[Row]]:
        explain = here(explainers)
        if self.workers or self.scheduler:
            pool = stack.enter_context(cluster.pool(self.workers, self.scheduler))
            model = cluster.Checkpoint(
                self.model, classifier.digest(), self.tokenizer, self.device, self.token_budget
            )
            explain = on(pool, model, self.plans)
        return explained(table, explain, all(explainer.is_cheap for explainer in explainers), done)

    def show(self, row: Row) -> None:
        print(json_lines(row) if self.as_json else as_text(row, warnings=False) + "\n", end="", flush=True)


def explain_text(job: Job, text: str, pair: str | None) -> None:
    checked_texts(text, pair)
    if job.output is not None:
        check_destination(job.output, job.overwrite)
    explanations: list[Explanation] = []
    explainers = job.prepare()[1]
    memos = memos_for(explainers, 1)
    for explainer in explainers:
        with progress_bar(explainer.spec.partition(":")[0]) as progress:
            (result,) = explainer.each_label([(text, pair)], memos, progress)
        if isinstance(result, InputError):
            raise result
        explanations += result
    job.show(explanations := by_target(explanations))
    names = [explanation.method.partition(":")[0] for explanation in explanations]
    for message in dict.fromkeys(message for explanation in explanations for message in explanation.warnings):
        concerned = [name for name, e in zip(names, explanations, strict=True) if message in e.warnings]
        tell("Warning" if concerned == names else f"Warning ({', '.join(concerned)})", message)
    if job.output is not None:
        save(explanations, job.output, overwrite=job.overwrite)
        tell("Saved", job.output)


def explain_file(job: Job, source: str, layout: Layout) -> None:
    cluster.check(job.workers, job.scheduler)
    if job.output is not None:
        check_destination(job.output, overwrite=True, endings=list(writing.FORMS))  # the journal decides that
        if job.output.exists() and Path(source).exists() and job.output.samefile(source):
            raise InputError("The output is the input. Choose another name.")
    with ExitStack() as stack:
        table = stack.enter_context(open_table(source, layout, annotations=False))
        for note in table.notes:
            tell("Note", note)
        if job.output is None:
            failed = _follow(job, job.blocks(stack, table, *job.prepare(), 0), 0, len(table))
        else:
            output, form = stack.enter_context(locked(job.output)), writing.FORMS[job.output.suffix.lower()]
            if not job.overwrite:
                output.require_own()
            classifier, explainers = job.prepare()
            writing.start(output, form, table, classifier, explainers, job.overwrite)
            if output.rows:
                tell("Resuming", f"{output.rows:,} of {len(table):,} rows are done.")
            blocks = job.blocks(stack, table, classifier, explainers, output.rows)
            try:
                _follow(job, writing.written(output, form, blocks), output.rows, len(table))
            except KeyboardInterrupt:
                tell("Stopped", f"{output.rows:,} of {len(table):,} rows are done. The same command goes on.")
                raise
            tell("Saved", f"{job.output}, {output.rows:,} rows, {output.warned:,} with warnings")
            failed = output.failed
        if failed:
            tell("Failed", f"{failed:,} of {len(table):,} rows. Each has an error record.")
            raise typer.Exit(1)


def _follow(job: Job, blocks: Iterable[list[Row]], done: int, total: int) -> int:
    """Prints the results that go to no file, says each kind of trouble once, and counts the failed rows."""
    tally, failed = Tally(), 0
    with progress_bar("Rows", counted=True, hidden=job.output is None) as progress:
        progress(done, total)
        for block in blocks:
            for row in block:
                failed += writing.failed(row)
                for each in row:
                    subject = "Warning" if each.error is None else "Error"
                    for message in each.warnings if each.error is None else [each.error]:
                        tally.warn(subject, f"id {str(each.id)!r}: {message}")
                if job.output is None:
                    if not job.as_json:
                        print(f"id {str(row[0].id)!r}")
                    job.show(row)
                    print(end="" if job.as_json else "\n")
            progress(done := done + len(block), total)
    for line in tally.warnings():
        tell(*line.split(": ", 1))
    return failed
