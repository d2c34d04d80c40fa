"""Segments, the named texts that an input consists of.

An input is a text, a pair of texts or a *list*: documents with any question, or messages with any tools.
Users and stored records call the texts of the first two kinds `text` and `text_pair`. Only this module knows
that.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

NAMES = "text", "text_pair"
# The roles of a list's segments that are no messages.
DOCUMENT, QUESTION, TOOL_DEFINITION = "document", "question", "tool definition"

Texts = tuple[str, ...]  # the text of each segment, in order


class Segment(NamedTuple):
    """Only the segments of a list have a `role`. `rest` holds a message's other keys, as a JSON object."""

    name: str
    text: str
    role: str | None = None
    rest: str = "{}"


def is_list(segments: Sequence[Segment]) -> bool:
    return segments[0].role is not None


def is_conversation(segments: Sequence[Segment]) -> bool:
    return segments[0].role not in (None, DOCUMENT)


def in_context(segments: Sequence[Segment]) -> list[bool]:
    """Tells for each segment whether an answer can rest on it. It can on all but a question."""
    return [each.role != QUESTION if is_list(segments) else at == 0 for at, each in enumerate(segments)]


def segments_of(texts: Sequence[str | None]) -> tuple[Segment, ...]:
    """Names the texts. One that is None, after the first, is not there."""
    names = [*NAMES, *(f"text_{number}" for number in range(len(NAMES) + 1, len(texts) + 1))]
    named = enumerate(zip(names, texts, strict=False))
    return tuple(Segment(name, text) for at, (name, text) in named if text is not None or at == 0)  # type: ignore[arg-type]


def with_texts(segments: Sequence[Segment], texts: Sequence[str]) -> tuple[Segment, ...]:
    """Returns the segments with an edited text for each."""
    return tuple(segment._replace(text=text) for segment, text in zip(segments, texts, strict=True))


def padded(texts: Sequence[str]) -> tuple[str | None, ...]:
    """Returns the texts as records, seeds and digests hold them, with None for a missing `text_pair`."""
    return (*texts, *[None] * (len(NAMES) - len(texts)))


def keys_of(texts: Sequence[str]) -> dict[str, Any]:
    """Returns a record's keys `text` and `text_pair`."""
    return dict(zip(NAMES, padded(texts), strict=True))


def input_keys(segments: Sequence[Segment]) -> dict[str, Any]:
    """Returns a record's keys for any input. A list has `segments`, an empty `text`, and any question."""
    if not is_list(segments):
        return keys_of([segment.text for segment in segments])
    question = [segment.text for segment in segments if segment.role == QUESTION]
    listed = [{"name": name, "role": role, "text": text} for name, text, role, _ in segments]
    return keys_of(["", *question]) | {"segments": listed}


def segments_in(record: Mapping[str, Any]) -> tuple[Segment, ...]:
    """Returns the segments of a record's input. Beside a `text`, a key named `segments` is the user's own."""
    if record.get("text") or not (listed := record.get("segments")):
        return segments_of([record.get(name) for name in NAMES])
    return tuple(Segment(each["name"], each["text"], each["role"]) for each in listed)


def texts_in(record: Mapping[str, Any]) -> Texts:
    return tuple(segment.text for segment in segments_in(record))
