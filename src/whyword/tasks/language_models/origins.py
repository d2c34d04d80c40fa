"""Ties the characters of a prompt to the user's texts, which a template may have escaped or shortened."""

import json
from bisect import bisect_left
from collections.abc import Callable
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq

import regex

from whyword.tasks.templates import span_of
from whyword.text.units import Span, trimmed

# Parts of a prompt that hold the user's text, each after the offset at which its segment's text would begin.
Origins = list[tuple[int, Span]]

_PIECE = regex.compile(r"\\+(?:u[0-9a-f]{4}|.)|\w+|[^ ]", regex.DOTALL)
_LETTERS_OF_ESCAPES = {"\n": "n", "\t": "t", "\r": "r"}
_SYNTAX = {"name", "arguments", "type", "function", "true", "false", "null"}  # which a template may reword
_NEIGHBOURS = 8  # parts that one token can touch


def common_length(first: str, second: str) -> int:
    """Returns with how many equal characters the two strings begin."""
    return sum(takewhile(bool, map(eq, first, second)))


def changed_part(prompt: str, marked: str) -> tuple[int, int]:
    """Returns the part of the prompt in whose place another rendering has a marker."""
    first = common_length(prompt, marked)
    return first, len(prompt) - common_length(prompt[first:][::-1], marked[first:][::-1])


def matched(text: str, segment: int, prompt: str, first: int, last: int) -> tuple[Origins, bool]:
    """Returns where a segment's text stands in `prompt[first:last]`, and whether all of it does."""
    start, end = trimmed(text, 0, len(text))
    if (at := prompt.find(text[start:end], max(last - end + start, 0), first + end - start)) >= 0:
        return [(at - start, Span(segment, at, at + end - start))], True
    ours, theirs = list(_PIECE.finditer(text)), list(_PIECE.finditer(prompt, first, last))
    our_keys, their_keys = ([_unescaped(piece[0]) for piece in pieces] for pieces in (ours, theirs))
    steps = [("equal", 0, len(ours), 0, len(theirs))]
    if our_keys != their_keys:
        steps = [*SequenceMatcher(None, our_keys, their_keys, autojunk=len(ours) > 2000).get_opcodes()]
    origins, rendered = Origins(), prompt[first:last]
    for kind, i, i_end, j, j_end in steps:
        pairs = [(a.span(), b.span()) for a, b in zip(ours[i:i_end], theirs[j:j_end], strict=False)]
        if kind == "replace":
            pairs = [((ours[i].start(), ours[i_end - 1].end()), (theirs[j].start(), theirs[j_end - 1].end()))]
        for (start, end), (left, right) in pairs:
            for place in range(
                left, right
            ):  # the characters of an escape all belong to the one that it means
                origin = place - min(start + place - left, end - 1)
                joins = bool(origins) and origins[-1][0] == origin
                origins.append((origin, Span(segment, origins.pop()[1].start if joins else place, place + 1)))
    words = filter(str.isalnum, {piece[0] for piece in ours} - {*their_keys, *_SYNTAX})
    return origins, all(word in rendered or json.dumps(word)[1:-1] in rendered for word in words)


def locator(origins: Origins, prompt: str) -> Callable[[tuple[int, int]], Span | None]:
    """Returns the function from a token's offsets to the part of a user's text that it covers, if any."""
    ordered = sorted(origins, key=lambda each: each[1].end)
    ends = [span.end for _, span in ordered]

    def locate(place: tuple[int, int]) -> Span | None:
        at = bisect_left(ends, place[0])
        found = (span_of(place, dict([each]), prompt) for each in ordered[at : at + _NEIGHBOURS])
        return next(filter(None, found), None)

    return locate


def _unescaped(piece: str) -> str:
    """Returns what a piece is compared by, which is the same before and after JSON has escaped it."""
    return _LETTERS_OF_ESCAPES.get(piece) or piece.lstrip("\\") or "\\"
