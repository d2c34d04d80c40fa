"""Chooses the rows that an audit's record holds, explains the most telling ones, and writes them out."""

from collections.abc import Iterable, Sequence

import numpy as np

from whyword.diagnosis.checks.versus import Pairing
from whyword.diagnosis.labelling import id_of
from whyword.diagnosis.model import Model
from whyword.diagnosis.predictions import Predictions
from whyword.diagnosis.rows import Rows
from whyword.diagnosis.statistics import Flags, drawn, generator
from whyword.records.audit_parts import Detail, Explained

ALL_ROWS_UP_TO = 2000
MOST_ERRORS = MOST_CHANGES = 1000
RANDOM_ROWS = 500

_ROWS_FOR_A_CELL = 5
_PASSES_FOR_ERRORS, _FEWEST_EXPLAINED, _MOST_EXPLAINED = 2000, 5, 50
_EXPLAINED_CHANGES = 3  # of each kind


def show_samples(rows: Rows, cells: Iterable[Sequence[int]], pairing: Pairing | None, seed: int) -> list[int]:
    """Adds rows to the record beyond those that the checks point to. Returns the positions of its errors."""
    every = np.arange(len(rows))
    errors = rows.errors_among(every)
    rows.show(errors[:MOST_ERRORS])
    for cell in cells:
        rows.show(cell[:_ROWS_FOR_A_CELL])
    for changed in pairing.by_kind() if pairing else ():
        rows.show(changed[:MOST_CHANGES])
    rows.show(every if len(rows) <= ALL_ROWS_UP_TO else drawn(generator(seed, "details"), every, RANDOM_ROWS))
    return [rows.shown[row] for row in errors.tolist() if row in rows.shown]


def explained_errors(model: Model) -> int:
    """Returns how many of the most confident errors are explained. A slow method explains fewer."""
    return int(
        np.clip(_PASSES_FOR_ERRORS // max(1, model.explainer.passes), _FEWEST_EXPLAINED, _MOST_EXPLAINED)
    )


def details(rows: Rows, model: Model, second: Model | None, pairing: Pairing | None) -> list[Detail]:
    """Returns the shown rows, in the order of their positions."""
    wanted = rows.errors_among(np.arange(len(rows)))[: explained_errors(model)].tolist()
    first: dict[int, Explained] = {}
    later: dict[int, Explained] = {}
    if second and pairing:
        changed = [row for own in pairing.by_kind() for row in own[:_EXPLAINED_CHANGES].tolist()]
        first = _explained(rows, model, changed, rows.predictions, pairing.second.chosen)
        later = _explained(rows, second, changed, pairing.second, rows.predictions.chosen)
    first |= _explained(rows, model, wanted, rows.predictions, rows.truth)
    found = []
    for row in rows.shown:
        example, verdict = rows.examples[row], rows.verdict(rows.predictions, row)
        detail: Detail = {
            "id": id_of(example),
            "text": example.text,
            "text_pair": example.text_pair,
            "labels": rows.named(rows.truth[row]) if rows.labelled[row] else None,
            "columns": dict(example.columns),
            "predicted": verdict["predicted"],
            "confidence": verdict["confidence"],
        }
        if row in first:
            detail["explanation"] = first[row]
        if pairing and pairing.second.answered[row]:
            detail["versus"] = rows.verdict(pairing.second, row)
            if row in later:
                detail["versus"]["explanation"] = later[row]
        found.append(detail)
    return found


def _explained(
    rows: Rows, model: Model, wanted: Sequence[int], own: Predictions, others: Flags
) -> dict[int, Explained]:
    """Explains why the model gives each wanted row its `own` prediction rather than the `others` labels.

    A multi-label model decides each label by itself, so the surest of the disputed ones is explained alone.
    """
    subjects = []
    for row in wanted:
        disputed = own.chosen[row] != others[row]
        if own.multi_label or others[row].sum() != 1:
            target, against = np.where(disputed, np.abs(own.log_odds[row]), -1).argmax(), None
        else:
            target, against = own.chosen[row].argmax(), int(others[row].argmax())
        subjects.append((rows.texts(row), int(target), against))
    found = model.explain(rows.labels, subjects)
    return {row: each for row, each in zip(wanted, found, strict=True) if each}
