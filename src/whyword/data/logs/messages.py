"""Converts the messages and tools of Anthropic, OpenTelemetry, Ragas and OpenAI's Responses to chat messages.

A chat message stays as it is. No message is changed in place.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from whyword.errors import InputError

Message = dict[str, Any]

_ROLES_OF_RAGAS = {"human": "user", "ai": "assistant", "tool": "tool", "system": "system"}
_ASSISTANTS_ITEMS = "reasoning", "function_call"  # of the Responses API, where these have no role
_TEXT = "text", "input_text", "output_text"
_REASONING = "thinking", "reasoning"
_CALLS = "tool_use", "tool_call", "function_call"
_RESULTS = "tool_result", "tool_call_response"
_CONVERTED = *_REASONING, *_CALLS, *_RESULTS, "document", "search_result"


def is_message(item: object) -> bool:
    """Tells whether the item is a message in any of the formats."""
    if not isinstance(item, Mapping):
        return False
    return isinstance(item.get("role"), str) or _is_of_ragas(item) or _is_responses_item(item)


def with_roles(items: Iterable[Any]) -> list[Any]:
    """Gives each message a role. The items of one answer of the Responses API become one message.

    The clients' own objects become dictionaries. Anything that is no message, such as a document, stays.
    """
    plain = [_plain(item) for item in items]
    if not any(isinstance(item, Mapping) and _is_responses_item(item) for item in plain):
        return [_from_ragas(item) if _is_of_ragas(item) else item for item in plain]
    messages: list[Any] = []
    for is_assistants, run in _runs(plain, _is_assistants_item):
        messages += [_joined_items(run)] if is_assistants else map(_from_responses, run)
    return messages


def as_openai(message: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """Returns the chat messages for one message with a role. Each tool result in it becomes a message."""
    has_parts = message.get("content") is None and isinstance(message.get("parts"), list)
    given = message["parts"] if has_parts else message.get("content")
    if not isinstance(given, list):
        return [message]
    parts = [_plain(part) for part in given]
    is_cited = any(isinstance(part, Mapping) and part.get("citations") for part in parts)
    if not (has_parts or is_cited or any(_kind(part) in _CONVERTED for part in parts)):
        return [{**message, "content": parts}]
    messages: list[Mapping[str, Any]] = []
    # Anthropic cuts an answer into blocks wherever a citation starts or ends, even inside a sentence.
    separator = "" if is_cited and message["role"] == "assistant" else "\n"
    for are_results, run in _runs(parts, lambda part: _kind(part) in _RESULTS):
        if are_results and message["role"] == "assistant":
            raise InputError("It is the assistant's, but holds a tool's result. Give that its own message.")
        messages += map(_result, run) if are_results else [_message(message, run, separator)]
    return messages or [_message(message, [], separator)]


def as_openai_tool(tool: Any) -> Any:
    """Converts Anthropic's definition of a tool. Any other stays as it is."""
    if not isinstance(tool, Mapping) or tool.get("input_schema") is None:
        return tool
    return function_tool({**tool, "parameters": tool["input_schema"]})


def function_tool(function: Mapping[str, Any]) -> Message:
    """Returns the tool for a definition that has the function's name and parameters at its top level."""
    keys = "name", "description", "parameters", "strict"
    return {"type": "function", "function": _only(function, keys)}


def text_in(content: Any) -> str:
    """Returns the text of a string, or of a list of parts that must all be text."""
    if not isinstance(content, list):
        return _string(content)
    return "\n".join(_text(_plain(part)) for part in content)


def _runs(items: Iterable[Any], test: Callable[[Any], bool]) -> list[tuple[bool, list[Any]]]:
    return [(passes, list(run)) for passes, run in groupby(items, test)]


def _plain(value: Any) -> Any:
    return value.model_dump(exclude_none=True) if hasattr(value, "model_dump") else value


def _only(value: Mapping[str, Any], keys: Sequence[str]) -> Message:
    return {key: value[key] for key in keys if value.get(key) is not None}


def _first(value: Mapping[str, Any], *keys: str) -> Any:
    return next(iter(_only(value, keys).values()), None)


def _kind(part: object) -> str:
    return str(part.get("type") or "text") if isinstance(part, Mapping) else "text"


