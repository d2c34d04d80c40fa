"""Finds weak slices: groups of rows, by column, length or phrase, on which the model errs too often."""

from collections.abc import Sequence

import numpy as np

from whyword.diagnosis.checks import columns
from whyword.diagnosis.checks.groups import Excess, search
from whyword.diagnosis.rows import AuditedRows
from whyword.diagnosis.statistics import Indices, share
from whyword.evaluation.intervals import ALPHA
from whyword.methods.players import membership
from whyword.records.audit_parts import Slice, Tried

_LEVEL = ALPHA / 3  # for each kind of slice


def weak_slices(
    rows: AuditedRows, names: Sequence[str] | None, shortcuts: Sequence[int]
) -> tuple[list[tuple[Slice, Indices]], dict[str, Tried]]:
    """Returns the slices that pass with their rows, strongest first, and the counts of each kind."""
    by_column = {
        (name, value): members
        for name in (columns.names_in(rows.examples) if names is None else names)
        for value, members in columns.groups([e.columns.get(name) for e in rows.examples]).items()
    }
    counts = rows.phrases.word_counts
    by_count = {str(count): np.flatnonzero(counts == count).tolist() for count in np.unique(counts)}
    by_length = {("length", f"{value} words"): members for value, members in columns.ranges(by_count).items()}
    found, tried, outcomes = [], {}, (rows.wrong, rows.labelled, rows.copies)
    for kind, groups in {"columns": by_column, "length": by_length}.items():
        weak, tried[kind] = search(membership(list(groups.values()), len(rows)), *outcomes, _LEVEL)
        found += [_slice(rows, *list(groups)[group.number], group) for group in weak]
    weak, tried["phrase"] = search(rows.phrases.holders, *outcomes, _LEVEL, shortcuts)
    found += [_slice(rows, "phrase", rows.phrases.written(group.number), group) for group in weak]
    return sorted(found, key=lambda each: each[0]["p_value"]), tried


def _slice(rows: AuditedRows, column: str, value: str, group: Excess) -> tuple[Slice, Indices]:
    errors, size = rows.errors_among(group.rows), len(group.rows)
    accuracy = share(size - len(errors), size)
    return {
        "column": column,
        "value": value,
        "rows": size,
        "accuracy": accuracy["mean"],
        "low": accuracy["low"],
        "high": accuracy["high"],
        "others": float(1 - (rows.wrong.sum() - len(errors)) / (rows.labelled.sum() - size)),
        "p_value": group.p_value,
        **rows.members(rows.errors_first(group.rows)),
    }, group.rows
