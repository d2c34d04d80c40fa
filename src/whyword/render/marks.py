"""Cuts the texts of a picture at the edges of the focus, so that the focus can be marked."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from whyword.records.explanation import Explanation
from whyword.records.optional_keys import Sentence
from whyword.render.formatting import printable

Span = tuple[int, int]


class Cut(NamedTuple):
    """A slice of a text as it is shown: before, inside and after the focus."""

    before: str
    marked: str = ""
    after: str = ""


def cut(text: str, span: Span, focus: Span | None, shown: Callable[[str], str]) -> Cut:
    """Cuts the `span` of the text. `shown` makes each part safe to print."""
    start, end = span
    low, high = (max(start, focus[0]), min(end, focus[1])) if focus else (end, end)
    if low >= high:
        return Cut(shown(text[start:end]))
    return Cut(shown(text[start:low]), shown(text[low:high]), shown(text[high:end]))


def text_focus(explanation: Explanation, segment: int) -> Span | None:
    """Returns the focus if it lies in that text. A generated answer's focus lies in the answer."""
    return None if segment or explanation.traits.writes else explanation.focus


def answer_cuts(explanation: Explanation, sentences: Sequence[Sentence] = ()) -> list[tuple[int | None, Cut]]:
    """Returns the stripped answer as numbered sentences and the unnumbered gaps between them."""
    answer = explanation.target if explanation.answer is None else explanation.answer
    focus = explanation.focus if explanation.traits.writes else None
    first, last = len(answer) - len(answer.lstrip()), len(answer.rstrip())
    edges = [first, *(min(max(first, edge), last) for s in sentences for edge in s.focus), last]
    return [
        (index // 2 if index % 2 else None, cut(answer, span, focus, _keeping_lines))
        for index, span in enumerate(pairwise(edges))
        if span[0] < span[1]
    ] or [(None, Cut("(empty)"))]


def _keeping_lines(text: str) -> str:
    return "\n".join(printable(line.replace("\t", "    ")) for line in regex.split(r"\r?\n", text))
