"""Decides which columns hold the text, the second text, the id and each annotation."""

import shlex
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from whyword.data.tables import names
from whyword.data.tables.cells.lookup import cell, nested_texts
from whyword.data.tables.columns.content import Content
from whyword.data.tables.columns.logs import Log, find_log
from whyword.data.tables.labels.columns import are_marks
from whyword.data.tables.layout import Layout
from whyword.data.tables.names import matching
from whyword.data.tables.rows import Cells, Source
from whyword.errors import InputError, listed, unknown

_NOT_TEXT = names.ID + names.LABEL + names.RATIONALE + names.PAIR


class Columns(NamedTuple):
    """The chosen columns' names or dotted paths."""

    texts: tuple[str, ...]  # one for each segment
    id: str | None
    labels: tuple[str, ...]  # one column of labels, or a 0/1 column for each label
    rationale: str | None
    answer: str | None
    focus: str | None
    log: Log | None = None  # for a table of lists, whose texts and answer are the log's

    @property
    def used(self) -> list[str]:
        every = *self.texts, self.id, *self.labels, self.rationale, self.answer, self.focus
        every += (self.log.system, self.log.tools) if self.log else ()
        return [name for name in every if name is not None]


def choose_columns(source: Source, layout: Layout, *, annotations: bool) -> tuple[Columns, list[str]]:
    """Returns the chosen columns, with notes on the choices that a flag or a usual name did not settle."""
    columns, notes = source.columns, []
    text = by_flag(source, layout.text_column, "--text-column")
    pair = by_flag(source, layout.pair_column, "--pair-column")
    id_ = by_flag(source, layout.id_column, "--id-column")
    labels = label_columns_by_flag(source, layout.label_column) if annotations else ()
    rationale = by_flag(source, layout.rationale_column, "--rationale-column") if annotations else None
    answer = by_flag(source, layout.answer_column, "--answer-column")
    focus = by_flag(source, layout.focus_column, "--focus-column")
    if text is not None and text == pair:
        raise InputError(f"--text-column and --pair-column both name {text!r}. Name two columns.")
    flagged = text, pair, id_, *labels, rationale, answer, focus
    free = [column for column in columns if column not in flagged]
    nested = [path for path in nested_texts(source.sample) if path not in (*columns, *flagged)]

    log, log_notes = find_log(source, text, flagged[1:])
    notes += log_notes
    if log:
        log = log._replace(question=pair or log.question, answer=answer or log.answer)
        text, pair = log.items, log.question
        if answer is None and _ending_in([log.answer or ""], ["answer", "completion", "output", "result"]):
            notes.append(f"The column {log.answer!r} gives the answers. Name another with --answer-column.")
        answer = log.answer
        id_ = id_ or next(
            (path for path in names.CALL_ID if any(cell(row, path) for row in source.sample)), None
        )
    elif text is None:
        text, pair, is_obvious = _text_columns(free, nested, pair, source)
        if not is_obvious and len(columns) + len(nested) > 1:
            notes.append(f"The column {text!r} was read as the texts. Name another with --text-column.")
    free = [column for column in free if column not in (text, pair, answer)]

    pair = pair or (None if log else _by_usual_name(free, names.PAIR, "second texts", "--pair-column"))
    if pair is None and not log:
        notes += [
            f"The column {partner!r} is not read. To read pairs, pass --pair-column {partner}."
            for partner in _partners(text, free if text in columns else nested)
        ]
    id_ = id_ or _by_usual_name(free, (*names.ID, f"{text}_id"), "ids", "--id-column")
    if id_ is None and source.index in free and source.index not in matching(free, _NOT_TEXT):
        id_ = source.index
        where = "the unnamed first column" if id_.isdecimal() else f"the column {id_!r}"
        if not source.is_frame:
            notes.append(f"The table's index, {where}, gives the ids. Name another with --id-column.")
    if annotations:
        if not labels and (label := _by_usual_name(free, names.LABEL, "labels", "--label-column")):
            labels = (label,)
        rationale = rationale or _by_usual_name(free, names.RATIONALE, "rationales", "--rationale-column")
        unread = [column for column in free + nested if column not in (text, pair, id_, rationale)]
        if not labels and unread and not log:
            notes.append(_about_unread_labels(unread, source.sample))
    chosen = Columns((text,) if pair is None else (text, pair), id_, labels, rationale, answer, focus, log)
    for column in chosen.used:
        if columns.count(column) > 1 or any(other.startswith(column + names.REPEATED) for other in columns):
            raise InputError(f"Several columns are named {column!r}. Rename all but one.")
    return chosen, notes


