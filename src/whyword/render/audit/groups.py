"""Gathers the groups of examples that the page's links and its menu can show."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from whyword.records.audit import Audit
from whyword.records.audit_parts import Detail
from whyword.render.audit import limits, tables
from whyword.render.audit.confusion import Confusion
from whyword.render.audit.formatting import name, quoted
from whyword.render.audit.quotes import phrase_of


class ExampleGroup(NamedTuple):
    """`members` are positions in `details`, of `total` such rows in the data. `phrase` is marked in them."""

    title: str
    total: int
    members: list[int]
    phrase: str = ""


_Named = Iterator[tuple[str, ExampleGroup]]


def groups(audit: Audit) -> dict[str, ExampleGroup]:
    """Returns the groups by their keys in the page's address. The first is shown at the start."""
    every = ExampleGroup("All rows", audit.examples, list(range(len(audit.details))))
    return dict([*_errors(audit), ("all", every), *_causes(audit), *_versus(audit), *_cells(audit)])


def _errors(audit: Audit) -> _Named:
    if audit.errors and audit.accuracy:
        total = round(audit.labelled * (1 - audit.accuracy["mean"]))
        yield "errors", ExampleGroup("Errors, most confident first", total, audit.errors)
    if audit.suspects:
        members = [suspect["example"] for suspect in audit.suspects]
        yield "suspects", ExampleGroup("Suspect labels", len(members), members)


def _causes(audit: Audit) -> _Named:
    for index, finding in enumerate(audit.findings[: limits.FINDINGS]):
        if members := finding["examples"]:
            title = f"Examples of finding {index + 1}"
            yield f"finding-{index}", ExampleGroup(title, len(members), members, phrase_of(audit, finding))
    shortcuts = (audit.shortcuts or [])[: limits.SHORTCUTS]
    strong = audit.strong_phrases[: limits.STRONG_PHRASES]
    for kind, phrases in ("shortcut", shortcuts), ("strong", strong):
        for index, each in enumerate(phrases):
            title = f"Rows that hold {quoted(each['text'])}"
            yield f"{kind}-{index}", ExampleGroup(title, each["rows"], each["examples"], each["text"])
    for index, weak in enumerate((audit.slices or [])[: limits.TABLE_ROWS]):
        title = f"Slice by {name(weak['column'])}: {name(weak['value'])}"
        phrase = weak["value"] if weak["column"] == "phrase" else ""
        yield f"slice-{index}", ExampleGroup(title, weak["rows"], weak["examples"], phrase)


def _versus(audit: Audit) -> _Named:
    if (second := audit.versus) is None:
        return
    outcomes = {n: outcome for n, detail in enumerate(audit.details) if (outcome := _outcome(detail))}
    changed = sorted(outcomes, key=lambda position: "explanation" not in audit.details[position]["versus"])
    for key, total in ("fixed", second["fixed"]), ("broke", second["broke"]):
        if total:
            members = [position for position in changed if outcomes[position] == key]
            yield key, ExampleGroup(f"Rows that the second model {key}", total, members)
    if total := second["changed"]:
        yield "changed", ExampleGroup("Rows that the second model predicts differently", total, changed)
    for index, change in enumerate(second["phrases"][: limits.TABLE_ROWS]):
        title = f"Changed rows that hold {quoted(change['text'])}"
        yield f"change-{index}", ExampleGroup(title, change["changed"], change["examples"], change["text"])


def _outcome(detail: Detail) -> str:
    """Returns "fixed", "broke" or "changed" if the two models differ on the row, and otherwise nothing."""
    first, second = set(detail["predicted"]), set(detail.get("versus", detail)["predicted"])
    true = None if detail["labels"] is None else set(detail["labels"])
    return "" if first == second else "fixed" if second == true else "broke" if first == true else "changed"


def _cells(audit: Audit) -> _Named:
    """A matrix can have 10,000 cells, so the page's script writes their titles from the labels."""
    confusion = Confusion(audit)
    listed = {cell.link for row in tables.confusions(audit, limits.TABLE_ROWS).rows for cell in row}
    members = defaultdict(list)
    for position in sorted(range(len(audit.details)), key=lambda n: -audit.details[n]["confidence"]):
        for pair in confusion.pairs_of(audit.details[position]):
            members[pair].append(position)
    for pair, count in confusion.counts.items():
        key = confusion.key(pair)
        if confusion.is_drawn or tables.showing(key) in listed:
            yield key, ExampleGroup("" if confusion.is_drawn else confusion.title(pair), count, members[pair])
