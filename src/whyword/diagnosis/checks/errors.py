"""Counts a model's errors: by class, by pair of labels, and by the model's confidence."""

import numpy as np

from whyword.diagnosis.predictions import Predictions
from whyword.diagnosis.rows import AuditedRows
from whyword.diagnosis.statistics import Flags, Floats, share, share_of
from whyword.records.audit_parts import NO_LABEL, Bin, Calibration, ClassScores, Deferral

_BINS = 10
_MOST_LABELS_IN_A_WHOLE_MATRIX = 100
_DEFERRED_SHARE = 0.1


def classes(rows: AuditedRows) -> list[ClassScores]:
    truth, chosen = rows.truth[rows.labelled], rows.predictions.chosen[rows.labelled]
    return [
        {
            "label": label,
            "rows": int(truth[:, index].sum()),
            "precision": share_of(truth[chosen[:, index], index]),
            "recall": share_of(chosen[truth[:, index], index]),
        }
        for index, label in enumerate(rows.labels)
    ]


def cells(rows: AuditedRows) -> dict[tuple[str, str], list[int]]:
    """Returns the rows of each (true label, prediction).

    A multi-label row stands on the diagonal for each label that was found, and under `NO_LABEL` for each
    that was missed or added.
    """
    truth, chosen = rows.truth, rows.predictions.chosen & rows.labelled[:, None]
    if not rows.predictions.multi_label:
        found: dict[tuple[str, str], list[int]] = {}
        for row, true, given in zip(*np.nonzero(truth), chosen.argmax(axis=1)[rows.labelled], strict=True):
            found.setdefault((rows.labels[true], rows.labels[given]), []).append(int(row))
        return found
    members = {(NO_LABEL, NO_LABEL): rows.labelled & ~(truth | chosen).any(axis=1)}
    for label, true, given in zip(rows.labels, truth.T, chosen.T, strict=True):
        members[label, label] = true & given
        members[label, NO_LABEL] = true & ~given
        members[NO_LABEL, label] = given & ~true
    return {cell: np.flatnonzero(flags).tolist() for cell, flags in members.items() if flags.any()}


def confusion(rows: AuditedRows, by_cell: dict[tuple[str, str], list[int]]) -> dict[str, dict[str, int]]:
    """With many labels, the empty cells are left out."""
    names = [*rows.labels, *[NO_LABEL] * rows.predictions.multi_label]
    is_whole = len(rows.labels) <= _MOST_LABELS_IN_A_WHOLE_MATRIX
    table = {true: dict.fromkeys(names, 0) for true in names} if is_whole else {}
    for (true, given), members in by_cell.items():
        table.setdefault(true, {})[given] = len(members)
    return table


def commonest_error(table: dict[str, dict[str, int]]) -> tuple[int, str, str]:
    """Returns the count, the true label and the prediction of the fullest cell off the diagonal."""
    found = [
        (count, true, given) for true, row in table.items() for given, count in row.items() if given != true
    ]
    return max(found, key=lambda cell: cell[0], default=(0, "", ""))


def in_cell(rows: AuditedRows, predictions: Predictions, true: str, given: str) -> Flags:
    """Marks the rows on which a model misses the `true` label and adds the `given` one."""
    found = rows.labelled & predictions.answered
    for label, is_true in (true, True), (given, False):
        if label in rows.labels:  # and not NO_LABEL
            index = rows.labels.index(label)
            found = found & (rows.truth[:, index] == is_true) & (predictions.chosen[:, index] != is_true)
    return np.asarray(found)


def calibration(rows: AuditedRows) -> Calibration:
    """Compares confidence with accuracy, in bins of equal width."""
    predictions = rows.predictions[np.flatnonzero(rows.labelled)]
    confidence, right = predictions.confidence, ~rows.wrong[rows.labelled]
    deferral = _deferral(confidence, right)
    if predictions.multi_label:
        confidence = np.maximum(predictions.probabilities, 1 - predictions.probabilities).ravel()
        right = (predictions.chosen == rows.truth[rows.labelled]).ravel()
    numbers = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    bins: list[Bin] = [
        {
            "start": number / _BINS,
            "end": (number + 1) / _BINS,
            "rows": int(inside.sum()),
            "confidence": float(confidence[inside].mean()),
            "accuracy": share(int(right[inside].sum()), int(inside.sum())),
        }
        for number in range(_BINS)
        if (inside := numbers == number).any()
    ]
    gaps = sum(each["rows"] * abs(each["confidence"] - each["accuracy"]["mean"]) for each in bins)
    return {
        "error": gaps / len(right),
        "confidence": float(confidence.mean()),
        "accuracy": float(right.mean()),
        "bins": bins,
        "deferral": deferral,
    }


def _deferral(confidence: Floats, right: Flags) -> Deferral | None:
    """Returns what setting aside about a tenth of the rows, the least confident ones, would catch."""
    tenth = float(np.quantile(confidence, _DEFERRED_SHARE))
    below = round(1 - float(f"{1 - tenth:.2g}"), 12)  # a threshold that is short enough to type
    aside = confidence < below
    if not (errors := int((aside & ~right).sum())) or aside.mean() > 2 * _DEFERRED_SHARE:
        return None
    return {
        "below": below,
        "rows": int(aside.sum()),
        "errors": errors,
        "accuracy": float(right[~aside].mean()),
    }
