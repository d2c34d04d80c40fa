"""Checks the texts and ids that a Python caller gives to `explain_many` or `predict`, and pairs them."""

from collections.abc import Iterable, Iterator, Mapping, Set, Sized
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from whyword.data.example import Example, as_example
from whyword.data.tables.cells.values import as_id
from whyword.data.tables.columns.choice import choose_columns
from whyword.data.tables.layout import Layout
from whyword.data.tables.readers import in_memory
from whyword.data.tables.rows import SAMPLE_ROWS
from whyword.errors import InputError, listed

Texts = Iterable[str | tuple[str, str | None] | Example]

_ENDED = object()


def examples_of(texts: Texts, ids: Iterable[Any] | None, caller: str) -> Iterator[Example]:
    """Returns the examples lazily, each with an id. Whatever can be refused without reading them is refused.

    Without `ids`, an `Example` keeps an id that it has, and any other text gets its position, from "0".
    """
    if in_memory.is_table(texts):
        raise InputError(f"{caller} takes a list of texts, not a whole table. {_which_column(texts)}")
    if not _is_list(texts):
        remedy = "Put a single text in a list." if isinstance(texts, str) else "Give a list or a column."
        raise InputError(f"{caller} takes a list of texts, not a {type(texts).__name__}. {remedy}")
    if ids is None:
        numbered = enumerate(map(as_example, texts))
        return (replace(e, id=str(at) if e.id is None else _id(e.id, at)) for at, e in numbered)
    if not _is_list(ids) or isinstance(ids, Set) or in_memory.is_table(ids):
        raise InputError(f"The ids cannot be a {type(ids).__name__}. Give a list, a column or an index.")
    if isinstance(texts, Sized) and isinstance(ids, Sized) and len(texts) != len(ids):
        raise InputError(f"There are {len(ids):,} ids for {len(texts):,} texts. Give one id for each text.")
    checked = (_id(value, position) for position, value in enumerate(ids))
    return _paired(texts, list(checked) if isinstance(ids, Sized) else checked)


def _is_list(value: object) -> bool:
    is_iterable = hasattr(value, "__iter__") or hasattr(value, "__getitem__")
    return is_iterable and not isinstance(value, str | bytes | Mapping)


def _id(value: object, position: int) -> str | int:
    if (id_ := as_id(in_memory.index_value(value))) is None:
        raise InputError(f"The id at position {position} is missing. Give one id for each text.")
    return id_


def _paired(texts: Texts, ids: Iterable[str | int]) -> Iterator[Example]:
    for position, (text, id_) in enumerate(zip_longest(texts, ids, fillvalue=_ENDED)):
        if text is _ENDED or not isinstance(id_, str | int):
            ended, other = ("texts", "ids") if text is _ENDED else ("ids", "texts")
            raise InputError(f"The {ended} end after {position:,}, but the {other} go on. Give equally many.")
        yield replace(as_example(text), id=id_)


def _which_column(table: Any) -> str:
    source = in_memory.source_of(table, SAMPLE_ROWS)
    columns = [column for column in source.columns if column != source.index]
    with suppress(InputError):
        texts = choose_columns(source, Layout(), annotations=False)[0].texts
        if texts[0] in columns:
            code = ", ".join(f"table[{name!r}]" for name in texts)
            return (
                f"Pass its pairs of texts: zip({code})."
                if texts[1:]
                else f"Pass its column of texts: {code}."
            )
    return f"Pass the column that holds the texts, as table[NAME]. It has {listed(map(repr, columns))}."
