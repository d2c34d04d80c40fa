"""Asks a tokenizer's chat template how it writes a question, and what it writes before an answer."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import regex

from whyword.data.conversations import Conversation, Message
from whyword.errors import InputError, first_line
from whyword.tasks.templates import STAND_INS

_QUESTION, _ANSWER = STAND_INS
_THINKING_OFF = {"enable_thinking": False, "thinking": False}  # templates differ in the name
# A mark that begins or ends a model's reasoning, such as <think> or [/THINK].
_MARK = regex.compile(r"(?i)[<\[◁][\w/|:]*(?:think|thought|reasoning)[\w|]*[>\]▷]")
_ENDS_REASONING = regex.compile(r"(?i)/|end")

Question = str | Conversation  # a user's one message, or a conversation that is fitted to the template


@dataclass(frozen=True)
class Chat:
    tokenizer: Any
    system: str | None
    keywords: Mapping[str, Any]  # for the template, such as a pipeline's tools

    @cached_property
    def has_system_role(self) -> bool:
        """Whether the template shows a system message. Some skip it, and some raise an error."""
        with suppress(InputError):
            return _ANSWER in self.rendered([_turn("system", _ANSWER), _turn("user", _QUESTION)])
        return False

    @cached_property
    def trims_answers(self) -> bool:
        with suppress(InputError):
            return f" {_ANSWER} " not in self._finished(_QUESTION, f" {_ANSWER} ")
        return False

    @cached_property
    def end_of_turn(self) -> str:
        return self._finished(_QUESTION, _ANSWER).rpartition(_ANSWER)[2]

    @property
    def leaves_reasoning_open(self) -> bool:
        return self._before_a_plain_answer is None

    def messages(self, question: Question) -> list[Message]:
        if isinstance(question, Conversation):
            return question.messages
        if self.system is None:
            return [_turn("user", question)]
        if self.has_system_role:
            return [_turn("system", self.system), _turn("user", question)]
        return [_turn("user", f"{self.system}\n\n{question}")]

    def asking(self, question: Question, **keywords: Any) -> str:
        """Returns the prompt that `generate` gets."""
        return self.rendered(
            self.messages(question), _tools(question), add_generation_prompt=True, **keywords
        )

    def before(self, answer: str) -> Callable[[Question], str]:
        """Returns the function from a question to all that the template writes before this answer."""
        if (mark := _MARK.search(answer)) and self._reasons:  # the answer brings its own reasoning
            opens = self.asking(_QUESTION).rstrip().endswith(mark[0])
            is_repeated = opens and answer.lstrip().startswith(mark[0])
            return lambda q: self.asking(q).rpartition(mark[0])[0] if is_repeated else self.asking(q)
        if self._before_a_plain_answer is None:
            raise InputError(
                "The chat template opens the model's reasoning and has no way to close it, so an answer or a "
                "class would be scored as reasoning. Begin each with the mark that ends it, such as </think>."
            )
        return self._before_a_plain_answer

    @cached_property
    def _before_a_plain_answer(self) -> Callable[[Question], str] | None:
        """A finished turn may add to the prompt: a space, say, or an empty block of reasoning."""
        renderings: list[Callable[[Question], str]] = [
            partial(self.asking, **{**_THINKING_OFF, **self.keywords})
        ]
        with suppress(InputError):  # the template cannot write an assistant's turn
            asked, finished = self.asking(_QUESTION), self._before_the_turns_text(_QUESTION)
            if finished.startswith(asked) and finished != asked:
                renderings.insert(0, self._before_the_turns_text)
        return next((each for each in renderings if not self._is_in_reasoning(each)), None)

    @cached_property
    def _reasons(self) -> bool:
        renderings = filter(None, [self.asking, self._before_a_plain_answer])
        return any(_MARK.search(each(_QUESTION).rpartition(_QUESTION)[2]) for each in renderings)

    def _is_in_reasoning(self, rendering: Callable[[Question], str]) -> bool:
        marks = _MARK.findall(rendering(_QUESTION).rpartition(_QUESTION)[2])
        return bool(marks) and not _ENDS_REASONING.search(marks[-1])

    def _before_the_turns_text(self, question: Question) -> str:
        return self._finished(question, _ANSWER).rpartition(_ANSWER)[0]

    def _finished(self, question: Question, answer: str) -> str:
        return self.rendered([*self.messages(question), _turn("assistant", answer)], _tools(question))

    def rendered(self, messages: list[Message], tools: Sequence[Message] = (), **keywords: Any) -> str:
        keywords |= {"tools": list(tools)} if tools else {}
        try:
            return str(
                self.tokenizer.apply_chat_template(messages, tokenize=False, **{**self.keywords, **keywords})
            )
        except Exception as error:  # a template raises whatever its author chose
            raise InputError(
                f"The chat template fails ({first_line(error):.200}). Check the messages and the tokenizer."
            ) from error


def _tools(question: Question) -> list[Message]:
    return question.tools if isinstance(question, Conversation) else []


def _turn(role: str, content: str) -> Message:
    return {"role": role, "content": content}
