"""Chooses the passages that illustrate a finding, each with a caption that says what the model did."""

from typing import NamedTuple

from whyword.records.audit import Audit
from whyword.records.audit_parts import Detail, Edited, Finding, TrainingRow
from whyword.render.audit.formatting import label_list, name, prediction
from whyword.render.audit.passages import LONGEST, Passage, with_changes, with_phrase


class Quote(NamedTuple):
    """`passages` has one passage for each text of a row."""

    caption: str
    passages: list[Passage]


def of_row(detail: Detail, phrase: str = "", most: int = LONGEST) -> Quote:
    return Quote(_caption(detail), with_phrase(detail, phrase, most))


def of_training_row(row: TrainingRow, phrase: str) -> Quote:
    return Quote(
        f"training row {name(row['id'])}: labelled {label_list(row['labels'])}", with_phrase(row, phrase)
    )


def of_edit(audit: Audit, edited: Edited, caption: str, most: int = LONGEST) -> list[Quote]:
    """Returns the row before the edit, and after it."""
    detail = audit.details[edited["example"]]
    before, after = with_changes(detail, edited, most)
    return [Quote(_caption(detail), before), Quote(f"{caption}: predicted {prediction(edited)}", after)]


def of_finding(audit: Audit, finding: Finding, count: int, most: int = LONGEST) -> list[Quote]:
    """Returns `count` of the finding's rows. For brittleness, that is one row before and after its edit."""
    index = finding["index"]
    if finding["kind"] == "brittleness" and index is not None and audit.brittleness[index]["edited"]:
        return of_edit(audit, audit.brittleness[index]["edited"][0], "after the edit", most)
    quotes = []
    for detail in (audit.details[position] for position in finding["examples"][:count]):
        caption, passages = of_row(detail, phrase_of(audit, finding), most)
        if finding["kind"] == "versus" and "versus" in detail:
            caption += f", second model {prediction(detail['versus'])}"
        quotes.append(Quote(caption, passages))
    return quotes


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
