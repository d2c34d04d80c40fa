"""`whyword explain`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from whyword import defaults
from whyword.cli import options as shared
from whyword.cli.options import option
from whyword.errors import InputError


def explain(
    text: Annotated[str | None, Argument(metavar="[TEXT]", help="The text to explain.")] = None,
    pair: Annotated[str | None, option("TEXT", "The second text, for a model that reads two.")] = None,
    input_: Annotated[
        str | None, option("FILE", "A file or folder of texts, or - for standard input.", "--input")
    ] = None,
    model: shared.Model = defaults.MODEL,
    method: Annotated[
        list[str] | None,
        option("SPEC", "NAME or NAME:KEY=VALUE,... Repeat it to see several.", show_default=defaults.METHOD),
    ] = None,
    target: Annotated[
        str | None, option("LABEL", "The label to explain.", show_default="the predicted")
    ] = None,
    unit: shared.Unit = "word",
    long: shared.Long = "truncate",
    seed: shared.Seed = 0,
    format_: shared.Format = "text",
    output: Annotated[
        Path | None, option("FILE", "Write a .html, .jsonl or .csv file, or for one text a .png or .svg.")
    ] = None,
    overwrite: shared.Overwrite = False,
    text_column: shared.TextColumn = None,
    pair_column: shared.PairColumn = None,
    id_column: shared.IdColumn = None,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    sheet: shared.Sheet = None,
    input_format: shared.InputFormat = None,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    tokenizer: shared.Tokenizer = None,
    device: shared.Device = None,
    token_budget: shared.TokenBudget = None,
) -> None:
    """Score each word of a text, or of every text in a file, by its effect on the prediction."""
    from whyword.data.tables.layout import Layout

    # Everything that can be refused without the model is refused before it loads.
    shared.check_format(format_)
    layout = Layout(
        text_column=text_column,
        pair_column=pair_column,
        id_column=id_column,
        encoding=encoding,
        delimiter=delimiter,
        sheet=sheet,
        input_format=input_format,
    )
    if (text is None) == (input_ is None):
        raise InputError("Give either a text, in quotes, or --input FILE.")
    if text is not None and (layout != Layout() or workers or scheduler):
        raise InputError("The flags of a table or a cluster go with --input. Use that, or drop them.")
    if input_ is not None and pair is not None:
        raise InputError("--pair goes with one text. For a file, use --pair-column.")

    from whyword.attribution.explainer import Settings
    from whyword.cli.explaining import Job, explain_file, explain_text

    plans = [
        Settings.of(spec, target, unit, long, seed) for spec in dict.fromkeys(method or [defaults.METHOD])
    ]
    job = Job(
        model,
        tokenizer,
        device,
        token_budget,
        plans,
        format_ == "json",
        output,
        overwrite,
        workers,
        scheduler,
    )
    if input_ is not None:
        explain_file(job, input_, layout)
    elif text is not None:
        explain_text(job, text, pair)
