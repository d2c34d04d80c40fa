"""Finds labels that may be wrong, by confident learning's thresholds (Northcutt, Jiang and Chuang 2021)."""

from typing import Any

import numpy as np

from whyword.diagnosis.predictions import Predictions
from whyword.diagnosis.rows import AuditedRows
from whyword.diagnosis.statistics import Flags, Floats
from whyword.records.audit_parts import Suspect


def contradicted(rows: AuditedRows, predictions: Predictions) -> Flags:
    """Returns (rows, labels), True where a model decides against the truth with enough confidence.

    It must give the label at least the mean probability that it gives it in the rows that truly have it.
    """
    probabilities, answered = np.nan_to_num(predictions.probabilities), predictions.answered[:, None]
    known = rows.labelled[:, None] & answered
    sure = predictions.chosen & ~rows.truth & _reaches_mean(probabilities, rows.truth & known)
    if predictions.multi_label:
        sure |= ~predictions.chosen & rows.truth & _reaches_mean(1 - probabilities, ~rows.truth & known)
    return np.asarray(sure & known)


def suspects(rows: AuditedRows, excused: list[int]) -> tuple[list[Suspect], list[Any]]:
    """Returns the suspects and their ids, likeliest first. `excused` are errors that a shortcut explains."""
    predictions, sure = rows.predictions, contradicted(rows, rows.predictions)
    suggested = rows.truth ^ sure if predictions.multi_label else predictions.chosen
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
