"""Finds weak slices: groups of rows, by column, length or phrase, on which the model errs too often."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from whyword.diagnosis.checks import columns
from whyword.diagnosis.checks.groups import Group, search
from whyword.diagnosis.phrases import Phrases
from whyword.diagnosis.rows import Rows
from whyword.diagnosis.statistics import share
from whyword.evaluation.intervals import ALPHA
from whyword.records.audit_parts import Slice, Tried

_SHOWN_ERRORS = 20

Name = tuple[str, str]  # a column and its value


def weak_slices(
    rows: Rows, phrases: Phrases, names: Sequence[str] | None, shortcuts: Sequence[int]
) -> tuple[list[Slice], dict[str, Tried]]:
    """Returns the slices that pass, strongest first. Each of the three kinds has a third of the 5% level."""
    by_column = {
        (name, value): members
        for name in (columns.chosen(rows.examples, None) if names is None else names)
        for value, members in columns.groups([e.columns.get(name) for e in rows.examples]).items()
    }
    by_length = {("length", f"{value} words"): members for value, members in _by_length(phrases).items()}
    kinds: dict[str, tuple[sparse.csr_array, Callable[[int], Name]]] = {
        "columns": (_matrix(list(by_column.values()), len(rows)), list(by_column).__getitem__),
        "length": (_matrix(list(by_length.values()), len(rows)), list(by_length).__getitem__),
        "phrase": (phrases.holders, lambda phrase: ("phrase", phrases.written(phrase))),
    }
    found: list[Slice] = []
    tried: dict[str, Tried] = {}
    for kind, (members, name_of) in kinds.items():
        distinct, causes = (True, shortcuts) if kind == "phrase" else (False, ())
        result = search(members, rows.wrong, rows.labelled, rows.copies, ALPHA / len(kinds), distinct, causes)
        found += [_slice(rows, name_of(group.number), group) for group in result.groups]
        tried[kind] = {"tested": result.tested, "passed": result.passed}
    return sorted(found, key=lambda each: each["p_value"]), tried


def _by_length(phrases: Phrases) -> dict[str, list[int]]:
    by_value: dict[str, list[int]] = {}
    for row in np.argsort(phrases.word_counts, kind="stable").tolist():
        by_value.setdefault(str(phrases.word_counts[row]), []).append(row)
    return columns.ranges(by_value)


def _matrix(groups: Sequence[Sequence[int]], count: int) -> sparse.csr_array:
    members = np.array([row for group in groups for row in group], dtype=np.intp)
    starts = np.cumsum([0, *map(len, groups)])
    return sparse.csr_array((np.ones(len(members)), members, starts), shape=(len(groups), count))


def _slice(rows: Rows, name: Name, group: Group) -> Slice:
    errors, size = rows.errors_among(group.rows), len(group.rows)
    accuracy = share(size - len(errors), size)
    return {
        "column": name[0],
        "value": name[1],
        "rows": size,
        "accuracy": accuracy["mean"],
        "low": accuracy["low"],
        "high": accuracy["high"],
        "others": float(1 - (rows.wrong.sum() - len(errors)) / (rows.labelled.sum() - size)),
        "p_value": group.p_value,
        "examples": rows.show(errors[:_SHOWN_ERRORS]),
    }
