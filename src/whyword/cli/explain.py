"""`whyword explain`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from whyword import defaults
from whyword.cli import options as shared
from whyword.cli.options import option
from whyword.errors import InputError

if TYPE_CHECKING:
    from whyword.data.tables.layout import Layout


@shared.with_table_flags("label_column", "rationale_column")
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
    target: Annotated[str | None, option("LABEL", "The label to explain.", show_default="predicted")] = None,
    unit: shared.Unit = "word",
    long: shared.Long = "truncate",
    seed: shared.Seed = 0,
    format_: shared.Format = "text",
    output: Annotated[
        Path | None, option("FILE", "Write a .html, .jsonl or .csv file, or for one text a .png or .svg.")
    ] = None,
    overwrite: shared.Overwrite = False,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    tokenizer: shared.Tokenizer = None,
    device: shared.Device = None,
    token_budget: shared.TokenBudget = None,
    *,
    layout: "Layout",
) -> None:
    """Score each word of a text, or of every text in a file, by its effect on the prediction."""

    # Everything that can be refused without the model is refused before it loads.
    shared.check_format(format_)
    if (text is None) == (input_ is None):
        raise InputError("Give either a text, in quotes, or --input FILE.")
    if text is not None and (layout or workers or scheduler):
        raise InputError("The flags of a table or a cluster go with --input. Use that, or drop them.")
    if input_ is not None and pair is not None:
        raise InputError("--pair goes with one text. For a file, use --pair-column.")

    from whyword.attribution.cluster import Checkpoint
    from whyword.attribution.explainer import Settings
    from whyword.attribution.file_run import FileRun
    from whyword.cli.results import Destination, explain_file, explain_text

    specs = dict.fromkeys([*method] if method else [None])
    settings = [Settings.of(spec, target, unit, long, seed) for spec in specs]
    checkpoint = Checkpoint(model, tokenizer=tokenizer, device=device, token_budget=token_budget)
    destination = Destination(format_ == "json", output, overwrite)
    if input_ is not None:
        explain_file(FileRun(checkpoint, settings, workers, scheduler), input_, layout, destination)
    elif text is not None:
        explain_text(checkpoint, settings, text, pair, destination)
