"""`whyword compare`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from whyword import defaults
from whyword.cli import options as shared
from whyword.cli.messages import progress_bar, tell
from whyword.cli.options import option
from whyword.errors import InputError


def compare(
    data: Annotated[
        str | None,
        option(
            "[KIND:]PATH",
            "A table of yours, or sst, ctdc, eraser, hatexplain or esnli.",
            show_default="a small bundled set",
        ),
    ] = None,
    split: shared.Split = None,
    limit: Annotated[int | None, option("N", "Score this many examples, drawn at random.")] = None,
    model: shared.Model = defaults.MODEL,
    method: Annotated[
        list[str] | None, option("SPEC", "A method. Repeat it for several.", show_default="the protocol's")
    ] = None,
    metric: Annotated[
        list[str] | None, option("SPEC", "A metric. Repeat it for several.", show_default="the cheap ones")
    ] = None,
    explanations: Annotated[list[Path] | None, option("FILE", "Saved records to score, as .jsonl.")] = None,
    protocol: Annotated[
        str, option("default|thesis", "Which examples count, and the default methods.")
    ] = "default",
    labels: Annotated[
        list[str] | None, option("DATA=MODEL", "The model's name for a label. Repeat it for several.")
    ] = None,
    keywords: Annotated[Path | None, option("FILE", "A PMI table, or what whyword keywords wrote.")] = None,
    shortcut: shared.Shortcut = None,
    min_words: Annotated[int, option("N", "Skip texts with fewer words.")] = 0,
    unit: shared.Unit = "word",
    long: shared.Long = "truncate",
    seed: shared.Seed = 0,
    format_: shared.Format = "text",
    output: Annotated[Path | None, option("FILE", "Also write a .html report or a .json record.")] = None,
    overwrite: shared.Overwrite = False,
    text_column: shared.TextColumn = None,
    pair_column: shared.PairColumn = None,
    id_column: shared.IdColumn = None,
    label_column: shared.LabelColumn = None,
    rationale_column: shared.RationaleColumn = None,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    sheet: shared.Sheet = None,
    input_format: shared.InputFormat = None,
    tokenizer: shared.Tokenizer = None,
    device: shared.Device = None,
    token_budget: shared.TokenBudget = None,
) -> None:
    """Measure which explanation method can be trusted for a model."""
    from whyword.attribution.tally import FAILURES
    from whyword.data import shortcuts, sources
    from whyword.data.tables.layout import Layout
    from whyword.evaluation.api import run, texts_of
    from whyword.evaluation.plan import Plan
    from whyword.records.files import json_line, read_explanations
    from whyword.render.comparison.terminal import as_text
    from whyword.render.output import COMPARISON_ENDINGS, check_destination, save

    shared.check_format(format_)
    shortcuts.check(shortcut)
    plan = Plan.of(
        method or None,
        metric or None,
        protocol=protocol,
        unit=unit,
        long=long,
        seed=seed,
        limit=limit,
        min_words=min_words,
        labels=_pairs(labels or []),
    )
    if output is not None:
        check_destination(output, overwrite, COMPARISON_ENDINGS)
    records = (
        [record for path in explanations for record in read_explanations(path)] if explanations else None
    )
    layout = Layout(
        text_column=text_column,
        pair_column=pair_column,
        id_column=id_column,
        label_column=label_column,
        rationale_column=rationale_column,
        encoding=encoding,
        delimiter=delimiter,
        sheet=sheet,
        input_format=input_format,
    )
    if data is None and records is not None:
        if split or keywords or layout != Layout():
            raise InputError(
                "--split, --keywords and the flags of a table describe --data. Add it, or drop them."
            )
        dataset = texts_of(records)
    else:
        dataset = sources.read(data, split=split, layout=layout, keywords=keywords)

    from whyword.tasks.loading import load

    classifier = load(model, tokenizer, device=device, token_budget=token_budget)
    if shortcut is not None:
        dataset = replace(
            dataset, examples=shortcuts.planted(dataset.examples, classifier.labels, shortcut, seed % 2**63)
        )
    with progress_bar("Examples", counted=True) as progress:
        comparison = run(classifier, dataset, plan, records, progress)
    for message in comparison.warnings:
        tell("Warning", message)
    print(json_line(comparison) if format_ == "json" else as_text(comparison, warnings=False), flush=True)
    if output is not None:
        save(comparison, output, overwrite=overwrite)
        tell("Saved", output)
    if failed := sum(comparison.skipped.get(reason, 0) for reason in FAILURES):
        tell("Failed", f"{failed:,} of the examples")
        raise typer.Exit(1)


def _pairs(flags: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for flag in flags:
        # A label may hold a comma, so commas part only what are all pairs.
        for item in flag.split(",") if all("=" in part for part in flag.split(",")) else [flag]:
            name, equals, label = (part.strip() for part in item.rpartition("="))
            if not equals or pairs.setdefault(name, label) != label:
                raise InputError(
                    f"Cannot use --labels {item!r}. Write DATA=MODEL, once for each of the data's labels."
                )
    return pairs
