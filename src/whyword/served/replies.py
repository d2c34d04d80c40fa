"""Reads a server's replies: an answer that the model wrote, or the log-probabilities of a given one."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import regex

from whyword.data.conversations import text_of
from whyword.errors import CallError

Place = tuple[int, int]

_BROKEN = "\ufffd"  # stands for some of a character's bytes
_BYTES = regex.compile(r"(?:\\x[0-9a-f]{2})+")


class ListedToken(NamedTuple):
    """A token as a server lists it. `rivals` are the likeliest ones at its position, if it was generated."""

    text: str
    log_probability: float
    rivals: tuple[tuple[str, float], ...] = ()


class Completion(NamedTuple):
    """An answer of the model. Its text ends with a line of JSON for each tool call."""

    text: str
    tokens: tuple[ListedToken, ...]  # empty unless the server lists them
    is_whole: bool
    has_calls: bool = False
    has_reasoning: bool = False


class ScoredToken(NamedTuple):
    place: Place  # in the answer
    log_probability: float


def read_completion(reply: Any) -> Completion:
    """Reads the reply of /chat/completions or of /completions."""
    choice = reply["choices"][0]
    message = choice.get("message") or {"content": choice["text"]}
    calls = [{"function": _parsed(each["function"])} for each in message.get("tool_calls") or ()]
    text = text_of({"content": message.get("content") or message.get("refusal"), "tool_calls": calls})
    has_reasoning = bool(message.get("reasoning_content") or message.get("reasoning")) or "<think>" in text
    is_whole = choice.get("finish_reason") != "length"
    return Completion(text, _listed(choice.get("logprobs") or {}), is_whole, bool(calls), has_reasoning)


def read_prompt_logprobs(reply: Any) -> list[ListedToken]:
    """Reads vLLM's `prompt_logprobs`. Each entry has the prompt's token, beside any that is likelier."""
    entries = reply.get("prompt_logprobs") or reply["choices"][0]["prompt_logprobs"]
    own = [max(each.values(), key=lambda token: token["rank"]) for each in entries if each]
    return [ListedToken(token["decoded_token"] or "", float(token["logprob"])) for token in own]


def placed(tokens: Sequence[ListedToken], answer: str) -> tuple[ScoredToken, ...]:
    """Returns the last tokens, which spell the answer, each with its place there.

    Raises:
        CallError: They spell another text, or one of them has no log-probability.
    """
    places = _places(tokens, answer)
    if not places or not all(math.isfinite(tokens[at].log_probability) for at in places):
        raise CallError(
            f"The server's scored tokens do not spell the answer {answer!r:.60}, so they cannot be matched "
            "to it. Check that the input fits the model's context."
        )
    return tuple(ScoredToken(places[at], tokens[at].log_probability) for at in sorted(places))


def _places(tokens: Sequence[ListedToken], answer: str) -> dict[int, Place]:
    """Matches characters from the end. A template may trim white space, and a token may split a character."""
    left = [(character, at) for at, token in enumerate(tokens) for character in _spelled(token.text)]
    places: dict[int, Place] = {}
    sharing = None  # the broken token that was matched last, which may hold earlier characters too

    def cover(token: int, position: int) -> None:
        places[token] = position, places.get(token, (0, position + 1))[1]

    for position, character in reversed(list(enumerate(answer))):
        is_exact = bool(left) and left[-1][0] == character
        if is_exact:
            cover(left.pop()[1], position)
            sharing = None
        if not character.isascii():
            # The tokens with a character's first bytes come before any token that shows all of it.
            while left and left[-1][0] == _BROKEN and (not is_exact or not tokens[left[-1][1]].text):
                cover(sharing := left.pop()[1], position)
        if not is_exact and not character.isspace():
            if sharing is None or character.isascii():
                return {}
            cover(sharing, position)
    return places


def _spelled(token: str) -> str:
    return _BYTES.sub(_BROKEN, token[6:]) if token.startswith("bytes:") else token or _BROKEN


def _listed(logprobs: Any) -> tuple[ListedToken, ...]:
    """Reads the chat format, which has an entry for each token, or the older one, which has lists."""
    if "tokens" not in logprobs:
        entries = logprobs.get("content") or ()
        rivals = [[(top["token"], top["logprob"]) for top in e.get("top_logprobs") or ()] for e in entries]
        texts, values = ([each[key] for each in entries] for key in ("token", "logprob"))
    else:
        texts, values = logprobs["tokens"], logprobs["token_logprobs"]
        rivals = [list((each or {}).items()) for each in logprobs.get("top_logprobs") or [None] * len(texts)]
    return tuple(
        ListedToken(str(text), _number(value), tuple((str(t), float(v)) for t, v in top if v is not None))
        for text, value, top in zip(texts, values, rivals, strict=True)
    )


def _number(value: Any) -> float:
    return math.nan if value is None else float(value)


def _parsed(function: Any) -> dict[str, Any]:
    arguments: Any = function.get("arguments") or {}
    with suppress(TypeError, ValueError, RecursionError):
        arguments = json.loads(arguments)
    return {"name": function["name"], "arguments": arguments}
