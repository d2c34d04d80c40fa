"""Builds the text and the spans of an example that is given as a list of tokens."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from whyword.text.units import Span


def joined(tokens: Sequence[str], segment: int = 0) -> tuple[str, list[Span]]:
    """Joins the tokens with spaces. Returns the text and each token's span."""
    spans, start = [], 0
    for token in tokens:
        spans.append(Span(segment, start, start + len(token)))
        start += len(token) + 1
    return " ".join(tokens), spans


def runs(words: Sequence[Span], marks: Iterable[bool]) -> list[Span]:
    """Returns one span for each run of marked words. All words must be in one segment."""
    spans = []
    for marked, group in groupby(zip(words, marks, strict=True), key=lambda pair: pair[1]):
        if marked:
            run = [word for word, _ in group]
            spans.append(Span(run[0].segment, run[0].start, run[-1].end))
    return spans


def majority(votes: Sequence[Sequence[int]]) -> list[bool]:
    """Tells for each token whether more than half of the annotators marked it."""
    return [2 * sum(marks) > len(votes) for marks in zip(*votes, strict=True)]
