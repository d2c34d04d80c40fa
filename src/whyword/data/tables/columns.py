"""Decides which columns hold the text, the second text, the id and each annotation."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, partial

from whyword.data.tables import names
from whyword.data.tables.content import Content, Sample
from whyword.data.tables.labels.columns import are_marks
from whyword.data.tables.layout import Layout
from whyword.data.tables.lookup import cell, nested_texts
from whyword.data.tables.rows import Source
from whyword.errors import InputError, listed, unknown

_NOT_TEXT = names.ID + names.LABEL + names.RATIONALE + names.PAIR


@dataclass(frozen=True)
class Columns:
    """The chosen columns' names or dotted paths. The fields' names are part of a table's digest."""

    text: str
    pair: str | None
    id: str | None
    label: str | None
    rationale: str | None
    answer: str | None = None
    focus: str | None = None
    marks: tuple[str, ...] | None = None  # a 0/1 column for each label, in place of `label`

    @property
    def labels(self) -> tuple[str, ...]:
        return self.marks or (() if self.label is None else (self.label,))

    @property
    def used(self) -> list[str]:
        return [name for name in (*vars(self).values(), *(self.marks or ())) if isinstance(name, str)]


def choose_columns(source: Source, layout: Layout, *, annotations: bool) -> tuple[Columns, list[str]]:
    """Returns the chosen columns, with notes on the choices that a flag or a usual name did not settle."""
    columns, notes = source.columns, []
    text = by_flag(source, layout.text_column, "--text-column")
    pair = by_flag(source, layout.pair_column, "--pair-column")
    id_ = by_flag(source, layout.id_column, "--id-column")
    labels = label_columns_by_flag(source, layout.label_column) if annotations else ()
    label, marks = (labels[0], None) if len(labels) == 1 else (None, labels or None)
    rationale = by_flag(source, layout.rationale_column, "--rationale-column") if annotations else None
    answer = by_flag(source, layout.answer_column, "--answer-column")
    focus = by_flag(source, layout.focus_column, "--focus-column")
    if text is not None and text == pair:
        raise InputError(f"--text-column and --pair-column both name {text!r}. Name two columns.")
    flagged = text, pair, id_, *labels, rationale, answer, focus
    free = [column for column in columns if column not in flagged]
    nested = [path for path in nested_texts(source.sample) if path not in (*columns, *flagged)]

    if text is None:
        text, partner = _pair_by_name(free, pair, names.PAIRS)
        pair = pair or partner
    if text is None:
        try:
            text, is_obvious = _text_column(free, nested, source.sample, source.index)
        except InputError:
            text, pair = _pair_by_name(free, pair, [names.CONTEXT_AND_QUESTION])
            is_pair = text is not None and Content.of(source.sample, text).words
            if text is None or not is_pair or not names.has_context_and_question([*free, pair or ""]):
                raise
            is_obvious = True
        if pair is None and matching([text], ["context"]) and names.has_context_and_question(free):
            pair = _by_usual_name(free, ["question"], "second texts", "--pair-column")
        if not is_obvious and len(columns) + len(nested) > 1:
            notes.append(f"The column {text!r} was read as the texts. Name another with --text-column.")
    free = [column for column in free if column not in (text, pair)]

    pair = pair or _by_usual_name(free, names.PAIR, "second texts", "--pair-column")
    if pair is None:
        beside = free if text in columns else nested
        notes += [
            f"The column {partner!r} is not read. To read pairs, pass --pair-column {partner}."
            for partner in _partners(text, beside)
        ]
    id_ = id_ or _by_usual_name(free, (*names.ID, f"{text}_id"), "ids", "--id-column")
    if id_ is None and source.index in free and source.index not in matching(free, _NOT_TEXT):
        id_ = source.index
        where = "the unnamed first column" if id_.isdecimal() else f"the column {id_!r}"
        if not source.is_frame:
            notes.append(f"The table's index, {where}, gives the ids. Name another with --id-column.")
    if annotations:
        label = label if labels else _by_usual_name(free, names.LABEL, "labels", "--label-column")
        rationale = rationale or _by_usual_name(free, names.RATIONALE, "rationales", "--rationale-column")
        unread = [column for column in free + nested if column not in (text, pair, id_, rationale)]
        if label is None and marks is None and unread:
            notes.append(_about_unread_labels(unread, source.sample))
    chosen = Columns(text, pair, id_, label, rationale, answer, focus, marks)
    for column in chosen.used:
        if columns.count(column) > 1 or any(own.startswith(column + names.REPEATED) for own in columns):
            raise InputError(f"Several columns are named {column!r}. Rename all but one.")
    return chosen, notes


def _about_unread_labels(unread: Sequence[str], sample: Sample) -> str:
    marks = [column for column in unread if are_marks([cell(row, column) for row in sample])]
    if len(marks) < 2:
        return f"No labels were read. If one of {_listed(unread)} has them, pass --label-column."
    return (
        f"The columns {_listed(marks)} hold 0 or 1. They are the labels of a model whose labels have these "
        f"names. To train on them, pass --label-column {shlex.quote(','.join(marks)):.400}."
    )