def _about_unread_labels(unread: Sequence[str], sample: Sequence[Cells]) -> str:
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
    if "." in name and any(cell(cells, name) is not None for cells in source.cells()):
        return name
    raise unknown(flag, name, (" ".join(c.split()) for c in (*columns, *nested_texts(source.sample))))


def _ending_in(paths: Sequence[str], usual: Sequence[str]) -> list[str]:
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
    return _at_most_one(names.preferred(columns, usual), what, flag)


def _text_columns(
    free: Sequence[str], nested: Sequence[str], pair: str | None, source: Source
) -> tuple[str, str | None, bool]:
    """Returns the columns of the texts and of the second texts, and whether that choice is obvious."""
    if found := _pair_by_name(free, pair, names.PAIRS):
        return *found, True
    try:
        text, is_obvious = _text_column(free, nested, source)
    except InputError:
        found = _pair_by_name(free, pair, [names.CONTEXT_AND_QUESTION])
        is_pair = found and Content.of(source.sample, found[0]).words
        if found and is_pair and names.has_context_and_question([*free, found[1]]):
            return *found, True
        raise
    if pair is None and matching([text], ["context"]) and names.has_context_and_question(free):
        pair = _by_usual_name(free, ["question"], "second texts", "--pair-column")
    return text, pair, is_obvious


def _pair_by_name(
    columns: Sequence[str], pair: str | None, usual: Sequence[tuple[str, str]]
) -> tuple[str, str] | None:
    for first, second in () if matching(columns, ["text"]) else usual:
        texts, pairs = matching(columns, [first]), matching([pair] if pair else columns, [second])
        if texts and pairs:
            _at_most_one(texts, "texts", "--text-column")
            _at_most_one(pairs, "second texts", "--pair-column")
            return texts[0], pairs[0]
    return None


def _text_column(columns: Sequence[str], nested: Sequence[str], source: Source) -> tuple[str, bool]:
    """Returns the column of texts, and whether both its name and its content speak for it."""
    content = cache(partial(Content.of, source.sample))
    taken = {*matching(columns, _NOT_TEXT), *_ending_in(nested, _NOT_TEXT)}
    flat = [
        c for c in dict.fromkeys(columns) if c not in taken and (c != source.index or content(c).is_prose)
    ]
    nested = [path for path in nested if path not in taken]
    exact, usual = matching(flat, ["text"]), matching(flat, names.TEXT)
    if len(exact) == 1 and content(exact[0]).has_words:
        return exact[0], True

    usual_nested = _ending_in(nested, ["text"]) or _ending_in(nested, names.TEXT)
    prose = [c for c in flat if content(c).is_prose] + [c for c in usual_nested if content(c).has_words]
    prose = prose or [path for path in nested if content(path).is_prose]
    named = exact or [c for c in usual if content(c).has_words]
    if named:  # if such a column holds less prose than another, either could be meant
        named_words = content(named[0]).words if content(named[0]).is_prose else 0
        found = list(dict.fromkeys(named + [c for c in prose if content(c).words > named_words]))
    else:  # with no prose anywhere, the texts may be single words or URLs
        found = prose or [c for c in usual if content(c).words]
        found = found or [c for c in flat + nested if content(c).words] or usual
    # Texts in a list cannot be read, and only a usual name shows that another column is meant.
    lists = [c for c in flat if content(c).words_in_lists > (2 if prose else 0)]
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
    if matching(lists, ["response", "choices"]):
        return InputError(
            f"{_listed(lists)} holds responses, and no column holds their requests. Add each request to its "
            "row. The lines of a batch are joined by custom_id."
        )
    beside = f", beside {_listed(others)}" if others else ""
    return InputError(
        f"The texts may be in the lists of {_listed(lists)}{beside}. Name a list of documents or messages "
        f"with --text-column, or one text in it by a path such as {lists[0]:.40}.0."
    )
