"""Reads JSON and JSON Lines files."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any, TypeGuard

from whyword.data.logs import otlp
from whyword.data.logs.messages import is_message
from whyword.data.tables import names
from whyword.data.tables.cells.lookup import cell
from whyword.data.tables.layout import Layout
from whyword.data.tables.limits import MAX_COLUMNS, MAX_LOADED_BYTES, MAX_NESTING
from whyword.data.tables.readers import frames
from whyword.data.tables.readers.decoding import InputFile
from whyword.data.tables.rows import EMPTY, NO_MESSAGES, Row, Source, is_blank
from whyword.errors import InputError

# An array of messages with other keys too, such as an id or a label, is a table of single texts.
_KEYS_OF_MESSAGES = {
    "role",
    "content",
    "parts",
    "name",
    "refusal",
    "tool_calls",
    "tool_call_id",
    "function_call",
}
_NOT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++', re.DOTALL)


class _WithDuplicateKey(dict[str, object]):
    """A JSON object that had a key twice, and so has lost a value."""


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    return members if len(members) == len(pairs) else _WithDuplicateKey(members)


def check_nesting(text: str) -> None:
    if text.count("[") + text.count("{") > MAX_NESTING:
        depths = accumulate(1 if bracket in "[{" else -1 for bracket in _NOT_BRACKETS.sub("", text))
        if any(depth > MAX_NESTING for depth in depths):
            raise InputError(f"The JSON is nested over {MAX_NESTING} levels deep. Flatten it.")


def parse(text: str) -> object:
    check_nesting(text)
    try:
        return json.loads(text, object_pairs_hook=_object, strict=False)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, " * ("\n" in text) + f"column {error.colno}"
        cause = error.msg.removesuffix(" at")
        raise InputError(f"The JSON is malformed ({cause} at {where}). Fix it.") from None
    except ValueError:
        raise InputError("The JSON holds a number too long to read. Put it in quotes.") from None


def read(file: InputFile, layout: Layout, *, lines: bool = False) -> Source:
    """Reads JSON or JSON Lines, whichever the content shows. Where it could be either, `lines` decides."""
    if _is_json_lines(file, expected=lines):
        return _source(lambda: _line_rows(file))
    if file.path.stat().st_size > MAX_LOADED_BYTES:
        raise InputError(f"The JSON file has over {MAX_LOADED_BYTES:,} bytes. Save it as JSON Lines.")
    text = file.read()
    return _document(parse(text) if text.strip() else [], layout)


def _is_json_lines(file: InputFile, *, expected: bool) -> bool:
    first, _, rest = file.read(1 << 20).strip().partition("\n")
    first = first.strip()
    if first in ("[", "{") or (first.startswith("[") and not rest):
        return False
    try:
        return expected or (bool(rest) and isinstance(parse(first), dict))
    except InputError:
        return False


def _document(document: object, layout: Layout) -> Source:
    """Returns a document's rows: its array, its data frame, the only array in it, or itself as one row."""
    if _is_one_input(document, layout):
        return _items([document])
    if isinstance(document, list):
        return _items(document)
    if isinstance(document, dict):
        if any(isinstance(value, _WithDuplicateKey) for value in (document, *document.values())):
            raise InputError("An object in the JSON has the same key twice. Remove one.")
        arrays = {name: value for name, value in document.items() if isinstance(value, list) and value}
        annotations = names.matching(arrays, [*names.LABEL, *names.RATIONALE, *layout.named_columns()])
        of_objects = [n for n in arrays if isinstance(arrays[n][0], dict) and n not in annotations]
        texts = names.TEXT_KEYS | {names.key(layout.text_column or "text")}
        named = [value for name, value in document.items() if names.key(name) in texts]
        if not of_objects and any(isinstance(value, str) for value in named):
            return _items([document])
        path = layout.text_column or "data.text"  # Label Studio saves single rows too
        if "." in path and path not in document and isinstance(cell(document, path), str):
            return _items([document])
        if frame := frames.from_pandas(document, layout):
            return _items(*frame)
        has_texts = any(isinstance(value, list) and any(isinstance(v, str) for v in value) for value in named)
        if len(arrays) > 1 and (has_texts or not of_objects):
            return _items(frames.from_lists(arrays))
        if len(found := of_objects or list(arrays)) == 1:
            return _items(arrays[found[0]], notes=[f"The rows are those of the array {found[0]!r}."])
    raise InputError("The JSON holds no single array of rows. Save an array of objects or of strings.")


