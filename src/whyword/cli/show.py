"""`whyword show`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from whyword.cli import options as shared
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
    from whyword.cli.outputs import check_output, write_output
    from whyword.records.folders import record_in_folder
    from whyword.records.reading import read_file
    from whyword.render.explanation import batch
    from whyword.render.pictures import DRAWINGS, PICTURES, content

    check_output(output, overwrite, DRAWINGS, file)
    kind, record = read_file(record_in_folder(file) if file.is_dir() else file)
    if record == []:
        raise InputError(f"{str(file)!r} holds no record. Give a file that whyword wrote.")
    if kind == "study":
        tell_trouble(record)
    rows = batch.rows_of(record) if kind == "explanation" else []
    if output is None:
        for passage in batch.passages(rows) if len(rows) > 1 else [PICTURES[kind].terminal(record)]:
            print(passage, flush=True)
        return
    ending = output.suffix.lower()
    is_batch = len(rows) > 1 and ending == ".html"
    write_output(output, batch.page(rows).encode() if is_batch else content(kind, record, ending))
