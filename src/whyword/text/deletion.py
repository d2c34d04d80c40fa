"""Writes a text again without some of its units, or with other words in their place."""

from collections.abc import Mapping, Sequence
from itertools import count, pairwise

import regex

from whyword.text.units import words

# These match just after punctuation that opens a word, and just before punctuation that closes one.
_AFTER_AN_OPENING = regex.compile(r"(?<=(?<!\S)[^\w\s]+)[^\w\s]*+\w")
_BEFORE_A_CLOSING = regex.compile(r"(?<=\w[^\w\s]*)[^\w\s]++(?!\S)")


def without(text: str, places: Sequence[tuple[int, int]], kept: Sequence[bool]) -> str:
    """Returns the text with only the kept units. `places` are the units' sorted (start, end) offsets.

    Of the gaps around deleted units the longest stays, so that a line break outlives a space.
    """
    if all(kept):
        return text
    pieces: list[str] = []
    gaps: list[str] = []
    end = 0
    for (start, stop), keeps in zip(places, kept, strict=True):
        gaps.append(text[end:start])
        end = stop
        if keeps:
            pieces += [_gap(pieces[-1], gaps, text[start:stop]) if pieces else gaps[0], text[start:stop]]
            gaps = []
    return "".join([*pieces, text[end:]]) if pieces else ""


def edited(text: str, places: Sequence[tuple[int, int]], changes: Mapping[int, str]) -> str:
    """Returns the text as a person would type it after changing some words. An empty change is a deletion.

    `places` are the sorted offsets of all its words, and the keys of `changes` are positions among them.
    Unlike `without`, it moves punctuation up to the next word: "never dull." becomes "never.".
    """
    deleted = {index for index, new in changes.items() if not new}
    if len(deleted) == len(places):
        return ""
    written, reached = "", 0
    for first in sorted(changes):
        start, end = places[first]
        if first not in deleted:
            written, reached = written + text[reached:start] + changes[first], end
        elif first - 1 not in deleted:
            after = next(index for index in count(first) if index not in deleted)
            if first == 0:
                written, reached = text[:start], places[after][0]
                continue
            written += text[reached : places[first - 1][1]]
            if after < len(places):
                word = changes.get(after) or text[slice(*places[after])]
                written += _natural_gap(text, places[first - 1 : after + 1], written, word)
            reached = places[after][0] if after < len(places) else places[-1][1]
    return written + text[reached:]


def in_the_case_of(word: str, new: str) -> str:
    """Returns the new word in capitals, or with a capital, if the word that it replaces is written so."""
    if word.isupper() and len(word) > 1:
        return new.upper()
    return new[0].upper() + new[1:] if word[0].isupper() else new


def _natural_gap(text: str, places: Sequence[tuple[int, int]], before: str, after: str) -> str:
    """Returns the gap between the first and the last of the places, once those between them are deleted."""
    gap = _gap(before, [text[end:start] for (_, end), (start, _) in pairwise(places)], after)
    clings = _AFTER_AN_OPENING.match(text, places[0][1]) or _BEFORE_A_CLOSING.match(text, places[-1][0])
    return "" if clings and "\n" not in gap else gap


def _gap(before: str, gaps: list[str], after: str) -> str:
    if "".join(gaps).strip():  # text that belongs to no unit always stays
        return "".join(gaps)
    if any(gaps) or len(gaps) == 1:
        return max(gaps, key=lambda gap: (gap.count("\n"), len(gap)))
    would_join = len(list(words(before[-1] + after[0], token_edges=[1]))) == 1
    return " " if would_join else ""
