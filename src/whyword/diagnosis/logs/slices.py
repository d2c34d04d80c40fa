"""Finds the slices of a log, by column, length or phrase, in which the unsourced answers gather."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from whyword.diagnosis.checks import columns
from whyword.diagnosis.checks.groups import Excess, search
from whyword.diagnosis.copies import Copies
from whyword.diagnosis.logs.rows import JudgedRows
from whyword.diagnosis.phrases import Phrases
from whyword.diagnosis.statistics import Flags, Indices, drawn, share
from whyword.evaluation.intervals import ALPHA
from whyword.methods.players import membership
from whyword.records.audit_parts import Slice, Tried

# The search holds its rows' questions in memory, so both are bounded.
MOST_ROWS, QUESTION_CHARACTERS = 10_000, 300
_LEVEL = ALPHA / 3  # for each kind of slice


def unsourced_slices(
    rows: JudgedRows, names: Sequence[str] | None
) -> tuple[list[tuple[Slice, Indices]], dict[str, Tried]]:
    """Returns the slices that pass with their rows, strongest first, and how many of each kind were tested.

    A slice's `accuracy` is the share of its answers that have no unsourced sentence.
    """
    sample = drawn(np.arange(len(rows)), MOST_ROWS, rows.seed, "slices")
    questions, contexts, by_length, seen = [], [], dict[int, list[int]](), dict[str, Any]()
    for place, row in enumerate(map(rows.__getitem__, sample)):
        context = "\n".join(text for text in row.example.texts if text != row.question)
        questions.append((row.question[:QUESTION_CHARACTERS],))
        contexts.append(zlib.crc32(context.encode(errors="replace")))
        by_length.setdefault(len(context), []).append(place)
        seen |= dict.fromkeys(row.example.columns)
    by_column = {
        (name, value): members
        for name in (seen if names is None else names)
        for value, members in columns.groups([rows[at].example.columns.get(name) for at in sample]).items()
        if len(members) > 1
    }
    ranges = columns.ranges({f"{length:,}": by_length[length] for length in sorted(by_length)})
    by_range = {("length", f"{value} characters"): members for value, members in ranges.items()}

    phrases, event = Phrases(questions), rows.is_unsourced[sample]
    copies = Copies(Copies.of(phrases.words_of_row).of_row, contexts).split_by(event)
    found, tried, outcomes = [], {}, (event, np.ones_like(event), copies)
    for kind, groups in {"columns": by_column, "length": by_range}.items():
        passed, tried[kind] = search(membership(list(groups.values()), len(sample)), *outcomes, _LEVEL)
        found += [(*list(groups)[group.number], group) for group in passed]
    passed, tried["phrase"] = search(phrases.holders, *outcomes, _LEVEL, causes=())
    found += [("phrase", phrases.written(group.number), group) for group in passed]
    found.sort(key=lambda each: each[2].p_value)
    return [
        (_slice(column, value, group, event), sample[group.rows]) for column, value, group in found
    ], tried


def _slice(column: str, value: str, group: Excess, is_unsourced: Flags) -> Slice:
    unsourced, size = int(is_unsourced[group.rows].sum()), len(group.rows)
    sourced = share(size - unsourced, size)
    return {
        "column": column,
        "value": value,
        "rows": size,
        "accuracy": sourced["mean"],
        "low": sourced["low"],
        "high": sourced["high"],
        "others": float(1 - (is_unsourced.sum() - unsourced) / (len(is_unsourced) - size)),
        "p_value": group.p_value,
        "examples": [],
    }
