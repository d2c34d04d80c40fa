"""`whyword flip`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from whyword.cli import options as shared
from whyword.cli.messages import progress_bar, tell
from whyword.cli.model_flags import with_model_flags
from whyword.cli.options import option
from whyword.records.flips import MAX_CALLS, TOP
from whyword.runs.checkpoint import Checkpoint


@with_model_flags
def flip(
    text: Annotated[str, Argument(metavar="TEXT", help="The text to edit, or a question's context.")],
    pair: Annotated[str | None, option("TEXT", "The second text, or the question.")] = None,
    target: Annotated[str | None, option("LABEL", "The label to reach.", show_default="any other")] = None,
    focus: Annotated[str | None, option("WORDS|START:END", "The word whose tag is to change.")] = None,
    fill_model: Annotated[
        str | None, option("NAME", "A masked language model that suggests replacements for words.")
    ] = None,
    max_calls: Annotated[
        int | None, option("N", "The most times that the model runs.", show_default=str(MAX_CALLS))
    ] = None,
    top: Annotated[int, option("N", "The most flips to show.")] = TOP,
    long: shared.Long = None,
    format_: shared.Format = "text",
    output: Annotated[Path | None, option("FILE", "Also write a .html page or a .json record.")] = None,
    overwrite: shared.Overwrite = False,
    *,
    checkpoint: Checkpoint,
) -> None:
    """Find the fewest words to delete or replace so that the prediction changes."""
    from whyword.render.output import FLIPS_ENDINGS, check_destination, save

    # Everything that can be refused without the model is refused before it loads.
    if output is not None:
        check_destination(output, overwrite, FLIPS_ENDINGS)

    from whyword.data.example import Example
    from whyword.flips.request import FlipRequest
    from whyword.records.files import json_line
    from whyword.render.flips.terminal import as_text

    request = FlipRequest(Example(text, text_pair=pair, focus=focus), target, max_calls, top, long)
    classifier = checkpoint.load()
    with progress_bar("Calls") as progress:
        flips = request.run(classifier, fill_model, progress)
    try:
        print(json_line(flips) if format_ == "json" else as_text(flips, warnings=False), flush=True)
    finally:  # the file is saved even if standard output is full or closed
        if output is not None:
            save(flips, output, overwrite=overwrite)
    for message in flips.warnings:
        tell("Warning", message)
    if output is not None:
        tell("Saved", output)
