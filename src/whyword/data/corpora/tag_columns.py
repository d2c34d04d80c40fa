"""Finds which columns of a CoNLL file hold the words and the tags, and which of its lines are words."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise
from typing import NamedTuple, Self

TAG = re.compile(r"O|[BIESLU]([-_][^|]+)?", re.IGNORECASE)  # BILOU writes L for E, and U for S
WHOLE_NUMBER = re.compile(r"[0-9]{1,9}")

_NUMBER = re.compile(r"[0-9]+([-.][0-9]+)?(E\+[0-9]+)?")  # CoNLL-U has ranges, 3-4, and empty nodes, 3.1
_ATTRIBUTE = re.compile(r"(?:^|\|)(?:ne|ner|name)=([^|]*)", re.IGNORECASE)  # in CoNLL-U's last column
_PHRASE = re.compile(r".-(NP|VP|PP|ADJP|ADVP|SBAR|NC|VC|PC)")  # the chunks of CoNLL-2000 and CoNLL-2003


class Line(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class TagColumns:
    """The columns of a file, counted from 0.

    Attributes:
        width: How many columns a word's line has.
        tags: The columns of entity tags. The first has the outer entities, and any others the nested ones.
        first_number: The number of a sentence's first word, if the column before the words counts them.
        has_attributes: Whether a tag is written as in `SpaceAfter=No|NE=B-LOC`, and may be left out for O.
    """

    width: int
    word: int
    tags: tuple[int, ...]
    first_number: int | None = None
    has_attributes: bool = False

    @classmethod
    def of(cls, sentences: Sequence[Sequence[Line]]) -> Self:
        """Judges by the lines that have the commonest number of columns and cannot be comments."""
        plain = [[cells for _, cells in lines if cells[1:] and cells[0][:1] != "#"] for lines in sentences]
        widths = Counter(len(cells) for sentence in plain for cells in sentence)
        width = max(widths, key=widths.__getitem__, default=2)
        plain = [[cells for cells in sentence if len(cells) == width] for sentence in plain]
        columns = list(zip(*(cells for sentence in plain for cells in sentence), strict=True))
        word = next((column for column in range(width - 1) if not _is_a_position(column, plain)), width - 2)
        later, first = range(word + 1, len(columns)), _first_number(word - 1, plain) if word else None
        if word and (found := [c for c in later if any(map(_ATTRIBUTE.search, columns[c]))]):
            return cls(width, word, (found[-1],), first, has_attributes=True)
        tags = [column for column in later if _holds_entity_tags(columns[column])]
        used = list(dropwhile(lambda column: set(map(str.upper, columns[column])) == {"O"}, tags))
        return cls(width, word, tuple(used or tags or [width - 1]), first)

    def tag(self, line: Line) -> str:
        """Returns the tag of the outer entity, as written. The line must have every column."""
        written = self._written_tag(line)
        return ("O" if self.has_attributes else "_") if written is None else written

    def words(self, lines: Sequence[Line]) -> list[Line]:
        """Returns the lines of a sentence that stand for its words."""
        if not self.word:
            return list(dropwhile(self._is_comment, lines))
        lines = [line for line in lines if not line.cells[0].startswith("#") or self._has_a_tag(line)]
        if any(len(line.cells) != self.width for line in lines):
            return lines
        numbered = {int(line.cells[0]): line for line in lines if WHOLE_NUMBER.fullmatch(line.cells[0])}
        dropped = set()
        for line in lines if numbered else ():
            if ends := re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", line.cells[0]):
                # A token of several words, such as "du" for "de le", counts only if it alone has the tag.
                parts = [part for number, part in numbered.items() if int(ends[1]) <= number <= int(ends[2])]
                is_tagged = self._written_tag(line) and not any(map(self._written_tag, parts))
                dropped |= {each.number for each in (parts if is_tagged else [line])}
            elif re.fullmatch(r"[0-9]+\.[0-9]+", line.cells[0]):  # an empty node, which the text lacks
                dropped.add(line.number)
        return [line for line in lines if line.number not in dropped]

    def _written_tag(self, line: Line) -> str | None:
        cell = line.cells[self.tags[0]]
        if self.has_attributes:
            return found[1] if (found := _ATTRIBUTE.search(cell)) else None
        return None if cell == "_" else cell

    def _has_a_tag(self, line: Line) -> bool:
        """A comment such as `# text = Plan B` has none, though it may end like one."""
        if len(line.cells) != self.width or re.match(r"# (\S+ = |id )", " ".join(line.cells)):
            return False
        return bool(TAG.fullmatch(self._written_tag(line) or ""))

    def _is_comment(self, line: Line) -> bool:
        """Tells a comment before a sentence from its first word, which may be `#` or a hashtag."""
        first, fits = line.cells[0], len(line.cells) == self.width
        if first.partition(" ")[0] == "#":
            return not self._has_a_tag(line)
        return first.startswith("#") and not fits and not re.fullmatch(r"#\w+", " ".join(line.cells))


def _is_a_position(column: int, sentences: Sequence[Sequence[list[str]]]) -> bool:
    """Tells whether a column says where a word stands: it names the sentence, counts, or is all numbers."""
    neighbours = [(a[column], b[column]) for lines in sentences for a, b in pairwise(lines)]
    repeats = sum(first == second != "" for first, second in neighbours)
    steps = sum(bool(WHOLE_NUMBER.fullmatch(a)) and b == str(int(a) + 1) for a, b in neighbours)
    is_all_numbers = all(_NUMBER.fullmatch(cells[column]) for lines in sentences for cells in lines)
    return is_all_numbers or 2 * max(repeats, steps) > len(neighbours)


def _first_number(column: int, sentences: Sequence[Sequence[list[str]]]) -> int | None:
    """Returns 0 or 1 if most sentences count their words from there."""
    numbers = [
        [cells[column] for cells in lines if cells[column].isdecimal()] for lines in sentences if lines
    ]
    for first, second in ("01", "12"):
        starts = [each[:2] for each in numbers if each[:1] == [first]]
        if 2 * len(starts) > len(numbers) and [first, second] in starts:
            return int(first)
    return None


def _holds_entity_tags(cells: Sequence[str]) -> bool:
    """Parts of speech can be single letters too, so O or a tag with a type must be among the tags."""
    tags = [cell for cell in cells if TAG.fullmatch(cell)]
    is_tags = 2 * len(tags) > len(cells) and any(tag[1:] or tag in "Oo" for tag in tags)
    return is_tags and not any(map(_PHRASE.fullmatch, tags))
