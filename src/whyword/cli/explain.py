"""`whyword explain`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from whyword import defaults
from whyword.cli import options as shared
from whyword.cli.model_flags import with_model_flags
from whyword.cli.options import option
from whyword.errors import InputError
from whyword.runs.checkpoint import Checkpoint


@shared.with_table_flags("rationale_column")
@with_model_flags
def explain(
    text: Annotated[
        str | None, Argument(metavar="[TEXT]", help="The text to explain, or a question's context.")
    ] = None,
    pair: Annotated[str | None, option("TEXT", "The second text, or the question.")] = None,
    answer: Annotated[
        str | None, option("TEXT", "The answer to explain.", show_default="the model's own")
    ] = None,
    focus: Annotated[
        str | None, option("WORDS|START:END", "The word whose tag is explained, or a part of the answer.")
    ] = None,
    input_: Annotated[
        str | None, option("FILE", "A file or folder of texts, or - for standard input.", "--input")
    ] = None,
    id_: Annotated[str | None, option("ID", "Explain only the file's row with this id.", "--id")] = None,
    method: Annotated[
        list[str] | None,
        option("SPEC", "NAME or NAME:KEY=VALUE,... Repeat it to see several.", show_default=defaults.METHOD),
    ] = None,
    target: Annotated[str | None, option("LABEL", "The label to explain.", show_default="predicted")] = None,
    against: Annotated[str | None, option("LABEL", "Explain why the target rather than this label.")] = None,
    interactions: Annotated[
        int, option("N", "Also find the N pairs of words that matter most together.", show_default=False)
    ] = 0,
    by_sentence: Annotated[
        bool,
        Option(
            "--by-sentence",
            help="Find the sources of each sentence of a generated answer. Documents, messages and .html "
            "pages always get them.",
        ),
    ] = False,
    unit: shared.Unit = None,
    long: shared.Long = None,
    seed: shared.Seed = 0,
    format_: shared.Format = "text",
    output: Annotated[
        Path | None, option("FILE", "Write a .html, .jsonl or .csv file, or for one text a .png or .svg.")
    ] = None,
    overwrite: shared.Overwrite = False,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    *,
    checkpoint: Checkpoint,
    layout: "shared.Layout",
) -> None:
    """Score each word of a text, or of every text in a file, by its effect on the prediction."""

    # Everything that can be refused without the model is refused before it loads.
    if (text is None) == (input_ is None):
        raise InputError("Give either a text, in quotes, or --input FILE.")
    if text is not None and (layout or id_ is not None or workers or scheduler):
        raise InputError("The flags of a table or a cluster go with --input. Use that, or drop them.")
    if id_ is not None and (workers or scheduler):
        raise InputError("One row needs no cluster. Drop --id, or the cluster's flag.")
    for flag, value in {
        "--pair": pair,
        "--answer": answer,
        "--focus": focus if id_ is None else None,
    }.items():
        if input_ is not None and value is not None:
            raise InputError(f"{flag} goes with one text. For a file, use {flag}-column.")

    from whyword.attribution.settings import Settings
    from whyword.cli.results import chosen_row, explain_file, explain_text
    from whyword.data.example import Example
    from whyword.runs.runner import Runner

    specs = dict.fromkeys([*method] if method else [None])
    settings = [
        replace(Settings.of(spec, target, unit, long, seed, against, interactions), by_sentence=by_sentence)
        for spec in specs
    ]
    runner = Runner(workers, scheduler, [output] if output else [], overwrite)
    if input_ is None:
        example = Example(text, text_pair=pair, answer=answer, focus=focus)
    elif id_ is not None:
        example = chosen_row(runner, input_, layout, id_)
        example = example if focus is None else replace(example, focus=focus)
    else:
        explain_file(runner, checkpoint, settings, input_, layout, format_ == "json")
        return
    explain_text(runner, checkpoint, settings, example, format_ == "json")
