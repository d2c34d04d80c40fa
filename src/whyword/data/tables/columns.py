"""Decides which column holds what."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import regex

from whyword.data.tables import names
from whyword.data.tables.header import is_number
from whyword.data.tables.layout import Layout
from whyword.errors import InputError, unknown

Sample = Sequence[Mapping[str, object]]
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{4}")


@dataclass(frozen=True)
class Columns:
    text: str
    pair: str | None
    id: str | None
    label: str | None
    rationale: str | None


def choose_columns(
    columns: Sequence[str], sample: Sample, layout: Layout, *, annotations: bool
) -> tuple[Columns, list[str]]:
    """The columns, and notes on choices that their names did not make."""
    notes = []
    text = _given(columns, layout.text_column, "--text-column")
    pair = _given(columns, layout.pair_column, "--pair-column")
    id_ = _given(columns, layout.id_column, "--id-column")
    label = _given(columns, layout.label_column, "--label-column") if annotations else None
    rationale = _given(columns, layout.rationale_column, "--rationale-column") if annotations else None
    if text is not None and text == pair:
        raise InputError(f"--text-column and --pair-column both name {text!r}. Name two columns.")
    free = [column for column in columns if column not in (text, pair, id_, label, rationale)]

    if text is None:
        text, partner = _by_name(free, sample, pair)
        pair = pair or partner
    elif pair is None:
        for partner in _among(free, [b for a, b in names.PAIRS if names.key(a) == names.key(text)]):
            notes.append(f"The column {partner!r} is not read. To read pairs, pass --pair-column {partner}.")
    if text is None:
        text = _by_content(free, sample)
        if len(columns) > 1:
            notes.append(f"The column {text!r} was taken for the texts. Name another with --text-column.")
    free = [column for column in free if column not in (text, pair)]

    pair = pair or _usual(free, names.PAIR, "second texts", "--pair-column")
    id_ = id_ or _usual(free, (*names.ID, f"{text}_id"), "ids", "--id-column")
    if annotations:
        label = label or _usual(free, names.LABEL, "labels", "--label-column")
        rationale = rationale or _usual(free, names.RATIONALE, "rationales", "--rationale-column")
        unread = [column for column in free if column not in (pair, id_, rationale)]
        if label is None and unread:
            notes.append(f"No labels were read. If one of {_listed(unread)} has them, pass --label-column.")
    chosen = Columns(text, pair, id_, label, rationale)
    for column in (text, pair, id_, label, rationale):
        if column is not None and columns.count(column) > 1:
            raise InputError(f"Several columns are named {column!r}. Rename all but one.")
    return chosen, notes


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(f"{column!r:.40}" for column in columns[:12]) + ", ..." * (len(columns) > 12)


def _among(columns: Sequence[str], usual: Collection[str]) -> list[str]:
    keys = {*map(names.key, usual)}
    return [column for column in dict.fromkeys(columns) if names.key(column) in keys]


def _only(found: Sequence[str], what: str, flag: str) -> str | None:
    if len(found) > 1:
        raise InputError(f"Several columns could hold the {what}: {_listed(found)}. Name one with {flag}.")
    return found[0] if found else None


def _usual(columns: Sequence[str], usual: Sequence[str], what: str, flag: str) -> str | None:
    return _only(_among(columns, usual[:1]) or _among(columns, usual), what, flag)


def _given(columns: Sequence[str], name: str | None, flag: str) -> str | None:
    if name is None or name in columns:
        return name
    if found := _only(_among(columns, [name]), f"name {name!r}", flag):
        return found
    if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(columns):
        return columns[int(name) - 1]
    raise unknown(flag, name, (" ".join(column.split()) for column in columns))


def _by_name(columns: Sequence[str], sample: Sample, pair: str | None) -> tuple[str | None, str | None]:
    if _among(columns, ["text"]):
        return _usual(columns, ["text"], "texts", "--text-column"), None
    for first, second in names.PAIRS:
        texts, pairs = _among(columns, [first]), _among([pair] if pair else columns, [second])
        if texts and pairs:
            return _only(texts, "texts", "--text-column"), _only(pairs, "second texts", "--pair-column")
    # A column "review" may hold stars.
    named = [column for column in _among(columns, names.TEXT) if _words(sample, column)]
    return _only(named, "texts", "--text-column"), None


def _words(sample: Sample, column: str) -> float:
    """The mean number of words in a column's cells, counting up to 10 and none in a number."""
    cells = [cell for row in sample if isinstance(cell := row.get(column), str) and cell.strip()]
    counts = (
        10 if _UNSPACED.search(cell) else len(cell.split(maxsplit=9)) for cell in cells if not is_number(cell)
    )
    return sum(counts) / max(len(cells), 1)


def _by_content(columns: Sequence[str], sample: Sample) -> str:
    taken = _among(columns, names.ID + names.LABEL + names.RATIONALE + names.PAIR)
    words = {column: _words(sample, column) for column in columns if column not in taken}
    found = [c for c, count in words.items() if count > 2] or [c for c, count in words.items() if count]
    text = _only(found or _among(columns, names.TEXT), "texts", "--text-column")
    if text is None:
        raise InputError(f"No column of texts is among {_listed(columns)}. Name it with --text-column.")
    return text
