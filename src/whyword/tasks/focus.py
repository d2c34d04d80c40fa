"""Finds the part of a text or an answer that the user has named."""

from numbers import Integral
from typing import Any

import regex

from whyword.errors import InputError
from whyword.text.units import trimmed, words

Place = tuple[int, int]


def occurrences(phrase: str, text: str) -> list[Place]:
    """Returns the places of a phrase. If it occurs as whole words, it is not looked for inside words."""
    found = [match.span() for match in regex.finditer(regex.escape(phrase), text, overlapped=True)]
    inside = {offset for start, end in words(text) for offset in range(start + 1, end)} if found else set()
    return [place for place in found if inside.isdisjoint(place)] or found


def locate(focus: Any, text: str, name: str) -> tuple[Place, list[str]]:
    """Returns the (start, end) of a focus in the text called `name`, and any warning about it."""
    if isinstance(focus, str) and focus.strip():
        if found := occurrences(focus.strip(), text):
            warning = (
                f"{focus!r:.60} occurs {len(found)} times in the {name}, and the first is explained. For "
                f"another, give its span as the focus, such as {found[-1][0]}:{found[-1][1]}."
            )
            return found[0], [warning] if len(found) > 1 else []
        if not (numbers := regex.fullmatch(r"[\[( ]*(\d{1,9}) *[:,] *(\d{1,9})[\]) ]*", focus)):
            raise InputError(
                f"The focus {focus!r:.60} does not occur in the {name}, {text!r:.200}. Copy it from there."
            )
        focus = int(numbers[1]), int(numbers[2])
    match focus:
        case (Integral() as start, Integral() as end) if 0 <= int(start) < int(end) <= len(text):
            if text[int(start) : int(end)].strip():
                return trimmed(text, int(start), int(end)), []
    raise InputError(
        f"The focus {focus!r:.60} is no part of the {name}, which has {len(text):,} characters. Give a word, "
        "a phrase or a (start, end) span."
    )
