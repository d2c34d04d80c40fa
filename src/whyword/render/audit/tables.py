"""Builds the audit's tables, which the terminal, the page and the notebook all draw."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from whyword.records.audit import Audit
from whyword.records.audit_parts import NO_LABEL, Interval, Phrase
from whyword.render.audit.confusion import Confusion
from whyword.render.audit.formatting import bounds, name, percent, quoted

MOST_BINS = 100


class Cell(NamedTuple):
    """`link` is the page's address for the cell's examples or evidence."""

    text: str
    interval: str = ""
    link: str = ""


class Table(NamedTuple):
    """The first `names` columns hold words, and the rest numbers. `note` says which rows were left out."""

    headings: list[str]
    rows: list[list[Cell]]
    names: int = 1
    note: str = ""


def showing(group: str) -> str:
    """Returns the address at which the page shows a group of examples."""
    return f"#show={group}"


def classes(audit: Audit, most: int) -> Table:
    """If not all classes fit, those with the lowest recall are kept."""
    scores = audit.classes or []
    if len(scores) > most:
        scores = sorted(scores, key=lambda each: each["recall"]["mean"] if each["recall"] else 2)
    rows = [
        [Cell(name(each["label"])), _count(each["rows"]), _share(each["precision"]), _share(each["recall"])]
        for each in scores
    ]
    return _first(most, ["class", "rows", "precision", "recall"], rows, 1, "classes with the lowest recall")


def predictions(audit: Audit, most: int) -> Table:
    counts = sorted(audit.predictions.items(), key=lambda item: -item[1])
    rows = [[Cell(name(label)), _count(n), Cell(percent(n / (audit.examples or 1)))] for label, n in counts]
    return _first(most, ["predicted label", "rows", "share"], rows, 1, "commonest labels")


def confusions(audit: Audit, most: int) -> Table:
    """Lists the commonest errors: by pair of labels, or for a multi-label model by label."""
    confusion = Confusion(audit)

    def cell(true: str, given: str) -> Cell:
        count = confusion.counts.get((true, given), 0)
        return _count(count, confusion.key((true, given)) if count else "")

    if not audit.multi_label or audit.confusion is None:
        rows = [
            [Cell(name(true)), Cell(name(given)), cell(true, given)] for true, given in confusion.mistakes()
        ]
        return _first(most, ["true label", "predicted", "rows"], rows, 2, "commonest confusions")
    counts = Counter(confusion.counts)
    labels = sorted(audit.labels, key=lambda label: -counts[label, NO_LABEL] - counts[NO_LABEL, label])
    rows = [[Cell(name(x)), cell(x, x), cell(x, NO_LABEL), cell(NO_LABEL, x)] for x in labels]
    return _first(most, ["label", "found", "missed", "wrongly added"], rows, 1, "labels with the most errors")


def calibration(audit: Audit) -> Table:
    rows = [
        [
            Cell(f"{100 * each['start']:.4g}% to {100 * each['end']:.4g}%"),
            _count(each["rows"]),
            Cell(percent(each["confidence"])),
            _share(each["accuracy"]),
        ]
        for each in (audit.calibration["bins"] if audit.calibration else [])
    ]
    counted = "decisions" if audit.multi_label else "rows"
    return _first(MOST_BINS, ["confidence", counted, "mean confidence", "accuracy"], rows, 1, "first bins")


def shortcuts(audit: Audit, most: int) -> Table:
    table = _phrases(audit.shortcuts or [], "shortcut", most)
    for row, shortcut in zip(table.rows, audit.shortcuts or [], strict=False):
        row.append(_count(shortcut["repairs"]))
    table.headings.append("repairs")
    return table


def strong_phrases(audit: Audit, most: int) -> Table:
    return _phrases(audit.strong_phrases, "strong", most)


def _phrases(phrases: Sequence[Phrase], kind: str, most: int) -> Table:
    rows = [
        [
            Cell(quoted(phrase["text"]), link=f"#{kind}-{index}"),
            Cell(name(phrase["label"])),
            _count(phrase["rows"]),
            Cell(percent(phrase["overrides"])),
        ]
        for index, phrase in enumerate(phrases)
    ]
    return _first(most, ["phrase", "label", "rows", "overrides"], rows, 2, "strongest")


def slices(audit: Audit, most: int) -> Table:
    rows = [
        [
            Cell(name(each["column"])),
            Cell(quoted(each["value"]) if each["column"] == "phrase" else name(each["value"])),
            _count(each["rows"], f"slice-{index}"),
            Cell(percent(each["accuracy"]), bounds(each["low"], each["high"])),
            Cell(percent(each["others"])),
        ]
        for index, each in enumerate(audit.slices or [])
    ]
    return _first(most, ["by", "value", "rows", "accuracy", "elsewhere"], rows, 2, "strongest")


def brittleness(audit: Audit, most: int) -> Table:
    rows = [
        [
            Cell(name(each["edit"]), link=f"#brittleness-{index}" if each["edited"] else ""),
            _count(each["rows"]),
            _count(each["changed"]),
            _share(each["share"]),
        ]
        for index, each in enumerate(audit.brittleness)
    ]
    return _first(most, ["edit", "tried on", "changed", "share"], rows, 1, "first edits")


def changes(audit: Audit, most: int) -> Table:
    """The phrases behind the second model's changes."""
    headings = ["phrase", "rows", "changed", *(["fixed", "broke"] if audit.labelled else [])]
    rows = [
        [
            Cell(quoted(each["text"])),
            _count(each["rows"]),
            _count(each["changed"], f"change-{index}"),
            _count(each["fixed"]),
            _count(each["broke"]),
        ][: len(headings)]
        for index, each in enumerate(audit.versus["phrases"] if audit.versus else [])
    ]
    return _first(most, headings, rows, 1, "strongest phrases")


def overrides_under_both(audit: Audit, most: int) -> Table:
    rows = [
        [
            Cell(quoted(each["text"])),
            Cell(percent(each["overrides"])),
            Cell(percent(each["versus_overrides"])),
        ]
        for each in audit.shortcuts or []
    ]
    return _first(most, ["shortcut", "overrides, first model", "second model"], rows, 1, "strongest")


def _first(most: int, headings: list[str], rows: list[list[Cell]], names: int, which: str) -> Table:
    note = f"These are the {most:,} {which}, of {len(rows):,}." if len(rows) > most else ""
    return Table(headings, rows[:most], names, note)


def _count(count: int | None, group: str = "") -> Cell:
    return Cell("-" if count is None else f"{count:,}", link=group and showing(group))


def _share(interval: Interval | None) -> Cell:
    if interval is None:
        return Cell("-")
    return Cell(percent(interval["mean"]), bounds(interval["low"], interval["high"]))
