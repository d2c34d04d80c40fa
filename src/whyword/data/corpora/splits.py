"""Chooses one of the splits that a data set has, and finds the file that holds it."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from whyword.data.archives import Files, start_of
from whyword.data.example import Dataset
from whyword.data.tables.readers.decoding import naming_file
from whyword.data.tables.readers.unpacking import ending_inside, unpacked
from whyword.errors import InputError, listed, unknown

SPLITS = {"train": "train", "dev": "dev", "val": "dev", "validation": "dev", "test": "test"}
_WITH_CONLL_NAMES = SPLITS | {"valid": "dev", "testa": "dev", "testb": "test"}


def canonical(split: str | None) -> str | None:
    if split is not None and split.lower() not in _WITH_CONLL_NAMES:
        raise unknown("split", split, SPLITS)
    return split and _WITH_CONLL_NAMES[split.lower()]


def chosen(split: str | None, present: Collection[str | None], path: Path) -> str | None:
    """Returns the requested split, or else the first of test, dev and train, or None for unsplit data."""
    ordered = [name for name in ("test", "dev", "train") if name in present]
    if split is None:
        return ordered[0] if ordered else None
    if split not in ordered:
        remedy = f"Choose from: {', '.join(ordered)}" if ordered else "Leave out --split"
        raise InputError(f"{str(path)!r} has no {split} split. {remedy}.")
    return split


def named_in(file_name: str) -> str | None:
    """Returns the split that a file's name mentions, as in esnli_train_1.csv."""
    parts = Path(file_name).stem.lower().replace("-", "_").split("_")
    return next((SPLITS[part] for part in parts if part in SPLITS), None)


def _named_anywhere_in(file_name: str) -> str | None:
    """Returns the last split that a file's name or ending mentions, as in eng.testa or wnut17train.conll."""
    parts = re.findall("[a-z]+", Path(file_name).name.lower())[::-1]
    return next((_WITH_CONLL_NAMES[part] for part in parts if part in _WITH_CONLL_NAMES), None)


class FileFormat(NamedTuple):
    """A format that many data sets share, such as SQuAD's or CoNLL's."""

    name: str
    endings: str  # a regular expression for the endings of the files that are considered in a folder
    fits: Callable[[str], bool]  # tells whether a file that starts with this text is in the format

    def has_ending(self, file_name: str) -> bool:
        return bool(re.fullmatch(self.endings, ending_inside(file_name.lower()).removeprefix(".")))


@contextmanager
def chosen_file(
    format_: FileFormat, path: Path, split: str | None, encoding: str | None
) -> Iterator[tuple[Path, Dataset]]:
    """Yields the split's unpacked file, and an empty data set with its name. Errors inside get the name."""
    files = Files(path, format_.has_ending, encoding)
    if not files.paths:
        raise InputError(f"{str(path)!r} has no file with an ending of {format_.name}. Give the file itself.")
    split = chosen(split, {*map(_named_anywhere_in, files.paths)}, path)
    names = [name for name in files.paths if _named_anywhere_in(name) == split]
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
        yield file, Dataset([], name, notes=notes)
