"""Finds the user's texts in a string that a template has made of them."""

from collections.abc import Sequence

import regex

from whyword.errors import InputError
from whyword.text.units import Span, trimmed

# Rendered in place of texts, these show where a template puts them. A search for a text could be misled.
STAND_INS = "\ue000first\ue000", "\ue000second\ue000"

Places = dict[int, Span]  # by where each text would begin in the string, the part of the string that it fills


def places_in(rendered: str, pattern: str, texts: Sequence[str]) -> Places:
    """Returns the places of the texts in `rendered`. `pattern` is the same rendering of the stand-ins."""
    opening, *parts = regex.split(f"({'|'.join(STAND_INS)})", pattern)
    places, expected = Places(), opening
    for stand_in, after in zip(parts[::2], parts[1::2], strict=True):
        text = texts[segment := STAND_INS.index(stand_in)]
        first, last = trimmed(text, 0, len(text))
        for start, end in ((0, len(text)), (0, last), (first, len(text)), (first, last)):  # it may be trimmed
            if rendered.startswith(text[start:end] + after, len(expected)):
                break
        places[len(expected) - start] = Span(segment, len(expected), len(expected) + end - start)
        expected += text[start:end] + after
    if rendered != expected:
        raise InputError("The template rewrites the text, so scores cannot be tied to it. Use another one.")
    return places


def span_of(place: tuple[int, int], places: Places, rendered: str) -> Span | None:
    """Returns the part of a user's text that a token covers, or None if the token is the template's."""
    start, end = trimmed(rendered, *place)
    for origin, (segment, first, last) in places.items():
        is_inside = first <= start <= end <= last and first < end
        if is_inside or rendered[max(start, first) : min(end, last)].strip():
            return Span(segment, max(start, first) - origin, min(end, last) - origin)
    return None
