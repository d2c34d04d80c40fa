"""Finds where the fields of a JSON text and the arguments of a tool call stand in a string."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import regex

_TOKEN = regex.compile(r'"(?:[^"\\]|\\.)*+"|[{}\[\],:]|[^\s{}\[\],:"]++', regex.DOTALL)
_CALL = regex.compile(r'\{\s*"(?:name|arguments|parameters)"\s*:')

Path = tuple[str | int, ...]  # the keys and the positions that lead to a value


class Part(NamedTuple):
    """A sentence of an answer, or the value of a tool call's `argument`, such as `flights[0].date`."""

    place: tuple[int, int]
    argument: str | None = None


def field_ends(text: str) -> list[int]:
    """Returns the offset after each field of a JSON object or array, or nothing for any other text."""
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(text), dict | list):
            return [token.end() for token in _TOKEN.finditer(text) if token[0] == ","]
    return []


def values_in(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yields each string, number, boolean and null inside a value, in the order in which JSON writes them."""
    if not isinstance(value, dict | list):
        yield path, value
        return
    for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield from values_in(inner, (*path, step))


def paths_to_explain(call: dict[str, Any]) -> list[Path]:
    """Returns the paths of the values in a call's arguments, or that of its name if all are blank."""
    arguments = {key: value for key, value in call.items() if key in ("arguments", "parameters")}
    return [path for path, value in values_in(arguments) if str(value).strip()] or [("name",)]


def argument_name(path: Path) -> str:
    """Returns the name of a value by its path in a call. The first step says where its arguments are."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path[1:])
    return "".join(steps).removeprefix(".") or str(path[0])


def calls_in(text: str) -> Iterator[tuple[tuple[int, int], list[Part]]]:
    """Yields the place of each tool call that is written as JSON, with its arguments' values."""
    end = 0
    for start in (match.start() for match in _CALL.finditer(text) if match.start() >= end):
        with suppress(ValueError, RecursionError):
            call, stop = json.JSONDecoder().raw_decode(text, start)
            if isinstance(call.get("name"), str) and call.keys() & {"arguments", "parameters"}:
                paths = (path for path, _ in values_in(call))
                places = dict(zip(paths, _value_places(text, start, stop), strict=True))
                yield (
                    (start, end := stop),
                    [Part(places[p], argument_name(p)) for p in paths_to_explain(call)],
                )


def _value_places(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yields the place of each value in a piece of JSON, without a string's quotation marks."""
    tokens = list(_TOKEN.finditer(text, start, end))
    for token, following in pairwise(tokens):
        if token[0] not in "{}[],:" and following[0] != ":":
            quoted = token[0].startswith('"')
            yield token.start() + quoted, token.end() - quoted