def _is_one_input(document: object, layout: Layout) -> bool:
    """Tells whether the document is OTLP's, or one row of a log, whose lists are not rows."""
    if otlp.is_otlp(document):
        return True
    row = document if isinstance(document, dict) else {"text": document}
    if layout.text_column is not None and cell(row, layout.text_column) is None:
        return False  # the flag names a key of the items
    requests = [row, *(value for value in row.values() if isinstance(value, dict))]
    has_question = any(isinstance(cell(row, name), str) for name in names.QUESTION)
    return (
        (has_question and any(isinstance(cell(row, name), list) for name in names.DOCUMENTS))
        or any(otlp.INPUT in request for request in requests)
        or any(_are_messages(cell(request, name)) for request in requests for name in names.MESSAGES)
        or any(_are_messages(value) and _KEYS_OF_MESSAGES.issuperset(chain(*value)) for value in row.values())
    )


def _are_messages(value: object) -> TypeGuard[list[dict[str, object]]]:
    return isinstance(value, list) and bool(value) and all(map(is_message, value))


def _items(items: Sequence[object], index: str | None = None, notes: Sequence[str] = ()) -> Source:
    def rows() -> Iterator[Row]:
        return (row for number, item in enumerate(items, 1) for row in _rows(f"Item {number}", item))

    return _source(rows, index, notes)


def _line_rows(file: InputFile) -> Iterator[Row]:
    for number, line in enumerate(file.lines(), 1):
        place = f"Line {number}"
        try:
            yield from _rows(place, parse(line.rstrip("\r\n")) if line.strip() else None)
        except InputError as error:
            yield Row(place, error=str(error))


def _rows(place: str, item: Any) -> Iterator[Row]:
    """Yields the item's row, or for OTLP a row for each span."""
    if not otlp.is_otlp(item):
        yield _row(place, item)
        return
    for number, span in enumerate(otlp.spans(item), 1):
        yield Row(f"{place}, span {number}", span) if otlp.INPUT in span else Row(place, note=NO_MESSAGES)


def _row(place: str, item: object) -> Row:
    if isinstance(item, _WithDuplicateKey):
        return Row(place, item, "It has the same key twice. Remove one.")
    if isinstance(item, str) or _are_messages(item):
        return Row(place, {"text": item})
    if item is None or (isinstance(item, dict) and all(map(is_blank, item.values()))):
        return Row(place, note=EMPTY)
    if isinstance(item, dict):
        return Row(place, item)
    return Row(place, error='It is neither an object nor a string. Write it as {"text": "..."}.')


def _source(rows: Callable[[], Iterator[Row]], index: str | None = None, notes: Sequence[str] = ()) -> Source:
    """Collects the columns from all rows. Two spellings of a key are one column, unless a row has both."""
    columns: dict[str, None] = {}
    spelling: dict[str, str] = {}
    failure, has_spans = None, False
    for row in rows():
        has_spans |= row.note == NO_MESSAGES
        failure = failure or (row.error and f"{row.place}: {row.error}")
        for name in row.cells or ():
            if spelling.setdefault(names.key(name), name) in (row.cells or ()):
                columns[name] = None
        if len(columns) > MAX_COLUMNS:
            raise InputError(f"The rows have over {MAX_COLUMNS:,} keys. Keep only those that are needed.")
    if has_spans and not columns:
        raise InputError(f"No span has {otlp.INPUT}. Turn on the capture of message content, and log again.")
    if failure and not columns:
        raise InputError(f"No row can be read as JSON. For another format, pass --input-format. {failure}")
    return Source(list(columns), rows, notes, index or names.index_among(columns), is_sparse=True)
