"""Quotes an audit's rows: a passage of each, what the model made of it, and why."""

from typing import NamedTuple

from whyword.records.audit import Audit
from whyword.records.audit_parts import (
    Detail,
    Edited,
    Explained,
    Finding,
    TrainingRow,
    TrainingSuspect,
    Verdict,
)
from whyword.records.explanation import Explanation, Unit
from whyword.render.audit.formatting import label_list, name, prediction
from whyword.render.audit.passages import LONGEST, Passage, with_changes, with_phrase
from whyword.render.explanation.view import View
from whyword.render.formatting import counted
from whyword.text.segments import keys_of, texts_in


class QuotedRow(NamedTuple):
    """`passages` has one passage for each text of a row."""

    caption: str
    passages: list[Passage]


def of_row(detail: Detail, phrase: str = "", most: int = LONGEST, versus: bool = False) -> QuotedRow:
    second = f", second model {prediction(detail['versus'])}" if versus and "versus" in detail else ""
    return QuotedRow(_caption(detail) + second, with_phrase(detail, phrase, most))


def of_training_row(row: TrainingRow, phrase: str, most: int = LONGEST) -> QuotedRow:
    return QuotedRow(
        f"training row {name(row['id'])}: labelled {label_list(row['labels'])}",
        with_phrase(row, phrase, most),
    )


def of_training_suspect(row: TrainingSuspect, most: int = LONGEST) -> QuotedRow:
    caption = f"{of_training_row(row, '').caption}, suggested {label_list(row['suggested'])}"
    taught = f", a main teacher of {counted(row['errors'], 'error')}" if row["errors"] else ""
    return QuotedRow(caption + taught, with_phrase(row, most=most))


def of_edit(audit: Audit, edited: Edited, caption: str, most: int = LONGEST) -> list[QuotedRow]:
    """Returns the row before the edit, and after it."""
    detail = audit.details[edited["example"]]
    before, after = with_changes(detail, edited, most)
    return [
        QuotedRow(_caption(detail), before),
        QuotedRow(f"{caption}: predicted {prediction(edited)}", after),
    ]


def of_finding(audit: Audit, finding: Finding, count: int, most: int = LONGEST) -> list[QuotedRow]:
    """Returns `count` of the finding's rows. For brittleness, that is one row before and after its edit."""
    index = finding["index"]
    if finding["kind"] == "brittleness" and index is not None and audit.brittleness[index]["edited"]:
        return of_edit(audit, audit.brittleness[index]["edited"][0], "after the edit", most)
    details = [audit.details[position] for position in finding["examples"][:count]]
    return [of_row(each, phrase_of(audit, finding), most, finding["kind"] == "versus") for each in details]


def phrase_of(audit: Audit, finding: Finding) -> str:
    """Returns the phrase that a finding is about, if it is about one."""
    kind, index = finding["kind"], finding["index"]
    if index is not None and kind == "shortcut" and audit.shortcuts:
        return audit.shortcuts[index]["text"]
    if index is not None and kind == "slice" and audit.slices and audit.slices[index]["column"] == "phrase":
        return audit.slices[index]["value"]
    return ""


def _caption(detail: Detail) -> str:
    truth = "" if detail["labels"] is None else f"labelled {label_list(detail['labels'])}, "
    return f"row {name(detail['id'])}: {truth}predicted {prediction(detail)}"


def as_view(detail: Detail, explained: Explained, method: str) -> View:
    texts = texts_in(detail)
    units = [Unit(texts[s][start:end], s, start, end, score) for s, start, end, score in explained["units"]]
    return View(Explanation(**keys_of(texts), units=tuple(units), method=method))


def question(verdict: Verdict) -> str:
    """Returns the question that the verdict's explanation answers."""
    target, against = verdict["explanation"]["target"], verdict["explanation"]["against"]
    if against is not None:
        return f"why {name(target)} rather than {name(against)}"
    return f"why {name(target)}" if target in verdict["predicted"] else f"why not {name(target)}"
