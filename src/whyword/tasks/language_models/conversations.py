"""Writes a conversation with a model's chat template, and finds each message and argument in the result."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import getitem
from typing import Any, NamedTuple

from whyword.data.conversations import Conversation, Message, as_json, conversation_of, message_of, text_of
from whyword.errors import InputError, listed
from whyword.tasks.language_models.chat import Chat
from whyword.tasks.language_models.origins import Origins, changed_part, common_length, matched
from whyword.text.json_places import Part, argument_name, paths_to_explain
from whyword.text.segments import TOOL_DEFINITION, Segment
from whyword.text.units import parts_of_answer, trimmed

# No text begins or ends as the marker does. Its core is still there after a template has escaped the rest.
_CORE = "whywordmarker"
_MARKER = f"\ue000{_CORE}\ue000"
_QUESTION = {"role": "user", "content": "Why?"}
_FUNCTION = {"name": _MARKER, "arguments": {"value": _MARKER}}
_CALL = {"id": "123456789", "type": "function", "function": _FUNCTION}
_DEFINITION = {"name": _MARKER, "description": _MARKER, "parameters": {"type": "object", "properties": {}}}
_TOOL = {"type": "function", "function": _DEFINITION}
_KEYS_OF_REASONING = "reasoning_content", "reasoning", "thinking"

Writer = Callable[[Conversation], str]


class Reply(NamedTuple):
    """A logged answer as the template writes it, with the writer of the prompt before it."""

    text: str
    parts: list[Part]
    write: Writer


@dataclass(frozen=True)
class ConversationWriter:
    """Whatever the template has no place for is written into a message as text, with a note."""

    chat: Chat

    def prompt(self, segments: Sequence[Segment], write: Writer) -> tuple[str, Origins, list[str]]:
        """Returns the prompt, the places of the segments in it, and what the user must know."""
        conversation = conversation_of(segments)
        fitted, notes = self.fitted(conversation)
        prompt, origins, shortened = write(fitted), Origins(), []
        variants = _with_each_marked(conversation)
        for number, segment in enumerate(segments):
            if segment.role == TOOL_DEFINITION and not segment.text.strip():
                continue
            variant = next(variants)
            if not segment.text.strip():
                continue
            if (marked := write(self.fitted(variant)[0])) == prompt:
                raise InputError(
                    f"The chat template leaves out {segment.name}, so the model would never read it. "
                    "Remove it, or use another template."
                )
            found, is_whole = matched(segment.text, number, prompt, *changed_part(prompt, marked))
            origins += found
            shortened += [] if is_whole else [segment.name]
        if shortened:
            notes.append(f"The chat template leaves out a part of {listed(shortened)}, which has no scores.")
        return prompt, origins, notes

    def reply(self, segments: Sequence[Segment], reply: Segment) -> Reply | None:
        """Returns None for a plain answer, and for one whose tool calls have to be written as text."""
        message = message_of(reply)
        calls = message.get("tool_calls", [])
        if not (self._shows_calls if calls else any(map(message.get, _KEYS_OF_REASONING))):
            return None

        def finished(earlier: Conversation, last: Message) -> str:
            return self.chat.rendered([*earlier.messages, self._fitted_message(last, [])], earlier.tools)

        def write(earlier: Conversation) -> str:
            whole = finished(earlier, message)
            if not self.chat.leaves_reasoning_open and whole.startswith(
                plain := self.chat.before("")(earlier)
            ):
                return plain
            return whole[: common_length(whole, self.chat.asking(earlier))]

        earlier = self.fitted(conversation_of(segments))[0]
        whole, start = finished(earlier, message), len(write(earlier))
        text, parts = whole[start:].removesuffix(self.chat.end_of_turn), list[Part]()

        def place_of(variant: Message) -> tuple[int, int]:
            first, last = changed_part(whole, finished(earlier, variant))
            return trimmed(text, max(first - start, 0), max(last - start, 0))

        if text_of({"content": message["content"]}).strip():
            first, last = place_of(message | {"content": _MARKER})
            found = parts_of_answer(text[first:last]) if first < last else []
            parts += [Part((first + left, first + right), name) for (left, right), name in found]
        for at, call in enumerate(calls):
            for path in paths_to_explain(call["function"]):
                variant = copy.deepcopy(message)
                reduce(getitem, path[:-1], variant["tool_calls"][at]["function"])[path[-1]] = _MARKER
                parts.append(Part(place_of(variant), argument_name(path)))
        return Reply(text, sorted(part for part in parts if part.place[0] < part.place[1]), write)

    def notes_on(self, reply: Segment) -> list[str]:
        notes: list[str] = []
        self._fitted_message(message_of(reply), notes)
        return notes

    def fitted(self, conversation: Conversation) -> tuple[Conversation, list[str]]:
        """Returns the conversation in a form that the template shows whole, and a note on each change."""
        notes: list[str] = []
        messages, tools = (
            [self._fitted_message(each, notes) for each in conversation.messages],
            conversation.tools,
        )
        if self.chat.system is not None:
            if messages[0]["role"] in ("system", "developer"):
                raise InputError("The messages have their own system prompt. Drop that message, or system.")
            messages.insert(0, {"role": "system", "content": self.chat.system})
        if tools and not self._shows_tools:
            notes.append(
                _without_a_place("tools", "their definitions stand at the start of the first message")
            )
            definitions = "\n".join(["Tools:", *map(as_json, tools)])
            messages[0], tools = messages[0] | {"content": f"{definitions}\n\n{text_of(messages[0])}"}, []
        if messages[0]["role"] == "system" and not self.chat.has_system_role:
            notes.append(_without_a_place("a system prompt", "it stands at the start of the user's message"))
            joined = messages[: 1 + (messages[1:2] != [] and messages[1]["role"] == "user")]
            messages[: len(joined)] = [{"role": "user", "content": "\n\n".join(map(text_of, joined))}]
        return Conversation(messages, tools), list(dict.fromkeys(notes))

    def _fitted_message(self, given: Message, notes: list[str]) -> Message:
        message = dict(given)
        if "tool_calls" in message and not self._shows_calls:
            notes.append(_without_a_place("tool calls", "each is a line of JSON in the assistant's message"))
            message["content"] = text_of(message)
            del message["tool_calls"]
        if isinstance(message["content"], list) and not self._shows_parts:
            message["content"] = text_of({"content": message["content"]})
        if message["content"] is None and not ("tool_calls" in message and self._shows_calls_after(None)):
            message["content"] = ""
        if message["role"] == "developer" and not self._shows(_turn("developer"), _QUESTION):
            notes.append(_without_a_place("a developer's message", "it is the system's"))
            message["role"] = "system"
        if message["role"] in ("tool", "function", "ipython") and not self._shows_result(message["role"]):
            message["role"] = "tool" if self._shows_result("tool") else "user"
            notes.append(
                _without_a_place(f"the role {given['role']}", f"it is the {message['role']}'s message")
            )
        return message

    @cached_property
    def _shows_tools(self) -> bool:
        return self._shows(_QUESTION, tools=[_TOOL])

    @cached_property
    def _shows_parts(self) -> bool:
        """Whether a content may be a list. A template for strings fails on one, or prints it."""
        rendered = self._tried({"role": "user", "content": [{"type": "text", "text": _MARKER}]})
        return _MARKER in rendered and f'"{_MARKER}"' not in rendered

    @cached_property
    def _shows_calls(self) -> bool:
        return self._shows_calls_after(None) or self._shows_calls_after("")

    def _shows_calls_after(self, content: str | None) -> bool:
        rendered = self._tried(_QUESTION, {"role": "assistant", "content": content, "tool_calls": [_CALL]})
        return rendered.count(_CORE) >= 2  # the name and the value

    def _shows_result(self, role: str) -> bool:
        call = _CALL | {"function": {"name": "f", "arguments": {}}}
        asking = {"role": "assistant", "content": ""} | ({"tool_calls": [call]} if self._shows_calls else {})
        return self._shows(_QUESTION, asking, _turn(role) | {"name": "f", "tool_call_id": _CALL["id"]})

    def _shows(self, *messages: Message, tools: Sequence[Message] = ()) -> bool:
        return _CORE in self._tried(*messages, tools=tools)

    def _tried(self, *messages: Message, tools: Sequence[Message] = ()) -> str:
        """Returns what the template makes of a few made-up messages, which is nothing if it fails."""
        if (key := repr((messages, tools))) not in self._trials:
            self._trials[key] = ""
            with suppress(InputError):
                self._trials[key] = self.chat.rendered(list(messages), tools)
        return self._trials[key]

    @cached_property
    def _trials(self) -> dict[str, str]:
        return {}


def _with_each_marked(conversation: Conversation) -> Iterator[Conversation]:
    """Yields the conversation with markers in place of each message's text in turn, and then of each tool."""
    messages, tools = conversation
    for at, message in enumerate(messages):
        marked: dict[str, Any] = {}
        if text_of({"content": message["content"]}).strip():
            is_plain = isinstance(message["content"], str)
            marked["content"] = _MARKER if is_plain else [{"type": "text", "text": _MARKER}]
        if "tool_calls" in message:
            marked["tool_calls"] = [call | {"function": _FUNCTION} for call in message["tool_calls"]]
        yield Conversation([*messages[:at], message | marked, *messages[at + 1 :]], tools)
    for at, tool in enumerate(tools):
        marked = _TOOL if "function" in tool else _DEFINITION
        yield Conversation(messages, [*tools[:at], marked, *tools[at + 1 :]])


def _turn(role: str) -> Message:
    return {"role": role, "content": _MARKER}


def _without_a_place(what: str, instead: str) -> str:
    return f"The chat template has no place for {what}, so {instead}."
