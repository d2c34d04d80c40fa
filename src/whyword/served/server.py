"""A model behind a server: it writes answers and may score given ones. Equal calls are made only once."""

import hashlib
import json
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import regex

from whyword.errors import CallError
from whyword.served.client import Client, CutCharacterError, Json
from whyword.served.replies import (
    Completion,
    ListedToken,
    ScoredToken,
    placed,
    read_completion,
    read_prompt_logprobs,
)

T = TypeVar("T")
Scoring = Literal["prompt_logprobs", "echo"]
Input = Json  # a request's `messages` and any `tools`, or else its plain `prompt`

_MOST_REMEMBERED = 2**16
_MOST_BYTES_CUT = 3  # of a character. Each may be a token
_NEEDS_NO_SPACE = regex.compile(r"[\s.,;:!?\p{Pe}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")


@dataclass(frozen=True)
class Server:
    """`discovery.connect` finds out what the fields are.

    Attributes:
        model: The name that each request asks for.
        has_chat: Whether it takes messages. Otherwise it continues a plain prompt.
        length_key: Its name for the most tokens of an answer.
        is_greedy: Whether it takes a temperature of 0.
        top_logprobs: How many of the likeliest tokens it lists, at each position of its own answer.
        scoring: How it scores a given answer, if it can.
        is_llama_server: Whether it is llama.cpp's, whose cache of prompts makes equal calls differ.
        retries: Of a call, if not the client's usual number.
    """

    client: Client
    model: str
    has_chat: bool = True
    length_key: str = "max_tokens"
    is_greedy: bool = True
    top_logprobs: int = 0
    scoring: Scoring | None = None
    is_llama_server: bool = False
    retries: int | None = None
    _known: dict[bytes, "_Call"] = field(default_factory=dict, repr=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False)

    def forget(self) -> None:
        with self._lock:
            self._known.clear()
        self.client.is_down = False

    def request(self, given: Input, most_tokens: int, with_tokens: bool = False) -> tuple[str, Json]:
        """Returns the path and the body of a call for an answer."""
        body = {"model": self.model, **given, self.length_key if self.has_chat else "max_tokens": most_tokens}
        body |= {"temperature": 0} if self.is_greedy else {}
        if with_tokens:
            count = self.top_logprobs
            body |= {"logprobs": True, "top_logprobs": count} if self.has_chat else {"logprobs": count}
        if self.is_llama_server:
            body |= {"cache_prompt": False}
        return "chat/completions" if self.has_chat else "completions", body

    def answer(
        self, given: Input, most_tokens: int, with_tokens: bool = False, repeat: int = 0
    ) -> Completion:
        """Returns the model's answer. Each value of `repeat` is another call with the same request."""
        for most in range(most_tokens, max(most_tokens - _MOST_BYTES_CUT, 1), -1):
            with suppress(CutCharacterError):
                return self._once(*self.request(given, most, with_tokens), read_completion, repeat)
        least = max(most_tokens - _MOST_BYTES_CUT, 1)
        return self._once(*self.request(given, least, with_tokens), read_completion, repeat)

    def score(
        self, given: Input, answer: str, repeat: int = 0, is_own: bool = False
    ) -> tuple[ScoredToken, ...]:
        """Returns the log-probability of each of the answer's tokens, after the input.

        A plain prompt gets a space where a writer puts one, unless the model wrote the answer itself.
        """
        if self.scoring == "prompt_logprobs":
            messages = [*given["messages"], {"role": "assistant", "content": answer}]
            path, body = self.request(given | {"messages": messages}, 1)
            body |= {"prompt_logprobs": 1, "continue_final_message": True, "add_generation_prompt": False}
            return self._once(path, body, lambda reply: placed(read_prompt_logprobs(reply), answer), repeat)
        prompt = self._rendered(given) if self.has_chat else given["prompt"]
        is_joined = self.has_chat or is_own or not prompt[-1:].strip() or _NEEDS_NO_SPACE.match(answer)
        # One token is asked for, because some servers take a limit of 0 for no limit.
        body = {"model": self.model, "prompt": prompt + " " * (not is_joined) + answer, "max_tokens": 1}
        body |= {"temperature": 0, "echo": True, "logprobs": 1}
        return self._once("completions", body, lambda r: _echoed(read_completion(r).tokens, answer), repeat)

    def _rendered(self, given: Input) -> str:
        """Returns the prompt that the server's chat template makes of the messages. No model runs for it."""
        path = f"{self.client.address.url.removesuffix('/v1')}/apply-template"
        return self.client.call(
            path, {"model": self.model, **given}, lambda r: str(r["prompt"]), self.retries
        )

    def _once(self, path: str, body: Json, read: Callable[[Any], T], repeat: int) -> T:
        key = hashlib.blake2b(json.dumps([path, body, repeat]).encode(), digest_size=16).digest()
        with self._lock:
            call = self._known.setdefault(key, _Call())
            if len(self._known) > _MOST_REMEMBERED:
                del self._known[next(iter(self._known))]
        with call.lock:  # a thread with the same request waits for this one's result
            if call.result is None:
                call.result = self.client.call(path, body, read, self.retries)
            result: T = call.result
            return result


@dataclass
class _Call:
    lock: threading.Lock = field(default_factory=threading.Lock)
    result: Any = None


def _echoed(tokens: tuple[ListedToken, ...], answer: str) -> tuple[ScoredToken, ...]:
    """The last token is the one that the model has added, unless it ended the text instead."""
    with suppress(CallError):
        return placed(tokens[:-1], answer)
    return placed(tokens, answer)
