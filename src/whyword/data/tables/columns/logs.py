"""Recognises a log, a table whose inputs are lists of documents or messages, and finds its columns."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from whyword.data.logs.messages import is_message
from whyword.data.logs.otlp import INPUT
from whyword.data.tables import names
from whyword.data.tables.cells.lookup import cell
from whyword.data.tables.cells.values import is_written_json, unwritten
from whyword.data.tables.columns.content import Content
from whyword.data.tables.rows import Cells, Source, is_blank
from whyword.errors import InputError, listed

_DEEPEST = 3  # how many objects deep a list is looked for


class Log(NamedTuple):
    """The names or dotted paths of a log's columns."""

    items: str  # the documents or the messages
    question: str | None = None
    system: str | None = None
    tools: str | None = None
    answer: str | None = None
    written: tuple[str, ...] = ()  # the columns that hold some of these inside an object written as text

    def opened(self, cells: Cells) -> Cells:
        """Returns the cells with the written objects parsed, so that a path leads into them."""
        return {**cells, **{name: unwritten(cell(cells, name)) for name in self.written}}


def find_log(source: Source, text: str | None, flagged: Sequence[str | None]) -> tuple[Log | None, list[str]]:
    """Returns the log's columns, or None for a table of plain texts, and notes.

    `text` is the column that --text-column names, and `flagged` are those that the other flags name.
    """
    values = _values_by_path(source.sample, text)
    paths = [path for path in values if path not in flagged]
    lists = [path for path in paths if _are_mostly_lists(values[path])]
    if text is None:
        found = _inputs(lists, values) or _inputs_of_responses(paths, values)
    else:
        inside = [path for path in paths if path.startswith(f"{text}.")]
        found = [text] if text in lists else _inputs([p for p in inside if p in lists], values)
    if not found:
        return None, []
    if text is None and _has_plain_texts(source, found):
        return None, [f"The lists in {found[0]!r} are not read. To read them, pass --text-column {found[0]}."]
    items, *rivals = _preferred(found)
    if rivals:
        raise InputError(
            f"Several columns could hold the inputs: {listed(map(repr, [items, *rivals]))}. "
            "Name one with --text-column."
        )
    log = _around(items, paths, values)
    used = [path for path in (log.items, log.system, log.tools, log.answer, log.question) if path]
    roots = (name for name in source.columns if any(path.startswith(f"{name}.") for path in used))
    log = log._replace(written=tuple(roots))
    notes = [
        f"The lists in {path!r} are not read. To read them instead, pass --text-column {path}."
        for path in (found if text is None else ())
        if path != items and not (log.answer and path.startswith(log.answer))
    ]
    if text is None and _rank(items) is None and len(source.columns) > 1:
        notes.append(f"The column {items!r} was read as the messages. Name another with --text-column.")
    return log, notes


def _values_by_path(sample: Sequence[Cells], text: str | None) -> dict[str, list[object]]:
    """Returns the values that are not blank under each column, and under each path into an object."""
    values: dict[str, list[object]] = {}
    for cells in sample:
        for path, value in _members(cells, "", _DEEPEST):
            values.setdefault(path, []).append(value)
    if text is not None and text not in values:
        found = (_parsed(cell(cells, text)) for cells in sample)
        values[text] = [value for value in found if value is not None]
    return values


def _members(members: Cells, prefix: str, depth: int) -> Iterator[tuple[str, object]]:
    for name, value in members.items():
        if not is_blank(value):
            yield f"{prefix}{name}", (value := _parsed(value))
            if depth and isinstance(value, Mapping):
                yield from _members(value, f"{prefix}{name}.", depth - 1)


def _parsed(value: object) -> object:
    with suppress(InputError):
        return unwritten(value)
    return value


def _are_mostly_lists(values: Sequence[object]) -> bool:
    """A list that is written as text and cut short counts too, so that only its own row is refused."""
    lists = [value for value in values if isinstance(value, list)]
    broken = sum(is_written_json(value) for value in values if isinstance(value, str))
    holds_texts = any(isinstance(item, str | Mapping) for each in lists for item in each)
    return holds_texts and 2 * (len(lists) + broken) >= len(values)


def _hold_messages(values: Sequence[object]) -> bool:
    return any(is_message(item) for value in values if isinstance(value, list) for item in value)


def _inputs(lists: Sequence[str], values: Mapping[str, Sequence[object]]) -> list[str]:
    """Returns the lists that could be the input. Documents need a usual name, and an answer is no input."""
    messages = [path for path in lists if _hold_messages(values[path])]
    answers = _ending_in(messages, names.RESPONSE)
    documents = _ending_in(lists, names.DOCUMENTS) + names.matching(lists, ["text"])
    return list(dict.fromkeys([path for path in messages if path not in answers] + documents))


def _inputs_of_responses(paths: Sequence[str], values: Mapping[str, Sequence[object]]) -> list[str]:
    """Returns the input of requests to the Responses API, which may be a string in most rows or in all."""
    inputs = _ending_in(paths, ["input"])
    outputs = _ending_in(paths, ["output"])
    return inputs if any(_hold_messages(values[path]) for path in (*inputs, *outputs)) else []


def _has_plain_texts(source: Source, lists: Sequence[str]) -> bool:
    """Tells whether a column with a usual name for texts holds some, as a review beside its replies does."""
    usual = names.matching(source.columns, names.TEXT + sum(names.PAIRS[:-1], ()))
    for column in usual:
        if not any(path == column or path.startswith(f"{column}.") for path in lists):
            content = Content.of(source.sample, column)
            if content.is_prose or (content.has_words and names.matching([column], ["text"])):
                return True
    return False


def _rank(path: str) -> int | None:
    usual = "text", *names.MESSAGES, *names.DOCUMENTS
    return next((at for at, name in enumerate(usual) if _ending_in([path], [name])), None)


def _preferred(found: Sequence[str]) -> list[str]:
    ranks = {path: rank for path in found if (rank := _rank(path)) is not None}
    return [path for path in ranks if ranks[path] == min(ranks.values())] or list(found)


def _ending_in(paths: Sequence[str], usual: Sequence[str]) -> list[str]:
    """Returns the paths that end in one of the names, in the order of the names. A name may have dots."""
    endings = [f".{names.key(name)}" for name in usual]
    return [path for ending in endings for path in paths if f".{names.key(path)}".endswith(ending)]


def _around(items: str, paths: Sequence[str], values: Mapping[str, Sequence[object]]) -> Log:
    """Finds the columns that go with the list. They are beside it, and a response may be further out."""
    steps = items.split(".")[: -len(INPUT.split(".")) if items.endswith(INPUT) else -1]
    prefixes = ["".join(f"{step}." for step in steps[:count]) for count in range(len(steps), -1, -1)]
    others = [path for path in paths if path != items]

    def first(usual: Sequence[str], within: Sequence[str] = prefixes[:1]) -> str | None:
        wanted = (prefix + name for prefix in within for name in usual)
        return next((path for name in wanted for path in names.matching(others, [name])), None)

    if _hold_messages(values[items]) or _ending_in([items], names.MESSAGES):
        flattened = [f"{name}.{inner}" for name in names.RESPONSE for inner in names.IN_RESPONSE]
        response = first([*names.RESPONSE, *flattened], prefixes)
        return Log(items, None, first(names.SYSTEM), first(names.TOOLS), response)
    return Log(
        items, question=first(names.PAIR + names.QUESTION, prefixes), answer=first(names.ANSWER, prefixes)
    )
