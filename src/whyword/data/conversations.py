"""Turns a list of documents or of OpenAI's chat messages into segments, and such segments back into messages.

A message's text is its content, and then one line of JSON for each of its tool calls.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any, NamedTuple

from whyword.data.logs.messages import as_openai, as_openai_tool, with_roles
from whyword.errors import InputError, listed, naming_in_errors, unknown
from whyword.text.segments import DOCUMENT, QUESTION, TOOL_DEFINITION, Segment

ROLES = "system", "developer", "user", "assistant", "tool", "function", "ipython"
_KEYS_OF_TEXT = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}

Message = dict[str, Any]


class Conversation(NamedTuple):
    """Messages and tools as transformers' chat templates take them: a call's `arguments` are an object."""

    messages: list[Message]
    tools: list[Message]


def read_list(
    items: Sequence[Any], question: str | None, tools: Sequence[Any] | None, turn: int | None
) -> tuple[tuple[Segment, ...], Segment | None]:
    """Returns the segments of documents or of messages, and any message that is the answer."""
    if not items:
        raise InputError("The list is empty. Give at least one document or message.")
    if all(isinstance(item, str) for item in items):
        require_no_tools_or_turn(tools, turn)
        documents = [Segment(f"document {at}", text, DOCUMENT) for at, text in enumerate(items, 1)]
        return (*documents, *([Segment("question", question, QUESTION)] if question else [])), None
    items = with_roles(items)
    if not all(isinstance(item, Mapping) and "role" in item for item in items):
        raise InputError(
            "A list must hold only documents, which are strings, or only messages, which have a role. "
            "Give each document as the text that the model gets."
        )
    if question:
        raise InputError("Messages hold their own question. Put the second text into the user's message.")
    turn = _answers_turn(items, turn)
    segments = []
    for at, message in enumerate(items[: turn + 1]):
        with naming_in_errors(f"Message {at}"):
            segments += [_segment(f"message {at}", each) for each in as_openai(message)]
    reply = segments.pop() if turn < len(items) else None
    return (*segments, *_definitions(tools)), reply


def require_no_tools_or_turn(tools: object, turn: object) -> None:
    if tools or turn is not None:
        raise InputError("tools and turn go with a list of messages. Give one, or drop them.")


def conversation_of(segments: Sequence[Segment]) -> Conversation:
    """Returns the messages and the tools that the segments hold now, after any edit of their texts."""
    tools = [each for each in segments if each.role == TOOL_DEFINITION and each.text.strip()]
    messages = [message_of(each) for each in segments if each.role != TOOL_DEFINITION]
    return Conversation(messages, [_parsed_definition(each) for each in tools])


def message_of(segment: Segment) -> Message:
    """Returns the segment's message. A call whose line was deleted or broken stays, without arguments."""
    rest, content = json.loads(segment.rest), segment.text
    if calls := rest.get("tool_calls"):
        lines = content.split("\n")
        written = [_parsed_call(line) for line in lines[-len(calls) :]]
        for call in reversed(calls):
            is_there = bool(written) and written[-1].get("name") == call["function"]["name"]
            call["function"]["arguments"] = written.pop()["arguments"] if is_there else {}
            del lines[len(lines) - is_there :]
        content = "\n".join(lines)
    parts = rest.pop("content", "")
    is_as_given = "\n".join(parts or []) == content and parts != ""
    as_given = parts and [{"type": "text", "text": part} for part in parts]
    return {"role": segment.role, "content": as_given if is_as_given else content, **rest}


def text_of(message: Message) -> str:
    """Returns the content of a message that `message_of` gave, and then a line for each tool call."""
    content = message["content"] or ""
    content = content if isinstance(content, str) else "\n".join(part["text"] for part in content)
    functions = [call["function"] for call in message.get("tool_calls", ())]
    calls = [as_json({"name": each["name"], "arguments": each["arguments"]}) for each in functions]
    return "\n".join([content] * bool(content) + calls)


def as_json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=_plain)
    except (TypeError, ValueError) as error:
        raise InputError(f"It holds a value that is no JSON ({error}). Give plain values.") from error


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(exclude_none=True)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__}")


