"""Reads the entities of a CoNLL file, which has a word and its tag on each line."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path

from whyword.data.corpora.splits import FileFormat, chosen_file
from whyword.data.corpora.tag_columns import TAG, WHOLE_NUMBER, Line, TagColumns
from whyword.data.corpora.tokens import joined
from whyword.data.example import Dataset, Example
from whyword.data.tables.readers.decoding import InputFile
from whyword.defaults import MOST_CHARACTERS
from whyword.errors import InputError

_MOST_WORDS = 2_000  # every entity's example holds all of its sentence's words
_MOST_LINES = 2 * _MOST_WORDS  # of a sentence, with its comments and its other lines that are no words
_SENTENCES_THAT_SHOW_THE_COLUMNS = 2_000


def _fits(start: str) -> bool:
    """Tells whether most lines with several columns have a tag, and both O and entities occur."""
    sentences = list(_sentences(start.splitlines()))
    columns = TagColumns.of(sentences)
    words = [line for lines in sentences for line in columns.words(lines) if line.cells[1:]]
    valid = [
        tag for line in words if len(line.cells) == columns.width and TAG.fullmatch(tag := columns.tag(line))
    ]
    return len(valid) > 0.8 * len(words) and any(tag[1:] for tag in valid) and "O" in map(str.upper, valid)


FORMAT = FileFormat("CoNLL", r"conll.*|iob.?|bio(es)?|txt|tsv|annotated|train|dev|valid|test[ab]?|", _fits)


def read(path: Path, split: str | None, encoding: str | None = None) -> Dataset:
    with chosen_file(FORMAT, path, split, encoding) as (unpacked, data):
        file = InputFile(unpacked, encoding)
        columns = TagColumns.of(list(islice(_sentences(file.lines()), _SENTENCES_THAT_SHOW_THE_COLUMNS)))
        sentences = (
            lines if len(lines) > _MOST_LINES else columns.words(lines) for lines in _sentences(file.lines())
        )
        for number, words in enumerate(filter(None, sentences), 1):
            try:
                _check(words, columns)
            except InputError as error:
                data.failures.append(f"Sentence {number} of {data.name!r}: {error}")
                continue
            data.examples += (found := _examples(words, columns, number))
            data.skipped.update(no_entity=int(not found), nested_entity=_nested_entities(words, columns))
    data.notes += file.notes
    return data


def _sentences(lines: Iterable[str]) -> Iterator[list[Line]]:
    """Yields each sentence's lines. A sentence past the limit is cut one line after it."""
    for is_break, group in groupby(enumerate(lines, 1), key=lambda pair: _is_break(pair[1])):
        if not is_break:
            yield [Line(number, _cells(line)) for number, line in islice(group, _MOST_LINES + 1)]


def _is_break(line: str) -> bool:
    return not line.strip() or line.lstrip().upper().startswith("-DOCSTART-")


def _cells(line: str) -> list[str]:
    """Splits a line at its tabs or, if it has none, at its spaces. Other white space may be in a word."""
    if "\t" in (line := line.rstrip()):
        return [cell.strip(" ") for cell in line.split("\t")]
    return [cell for cell in line.split(" ") if cell]


def _examples(lines: Sequence[Line], columns: TagColumns, number: int) -> list[Example]:
    tags = [columns.tag(line) for line in lines]
    text, words = joined([line.cells[columns.word] for line in lines])
    examples = []
    for count, (first, last) in enumerate(_entities(tags), 1):
        span = words[first].start, words[last].end
        # IOB1 and IOE begin an entity with I or E, where every other scheme has B.
        label = "B" + tags[first][1:] if tags[first][0].upper() in "IEL" else tags[first]
        examples.append(
            Example(
                text, focus=span, id=f"{number}-{count}", labels=[label], rationale=[(0, *span)], words=words
            )
        )
    return examples


def _nested_entities(lines: Sequence[Line], columns: TagColumns) -> int:
    """Counts the entities in the further columns of tags. Raises InputError if one is not nested."""
    count = 0
    for column in columns.tags[1:]:
        entities = _entities([cell if TAG.fullmatch(cell := line.cells[column]) else "O" for line in lines])
        for line in (line for first, last in entities for line in lines[first : last + 1]):
            if columns.tag(line).upper() == "O":
                raise InputError(
                    f"Columns {columns.tags[0] + 1} and {column + 1} both hold tags, and on line "
                    f"{line.number} the second is not nested in the first. Remove one of the two columns."
                )
        count += len(entities)
    return count


def _check(lines: Sequence[Line], columns: TagColumns) -> None:
    characters = sum(len(line.cells[columns.word]) + 1 for line in lines if line.cells[columns.word :]) - 1
    if len(lines) > _MOST_WORDS or characters > MOST_CHARACTERS:
        raise InputError(
            f"It starts on line {lines[0].number}, and has over {_MOST_WORDS:,} words or "
            f"{MOST_CHARACTERS:,} characters. Put a blank line after each sentence."
        )
    for line in lines:
        _check_line(line, columns)
    if (expected := columns.first_number) is not None:
        for line in lines:
            first, *rest = (written := line.cells[columns.word - 1]).split("-")
            if first != str(expected) or not all(map(WHOLE_NUMBER.fullmatch, rest)):
                raise InputError(
                    f"Line {line.number} has the number {written[:40]!r} in place of {expected}. Number each "
                    f"sentence's words from {columns.first_number}, with a blank line only at its end."
                )
            expected = int([first, *rest][-1]) + 1


def _check_line(line: Line, columns: TagColumns) -> None:
    number, cells = line
    if len(cells) < 2 or (len(cells) == columns.width and not cells[columns.word].strip()):
        raise InputError(f"Line {number} lacks a word or a tag. Write both, with a tab or a space between.")
    if len(cells) != columns.width:
        raise InputError(
            f"Line {number} has {len(cells)} columns, and most lines have {columns.width}. "
            "Give each word the same columns."
        )
    if cells[columns.word] in ('""""', '","'):
        raise InputError(
            f"Line {number} has the word {cells[columns.word]}, in a spreadsheet's quotation marks. "
            "Save the file without quoting."
        )
    if not TAG.fullmatch(tag := columns.tag(line)):
        raise InputError(
            f"Line {number} has {tag[:40]!r} in column {columns.tags[0] + 1}, which is no tag. "
            "Write O or one tag such as B-PER there, or NE=B-PER in CoNLL-U."
        )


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
