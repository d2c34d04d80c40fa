"""Measures how often a prediction changes under an edit that keeps the text's meaning."""

from collections.abc import Sequence

import numpy as np

from whyword.diagnosis.checks.edits import EDITS, Rewrite
from whyword.diagnosis.predictions import Predictions, Trial
from whyword.diagnosis.rows import AuditedRows
from whyword.diagnosis.statistics import Flags, drawn, generator, ranked, share_of
from whyword.records.audit_parts import Brittleness
from whyword.text.segments import Texts

MOST_ROWS = 400  # for each edit


def brittleness(rows: AuditedRows) -> list[tuple[Brittleness, Trial]]:
    firsts = [(texts[0], rows.model.parts_read(texts)[0]) for texts in rows.texts]
    fitting = {edit: np.flatnonzero([_fits(edit, *first) for first in firsts]) for edit in EDITS}
    plans = [
        {row: _edited(rows, row, edit) for row in drawn(fits, MOST_ROWS, rows.seed, edit.name).tolist()}
        for edit, fits in fitting.items()
    ]
    trials = zip(EDITS, rows.model.try_edits("Editing texts", plans), strict=True)
    return [(_result(rows, edit, len(fitting[edit]), trial), trial) for edit, trial in trials]


def changed_by(trial: Trial, predictions: Predictions) -> Flags:
    """Marks the trial's texts that the model predicts otherwise than the rows that they were made from."""
    return np.asarray(
        trial.after.answered & (trial.after.chosen != predictions[trial.rows].chosen).any(axis=1)
    )


def _result(rows: AuditedRows, edit: Rewrite, applies: int, trial: Trial) -> Brittleness:
    before, answered = rows.predictions[trial.rows], trial.after.answered
    differs = changed_by(trial, rows.predictions)
    return {
        "edit": edit.name,
        "description": edit.description,
        "applies": applies,
        "rows": trial.answered,
        "changed": int(differs.sum()),
        "share": share_of(differs[answered]),
        "edited": rows.edited(trial, ranked(np.flatnonzero(differs), before.confidence)),
    }


def _fits(edit: Rewrite, text: str, read: Sequence[int]) -> bool:
    """Returns whether the edit can be made in the part of the text that the model reads."""
    return bool(edit.fits.search(text[slice(*read)])) and not (edit.is_at_the_end and text[read[1] :].strip())


def _edited(rows: AuditedRows, row: int, edit: Rewrite) -> Texts:
    """Edits each of the row's texts that the edit fits, all with the same choices."""
    return tuple(
        text[:start] + edit.change(text[start:end], generator(rows.seed + row, edit.name)) + text[end:]
        if _fits(edit, text, (start, end))
        else text
        for text, (start, end) in zip(rows.texts[row], rows.model.parts_read(rows.texts[row]), strict=False)
    )
