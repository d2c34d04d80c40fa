"""`whyword show`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from whyword.cli import options as shared
from whyword.cli.messages import tell
from whyword.cli.options import option
from whyword.cli.study import tell_trouble
from whyword.errors import InputError


def show(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A saved .json or .jsonl, or a study's or a training's folder.")
    ],
    output: Annotated[Path | None, option("FILE", "Write a .html, .png or .svg, and print nothing.")] = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Draw any saved record, without the model."""
    from whyword.records.files import write
    from whyword.records.saved import Study, read_saved
    from whyword.render.output import check_destination
    from whyword.render.saved import FIGURES, PAGE, passages, picture

    if output is not None:
        check_destination(output, overwrite, PAGE + FIGURES)
        if output.exists() and file.exists() and output.samefile(file):
            raise InputError("The output is the input. Choose another name.")
    if (saved := read_saved(file)) == []:
        raise InputError(f"{str(file)!r} holds no record. Give a file that whyword wrote.")
    if isinstance(saved, Study):
        tell_trouble(saved.record)
    if output is None:
        for passage in passages(saved):
            print(passage, flush=True)
    else:
        write(output, picture(saved, output.suffix.lower()))
        tell("Saved", output)
