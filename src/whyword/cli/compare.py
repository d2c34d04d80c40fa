"""`whyword compare`"""

from pathlib import Path
from typing import Annotated

from whyword.cli import options as shared
from whyword.cli.messages import fail, running, tell_outcome
from whyword.cli.model_flags import with_model_flags
from whyword.cli.options import option
from whyword.errors import InputError
from whyword.runs.checkpoint import Checkpoint

_FAILURES = "unreadable_row", "unusable_text", "method_failed", "metric_failed"


@shared.with_table_flags()
@with_model_flags
def compare(
    data: Annotated[
        str | None,
        option(
            "[KIND:]PATH",
            "Your table, or sst, ctdc, eraser, eraser-query-first, hatexplain, hatexplain-union, esnli, "
            "squad or conll.",
            show_default="a small bundled set",
        ),
    ] = None,
    split: shared.Split = None,
    limit: Annotated[int | None, option("N", "Score this many examples, drawn at random.")] = None,
    method: Annotated[
        list[str] | None, option("SPEC", "A method. Repeat it for several.", show_default="the protocol's")
    ] = None,
    metric: Annotated[
        list[str] | None, option("SPEC", "A metric. Repeat it for several.", show_default="the cheap ones")
    ] = None,
    explanations: Annotated[list[Path] | None, option("FILE", "Saved records to score, as .jsonl.")] = None,
    protocol: Annotated[str, option("default|thesis", "The rules and default methods.")] = "default",
    labels: shared.Labels = None,
    keywords: Annotated[Path | None, option("FILE", "A PMI table, or what whyword keywords wrote.")] = None,
    shortcut: shared.Shortcut = None,
    min_words: Annotated[int, option("N", "Skip texts with fewer words.")] = 0,
    unit: shared.Unit = None,
    long: shared.Long = None,
    seed: shared.Seed = 0,
    format_: shared.Format = "text",
    output: Annotated[
        Path | None,
        option("FILE", "Also write a .html report or a .json record. A stopped run then resumes."),
    ] = None,
    overwrite: shared.Overwrite = False,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    *,
    checkpoint: Checkpoint,
    layout: "shared.Layout",
) -> None:
    """Measure which explanation method can be trusted for a model."""
    from whyword.attribution.settings import Settings
    from whyword.cli.outputs import check_output
    from whyword.data import shortcuts, sources
    from whyword.evaluation.command_run import run_comparison
    from whyword.evaluation.plan import Plan
    from whyword.evaluation.saved_methods import dataset_of_records
    from whyword.records.files import json_line, read_explanations
    from whyword.render.comparison.terminal import as_text
    from whyword.render.output import COMPARISON_ENDINGS
    from whyword.runs.runner import Runner

    shortcuts.check(shortcut)
    runner = Runner(workers, scheduler, [output] if output else [], overwrite)
    settings = Settings.of("random", None, unit, long, seed)
    plan = Plan(
        method or None, metric or None, protocol, settings, limit, min_words, shared.label_pairs(labels)
    )
    check_output(output, overwrite, COMPARISON_ENDINGS, data, keywords, *explanations or ())
    records = [each for path in explanations for each in read_explanations(path)] if explanations else None
    if data is None and records is not None:
        if split or keywords or layout:
            raise InputError("--split, --keywords and a table's flags describe --data. Add it, or drop them.")
        dataset = dataset_of_records(records)
    else:
        dataset = sources.read(data, split=split, layout=layout, keywords=keywords)
    with running(runner, "examples"):
        comparison = run_comparison(runner, checkpoint, dataset, plan, records, shortcut)
    tell_outcome(runner.outputs, comparison.warnings)
    print(json_line(comparison) if format_ == "json" else as_text(comparison, warnings=False), flush=True)
    if failed := sum(comparison.skipped.get(reason, 0) for reason in _FAILURES):
        fail(f"{failed:,} of the examples")
