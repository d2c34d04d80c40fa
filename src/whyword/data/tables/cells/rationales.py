"""Converts a rationale, given as character ranges or as words, to spans of the text."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from numbers import Real

import regex

from whyword.data.tables.cells.values import as_list
from whyword.errors import InputError
from whyword.text.units import Span, words

_RANGE = r"([0-9]{1,9})\s*[-\u2013:]\s*([0-9]{1,9})"
_RANGES = regex.compile(rf"{_RANGE}(?:[\s;,|]+{_RANGE})*[\s;,|]*")
_COUNTING = "Count code points from 0, and end after the last one."
_FORMS = 'Give spans such as [[4, 9]], or words such as ["dull"].'


def as_rationale(value: object, texts: Sequence[str]) -> list[Span]:
    if isinstance(value, str):
        value = _split_cell(value.strip(), texts)
    items = [] if value is None else [value] if isinstance(value, Mapping) else value
    if not isinstance(items, list | tuple):
        raise InputError(f"The rationale {value!r:.40} cannot be read. {_FORMS}")
    spans = set()
    for item in items:
        if not isinstance(item, str):
            spans.add(_span(item, texts))
        elif item.strip():
            if not (found := _find(item, texts)):
                raise InputError(
                    f"The rationale {item.strip()!r:.60} is not in the text as whole words. "
                    "Copy it from the text."
                )
            spans.update(found)
    return sorted(spans)


def _find(phrase: str, texts: Sequence[str]) -> list[Span]:
    """Returns every place where `phrase` occurs as whole words, ignoring case."""
    parts = phrase.split()
    if sum(map(len, parts)) > max(map(len, texts)):
        return []
    pattern = regex.compile(r"\s+".join(map(regex.escape, parts)), regex.IGNORECASE, cache_pattern=False)
    return [
        Span(segment, *match.span())
        for segment, text in enumerate(texts)
        for match in pattern.finditer(text, overlapped=True)
        if _word_edges(text).issuperset(match.span())
    ]


@lru_cache(maxsize=4)  # a row's phrases are searched in the same texts
def _word_edges(text: str) -> set[int]:
    """In scripts without spaces, a word may start at any character."""
    return {edge for word in words(text, range(len(text))) for edge in word}


def _split_cell(cell: str, texts: Sequence[str]) -> object:
    if regex.match(r"""\[\s*[\[({"'\]\d]|\{\s*["']""", cell):
        return as_list(cell)
    if _RANGES.fullmatch(cell):
        if _find(cell, texts):
            raise InputError(f"The rationale {cell!r:.40} could be a span or a word of the text. {_FORMS}")
        return [(int(start), int(end)) for start, end in regex.findall(_RANGE, cell)]
    if regex.search(r"[;|\n]", cell):
        return regex.split(r"[;|\n]", cell)
    return [cell] if _find(cell, texts) else cell.split(",")


def _span(item: object, texts: Sequence[str]) -> Span:
    numbers, quoted = item, None
    if isinstance(item, Mapping):
        numbers, quoted = (item.get("segment") or 0, item.get("start"), item.get("end")), item.get("text")
    if not (isinstance(numbers, list | tuple) and len(numbers) in (2, 3) and all(map(_is_whole, numbers))):
        raise InputError(f"{item!r:.40} in the rationale is neither a span nor a word. {_FORMS}")
    segment, start, end = map(int, (0, *numbers)[-3:])
    if not (0 <= segment < len(texts) and 0 <= start < end <= len(texts[segment])):
        raise InputError(f"The rationale's span {item!r:.60} is no part of the text. {_COUNTING}")
    if isinstance(quoted, str) and quoted != texts[segment][start:end]:
        raise InputError(
            f"The rationale's span {start}-{end} holds {texts[segment][start:end]!r:.40}, "
            f"not {quoted!r:.40}. {_COUNTING}"
        )
    return Span(segment, start, end)


def _is_whole(number: object) -> bool:
    return isinstance(number, Real) and not isinstance(number, bool) and number % 1 == 0