def _string(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


def _message(given: Mapping[str, Any], parts: Sequence[Any], separator: str) -> Message:
    texts = [_text(part) for part in parts if _kind(part) not in (*_REASONING, *_CALLS)]
    calls = [_call(part) for part in parts if _kind(part) in _CALLS]
    thoughts = [_first(part, "thinking", "content", "summary") for part in parts if _kind(part) in _REASONING]
    message = _only(given, ("role", "name")) | {
        "content": separator.join(texts) if texts or not calls else None
    }
    reasoning = "\n".join(text_in(each) for each in thoughts if each)
    return message | {
        key: value for key, value in [("reasoning_content", reasoning), ("tool_calls", calls)] if value
    }


def _text(part: Any) -> str:
    """Returns what the model reads of a part. A document's title and source each take a line above it."""
    if not isinstance(part, Mapping):
        return _string(part)
    kind, source = _kind(part), part.get("source")
    if kind in (*_TEXT, "refusal", "summary_text", "reasoning_text"):
        if isinstance(text := _first(part, "text", "content", "refusal"), str):
            return text
        raise InputError(f"Its part {dict(part)!r:.60} has no text. Give that as a string.")
    if kind == "search_result":
        return text_in([*_only(part, ("title", "source")).values(), text_in(part.get("content"))])
    if kind == "document" and isinstance(source, Mapping) and source.get("type") in ("text", "content"):
        return text_in(
            [*_only(part, ("title", "context")).values(), text_in(_first(source, "data", "content"))]
        )
    medium = _first(source if isinstance(source, Mapping) else part, "modality", "media_type", "mime_type")
    raise InputError(
        f"It has a part of the type {kind!r}{f' ({medium!r:.40})' if medium else ''}, and whyword explains "
        "only text and calls of functions. Remove it."
    )


def _call(part: Mapping[str, Any]) -> Message:
    function = {"name": part.get("name"), "arguments": _first(part, "input", "arguments", "args")}
    id_ = _first(part, "call_id", "id")
    return ({} if id_ is None else {"id": id_}) | {"type": "function", "function": function}


def _result(part: Mapping[str, Any]) -> Message:
    # An early version of OpenTelemetry's schema has `result` for `response`.
    value = _first(part, "content", "response", "result", "output")
    is_free = _kind(part) == "tool_call_response"  # there a result is any JSON, and need not be parts
    are_parts = isinstance(value, list) and any(
        isinstance(each, Mapping) and each.get("type") in ("text", "image") for each in value
    )
    message = {
        "role": "tool",
        "tool_call_id": _first(part, "tool_use_id", "call_id", "id"),
        "content": _string(value) if is_free and not are_parts else text_in(value),
        "is_error": part.get("is_error") or None,
    }
    return _only(message, list(message))


def _is_of_ragas(item: object) -> bool:
    is_roleless = isinstance(item, Mapping) and item.get("role") is None and "content" in item
    return is_roleless and _kind(item) in _ROLES_OF_RAGAS


def _from_ragas(item: Mapping[str, Any]) -> Message:
    message = {"role": _ROLES_OF_RAGAS[item["type"]], **_only(item, ("content", "name", "tool_call_id"))}
    if not (calls := item.get("tool_calls")):
        return message
    if not isinstance(calls, list) or not all(isinstance(call, Mapping) for call in calls):
        raise InputError(f"The tool calls {calls!r:.60} are no list of objects. Give each a name and args.")
    return message | {"tool_calls": [_call(call) for call in calls]}


def _is_responses_item(item: Mapping[str, Any]) -> bool:
    kind = _kind(item)
    is_item = kind in ("reasoning", "item_reference", "compaction") or kind.endswith(
        ("_call", "_call_output")
    )
    return is_item and item.get("role") is None


def _is_assistants_item(item: object) -> bool:
    if not isinstance(item, Mapping):
        return False
    return item.get("role") == "assistant" or _kind(item) in _ASSISTANTS_ITEMS


def _joined_items(items: Iterable[Mapping[str, Any]]) -> Message:
    parts: list[Any] = []
    for item in items:
        content = item.get("content") if item.get("role") else [item]
        parts += content if isinstance(content, list) else [_string(content)]
    return {"role": "assistant", "parts": parts}


def _from_responses(item: Any) -> Any:
    """An item of a hosted tool becomes a part, which is refused by its name if the message is read."""
    if not isinstance(item, Mapping) or item.get("role") is not None:
        return item
    is_result = _kind(item) == "function_call_output"
    return {"role": "tool", "parts": [{**item, "type": "tool_result"} if is_result else item]}
