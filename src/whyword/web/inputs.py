"""Passes inputs to the live page and back. A list travels as its segments, whose texts the page can edit."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from whyword.data.conversations import conversation_of, message_of, text_of
from whyword.data.example import Example
from whyword.data.tables import BadRow, Table
from whyword.data.tables.layout import DETECTED
from whyword.data.tables.readers.in_memory import source_of_rows
from whyword.errors import InputError, first_line
from whyword.text.segments import QUESTION, Segment, input_keys, is_conversation, segments_in

_WHAT_TO_PASTE = "Paste a list of messages, a list of documents, or one line of a log."


def fields_of(example: Example) -> dict[str, Any]:
    """Returns a record's keys for the input. A list's segments, and its `reply`, also have their `rest`."""
    fields = input_keys(example.segments) | {"answer": example.answer, "focus": example.focus}
    if example.is_list:
        fields["segments"] = [segment._asdict() for segment in example.segments]
        fields["reply"] = example.reply and example.reply._asdict()
    return fields


def segments_of_row(row: Mapping[str, Any]) -> tuple[Segment, ...]:
    """Returns the segments that `fields_of` wrote."""
    return tuple(Segment(**each) for each in row["segments"]) if "segments" in row else segments_in(row)


def edited_list(
    segments: Sequence[Segment],
    reply: Segment | None,
    answer: str | None,
    focus: str | tuple[int, int] | None,
) -> Example:
    """Returns the example for edited segments. The `answer` is the new text of any logged `reply`."""
    segments = [each for each in segments if each.text or each.role != QUESTION]
    try:
        if is_conversation(segments):
            conversation_of(segments)
        reply = reply._replace(text=answer) if reply and answer else None
        is_plain_text = reply is None or _has_lost_a_call(reply)
    except InputError:
        raise
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError("These are not the segments of a list. Send them as a row has them.") from error
    return Example(segments=segments, reply=None if is_plain_text else reply, answer=answer, focus=focus)


def notes_on_calls(example: Example) -> list[str]:
    """Tells of each message in which an edit has broken the line of a tool call."""
    return [
        f"A tool call in {each.name} is no longer its name and arguments on one line of JSON. So the model "
        "reads that line as text, beside a call without arguments."
        for each in example.segments
        if _has_lost_a_call(each)
    ]


def _has_lost_a_call(segment: Segment) -> bool:
    """`message_of` leaves a broken line in the content, so the call then adds a line of its own."""
    has_calls = bool(json.loads(segment.rest).get("tool_calls"))
    return has_calls and len(text_of(message_of(segment)).splitlines()) > len(segment.text.splitlines())


def pasted(content: str) -> dict[str, Any]:
    """Reads pasted JSON as the one row of a log. Returns its `input`, and the reader's `warnings`."""
    try:
        value = json.loads(content.removeprefix("\ufeff"))
    except (RecursionError, ValueError) as error:
        raise InputError(
            f"This is not one JSON value ({first_line(error):.200}). {_WHAT_TO_PASTE}"
        ) from error
    row = {"text": value} if isinstance(value, list) else value
    no_input = InputError(f"No single list of messages or documents was found in this. {_WHAT_TO_PASTE}")
    if not (value and isinstance(row, dict)):
        raise no_input
    try:
        table = Table(source_of_rows([row]), "The pasted JSON", DETECTED, annotations=False)
    except InputError as error:  # its remedy is a flag of the command line
        raise no_input from error
    (example,) = table
    if isinstance(example, BadRow):
        raise InputError(example.error.partition(": ")[2])  # the row's place comes before that
    return {"input": fields_of(example), "warnings": table.notes}
