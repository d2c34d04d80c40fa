"""What `whyword explain` prints and saves, for one text and for a file."""

from collections.abc import Sequence
from typing import cast

from whyword.attribution.blocks import (
    by_target,
    notes_on_answer,
    require_reader_of_lists,
    with_row,
    with_verdicts,
)
from whyword.attribution.explainer import Explainer, caches_for
from whyword.attribution.file_run import ENDINGS, FileRun
from whyword.attribution.settings import Settings
from whyword.attribution.tally import Tally
from whyword.cli.messages import fail, progress_bar, running, tell
from whyword.cli.outputs import check_output
from whyword.data.example import Example
from whyword.data.tables import open_table
from whyword.data.tables.labels.kept import label_column, with_labels
from whyword.data.tables.layout import Layout
from whyword.errors import InputError
from whyword.model.tokens import checked_input
from whyword.records.explanation import Explanation
from whyword.records.files import json_lines
from whyword.records.method_specs import name_of
from whyword.render.explanation.terminal import as_text
from whyword.render.output import check_destination, save
from whyword.render.pictures import PICTURES
from whyword.runs.checkpoint import Checkpoint
from whyword.runs.runner import Runner


def chosen_row(runner: Runner, source: str, layout: Layout, id_: str) -> Example:
    """Returns the row of a file that has the id, with its label and its other cells."""
    for output in runner.outputs:
        check_output(output, runner.overwrite, list(PICTURES[Explanation.kind].files), source)
    with open_table(source, layout, annotations=False) as table:
        labels, label_notes = label_column(table, layout.label_column)
        for note in [*table.notes, *label_notes]:
            tell("Note", note)
        return cast(Example, with_labels(table.example(id_), labels))


def explain_text(
    runner: Runner, model: Checkpoint, settings: Sequence[Settings], example: Example, as_json: bool
) -> None:
    checked_input(example)
    for output in runner.outputs:
        check_destination(output, runner.overwrite)
    classifier = model.load()
    if example.is_list:
        require_reader_of_lists(classifier, "the file")
    for note in notes_on_answer(example, classifier):
        tell("Note", note)
    explainers = [Explainer(classifier, each) for each in with_verdicts(settings, classifier, runner.outputs)]
    caches, explanations = caches_for(explainers, 1), list[Explanation]()
    for explainer in explainers:
        with progress_bar(name_of(explainer.spec)) as progress:
            (result,) = explainer.each_label([example], caches, progress)
        if isinstance(result, InputError):
            raise result
        explanations += result if example.id is None else [with_row(each, example) for each in result]
    explanations = by_target(explanations)
    try:
        print(_printed(explanations, as_json), end="", flush=True)
    finally:  # the file is saved even if standard output is full or closed
        for output in runner.outputs:
            save(explanations, output, overwrite=runner.overwrite)
    names = [name_of(explanation.method) for explanation in explanations]
    for message in dict.fromkeys(message for explanation in explanations for message in explanation.warnings):
        concerned = [name for name, e in zip(names, explanations, strict=True) if message in e.warnings]
        tell("Warning" if concerned == names else f"Warning ({', '.join(concerned)})", message)
    for output in runner.outputs:
        tell("Saved", output)


def explain_file(
    runner: Runner,
    model: Checkpoint,
    settings: Sequence[Settings],
    source: str,
    layout: Layout,
    as_json: bool,
) -> None:
    """Shows progress, or the results if they go to no file. Then prints each kind of trouble once."""
    for output in runner.outputs:
        check_output(output, True, ENDINGS, source)  # the journal decides about an existing file
    with running(runner, "rows") if runner.outputs else runner:
        run, tally = FileRun(runner, model, settings, source, layout), Tally()
        for note in run.notes:
            tell("Note", note)
        for row in run.rows():
            for each in row:
                subject = "Warning" if each.error is None else "Error"
                for message in each.warnings if each.error is None else [each.error]:
                    tally.warn(subject, f"id {str(each.id)!r}: {message}")
            if not runner.outputs:
                heading, gap = ("", "") if as_json else (f"id {str(row[0].id)!r}\n", "\n")
                print(heading + _printed(row, as_json), end=gap, flush=True)
    for line in tally.warnings():
        tell(*line.split(": ", 1))
    for output in runner.outputs:
        tell("Saved", f"{output}, {run.counts.rows:,} rows, {run.counts.warned:,} with warnings")
    if run.counts.failed:
        fail(f"{run.counts.failed:,} of {len(run.table):,} rows. Each has an error record.")


def _printed(explanations: Sequence[Explanation], as_json: bool) -> str:
    return json_lines(explanations) if as_json else as_text(explanations, warnings=False) + "\n"
