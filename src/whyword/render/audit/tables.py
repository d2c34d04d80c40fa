"""Builds the audit's tables, which the terminal, the page and the notebook all draw."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from whyword.records.audit import Audit
from whyword.records.audit_parts import NO_LABEL, Interval, Phrase
from whyword.render.audit.confusion import Confusion
from whyword.render.audit.formatting import bounds, name, percent, quoted

MOST_BINS = 100


class TableCell(NamedTuple):
    """`link` is the page's address for the cell's examples or evidence."""

    text: str
    interval: str = ""
    link: str = ""


_Value = TableCell | str | int | Interval | None  # a whole number is a count, and an interval is of a share


class AuditTable:
    """The first `most` rows, with a `note` on `which` those are. The first `names` columns hold words."""

    def __init__(
        self, headings: list[str], rows: Sequence[Iterable[_Value]], most: int, which: str, names: int = 1
    ) -> None:
        self.headings, self.names = headings, names
        self.rows = [list(map(_cell, row))[: len(headings)] for row in rows[:most]]
        self.note = f"These are the {most:,} {which}, of {len(rows):,}." if len(rows) > most else ""


def _cell(value: _Value, group: str = "") -> TableCell:
    if isinstance(value, TableCell):
        return value
    if isinstance(value, dict):
        return TableCell(percent(value["mean"]), bounds(value["low"], value["high"]))
    text = "-" if value is None else value if isinstance(value, str) else f"{value:,}"
    return TableCell(text, link=group and showing(group))


def showing(group: str) -> str:
    """Returns the address at which the page shows a group of examples."""
    return f"#show={group}"


def classes(audit: Audit, most: int) -> AuditTable:
    """If not all classes fit, those with the lowest recall are kept."""
    scores = audit.classes or []
    if len(scores) > most:
        scores = sorted(scores, key=lambda each: each["recall"]["mean"] if each["recall"] else 2)
    rows = [(name(each["label"]), each["rows"], each["precision"], each["recall"]) for each in scores]
    return AuditTable(["class", "rows", "precision", "recall"], rows, most, "classes with the lowest recall")


def predictions(audit: Audit, most: int) -> AuditTable:
    counts = Counter(audit.predictions).most_common()
    rows = [(name(label), count, percent(count / (audit.examples or 1))) for label, count in counts]
    return AuditTable(["predicted label", "rows", "share"], rows, most, "commonest labels")


def confusions(audit: Audit, most: int) -> AuditTable:
    """Lists the commonest errors: by pair of labels, or for a multi-label model by label."""
    confusion = Confusion(audit)
    counts = Counter(confusion.counts)

    def cell(true: str, given: str) -> TableCell:
        return _cell(counts[true, given], confusion.key((true, given)) if counts[true, given] else "")

    if not audit.multi_label or audit.confusion is None:
        pairs = [(name(true), name(given), cell(true, given)) for true, given in confusion.mistakes()]
        return AuditTable(["true label", "predicted", "rows"], pairs, most, "commonest confusions", names=2)
    labels = sorted(audit.labels, key=lambda label: -counts[label, NO_LABEL] - counts[NO_LABEL, label])
    rows = [(name(x), cell(x, x), cell(x, NO_LABEL), cell(NO_LABEL, x)) for x in labels]
    headings = ["label", "found", "missed", "wrongly added"]
    return AuditTable(headings, rows, most, "labels with the most errors")


def calibration(audit: Audit) -> AuditTable:
    rows = []
    for each in audit.calibration["bins"] if audit.calibration else []:
        span = f"{100 * each['start']:.4g}% to {100 * each['end']:.4g}%"
        rows.append((span, each["rows"], percent(each["confidence"]), each["accuracy"]))
    headings = ["confidence", "decisions" if audit.multi_label else "rows", "mean confidence", "accuracy"]
    return AuditTable(headings, rows, MOST_BINS, "first bins")


def shortcuts(audit: Audit, most: int) -> AuditTable:
    rows = [
        (*_phrase(p, f"#shortcut-{n}"), p["repairs"], p["breaks"])
        for n, p in enumerate(audit.shortcuts or [])
    ]
    return AuditTable(
        ["phrase", "label", "rows", "overrides", "repairs", "breaks"], rows, most, "strongest", names=2
    )


def strong_phrases(audit: Audit, most: int) -> AuditTable:
    rows = [_phrase(each, f"#strong-{index}") for index, each in enumerate(audit.strong_phrases)]
    return AuditTable(["phrase", "label", "rows", "overrides"], rows, most, "strongest", names=2)


def _phrase(phrase: Phrase, link: str) -> list[_Value]:
    text = TableCell(quoted(phrase["text"]), link=link)
    return [text, name(phrase["label"]), phrase["rows"], percent(phrase["overrides"])]


def slices(audit: Audit, most: int) -> AuditTable:
    rows = [
        (
            name(each["column"]),
            quoted(each["value"]) if each["column"] == "phrase" else name(each["value"]),
            _cell(each["rows"], f"slice-{index}"),
            TableCell(percent(each["accuracy"]), bounds(each["low"], each["high"])),
            percent(each["others"]),
        )
        for index, each in enumerate(audit.slices or [])
    ]
    return AuditTable(["by", "value", "rows", "accuracy", "elsewhere"], rows, most, "strongest", names=2)


def brittleness(audit: Audit, most: int) -> AuditTable:
    rows = []
    for index, each in enumerate(audit.brittleness):
        edit = TableCell(name(each["edit"]), link=f"#brittleness-{index}" if each["edited"] else "")
        rows.append((edit, each["rows"], each["changed"], each["share"]))
    return AuditTable(["edit", "tried on", "changed", "share"], rows, most, "first edits")


def changes(audit: Audit, most: int) -> AuditTable:
    """The phrases behind the second model's changes."""
    headings = ["phrase", "rows", "changed", *(["fixed", "broke"] if audit.labelled else [])]
    rows = [
        (quoted(p["text"]), p["rows"], _cell(p["changed"], f"change-{index}"), p["fixed"], p["broke"])
        for index, p in enumerate(audit.versus["phrases"] if audit.versus else [])
    ]
    return AuditTable(headings, rows, most, "strongest phrases")


def overrides_under_both(audit: Audit, most: int) -> AuditTable:
    phrases = audit.shortcuts or []
    rows = [(quoted(p["text"]), percent(p["overrides"]), percent(p["versus_overrides"])) for p in phrases]
    return AuditTable(["shortcut", "overrides, first model", "second model"], rows, most, "strongest")
