"""Spans for texts that come as lists of tokens."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from whyword.text.units import Span


def joined(tokens: Sequence[str], segment: int = 0) -> tuple[str, list[Span]]:
    """The tokens with one space between them, and where each lies."""
    spans, start = [], 0
    for token in tokens:
        spans.append(Span(segment, start, start + len(token)))
        start += len(token) + 1
    return " ".join(tokens), spans


def runs(words: Sequence[Span], marks: Iterable[bool]) -> list[Span]:
    """One span for each run of marked words. The words are of one segment."""
    spans = []
    for marked, group in groupby(zip(words, marks, strict=True), key=lambda pair: pair[1]):
        if marked:
            run = [word for word, _ in group]
            spans.append(Span(run[0].segment, run[0].start, run[-1].end))
    return spans


def majority(votes: Sequence[Sequence[int]]) -> list[bool]:
    """For each token, whether more than half of the annotators marked it."""
    return [2 * sum(marks) > len(votes) for marks in zip(*votes, strict=True)]
