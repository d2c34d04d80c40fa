"""`whyword audit`"""

import json
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from whyword.cli import options as shared
from whyword.cli.messages import running, tell, tell_outcome
from whyword.cli.model_flags import with_model_flags
from whyword.cli.options import option
from whyword.errors import InputError
from whyword.runs.checkpoint import Checkpoint


@shared.with_table_flags("rationale_column", "focus_column")
@with_model_flags
def audit(
    data: Annotated[str, option("[KIND:]PATH", "Your table of texts and true labels, or a public set.")],
    versus: Annotated[str | None, option("NAME", "A second model, to see what it fixed and broke.")] = None,
    train_data: Annotated[
        str | None, option("[KIND:]PATH", "The training data, to see the rows that taught the errors.")
    ] = None,
    suspects: Annotated[
        Path | None, option("FILE", "Write the suspect training rows to a .csv, to relabel for `repair`.")
    ] = None,
    slice_column: Annotated[
        list[str] | None,
        option("NAME", "A column to look for weak slices in. Repeat it for several.", show_default="all"),
    ] = None,
    keep_column: Annotated[
        list[str] | None,
        option("NAME", "A column whose cells the page may show. Repeat it for several.", show_default="none"),
    ] = None,
    prompt_only: Annotated[
        bool, Option("--prompt-only", help="Test only the instructions of --system and --prompt.")
    ] = False,
    fail_on: Annotated[
        list[str] | None,
        option(
            "KIND",
            "Exit with status 1 on such a finding: shortcut, slice, regression, instruction or steering. "
            "Repeat it for several.",
        ),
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
    """Find where a model or its prompt fails, and what it leans on."""
    from whyword.attribution.settings import Settings
    from whyword.cli.outputs import check_output
    from whyword.diagnosis.command_run import run_audit
    from whyword.diagnosis.gates import Gates
    from whyword.diagnosis.logs.reading import read_audited
    from whyword.diagnosis.request import AuditRequest, read_training
    from whyword.records.files import write
    from whyword.render.audit.spreadsheet import training_table
    from whyword.render.audit.terminal import as_text
    from whyword.render.output import AUDIT_ENDINGS
    from whyword.runs.runner import Runner

    outputs = list(dict.fromkeys(output or ()))
    runner = Runner(workers, scheduler, outputs, overwrite)
    has_table = any(path.suffix.lower() == ".csv" for path in outputs)
    gates = Gates(tuple(fail_on or ()), fail_under, has_table, suspects is not None)
    settings = Settings.of(None, None, "word", long, seed)
    for path in outputs:
        check_output(path, overwrite, AUDIT_ENDINGS, data, train_data)
    if suspects is not None:
        if train_data is None or suspects.resolve() in [path.resolve() for path in outputs]:
            raise InputError("--suspects needs --train-data, and another file than --output. Give both.")
        check_output(suspects, overwrite, [".csv"], data, train_data)
    dataset = read_audited(data, split, layout)
    training = None if train_data is None else read_training(train_data, data, layout)
    pairs = shared.label_pairs(labels)
    columns = slice_column or None, keep_column or ()
    request = AuditRequest(
        dataset, training, settings, *columns, limit, pairs, prompt_only=prompt_only, gates=gates
    )
    with running(runner, "texts"):
        report = run_audit(runner, request, checkpoint, versus)
    if suspects is not None:
        write(suspects, training_table(report).encode())
    tell_outcome([*outputs, *filter(None, [suspects])], report.warnings)
    print(json.dumps(report.to_dict()) if format_ == "json" else as_text(report, warnings=False), flush=True)
    if failures := list(gates.failures(report, min(1, limit / len(dataset.examples)) if limit else 1)):
        for failure in failures:
            tell("Failed", failure)
        raise Exit(1)
