"""Finds out what a server offers, by a few short calls."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from whyword.errors import CallError, InputError, OutageError, listed
from whyword.served.address import Address
from whyword.served.client import Client, RefusedError, UnreachableError
from whyword.served.replies import Completion, placed
from whyword.served.server import Input, Scoring, Server

_QUESTION = "Name a colour, a town and a number."
_TOKENS = 8
_TOP_LOGPROBS = 100, 20, 5  # llama-server lists any number, OpenAI's chat 20, and some others 5
_RETRIES = 3  # a server may fail on an option that it lacks, and should not be waited for long
_TOLERANCE = 0.25  # in log-probability, since half precision rounds a prompt and an answer differently


class Discovery(NamedTuple):
    """`plain` is the same model without its chat template, if only that can score an answer."""

    server: Server
    plain: Server | None
    warnings: list[str]


def connect(address: Address) -> Discovery:
    client, warnings = Client(address), list[str]()
    if address.key and address.url.lower().startswith("http:") and not address.is_loopback:
        warnings.append("The key travels unencrypted. Use an https address, unless you trust the network.")
    server = _answering(_named(client, warnings))
    client.trial = server.request(_input_for(server), _TOKENS)
    if not server.is_greedy:
        warnings.append("The server refuses a temperature of 0, so equal calls may give different answers.")
    server, sample = _listing_tokens(replace(server, retries=_RETRIES))
    plain = None
    # An answer that follows reasoning is not as likely as it would be straight after the prompt.
    if not sample.has_reasoning:
        server = _scoring(server, "prompt_logprobs" if server.has_chat else "echo", sample, warnings)
        if server.has_chat and not server.scoring and (plain := _plain(server, warnings)):
            server = _scoring(server, "echo", sample, warnings)
    server.forget()
    return Discovery(replace(server, retries=None), None if server.scoring else plain, warnings)


def _named(client: Client, warnings: list[str]) -> Server:
    """Returns the model that the user has named, or else the only one that the server lists."""
    names, given = dict[str, str](), client.address.model
    with _if_offered():
        try:
            names = client.call("models", None, _read_names, retries=0)
        except UnreachableError:  # the user is told at once
            raise
        except CallError:
            client.is_down = False
            names = {} if given else client.call("models", None, _read_names)
    if given is None and len(names) > 1:
        raise InputError(f"The server has several models. Choose one as served_model: {listed(names, 30)}.")
    if given and names and not any(name.startswith(given) for name in names):
        warnings.append(f"The server does not list {given!r}, and may run another model: {listed(names)}.")
    return Server(client, given or next(iter(names), "default"), is_llama_server="llamacpp" in names.values())


def _read_names(reply: dict[str, list[dict[str, str]]]) -> dict[str, str]:
    """Returns the owner of each model."""
    return {str(each["id"]): each.get("owned_by", "") for each in reply["data"]}


def _answering(server: Server) -> Server:
    """Returns the server with the first form of request that it answers."""
    chats = product([True], ["max_tokens", "max_completion_tokens"], [True, False])
    refusals: list[InputError] = []
    for has_chat, length_key, is_greedy in [*chats, (False, "max_tokens", True)]:
        tried = replace(server, has_chat=has_chat, length_key=length_key, is_greedy=is_greedy)
        try:
            tried.answer(_input_for(tried), _TOKENS)
        except RefusedError as error:
            refusals.append(error)
        else:
            return tried
    cause = str(refusals[0]).rpartition("). ")[0]
    raise InputError(f"{cause}). Check served_model and the address, which usually ends in /v1.")


def _listing_tokens(server: Server) -> tuple[Server, Completion]:
    """Returns the server with its number of top_logprobs, and a short answer with any tokens."""
    for count in _TOP_LOGPROBS:
        with _if_offered():
            tried = replace(server, top_logprobs=count)
            sample = tried.answer(_input_for(tried), _TOKENS, with_tokens=True)
            return tried if any(token.rivals for token in sample.tokens) else server, sample
    return server, server.answer(_input_for(server), _TOKENS)


def _scoring(server: Server, way: Scoring, sample: Completion, warnings: list[str]) -> Server:
    """Returns the server with that way of scoring, if it has it and that agrees with its own generation."""
    with _if_offered():
        if _agrees(tried := replace(server, scoring=way), sample):
            return tried
        warnings.append(
            f"The log-probabilities from the server's {way} do not fit their tokens, and are not used."
        )
    return server


def _plain(server: Server, warnings: list[str]) -> Server | None:
    """Returns the model without its chat template, if it can score an answer by echo."""
    with _if_offered():
        plain, sample = _listing_tokens(replace(server, has_chat=False, top_logprobs=0))
        plain = _scoring(plain, "echo", sample, warnings)
        return replace(plain, retries=None) if plain.scoring else None
    return None


def _agrees(server: Server, sample: Completion) -> bool:
    """Scores the model's own answer. Each token must get the log-probability with which it was generated.

    If the server gave none then, the earlier tokens must at least not depend on the last word.
    """
    given, text = _input_for(server), sample.text.rstrip()
    generated = {}
    with _if_offered():
        tokens = list(sample.tokens)
        while tokens and not text.endswith(tokens[-1].text.rstrip() or "\n"):  # such as an end of turn
            tokens.pop()
        generated = dict(placed(tokens, text))
    if generated:
        scored = dict(server.score(given, text, is_own=True))
    else:
        both = (server.score(given, f"It is {word}") for word in ("red", "not"))
        scored, generated = ({place: v for place, v in each if place[1] <= len("It is")} for each in both)
    shared = scored.keys() & generated.keys()
    return bool(shared) and all(
        math.isclose(scored[place], generated[place], rel_tol=0.05, abs_tol=_TOLERANCE) for place in shared
    )


def _input_for(server: Server) -> Input:
    return (
        {"messages": [{"role": "user", "content": _QUESTION}]} if server.has_chat else {"prompt": _QUESTION}
    )


@contextmanager
def _if_offered() -> Iterator[None]:
    """Ends the block if the server lacks what it asks for. An outage does not show that, and is raised."""
    try:
        yield
    except OutageError:
        raise
    except (CallError, RefusedError):
        return
