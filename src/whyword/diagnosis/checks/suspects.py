"""Finds labels that may be wrong, by confident learning's thresholds (Northcutt, Jiang and Chuang 2021)."""

from typing import Any

import numpy as np

from whyword.diagnosis.rows import AuditedRows
from whyword.diagnosis.statistics import Flags, Floats
from whyword.records.audit_parts import Suspect


def suspects(rows: AuditedRows, excused: list[int]) -> tuple[list[Suspect], list[Any]]:
    """Returns the suspects and their ids, likeliest first.

    An error is suspect if the model is as sure of its prediction as it is, on average, on the rows that truly
    have that label. `excused` are the errors that a shortcut explains.
    """
    predictions, known = rows.predictions, rows.labelled[:, None]
    sure = predictions.chosen & ~rows.truth & _reaches_mean(predictions.probabilities, rows.truth)
    suggested = predictions.chosen
    if predictions.multi_label:
        absent = _reaches_mean(1 - predictions.probabilities, ~rows.truth & known)
        sure |= ~predictions.chosen & rows.truth & absent
        suggested = rows.truth ^ sure
    found = rows.errors_among(np.setdiff1d(np.flatnonzero(sure.any(axis=1)), excused))
    probabilities = np.where(predictions.chosen, predictions.probabilities, 1 - predictions.probabilities)
    return [
        {
            "example": example,
            "suggested": rows.named(suggested[row]),
            "confidence": float(probabilities[row, sure[row]].max()),
        }
        for row, example in zip(found, rows.show(found), strict=True)
    ], [rows.examples[row].id for row in found]


def _reaches_mean(probabilities: Floats, members: Flags) -> Flags:
    """Compares each label's probabilities with their mean over its members. No label without one passes."""
    counts = members.sum(axis=0)
    means = (probabilities * members).sum(axis=0) / np.maximum(counts, 1)
    return np.asarray((probabilities >= means - 1e-9) & (counts > 0))
