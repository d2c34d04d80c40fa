"""Gathers the groups of examples that the page's links and its menu can show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from whyword.records.audit import Audit
from whyword.records.audit_parts import Detail, Edited, Finding, Members, Slice
from whyword.render.audit import limits, tables
from whyword.render.audit.confusion import Confusion
from whyword.render.audit.formatting import name, quoted

_NAMES = {
    "accuracy": "errors",
    "calibration": "errors, most confident first",
    "confusion": "the commonest error",
    "strong_phrases": "rows with a strong phrase",
    "suspect_labels": "suspect labels",
}


class ExampleGroup(NamedTuple):
    """`members` are positions in `details`, of `total` such rows in the data.

    Attributes:
        phrase: What is marked in their texts.
        other_ids: The ids of the remaining rows, if the record has them.
        edits: For each member, the edit that changed its prediction.
    """

    title: str
    total: int
    members: list[int]
    phrase: str = ""
    other_ids: Sequence[str | int] | None = None
    edits: Sequence[Edited] = ()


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
        if (group := _of_finding(audit, finding)).members:
            yield f"finding-{index}", group._replace(title=f"Finding {index + 1}: {group.title}")
    shortcuts = (audit.shortcuts or [])[: limits.SHORTCUTS]
    strong = audit.strong_phrases[: limits.STRONG_PHRASES]
    for kind, phrases in ("shortcut", shortcuts), ("strong", strong):
        for index, each in enumerate(phrases):
            yield (
                f"{kind}-{index}",
                _group(f"Rows that hold {quoted(each['text'])}", each, each["rows"], each["text"]),
            )
    for index, weak in enumerate((audit.slices or [])[: limits.TABLE_ROWS]):
        yield f"slice-{index}", _of_slice("Slice", weak)


def _group(title: str, part: Members, total: int | None = None, phrase: str = "") -> ExampleGroup:
    others = part.get("other_ids")
    return ExampleGroup(
        title, total or len(part["examples"]) + len(others or ()), part["examples"], phrase, others
    )


def _of_slice(title: str, weak: Slice) -> ExampleGroup:
    phrase = weak["value"] if weak["column"] == "phrase" else ""
    return _group(f"{title} by {name(weak['column'])}: {name(weak['value'])}", weak, weak["rows"], phrase)


def _of_finding(audit: Audit, finding: Finding) -> ExampleGroup:
    kind, index = finding["kind"], finding["index"]
    if kind == "shortcut" and audit.shortcuts and index is not None:
        each = audit.shortcuts[index]
        return _group(f"the shortcut {quoted(each['text'])}", each, each["rows"], each["text"])
    if kind == "slice" and audit.slices and index is not None:
        return _of_slice("the slice", audit.slices[index])
    if kind == "brittleness" and index is not None:
        edit = audit.brittleness[index]
        members, title = [each["example"] for each in edit["edited"]], f"the edit {quoted(edit['edit'])}"
        return ExampleGroup(title, edit["changed"], members, edits=edit["edited"])
    if kind == "versus" and (versus := dict(_versus(audit))):
        rows = versus.get("broke") or versus["changed"]
        return rows._replace(title=rows.title.lower(), other_ids=finding.get("other_ids"))
    return _group(_NAMES.get(kind, kind), finding)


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
        yield f"change-{index}", _group(title, change, change["changed"], change["text"])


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