def _answers_turn(messages: Sequence[Message], turn: int | None) -> int:
    """Returns the position of the answer, which is one past the last message if the model is to write it."""
    count, answers = len(messages), [at for at, each in enumerate(messages) if _role(each) == "assistant"]
    if turn is None:
        turn = count - 1
    is_whole = isinstance(turn, Integral) and not isinstance(turn, bool)
    if is_whole and -count <= turn < count:
        if (turn := int(turn) % count) in answers and turn > 0:
            return turn
        if turn == count - 1 and turn not in answers:
            return count
    if not (later := [str(at) for at in answers if at]):
        raise InputError(f"Turn {turn!r:.20} is no answer to an earlier message, and none is. Drop turn.")
    raise InputError(
        f"Turn {turn!r:.20} is no answer of the assistant. Counting the messages from 0, those are "
        f"{listed(later, 30)}."
    )


def _role(message: Mapping[str, Any]) -> str:
    return str(message["role"]).strip().lower()


def _segment(name: str, given: Mapping[str, Any]) -> Segment:
    if (role := _role(given)) not in ROLES:
        raise unknown("role", given["role"], ROLES)
    # Clients and columnar files write every key that a message could have, with null for those it lacks.
    rest = json.loads(as_json({key: value for key, value in given.items() if value is not None}))
    for key in sorted(rest.keys() & {"audio", "images"}):
        if rest[key]:
            raise InputError(f"It has {key}, and whyword explains only text. Remove that, or the message.")
    if not rest.keys() & {"tool_calls", "function_call", "refusal"} and "content" not in given:
        raise InputError(f"It has no content, only {listed(given)}. Give it as OpenAI's chat format does.")
    content = rest.pop("content", None)
    parts = _texts_of(rest.pop("refusal", None) if content is None else content)
    older = [{"type": "function", "function": rest.pop("function_call")}] if "function_call" in rest else []
    calls = [*map(_call, [*rest.pop("tool_calls", []), *older])]
    text = text_of({"content": "\n".join(parts or []), "tool_calls": calls})
    del rest["role"]
    if calls:
        rest["tool_calls"] = [call | {"function": {"name": call["function"]["name"]}} for call in calls]
    if not isinstance(content, str):
        rest["content"] = parts
    tool = f" ({rest['name']})" if role != "assistant" and rest.get("name") else ""
    return Segment(name + tool, text, role, as_json(rest))


def _texts_of(content: Any) -> list[str] | None:
    if content is None or isinstance(content, str):
        return content if content is None else [content]
    if not isinstance(content, list):
        raise InputError(f"Its content is {content!r:.60}. Give a string, or a list of text parts.")
    texts: list[Any] = []
    for part in content:
        kind = part.get("type", "text") if isinstance(part, dict) else "text"
        if kind not in _KEYS_OF_TEXT:
            raise InputError(
                f"It has a part of the type {kind!r}, and whyword explains only text. Remove it."
            )
        texts.append(part.get(_KEYS_OF_TEXT[kind]) if isinstance(part, dict) else part)
        if not isinstance(texts[-1], str):
            raise InputError(f"Its part {part!r:.60} has no text. Give that as a string.")
    return texts


def _call(given: Any) -> Message:
    """Returns a tool call with its arguments as an object. Those that are no valid JSON stay a string."""
    function = given.get("function") if isinstance(given, dict) else None
    if not isinstance(function, dict) or not isinstance(function.get("name"), str):
        raise InputError(
            f"Its tool call {given!r:.80} is no call of a function. Give it a function with a name and "
            "arguments."
        )
    arguments = function.get("arguments") or {}
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    return {**given, "function": {"name": function["name"], "arguments": arguments}}


def _parsed_call(line: str) -> Message:
    with suppress(ValueError, RecursionError):
        if isinstance(call := json.loads(line), dict) and "arguments" in call:
            return call
    return {}


def _definitions(tools: Sequence[Any] | None) -> list[Segment]:
    if isinstance(tools, str | Mapping):
        raise InputError("tools must be a list with a definition for each tool. Put it in a list.")
    segments = []
    for at, tool in enumerate(map(as_openai_tool, tools or ())):
        if callable(tool):
            raise InputError(f"Tool {at} is a function. Give transformers.utils.get_json_schema of it.")
        if not isinstance(tool, Mapping):
            raise InputError(f"Tool {at} is {tool!r:.60}. Give its definition as a JSON object.")
        function = tool["function"] if isinstance(tool.get("function"), Mapping) else tool
        with naming_in_errors(f"Tool {at}"):
            segments.append(Segment(f"tool {function.get('name', at)}", as_json(tool), TOOL_DEFINITION))
    return segments


def _parsed_definition(segment: Segment) -> Message:
    with suppress(ValueError, RecursionError):
        if isinstance(tool := json.loads(segment.text), dict):
            return tool
    raise InputError(f"The definition of {segment.name} is no JSON object. Correct it, or empty it.")
