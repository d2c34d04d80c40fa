"""Segments, the named texts that an input consists of.

Users and stored records call the first two `text` and `text_pair`. Only this module knows that.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

NAMES = "text", "text_pair"

Texts = tuple[str, ...]  # the text of each segment, in order


class Segment(NamedTuple):
    name: str
    text: str


def segments_of(texts: Sequence[str | None]) -> tuple[Segment, ...]:
    """Names the texts. One that is None, after the first, is not there."""
    names = [*NAMES, *(f"text_{number}" for number in range(len(NAMES) + 1, len(texts) + 1))]
    named = enumerate(zip(names, texts, strict=False))
    return tuple(Segment(name, text) for at, (name, text) in named if text is not None or at == 0)  # type: ignore[arg-type]


def padded(texts: Sequence[str]) -> tuple[str | None, ...]:
    """Returns the texts as records, seeds and digests hold them, with None for a missing `text_pair`."""
    return (*texts, *[None] * (len(NAMES) - len(texts)))


def keys_of(texts: Sequence[str]) -> dict[str, Any]:
    """Returns a record's keys `text` and `text_pair`."""
    return dict(zip(NAMES, padded(texts), strict=True))


def texts_in(record: Mapping[str, Any]) -> Texts:
    """Returns the texts under a record's keys `text` and `text_pair`."""
    return tuple(segment.text for segment in segments_of([record.get(name) for name in NAMES]))
