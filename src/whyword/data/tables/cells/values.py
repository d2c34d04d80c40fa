"""Converts one cell to a text, an id, an answer, a focus or a list of labels."""

import ast
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from numbers import Integral, Real

from whyword.data.tables.readers.jsonfiles import check_nesting, parse
from whyword.data.tables.rows import is_blank
from whyword.defaults import MOST_CHARACTERS
from whyword.errors import InputError

_WRITTEN = re.compile(r"""\s*(\[\s*(\{\s*)?|\{\s*)["']|\s*\[\s*\]\s*$""")
# A string or the end of an object, and the space that NumPy prints in place of a comma.
_ITEM = re.compile(r"""('(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|\})(\s+(?=["'{]))?""", re.DOTALL)
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def as_text(value: object, column: str) -> str:
    if value is None:
        raise InputError(f"{column!r} is empty or missing. Fill it in, or remove the row.")
    if not isinstance(value, str):
        raise InputError(f"{column!r} holds {value!r:.40}, which is no text. Write it as a string.")
    if len(value) > MOST_CHARACTERS:
        raise InputError(f"{column!r} has over {MOST_CHARACTERS:,} characters. Split the text.")
    return valid_unicode(value, repr(column))


def as_id(value: object) -> str | int | None:
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    return None if value is None else _as_string(value, "The id")


def as_answer(value: object) -> str | None:
    return None if value is None else as_text(_as_string(value, "The answer"), "answer")


def as_focus(value: object) -> str | tuple[int, int] | None:
    if not isinstance(value, list | tuple):
        return None if value is None else as_text(_as_string(value, "The focus"), "focus")
    match [item if isinstance(item, str) else as_offset(item) for item in value]:
        case []:
            return None
        case [int(start), int(end)] if start < end:
            return start, end
    raise InputError(f"The focus {value!r:.40} is no span. Write a phrase, or [start, end] with start < end.")


def as_offset(value: object) -> int | None:
    """Returns a whole number from 0 up, written as 7, 7.0 or "7", or None for any other value."""
    is_whole = re.fullmatch(r"[0-9]{1,9}(\.0)?", str(value))
    return int(str(value).removesuffix(".0")) if is_whole else None


def as_labels(value: object) -> list[str]:
    if isinstance(value, str) and re.match(r"""\s*\[\s*(["'\]\d-]|true|false)""", value):
        value = as_list(value)
    values = value if isinstance(value, list | tuple) else [value]
    return list(dict.fromkeys(_as_string(item, "The label").strip() for item in values if not is_blank(item)))


def is_written_json(text: str) -> bool:
    """Tells whether a text starts as an object does, or as a list of strings or of objects."""
    return bool(_WRITTEN.match(text))


def unwritten(value: object) -> object:
    """Parses a list or an object that is written as text, as in a CSV's cell. Any other value stays."""
    if not isinstance(value, str) or not is_written_json(value):
        return value
    return as_list(value, of_numpy=True)


def as_list(text: str, *, of_numpy: bool = False) -> object:
    """Parses a list that is written as JSON, or as Python prints it, which is what data frames write."""
    check_nesting(text)
    with suppress(InputError):
        return parse(text)
    # NumPy prints ['a' 'b'], which Python would read as ['ab'].
    if len(text) <= MOST_CHARACTERS and (of_numpy or not re.search(r"""["']\s+["']""", text)):
        with_commas = _ITEM.sub(lambda item: item[1] + "," * bool(item[2]), text.strip())
        with (
            suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            return ast.literal_eval(with_commas)
    raise InputError(f"The list {text!r:.40} is malformed. Write it as JSON.")


def _as_string(value: object, what: str) -> str:
    if isinstance(value, Mapping | list | tuple | set | bytes):
        raise InputError(f"{what} {value!r:.40} is neither a string nor a number. Write it as one.")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Real) and not isinstance(value, Integral) and float(value).is_integer():
        return str(int(float(value)))
    return valid_unicode(str(value), what)


def valid_unicode(text: str, what: str) -> str:
    if half := _SURROGATE.search(text):
        raise InputError(f"{what} holds half of a character ({half[0]!a}). Restore or remove it.")
    return text