def label_columns_by_flag(source: Source, value: str | None) -> tuple[str, ...]:
    """Returns the column that --label-column gives, or the columns if it gives several between commas."""
    if value is None:
        return ()
    given = [value] if matching(source.columns, [value]) else map(str.strip, value.split(","))
    return tuple(dict.fromkeys(by_flag(source, name, "--label-column") or name for name in given))


def by_flag(source: Source, name: str | None, flag: str) -> str | None:
    """Returns the column that a flag gives by its name, by its number, or by a path that some row has."""
    columns = source.columns
    if name is None or name in columns:
        return name
    if found := _at_most_one(matching(columns, [name]), f"name {name!r}", flag):
        return found
    if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(columns):
        return columns[int(name) - 1]
    if "." in name and any(cell(row.cells or {}, name) is not None for row in source.rows()):
        return name
    raise unknown(flag, name, (" ".join(c.split()) for c in (*columns, *nested_texts(source.sample))))


def matching(columns: Sequence[str], usual: Collection[str]) -> list[str]:
    keys = {*map(names.key, usual)}
    return [column for column in dict.fromkeys(columns) if names.key(column) in keys]


def _ending_in(paths: Sequence[str], usual: Collection[str]) -> list[str]:
    return [path for path in paths if matching([path.rpartition(".")[2]], usual)]


def _partners(text: str, columns: Sequence[str]) -> list[str]:
    """Returns the columns whose names usually hold the second text of a pair that starts with `text`."""
    usual = *names.PAIRS, names.CONTEXT_AND_QUESTION
    seconds = [second for first, second in usual if _ending_in([text], [first])]
    return _ending_in(columns, [*seconds, *names.PAIR])


def _listed(columns: Sequence[str]) -> str:
    return listed((f"{column!r:.40}" for column in columns), 12)


def _at_most_one(found: Sequence[str], what: str, flag: str) -> str | None:
    if len(found) > 1:
        raise InputError(f"Several columns could hold the {what}: {_listed(found)}. Name one with {flag}.")
    return found[0] if found else None


def _by_usual_name(columns: Sequence[str], usual: Sequence[str], what: str, flag: str) -> str | None:
    return _at_most_one(matching(columns, usual[:1]) or matching(columns, usual), what, flag)


def _pair_by_name(
    columns: Sequence[str], pair: str | None, usual: Sequence[tuple[str, str]]
) -> tuple[str | None, str | None]:
    for first, second in () if matching(columns, ["text"]) else usual:
        texts, pairs = matching(columns, [first]), matching([pair] if pair else columns, [second])
        if texts and pairs:
            text = _at_most_one(texts, "texts", "--text-column")
            return text, _at_most_one(pairs, "second texts", "--pair-column")
    return None, None


def _text_column(
    columns: Sequence[str], nested: Sequence[str], sample: Sample, index: str | None
) -> tuple[str, bool]:
    """Returns the column of texts, and whether both its name and its content speak for it."""
    content = cache(partial(Content.of, sample))
    taken = {*matching(columns, _NOT_TEXT), *_ending_in(nested, _NOT_TEXT)}
    own = [c for c in dict.fromkeys(columns) if c not in taken and (c != index or content(c).is_prose)]
    nested = [path for path in nested if path not in taken]
    exact, usual = matching(own, ["text"]), matching(own, names.TEXT)
    if len(exact) == 1 and content(exact[0]).has_words:
        return exact[0], True

    usual_nested = _ending_in(nested, ["text"]) or _ending_in(nested, names.TEXT)
    prose = [c for c in own if content(c).is_prose] + [c for c in usual_nested if content(c).has_words]
    prose = prose or [path for path in nested if content(path).is_prose]
    named = exact or [c for c in usual if content(c).has_words]
    if named:  # if such a column holds less prose than another, either could be meant
        own_words = content(named[0]).words if content(named[0]).is_prose else 0
        found = list(dict.fromkeys(named + [c for c in prose if content(c).words > own_words]))
    else:  # with no prose anywhere, the texts may be single words or URLs
        found = prose or [c for c in usual if content(c).words]
        found = found or [c for c in own + nested if content(c).words] or usual
    # Texts in a list cannot be read, and only a usual name shows that another column is meant.
    lists = [c for c in own if content(c).words_in_lists > (2 if prose else 0)]
    by_name = [c for c in usual if content(c).is_prose] + _ending_in(nested, ["text"])
    if lists and not any(column in by_name for column in found):
        raise _texts_in_lists(lists, [column for column in found if column not in lists])
    text = _at_most_one(found, "texts", "--text-column")
    if text is None:
        raise InputError(f"None of {_listed(columns)} holds texts. Name the column with --text-column.")
    is_rivalled = any(content(c).words >= content(text).words for c in prose if c != text)
    return text, usual == [text] and not is_rivalled and not content(text).are_references


def _texts_in_lists(lists: Sequence[str], others: Sequence[str]) -> InputError:
    if matching(lists, ["paragraphs", "qas"]):
        return InputError(
            f"{_listed(lists)} holds nested questions, as in SQuAD. Give the file as --data squad:PATH to "
            "compare, or save a row for each question, with the columns context and question."
        )
    beside = f", beside {_listed(others)}" if others else ""
    return InputError(
        f"The texts may be in the lists of {_listed(lists)}{beside}, and a list is not read as one text. "
        "Name one text with --text-column, which may be a path such as messages.0.content."
    )
