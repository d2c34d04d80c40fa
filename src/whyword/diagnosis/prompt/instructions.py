"""Cuts a system prompt and a prompt into instructions, which are their sentences and worked examples."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, Self

import regex

from whyword.model.classifier import Classifier
from whyword.text.deletion import without
from whyword.text.units import sentences, trimmed

Source = Literal["system", "prompt"]
_Place = tuple[int, int]

_PLACEHOLDER = regex.compile(r"\{text(?:_pair)?\}")
_WHOLE_SENTENCE = regex.compile(r".*\p{L}.*\p{Sentence_Terminal}")
_LINE = regex.compile(r"\S(?:[^\n]*\S)?")
_BLOCK = regex.compile(r"(?ims)^[^\S\n]*\K(?:<example\b[^>\n]*>.*?</example>|```[^\n]*\n.*?^[^\S\n]*```)")
# A line that only frames others: a tag, a fence, or one without a letter or a digit.
_FRAME = regex.compile(r"</?[\w-]+(?: [^<>]*)?>|```\w*|[^\p{L}\p{N}]+")
# A field begins with a name of up to three words, as in "Review: ...", "- **Input**: ..." or "Example 2:".
_FIELD = regex.compile(r"[^\p{L}\n]{0,6}(\p{L}+(?: \p{L}+){0,2})(?: #?\d+)?\**(?::(?!\S*/)|\uff1a)")
_ARROW = regex.compile(r"\S ?(?:-+>|=+>|\u2192) ?\S")
_OPENS_AN_EXAMPLE = frozenset({"example", "input", "q", "question", "user"})
_LEAST_WRAPPED = 50  # characters in a line whose sentence may go on in the next


class Piece(NamedTuple):
    """An instruction, with its offsets in the system prompt or the prompt."""

    text: str
    source: Source
    start: int
    end: int


class Prompts(NamedTuple):
    system: str | None
    prompt: str | None

    @classmethod
    def of(cls, model: Classifier) -> Self:
        """A zero-shot classifier's prompt is a hypothesis, and holds no instruction."""
        options = model.task.options
        return cls(options.system, options.prompt) if "system" in model.task.takes else cls(None, None)

    def instructions(self) -> list[Piece]:
        return [
            Piece(text[start:end], source, start, end)
            for source, text in self._texts()
            for (start, end), is_deletable in _parts(text).items()
            if is_deletable
        ]

    def kept_sentences(self) -> list[str]:
        """Returns the whole sentences that cannot be tested, because they share a line with a placeholder."""
        lines = (line for _, text in self._texts() for line in text.split("\n") if _PLACEHOLDER.search(line))
        around = (part for line in lines for part in _PLACEHOLDER.split(line))
        found = (part[start:end] for part in around for start, end in sentences(part))
        return [each for each in found if _WHOLE_SENTENCE.fullmatch(each)]

    def without(self, deleted: Collection[Piece]) -> Self:
        """A system prompt that loses all its instructions is left out, as a user would leave it out."""
        left = self._asdict()
        for source, text in self._texts():
            places = sorted(_parts(text))
            gone = {(piece.start, piece.end) for piece in deleted if piece.source == source}
            if gone:
                left[source] = without(text, places, [place not in gone for place in places]) or None
        return type(self)(**left)

    def _texts(self) -> list[tuple[Source, str]]:
        return [("system", self.system or ""), ("prompt", self.prompt or "")]


def _parts(text: str) -> dict[_Place, bool]:
    """Returns the parts that cover the text, in order, and whether each may be deleted."""
    blocks = [match.span() for match in _BLOCK.finditer(text) if not _PLACEHOLDER.search(match[0])]
    outside = (match.span() for match in _LINE.finditer(text))
    lines = [line for line in outside if not any(a < line[1] and line[0] < b for a, b in blocks)]
    fixed = [(a, b) for a, b in lines if _PLACEHOLDER.search(text, a, b) or _FRAME.fullmatch(text, a, b)]
    whole = [*blocks, *_worked_examples(text, lines, set(fixed))]
    parts = dict.fromkeys(fixed, False) | dict.fromkeys(whole, True)
    for (_, start), (end, _) in pairwise([(0, 0), *sorted(parts), (len(text), len(text))]):
        prose = text[start:end]
        parts |= {(start + a, start + b): True for a, b in sentences(prose, list(_line_ends(prose)))}
    return dict(sorted(parts.items()))


def _worked_examples(text: str, lines: Sequence[_Place], fixed: Collection[_Place]) -> Iterator[_Place]:
    """Yields each line with an arrow, and each run of fields that begins as an example does.

    Such a run begins with a usual name, such as "Input", or with one that the prompt repeats. It ends before
    a blank line, the same name again, or a line that must stay.
    """
    names = [(match := _FIELD.match(text, *line)) and match[1].casefold() for line in lines]
    counts, first = Counter(names), 0
    while first < len(lines):
        name, last = names[first], first
        if lines[first] in fixed:
            first += 1
            continue
        if name and (name in _OPENS_AN_EXAMPLE or counts[name] > 1):
            for row in range(first + 1, len(lines)):
                is_apart = text.count("\n", lines[row - 1][1], lines[row][0]) > 1
                if is_apart or lines[row] in fixed or names[row] == name:
                    break
                last = row if names[row] or text[lines[row - 1][1] - 1] == ":" else last
        start, end = lines[first][0], lines[last][1]
        has_answer = name and counts[name] > 1 and text.count(": ", start, end) > 1
        if last > first or name == "example" or has_answer or _ARROW.search(text, start, end):
            yield trimmed(text, start, end)
        first = last + 1


def _line_ends(prose: str) -> Iterator[int]:
    """A line ends a sentence even without a full stop, unless it is long and the next is in lower case."""
    for line, following in pairwise(_LINE.finditer(prose)):
        if len(line[0]) < _LEAST_WRAPPED or not following[0][0].islower():
            yield line.end()
