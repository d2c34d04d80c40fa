"""`whyword audit`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from whyword.cli import options as shared
from whyword.cli.messages import fail, running, tell_outcome
from whyword.cli.model_flags import with_model_flags
from whyword.cli.options import option
from whyword.errors import InputError
from whyword.runs.checkpoint import Checkpoint

if TYPE_CHECKING:
    from whyword.records.audit import Audit


@shared.with_table_flags("rationale_column", "answer_column", "focus_column")
@with_model_flags
def audit(
    data: Annotated[str, option("[KIND:]PATH", "Your table of texts and true labels, or a public set.")],
    versus: Annotated[str | None, option("NAME", "A second model, to see what it fixed and broke.")] = None,
    train_data: Annotated[
        str | None, option("[KIND:]PATH", "The training data, to see the rows that taught a shortcut.")
    ] = None,
    slice_column: Annotated[
        list[str] | None,
        option("NAME", "A column to look for weak slices in. Repeat it for several.", show_default="all"),
    ] = None,
    keep_column: Annotated[
        list[str] | None,
        option("NAME", "A column whose cells the page may show. Repeat it for several.", show_default="none"),
    ] = None,
    fail_under: Annotated[
        float | None, option("ACCURACY", "Exit with status 1 if the accuracy is under this, such as 0.9.")
    ] = None,
    limit: Annotated[int | None, option("N", "Audit this many rows, drawn at random.")] = None,
    labels: shared.Labels = None,
    split: shared.Split = None,
    long: shared.Long = None,
    seed: shared.Seed = 0,
    format_: shared.Format = "text",
    output: Annotated[
        list[Path] | None,
        option(
            "FILE",
            "Also write a .html report, a .json record or a .csv of suspect labels. Repeat it for several. "
            "A stopped run then resumes.",
        ),
    ] = None,
    overwrite: shared.Overwrite = False,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    *,
    checkpoint: Checkpoint,
    layout: "shared.Layout",
) -> None:
    """Find where a model fails and what it leans on."""
    from whyword.attribution.settings import Settings
    from whyword.cli.outputs import check_output
    from whyword.data import sources
    from whyword.diagnosis.command_run import run_audit
    from whyword.diagnosis.request import AuditRequest, read_training
    from whyword.render.audit.terminal import as_text
    from whyword.render.output import AUDIT_ENDINGS
    from whyword.runs.runner import Runner

    outputs = list(dict.fromkeys(output or ()))
    runner = Runner(workers, scheduler, outputs, overwrite)
    if fail_under is not None and not 0 <= fail_under <= 1:
        raise InputError(f"--fail-under takes an accuracy from 0 to 1, such as 0.9, not {fail_under:g}.")
    settings = Settings.of(None, None, "word", long, seed)
    for path in outputs:
        check_output(path, overwrite, AUDIT_ENDINGS, data, train_data)
    dataset = sources.read_texts(data, split, layout)
    training = None if train_data is None else read_training(train_data, data, layout)
    pairs = shared.label_pairs(labels)
    request = AuditRequest(dataset, training, settings, slice_column or None, keep_column or (), limit, pairs)
    has_table = any(path.suffix.lower() == ".csv" for path in outputs)
    need = "--fail-under" if fail_under is not None else "A .csv of suspect labels" if has_table else None
    with running(runner, "texts"):
        report = run_audit(runner, request, checkpoint, versus, need)
    tell_outcome(outputs, report.warnings)
    print(json.dumps(report.to_dict()) if format_ == "json" else as_text(report, warnings=False), flush=True)
    if fail_under is not None:
        _require_accuracy(report, fail_under, min(1, limit / len(dataset.examples)) if limit else 1)


def _require_accuracy(report: "Audit", least: float, audited_share: float) -> None:
    """A row that failed counts as wrong. Under --limit, only that share of the unreadable rows counts."""
    from whyword.render.formatting import counted

    unreadable = round(audited_share * report.skipped.get("unreadable_row", 0))
    failed = report.skipped.get("unusable_text", 0) + unreadable
    if report.accuracy is None:
        fail("No audited row has a true label, so --fail-under cannot be met.")
    accuracy = round(report.accuracy["mean"] * report.labelled) / (report.labelled + failed)
    if accuracy < least:
        counting = f", with the {counted(failed, 'row')} that failed counted as wrong" if failed else ""
        fail(f"The accuracy is {accuracy:.6g}{counting}, which is under {least:g}.")
