"""Makes an example of a log's row: its documents or messages, and the cells that go with them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from whyword.data.example import Example
from whyword.data.logs.messages import function_tool, is_message, text_in, with_roles
from whyword.data.logs.responses import require_success, with_response
from whyword.data.tables import names
from whyword.data.tables.cells.lookup import cell
from whyword.data.tables.cells.values import as_answer, as_text, unwritten, valid_unicode
from whyword.data.tables.columns.logs import Log
from whyword.data.tables.rows import Cells
from whyword.defaults import MOST_CHARACTERS
from whyword.errors import InputError, naming_in_errors
from whyword.text.segments import Segment

_MAY_BE_A_TEXT = "text", "context", "input", "user_input", "prompt"
_EARLIER_MESSAGES = "previous_response_id", "conversation"  # with these, the server holds part of the input


def listed_example(cells: Cells, log: Log, turn: int | None, pads_objects: bool) -> Example:
    """Returns the row's input and answer. `pads_objects` is as in `Source`."""

    def read(column: str | None) -> Any:
        value = unwritten(cell(cells, column))
        return without_nulls(value) if pads_objects and value is cell(cells, column) else value

    items = read(log.items)
    if not isinstance(items, list):
        text = as_text(cell(cells, log.items), log.items)
        if not _is_named(log.items, _MAY_BE_A_TEXT):
            raise InputError(
                f"{log.items!r} holds {text!r:.40}, where other rows hold a list. Write it as one."
            )
        items = [{"role": "user", "content": text}] if _is_named(log.items, names.MESSAGES) else text
    if isinstance(items, str) or not any(map(is_message, items)):
        question = cell(cells, log.question)
        pair = None if question is None else as_text(question, str(log.question))
        return _checked(Example(items, text_pair=pair, turn=turn, answer=as_answer(cell(cells, log.answer))))
    if cell(cells, log.question) is not None:
        raise InputError(f"Messages hold their own question, so {log.question!r} has no use. Remove it.")
    _require_whole_input(cells, log.items)
    messages = with_roles(items)
    if (answer := cell(cells, log.answer)) is not None:
        messages = with_response(messages, _parts_or_text(answer, read, log.answer), str(log.answer))
    elif log.answer is not None or isinstance(cell(cells, "error"), Mapping):
        require_success({"error": cell(cells, "error")})
    example = Example(messages, tools=_tools(read(log.tools), log.tools), turn=turn)
    if (system := cell(cells, log.system)) is not None:
        with naming_in_errors(repr(log.system)):
            text = text_in(_parts_or_text(system, read, log.system))
        example = replace(
            example, segments=(*[Segment("system", text, "system")] * bool(text), *example.segments)
        )
    return _checked(example)


def _parts_or_text(value: object, read: Any, column: str | None) -> object:
    """A text may be JSON itself, as a structured answer is. It is parsed only if it has a log's own keys."""
    if not isinstance(value, str):
        return read(column)
    with suppress(InputError):
        parsed = unwritten(value)
        first = parsed[0] if isinstance(parsed, list) and parsed else parsed
        if is_message(first) or (isinstance(first, Mapping) and _is_logged(first)):
            return parsed
    return value


def _is_logged(value: Mapping[str, Any]) -> bool:
    if value.get("type") in ("text", "thinking", "tool_use", "succeeded", "errored", "canceled", "expired"):
        return True
    return (
        not value.keys().isdisjoint({"choices", "status_code", "finish_reason"})
        or value.get("object") == "response"
    )


def _is_named(path: str, usual: tuple[str, ...]) -> bool:
    return bool(names.matching([path.rpartition(".")[2]], usual))


def _require_whole_input(cells: Cells, items: str) -> None:
    for name in _EARLIER_MESSAGES if _is_named(items, ("input",)) else ():
        if cell(cells, items[: -len("input")] + name) is not None:
            raise InputError(
                f"It has {name!r}, so the server added earlier messages. Put them into {items!r} instead."
            )


def _tools(tools: object, column: str | None) -> Any:
    """Wraps the definitions that OpenTelemetry, the Responses API and the older `functions` leave bare."""
    if not isinstance(tools, list):
        return tools
    bare = ("function", None) if _is_named(str(column), ("functions",)) else ("function",)
    return [
        function_tool(tool)
        if isinstance(tool, Mapping) and tool.get("type") in bare and "name" in tool
        else tool
        for tool in tools
    ]


def without_nulls(value: Any) -> Any:
    """Removes the keys that Arrow adds to an object, with null, because other objects have them."""
    if isinstance(value, Mapping):
        # A message with tool calls has a null content in every format.
        return {
            k: without_nulls(v)
            for k, v in value.items()
            if v is not None or (k == "content" and is_message(value))
        }
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def _checked(example: Example) -> Example:
    segments = [*example.segments, *filter(None, [example.reply])]
    if sum(len(segment.text) for segment in segments) > MOST_CHARACTERS:
        raise InputError(f"The input has over {MOST_CHARACTERS:,} characters. Shorten it.")
    for segment in segments:
        valid_unicode(segment.text + segment.rest, segment.name.capitalize())
    return example
