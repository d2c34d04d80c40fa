"""Writes an example as a server's request, and cuts it into units that leave any request valid."""

from collections.abc import Sequence
from json import loads

from whyword.data.conversations import Message, as_json, conversation_of, text_of
from whyword.errors import InputError
from whyword.model.task import Options
from whyword.served.server import Input
from whyword.tasks.language_models.prompts import user_message
from whyword.text.segments import TOOL_DEFINITION, Segment, in_context, is_conversation, with_texts
from whyword.text.units import Span, trimmed


def input_for(segments: Sequence[Segment], texts: Sequence[str], options: Options, has_chat: bool) -> Input:
    """Returns the part of a request that holds the segments, with these texts in place of their own."""
    system = [] if options.system is None else [{"role": "system", "content": options.system}]
    if not is_conversation(segments):
        # A question whose every word is deleted keeps its place in the prompt.
        each = zip(texts, segments, in_context(segments), strict=True)
        kept = [text or " " * bool(segment.text and not is_context) for text, segment, is_context in each]
        message, _ = user_message(options.prompt, with_texts(segments, kept))
        if has_chat:
            return {"messages": [*system, {"role": "user", "content": message}]}
        return {"prompt": message if options.system is None else f"{options.system}\n\n{message}"}
    if not has_chat:
        raise InputError("This server takes no messages. Serve a chat model, or give the prompt as one text.")
    if options.prompt is not None:
        raise InputError("Messages are the whole prompt, so they have no use for prompt. Drop it.")
    if system and segments[0].role in ("system", "developer"):
        raise InputError("The messages have their own system prompt. Drop that message, or system.")
    messages, tools = conversation_of(with_texts(segments, texts))
    tools = [tool if "type" in tool else {"type": "function", "function": tool} for tool in tools]
    return {"messages": [*system, *map(_as_logged, messages)], **({"tools": tools} if tools else {})}


def as_plain_text(given: Input) -> Input:
    """Returns a prompt with any tools, then each message after its role, and then the assistant's cue."""
    tools = [f"Tool: {as_json(tool)}" for tool in given.get("tools", ())]
    turns = [f"{message['role'].title()}: {text_of(message)}" for message in given["messages"]]
    return {"prompt": "\n\n".join([*tools, *turns, "Assistant:"])}


def with_whole_json(units: Sequence[Span], segments: Sequence[Segment]) -> list[Span]:
    """Makes each tool's definition and each tool call one unit, because a server takes no broken JSON."""
    calls = [_places_of_json(segment) for segment in segments]
    joined = [Span(at, *place) for at, places in enumerate(calls) for place in places]
    for at, start, end in units:
        end = min(end, calls[at][0][0]) if calls[at] else end
        if segments[at].text[start:end].strip():
            joined.append(Span(at, *trimmed(segments[at].text, start, end)))
    return sorted(joined)


def _places_of_json(segment: Segment) -> list[tuple[int, int]]:
    """Returns the offsets of the segment's last lines, one for each of its calls or for its definition."""
    count = 1 if segment.role == TOOL_DEFINITION else len(loads(segment.rest).get("tool_calls", ()))
    places, end = list[tuple[int, int]](), len(segment.text)
    while len(places) < count and end > 0:
        start = segment.text.rfind("\n", 0, end) + 1
        places.insert(0, (start, end))
        end = start - 1
    return places


def _as_logged(message: Message) -> Message:
    """OpenAI's format has a call's arguments as a string of JSON."""
    for call in message.get("tool_calls", ()):
        arguments = call["function"]["arguments"]
        call["function"]["arguments"] = arguments if isinstance(arguments, str) else as_json(arguments)
        call.setdefault("type", "function")
    return message
