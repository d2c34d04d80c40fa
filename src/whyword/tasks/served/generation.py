"""A served model's answer: its log-probability, or else how much of it the model gives again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, Self

from torch import Tensor

from whyword.backends.server import Outcome, Served
from whyword.data.conversations import message_of
from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.encoding import Written
from whyword.model.head import Head
from whyword.model.task import Options
from whyword.model.tokens import Long, checked_text
from whyword.served.key_words import KeyWords
from whyword.served.replies import Completion, Place
from whyword.tasks.focus import locate
from whyword.tasks.served.base import Asked, ServedTask
from whyword.text.json_places import Part
from whyword.text.segments import in_context
from whyword.text.units import UnitKind, parts_of_answer

_MOST_TOKENS = 64  # as a local model's
_LEAST_SHARE = 0.05  # stands for zero, which has no logarithm
_CALLS_AS_TEXT = (
    "The server scores only text, so each of the answer's tool calls is scored as a line of JSON."
)
ONLY_TEXT = (
    "The server cannot score an answer. In place of its probability stands the share of its key words that "
    "the model gives when it is asked again."
)


class _Repeated(Head):
    """The logit is the logarithm of a share, which a record must not give as a log-probability."""

    def raw_score(self, logits: Tensor) -> None:
        return None


@dataclass(frozen=True, kw_only=True)
class AskedAnswer(Asked):
    """`key_words` is there if the server cannot score the answer."""

    key_words: KeyWords | None = None

    def focused(self, place: Place) -> Self:
        """Returns the example for one part of the answer. Its calls are the same, and so are made once."""
        assert self.written is not None
        head = _head_for(self.written.text[slice(*place)], type(self.head))
        return replace(self, ask=partial(self.ask, place=place), head=head)


class ServedAnswer(ServedTask):
    name = "text-generation"
    takes = frozenset({"prompt", "system", "max_new_tokens", "max_calls", "answer", "focus"})

    def __init__(self, model: Served, options: Options) -> None:
        super().__init__(model, options)
        self.reads = self.server.scoring or "text"

    def encode(self, example: Example, unit: UnitKind | None, long: Long) -> AskedAnswer:
        texts, warnings = self.texts_of(example), list[str]()
        asked = self._asked(example, unit, long, Head((), "answer"))  # refuses a setting before any call
        own = self._first_calls(example, texts)
        answer = checked_text("answer", own.text if own else example.answer)
        if not answer.strip():
            raise InputError(_why_empty(own))
        if own and not own.is_whole:
            most = self._most_tokens(example)
            warnings.append(f"The answer was stopped after {most} tokens. Raise max_new_tokens for more.")
        has_calls = own.has_calls if own else example.reply and "tool_calls" in message_of(example.reply)
        warnings += [_CALLS_AS_TEXT] * bool(has_calls) if self.server.scoring else [ONLY_TEXT]
        place, parts, subject = (0, len(answer)), parts_of_answer(answer), dict[str, Any](answer=answer)
        if example.focus is not None:
            place, notes = locate(example.focus, answer, "answer")
            subject["focus"], warnings, parts = (
                list(place),
                warnings + notes,
                [Part(place, dict(parts).get(place))],
            )
        key_words = None
        if not self.server.scoring:
            context = in_context(example.segments)
            question = compress(texts, (not each for each in context))
            key_words = KeyWords(answer, list(compress(texts, context)), list(question))
        fields: dict[str, Any] = {
            "ask": partial(self._ask, example, answer, key_words, place=place),
            "head": _head_for(answer[slice(*place)], _Repeated if key_words else Head),
            "written": Written(answer, (), parts, has_cache=False),
            "warnings": (*asked.warnings, *warnings),
            "subject": {**subject, **asked.subject},
        }
        return AskedAnswer(**vars(asked) | fields, key_words=key_words)

    def _first_calls(self, example: Example, texts: Sequence[str]) -> Completion | None:
        given = self._input(example, texts)
        return self.server.answer(given, self._most_tokens(example)) if example.answer is None else None

    def _most_tokens(self, example: Example) -> int:
        """A model that is to give an answer again gets room for it, at two bytes for each token."""
        length = len(example.answer.encode(errors="replace")) if example.answer else 0
        return self.options.max_new_tokens or _MOST_TOKENS + length // 2

    def _ask(
        self,
        example: Example,
        answer: str,
        key_words: KeyWords | None,
        texts: Sequence[str],
        repeat: int,
        place: Place,
    ) -> Outcome:
        given = self._input(example, texts)
        if key_words is None:
            tokens = self.server.score(given, answer.rstrip(), repeat, is_own=example.answer is None)
            inside = [value for (start, end), value in tokens if start < place[1] and place[0] < end]
            return Outcome([sum(inside)], tokens=tokens)
        other = self.server.answer(given, self._most_tokens(example), repeat=repeat).text
        return Outcome([math.log(max(key_words.share_repeated(place, other), _LEAST_SHARE))], answer=other)


def _head_for(text: str, kind: type[Head]) -> Head:
    """The number of tokens is not known before a call, and only scales a fit, so words stand for them."""
    return kind((text.strip(),), "answer", len(text.split()) if kind is Head else 1)


def _why_empty(own: Completion | None) -> str:
    if own is None:
        return "The answer is empty. Give one, or leave it out to explain the model's own."
    if not own.is_whole:
        return "The model used all of its tokens before it answered, perhaps to reason. Raise max_new_tokens."
    return "The model's own answer is empty. Change the prompt, or give the answer to explain."
