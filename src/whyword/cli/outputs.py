"""Checks and writes the files that --output names."""

from collections.abc import Sequence
from pathlib import Path

from whyword.cli.messages import tell
from whyword.errors import InputError
from whyword.records.files import write
from whyword.render.output import check_destination


def check_output(
    path: Path | None, overwrite: bool, endings: Sequence[str], *inputs: Path | str | None
) -> None:
    """Raises InputError if there is an output that cannot be written, or that is one of the inputs."""
    if path is not None:
        check_destination(path, overwrite, endings)
        # An input may be written as KIND:PATH.
        files = [Path(name) for each in inputs if each for name in (each, str(each).partition(":")[2])]
        if path.exists() and any(file.exists() and path.samefile(file) for file in files):
            raise InputError(f"The output is the input, {str(path)!r}. Choose another name.")


def write_output(path: Path, content: bytes) -> None:
    write(path, content)
    tell("Saved", path)
