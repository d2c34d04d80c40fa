"""What `whyword explain` prints and saves, for one text and for a file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import typer

from whyword.attribution.blocks import Row, by_target
from whyword.attribution.explainer import Explainer, caches_for
from whyword.attribution.file_run import OUTPUT_FORMATS, FileRun
from whyword.attribution.settings import Settings
from whyword.attribution.tally import Tally
from whyword.cli.messages import progress_bar, tell
from whyword.data.example import Example
from whyword.data.tables.layout import Layout
from whyword.errors import InputError
from whyword.model.tokens import checked_texts
from whyword.records.files import json_lines
from whyword.render.explanation.terminal import as_text
from whyword.render.output import check_destination, save
from whyword.runs import cluster
from whyword.runs.checkpoint import Checkpoint
from whyword.runs.journal import Counts


@dataclass(frozen=True)
class Destination:
    as_json: bool
    path: Path | None
    overwrite: bool

    def print(self, row: Row) -> None:
        print(json_lines(row) if self.as_json else as_text(row, warnings=False) + "\n", end="", flush=True)


def explain_text(model: Checkpoint, settings: Sequence[Settings], example: Example, to: Destination) -> None:
    checked_texts(example.texts)
    if to.path is not None:
        check_destination(to.path, to.overwrite)
    classifier = model.load()
    explainers = [Explainer(classifier, each) for each in settings]
    caches, explanations = caches_for(explainers, 1), Row()
    for explainer in explainers:
        with progress_bar(explainer.spec.partition(":")[0]) as progress:
            (result,) = explainer.each_label([example], caches, progress)
        if isinstance(result, InputError):
            raise result
        explanations += result
    explanations = by_target(explanations)
    try:
        to.print(explanations)
    finally:  # the file is saved even if standard output is full or closed
        if to.path is not None:
            save(explanations, to.path, overwrite=to.overwrite)
    names = [explanation.method.partition(":")[0] for explanation in explanations]
    for message in dict.fromkeys(message for explanation in explanations for message in explanation.warnings):
        concerned = [name for name, e in zip(names, explanations, strict=True) if message in e.warnings]
        tell("Warning" if concerned == names else f"Warning ({', '.join(concerned)})", message)
    if to.path is not None:
        tell("Saved", to.path)


def explain_file(run: FileRun, source: str, layout: Layout, to: Destination) -> None:
    cluster.check(run.workers, run.scheduler)
    if to.path is not None:
        # The journal decides whether an existing file may be written to.
        check_destination(to.path, overwrite=True, endings=list(OUTPUT_FORMATS))
        if to.path.exists() and Path(source).exists() and to.path.samefile(source):
            raise InputError("The output is the input. Choose another name.")
    with run.start(source, layout, to.path, to.overwrite) as (total, notes, counts, blocks):
        for note in notes:
            tell("Note", note)
        if counts.rows:
            tell("Resuming", f"{counts.rows:,} of {total:,} rows are done.")
        try:
            _report(blocks, counts, total, to)
        except KeyboardInterrupt:
            if to.path is not None:
                tell(
                    "Stopped", f"{counts.rows:,} of {total:,} rows are done. Run the same command to resume."
                )
            raise
    if to.path is not None:
        tell("Saved", f"{to.path}, {counts.rows:,} rows, {counts.warned:,} with warnings")
    if counts.failed:
        tell("Failed", f"{counts.failed:,} of {total:,} rows. Each has an error record.")
        raise typer.Exit(1)


def _report(blocks: Iterable[list[Row]], counts: Counts, total: int, to: Destination) -> None:
    """Shows progress, or the results if they go to no file. Then prints each kind of trouble once."""
    tally = Tally()
    with progress_bar("Rows", counted=True, hidden=to.path is None) as progress:
        progress(counts.rows, total)
        for block in blocks:
            for row in block:
                for each in row:
                    subject = "Warning" if each.error is None else "Error"
                    for message in each.warnings if each.error is None else [each.error]:
                        tally.warn(subject, f"id {str(each.id)!r}: {message}")
                if to.path is None:
                    print(end="" if to.as_json else f"id {str(row[0].id)!r}\n")
                    to.print(row)
                    print(end="" if to.as_json else "\n")
            progress(counts.rows, total)
    for line in tally.warnings():
        tell(*line.split(": ", 1))
