"""Reads the entities of a CoNLL file, which has a word and its tag on each line."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from whyword.data.corpora.file_formats import FileFormat, chosen_file
from whyword.data.corpora.tokens import joined
from whyword.data.example import Dataset, Example
from whyword.data.tables.decoding import InputFile
from whyword.defaults import MOST_CHARACTERS
from whyword.errors import InputError

_MOST_WORDS = 2_000  # every entity's example holds all of its sentence's words
_TAG = re.compile(r"O|[BIESLU]([-_].+)?", re.IGNORECASE)  # BILOU writes L for E, and U for S


class _Line(NamedTuple):
    number: int
    columns: list[str]


def _fits(start: str) -> bool:
    """Tells whether most lines with several columns end with a tag, and both O and entities occur."""
    tags = [
        line.columns[-1] for lines in _sentences(start.splitlines()) for line in lines if line.columns[1:]
    ]
    valid = [tag for tag in tags if _TAG.fullmatch(tag)]
    return len(valid) > 0.8 * len(tags) and any(tag[1:] for tag in valid) and "O" in map(str.upper, valid)


FORMAT = FileFormat("CoNLL", r"conll.*|iob.?|bio(es)?|txt|tsv|annotated|train|dev|valid|test[ab]?|", _fits)


def read(path: Path, split: str | None, encoding: str | None = None) -> Dataset:
    examples, failures = [], []
    skipped: Counter[str] = Counter()
    with chosen_file(FORMAT, path, split, encoding) as (name, unpacked, notes):
        file = InputFile(unpacked, encoding)
        for number, lines in enumerate(_sentences(file.lines()), 1):
            try:
                found = _examples(lines, number)
            except InputError as error:
                failures.append(f"Sentence {number} of {name!r}: {error}")
            else:
                examples += found
                skipped.update([] if found else ["no_entity"])
    if any(' """" ' in f" {example.text} " for example in examples):
        notes.append(
            'The word """" was kept as written. If a spreadsheet wrote it for ", replace it in the file.'
        )
    return Dataset(examples, name, skipped=skipped, failures=failures, notes=[*notes, *file.notes])


def _sentences(lines: Iterable[str]) -> Iterator[list[_Line]]:
    """Yields each sentence's lines. A sentence past the limit is cut one line after it."""
    for is_break, group in groupby(enumerate(lines, 1), key=lambda pair: _is_break(pair[1])):
        words = (_Line(number, _columns(line)) for number, line in group if not _is_comment(line))
        if not is_break and (sentence := list(islice(words, _MOST_WORDS + 1))):
            yield sentence


def _is_break(line: str) -> bool:
    return not line.strip() or line.lstrip().upper().startswith("-DOCSTART-")


def _is_comment(line: str) -> bool:
    """Tells a comment such as `# id = 7` or `# id 7` from the word `#` with its tag."""
    return bool(re.match(r"# (\w+ = |id\s)", line))


def _columns(line: str) -> list[str]:
    """Splits a line at its tabs or, if it has none, at its spaces. Other white space may be in a word."""
    line = line.rstrip()
    return [cell.strip(" ") for cell in line.split("\t" if "\t" in line else " ") if cell.strip(" ")]


def _examples(lines: Sequence[_Line], number: int) -> list[Example]:
    _check(lines)
    tags = [line.columns[-1] for line in lines]
    text, words = joined([line.columns[0] for line in lines])
    examples = []
    for count, (first, last) in enumerate(_entities(tags), 1):
        span = words[first].start, words[last].end
        examples.append(
            Example(
                text,
                focus=span,
                id=f"{number}-{count}",
                labels=[tags[first]],
                rationale=[(0, *span)],
                words=words,
            )
        )
    return examples


def _check(lines: Sequence[_Line]) -> None:
    first = lines[0]
    for number, columns in lines:
        if len(columns) < 2 or not columns[0].strip():
            raise InputError(
                f"Line {number} lacks a word or a tag. Write both, with a tab or a space between."
            )
        if not _TAG.fullmatch(columns[-1]):
            raise InputError(
                f"Line {number} ends with {columns[-1][:40]!r}, which is no tag. "
                "End it with O, or with a tag such as B-PER or I-PER."
            )
        if len(columns) != len(first.columns):
            raise InputError(
                f"Line {number} has {len(columns)} columns, and line {first.number} has "
                f"{len(first.columns)}. Give each word the same columns."
            )
    if len(lines) > _MOST_WORDS or sum(len(line.columns[0]) + 1 for line in lines) - 1 > MOST_CHARACTERS:
        raise InputError(
            f"It starts on line {first.number}, and has over {_MOST_WORDS:,} words or {MOST_CHARACTERS:,} "
            "characters. Put a blank line after each sentence."
        )
    is_numbered = all(line.columns[0] == str(position) for position, line in enumerate(lines, 1))
    if is_numbered and first.columns[2:] and _entities([line.columns[-1] for line in lines]):
        raise InputError(f"From line {first.number}, the first column numbers the words. Remove that column.")


def _entities(tags: Sequence[str]) -> list[tuple[int, int]]:
    """Returns the first and the last word of each entity. One rule serves IOB1, IOB2 and BIOES."""
    entities: list[tuple[int, int]] = []
    previous = "O"
    for position, tag in enumerate(map(str.upper, tags)):
        if tag[0] in "IEL" and previous[0] in "BI" and tag[2:] == previous[2:]:
            entities[-1] = entities[-1][0], position
        elif tag != "O":
            entities.append((position, position))
        previous = tag
    return entities
