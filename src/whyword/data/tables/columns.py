"""Decides which columns hold the text, the second text, the id, the label and the rationale."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import regex

from whyword.data.tables import names
from whyword.data.tables.header import is_number
from whyword.data.tables.layout import Layout
from whyword.errors import InputError, listed, unknown

Sample = Sequence[Mapping[str, object]]
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{4}")


@dataclass(frozen=True)
class Columns:
    """The chosen columns' names. The fields' names are part of a table's digest."""

    text: str
    pair: str | None
    id: str | None
    label: str | None
    rationale: str | None


def choose_columns(
    columns: Sequence[str], sample: Sample, layout: Layout, *, annotations: bool
) -> tuple[Columns, list[str]]:
    """Returns the chosen columns, with notes on the choices that a flag or a usual name did not settle."""
    notes = []
    text = _by_flag(columns, layout.text_column, "--text-column")
    pair = _by_flag(columns, layout.pair_column, "--pair-column")
    id_ = _by_flag(columns, layout.id_column, "--id-column")
    label = _by_flag(columns, layout.label_column, "--label-column") if annotations else None
    rationale = _by_flag(columns, layout.rationale_column, "--rationale-column") if annotations else None
    if text is not None and text == pair:
        raise InputError(f"--text-column and --pair-column both name {text!r}. Name two columns.")
    free = [column for column in columns if column not in (text, pair, id_, label, rationale)]

    if text is None:
        text, partner = _texts_by_name(free, sample, pair)
        pair = pair or partner
    elif pair is None:
        for partner in _matching(free, [b for a, b in names.PAIRS if names.key(a) == names.key(text)]):
            notes.append(f"The column {partner!r} is not read. To read pairs, pass --pair-column {partner}.")
    if text is None:
        text = _text_by_content(free, sample)
        if len(columns) > 1:
            notes.append(f"The column {text!r} was read as the texts. Name another with --text-column.")
    free = [column for column in free if column not in (text, pair)]

    pair = pair or _by_usual_name(free, names.PAIR, "second texts", "--pair-column")
    id_ = id_ or _by_usual_name(free, (*names.ID, f"{text}_id"), "ids", "--id-column")
    if annotations:
        label = label or _by_usual_name(free, names.LABEL, "labels", "--label-column")
        rationale = rationale or _by_usual_name(free, names.RATIONALE, "rationales", "--rationale-column")
        unread = [column for column in free if column not in (pair, id_, rationale)]
        if label is None and unread:
            notes.append(f"No labels were read. If one of {_listed(unread)} has them, pass --label-column.")
    chosen = Columns(text, pair, id_, label, rationale)
    for column in (text, pair, id_, label, rationale):
        if column is not None and columns.count(column) > 1:
            raise InputError(f"Several columns are named {column!r}. Rename all but one.")
    return chosen, notes


def _listed(columns: Sequence[str]) -> str:
    return listed((f"{column!r:.40}" for column in columns), 12)


def _matching(columns: Sequence[str], usual: Collection[str]) -> list[str]:
    keys = {*map(names.key, usual)}
    return [column for column in dict.fromkeys(columns) if names.key(column) in keys]


def _at_most_one(found: Sequence[str], what: str, flag: str) -> str | None:
    if len(found) > 1:
        raise InputError(f"Several columns could hold the {what}: {_listed(found)}. Name one with {flag}.")
    return found[0] if found else None


def _by_usual_name(columns: Sequence[str], usual: Sequence[str], what: str, flag: str) -> str | None:
    return _at_most_one(_matching(columns, usual[:1]) or _matching(columns, usual), what, flag)


def _by_flag(columns: Sequence[str], name: str | None, flag: str) -> str | None:
    if name is None or name in columns:
        return name
    if found := _at_most_one(_matching(columns, [name]), f"name {name!r}", flag):
        return found
    if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(columns):
        return columns[int(name) - 1]
    raise unknown(flag, name, (" ".join(column.split()) for column in columns))


def _texts_by_name(columns: Sequence[str], sample: Sample, pair: str | None) -> tuple[str | None, str | None]:
    if _matching(columns, ["text"]):
        return _by_usual_name(columns, ["text"], "texts", "--text-column"), None
    for first, second in names.PAIRS:
        texts, pairs = _matching(columns, [first]), _matching([pair] if pair else columns, [second])
        if texts and pairs:
            text = _at_most_one(texts, "texts", "--text-column")
            return text, _at_most_one(pairs, "second texts", "--pair-column")
    # A column named "review" may hold a rating, so it must have words.
    named = [column for column in _matching(columns, names.TEXT) if _mean_words(sample, column)]
    return _at_most_one(named, "texts", "--text-column"), None


def _mean_words(sample: Sample, column: str) -> float:
    """Returns the mean number of words in a column's cells. A cell counts 10 at most, and a number 0."""
    cells = [cell for row in sample if isinstance(cell := row.get(column), str) and cell.strip()]
    counts = (
        10 if _UNSPACED.search(cell) else len(cell.split(maxsplit=9)) for cell in cells if not is_number(cell)
    )
    return sum(counts) / max(len(cells), 1)


def _text_by_content(columns: Sequence[str], sample: Sample) -> str:
    taken = _matching(columns, names.ID + names.LABEL + names.RATIONALE + names.PAIR)
    words = {column: _mean_words(sample, column) for column in columns if column not in taken}
    found = [c for c, count in words.items() if count > 2] or [c for c, count in words.items() if count]
    text = _at_most_one(found or _matching(columns, names.TEXT), "texts", "--text-column")
    if text is None:
        raise InputError(f"None of {_listed(columns)} holds texts. Name the column with --text-column.")
    return text
