"""Prepares the data that the page's script draws as examples, within a number of bytes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from whyword.records.audit import Audit
from whyword.records.audit_parts import Detail, Edited, Verdict
from whyword.render.audit import limits, quotes, spreadsheet
from whyword.render.audit.confusion import Confusion
from whyword.render.audit.formatting import label_list, name, prediction
from whyword.render.audit.groups import ExampleGroup
from whyword.render.audit.passages import pattern, with_changes
from whyword.render.explanation.view import DrawnUnit
from whyword.render.formatting import counted, number, one_line, script_json, shortened
from whyword.text.segments import texts_in
from whyword.traits import CLASSIFICATION

_MEMBER_BYTES = 8  # a position in one group's list
_NOTE_BYTES = 1000
_LONGEST_PHRASE = 200


def examples_json(audit: Audit, groups: dict[str, ExampleGroup], room: int) -> str:
    """Returns at most `room` bytes of JSON. Tables to relabel take up to half of them, ids a fifth."""
    entries = {key: _entry(group) for key, group in groups.items()}
    confusion = Confusion(audit)
    labels = list(map(name, confusion.labels)) if confusion.is_drawn else []
    names = [each.capitalize() for each in CLASSIFICATION.segment_names]
    data: dict[str, Any] = {"labels": labels, "segmentNames": names, "groups": entries}
    _add_ids(audit, groups, entries, (room - _size(data)) // 5)
    sheets = {"suspect-labels": (list(spreadsheet.lines(audit)), "Save the audit as .csv")}
    if audit.training:
        sheets["suspect-training-rows"] = list(spreadsheet.training_lines(audit)), "Run it with --suspects"
    share = (room - _size(data)) // 2 // len(sheets)
    data["sheets"] = {key: _table_to_relabel(lines, share, remedy) for key, (lines, remedy) in sheets.items()}
    kept = _within(audit, groups, room - _size(data) - _NOTE_BYTES)
    places = {position: place for place, position in enumerate(kept)}
    for key, group in groups.items():
        entries[key]["members"] = [places[position] for position in group.members if position in places]
    return script_json(data | {"examples": list(kept.values()), "sampled": _sampled(audit, len(kept))}, False)


def _size(data: object) -> int:
    return len(script_json(data, ensure_ascii=False).encode())


def _entry(group: ExampleGroup) -> dict[str, Any]:
    marked = pattern(group.phrase) if group.phrase.strip() and len(group.phrase) <= _LONGEST_PHRASE else ""
    words = {key: value for key, value in (("title", group.title), ("pattern", marked)) if value}
    return {"total": group.total, "members": [], **words}


def _add_ids(audit: Audit, groups: dict[str, ExampleGroup], entries: dict[str, Any], room: int) -> None:
    """Gives each group whose rows are all known a table of their ids, for as long as there is room."""
    for key, group in groups.items():
        if group.other_ids is not None:
            ids = [*(audit.details[position]["id"] for position in group.members), *group.other_ids]
            fits = (size := _size(table := spreadsheet.of_ids(ids))) <= room
            entries[key]["ids"], room = table if fits else None, room - size * fits


def _table_to_relabel(every: Sequence[str], room: int, remedy: str) -> dict[str, str]:
    """Holds as many whole rows as fit. A shortened text would be of no use for relabelling."""
    lines = []
    for line in every:
        if (room := room - _size(line)) < 0:
            break
        lines.append(line)
    rows, total = len(lines) - 1, len(every) - 1
    note = (
        f"To keep this page small, the download holds only the first {rows:,} of the {total:,} rows. "
        f"{remedy} for all of them."
    )
    return {"csv": "".join(lines), "note": note if rows < total else ""}


def _within(audit: Audit, groups: dict[str, ExampleGroup], room: int) -> dict[int, dict[str, Any]]:
    """Takes the first row of every group, then the second, and so on, until the room is used."""
    lists = [group.members for group in groups.values()]
    memberships = Counter(chain.from_iterable(lists))
    suggestions = {suspect["example"]: suspect["suggested"] for suspect in audit.suspects or ()}
    edits = defaultdict[int, dict[str, Edited]](dict)
    for key, group in groups.items():
        for edited in group.edits:
            edits[edited["example"]][key] = edited
    ranks = sorted(chain.from_iterable(map(enumerate, lists)), key=lambda ranked: ranked[0])
    kept = {}
    for position in dict.fromkeys(position for _, position in ranks):
        example = _example(audit.details[position], audit, suggestions.get(position))
        if position in edits:
            example["edits"] = {key: _edit(audit, each) for key, each in edits[position].items()}
        if (room := room - _size(example) - _MEMBER_BYTES * memberships[position]) < 0:
            break
        kept[position] = example
    return kept


def _sampled(audit: Audit, kept: int) -> str:
    if kept >= audit.examples:
        return ""
    note = (
        f"This page holds {kept:,} of the {counted(audit.examples, 'row')}, and the search covers only those."
    )
    if rest := len(audit.details) - kept:
        note += f" To stay under 10 MB, it leaves out {rest:,} that the JSON record has."
    return note


def _example(detail: Detail, audit: Audit, suggested: list[str] | None) -> dict[str, Any]:
    """Returns a row, without the keys that would be empty."""
    true, second = detail["labels"], detail.get("versus")
    kept = [column for column in audit.kept_columns if column in detail["columns"]]
    cells = [[name(column), name(detail["columns"][column])] for column in kept[: limits.COLUMNS]]
    shown = list(map(one_line, texts_in(detail)))
    longest = max(map(len, shown))
    notes = [counted(rest, "more column")] if (rest := len(kept) - len(cells)) else []
    if longest > limits.CHARACTERS:
        notes.append(f"Shortened to the first {limits.CHARACTERS:,} of {longest:,} characters.")
    example = {
        "id": name(detail["id"]),
        "texts": [shortened(text, limits.CHARACTERS) for text in shown],
        "labels": None if true is None else label_list(true),
        "suggested": None if suggested is None else label_list(suggested),
        "cells": cells,
        "notes": notes,
        "teachers": [
            quotes.of_training_row(row, "") for row in detail.get("taught_by", ())[: limits.TEACHERS]
        ],
        "verdicts": [_verdict(detail, each, audit.method) for each in (detail, second) if each],
    }
    return {key: value for key, value in example.items() if value}


def _edit(audit: Audit, edited: Edited) -> dict[str, Any]:
    detail = audit.details[edited["example"]]
    before, after = with_changes(detail, edited)
    return {"before": before, "after": after, "verdict": _verdict(detail, edited, audit.method)}


def _verdict(detail: Detail, verdict: Verdict, method: str) -> dict[str, Any]:
    drawn: dict[str, Any] = {"predicted": prediction(verdict)}
    if detail["labels"] is not None:
        drawn["right"] = set(verdict["predicted"]) == set(detail["labels"])
    if "explanation" not in verdict:
        return drawn
    view = quotes.as_view(detail, verdict["explanation"], method)
    target, other = verdict["explanation"]["target"], verdict["explanation"]["against"]
    against = f"against {name(target)}" if other is None else f"for {name(other)}"
    sides = {1: f"for {name(target)}", -1: against} if view.signed else {1: "strongest"}
    first = detail.get("explanation")
    scored = {pieces[0].segment: list(_pieces(pieces)) for pieces in view.segments}
    return drawn | {
        "question": quotes.question(verdict),
        "signed": view.signed,
        "leastFull": view.least_full,
        # So that a label has the same colour in both models' explanations of a row.
        "swapped": first is not None and view.signed and first["against"] == target,
        "pieces": [scored.get(segment) for segment in range(len(texts_in(detail)))],
        "sides": [
            [sign, side, [[name(piece.text), number(piece.score)] for piece in view.strongest(sign)]]
            for sign, side in sides.items()
        ],
    }


def _pieces(pieces: list[DrawnUnit]) -> Iterator[str | tuple[str, float | None]]:
    """Yields each unit with its score, and the spaces between, up to the limit on a text's length."""
    room = limits.CHARACTERS
    for piece in pieces:
        if room <= 0:
            yield "\u2026"
            return
        yield from [" "] * bool(piece.gap)
        yield shortened(piece.text, room), None if piece.score is None else float(f"{piece.score:.3g}")
        room -= len(piece.gap + piece.text)
