"""Chooses the rows that an audit's record holds, explains the most telling ones, and writes them out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from whyword.diagnosis.checks.versus import Pairing
from whyword.diagnosis.jobs import Question
from whyword.diagnosis.model import AuditedModel
from whyword.diagnosis.predictions import Predictions
from whyword.diagnosis.rows import AuditedRows
from whyword.diagnosis.statistics import Flags, drawn
from whyword.records.audit_parts import Detail, Explained, Teacher
from whyword.text.segments import keys_of

ALL_ROWS_UP_TO = 2000
MOST_ERRORS = MOST_CHANGES = 1000
RANDOM_ROWS = 500

_ROWS_FOR_A_CELL = 5
_PASSES_FOR_ERRORS, _FEWEST_EXPLAINED, _MOST_EXPLAINED = 2000, 5, 50
_EXPLAINED_CHANGES = 3  # of each kind


def show_samples(rows: AuditedRows, cells: Iterable[Sequence[int]], pairing: Pairing | None) -> None:
    """Adds rows to the record beyond those that the checks point to."""
    rows.show(rows.errors[:MOST_ERRORS])
    for cell in cells:
        rows.show(cell[:_ROWS_FOR_A_CELL])
    for changed in pairing.by_kind if pairing else ():
        rows.show(changed[:MOST_CHANGES])
    count = len(rows) if len(rows) <= ALL_ROWS_UP_TO else RANDOM_ROWS
    rows.show(drawn(np.arange(len(rows)), count, rows.seed, "details"))


def details(
    rows: AuditedRows, pairing: Pairing | None, teachers: Mapping[int, list[Teacher]]
) -> list[Detail]:
    """Returns the shown rows, in the order of their positions. A slow method explains fewer errors."""
    found: dict[int, Any] = {
        row: {
            "id": rows.examples[row].id,
            **keys_of(rows.texts[row]),
            "labels": rows.named(rows.truth[row]) if rows.labelled[row] else None,
            "columns": dict(rows.examples[row].columns),
            **rows.verdict(rows.predictions, row),
        }
        for row in rows.shown
    }
    first, later = {}, {}
    if pairing:
        changed = [row for kind in pairing.by_kind for row in kind[:_EXPLAINED_CHANGES].tolist()]
        first = _explained(rows, rows.model, changed, rows.predictions, pairing.second.chosen)
        later = _explained(rows, pairing.model, changed, pairing.second, rows.predictions.chosen)
    affordable = int(_PASSES_FOR_ERRORS // max(1, rows.model.explainer.passes))
    errors = rows.errors[: np.clip(affordable, _FEWEST_EXPLAINED, _MOST_EXPLAINED)].tolist()
    first |= _explained(rows, rows.model, errors, rows.predictions, rows.truth)
    for row, detail in found.items():
        detail |= first.get(row, {}) | ({"taught_by": teachers[row]} if row in teachers else {})
        if pairing and pairing.second.answered[row]:
            detail["versus"] = {**rows.verdict(pairing.second, row), **later.get(row, {})}
    return list(found.values())


def _explained(
    rows: AuditedRows, model: AuditedModel, wanted: Sequence[int], given: Predictions, others: Flags
) -> dict[int, dict[str, Explained]]:
    """Explains why the model makes the `given` prediction for each wanted row, and not the `others` labels.

    A multi-label model decides each label by itself, so the surest of the disputed ones is explained alone.
    """

    def question(row: int) -> Question:
        if not given.multi_label and others[row].sum() == 1:
            return Question(rows.texts[row], int(given.chosen[row].argmax()), int(others[row].argmax()))
        disputed = np.where(given.chosen[row] != others[row], np.abs(given.log_odds[row]), -1)
        return Question(rows.texts[row], int(disputed.argmax()))

    questions = list(map(question, wanted))
    names: dict[int | None, Any] = {None: None, **dict(enumerate(rows.labels))}
    return {
        row: {"explanation": {"target": names[target], "against": names[against], "units": result["value"]}}
        for row, (_, target, against), result in zip(wanted, questions, model.explain(questions), strict=True)
        if "value" in result
    }
