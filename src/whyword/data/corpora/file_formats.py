"""Finds the one file to read for a format that many data sets share, such as SQuAD's or CoNLL's."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from whyword.data.archives import Files
from whyword.data.corpora import splits
from whyword.data.tables.readers.decoding import InputFile
from whyword.data.tables.readers.unpacking import unpacked
from whyword.data.tables.table import naming_file
from whyword.errors import InputError, listed

_START_CHARACTERS = 100_000


class FileFormat(NamedTuple):
    name: str
    endings: str  # a regular expression for the endings of the files that are considered in a folder
    fits: Callable[[str], bool]  # tells whether a file that starts with this text is in the format

    def has_ending(self, file_name: str) -> bool:
        ending = Path(re.sub(r"\.(gz|bz2|xz)$", "", file_name.lower())).suffix
        return bool(re.fullmatch(self.endings, ending.removeprefix(".")))


def start_of(path: Path, encoding: str | None) -> str:
    """Returns the start of a file's text, or an empty string for anything but a readable text file."""
    with suppress(InputError, OSError), ExitStack() as cleanup:
        if path.is_file():
            return InputFile(unpacked(path, cleanup)[0], encoding).read(_START_CHARACTERS)
    return ""


@contextmanager
def chosen_file(
    format_: FileFormat, path: Path, split: str | None, encoding: str | None
) -> Iterator[tuple[str, Path, list[str]]]:
    """Yields the name of the split's file, its unpacked path, and notes. Errors inside get the name."""
    files = Files(path, format_.has_ending, encoding)
    if not files.paths:
        raise InputError(f"{str(path)!r} has no file with an ending of {format_.name}. Give the file itself.")
    split = splits.chosen(split, {*map(splits.named_anywhere_in, files.paths)}, path)
    names = [name for name in files.paths if splits.named_anywhere_in(name) == split]
    if len(names) > 1:
        names = [name for name in names if format_.fits(start_of(files.paths[name], encoding))] or names
    if len(names) > 1:
        raise InputError(
            f"{str(path)!r} has several files that could be meant ({listed(map(repr, names))}). "
            "Give the path of one."
        )
    name = names[0]
    with naming_file(name), ExitStack() as cleanup:
        file, notes = unpacked(files.paths[name], cleanup)
        if len(files.paths) > 1:
            notes.append(f"Of the files in {path.absolute().name!r}, only {name!r} was read.")
        yield name, file, notes
