"""Writes the evidence about a phrase into the audit's record: its rows, its edits and its training rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from whyword.diagnosis.checks.versus import Pairing
from whyword.diagnosis.labelling import Labelled
from whyword.diagnosis.phrases import places
from whyword.diagnosis.rows import AuditedRows
from whyword.diagnosis.shortcuts.candidates import Candidate
from whyword.diagnosis.shortcuts.search import Found, Pull, repaired_and_broken
from whyword.diagnosis.statistics import Indices, ranked
from whyword.records.audit_parts import Phrase, Shortcut, Training
from whyword.text.segments import keys_of

_ROWS, _EDITS, _TRAINING_ROWS = 30, 5, 10


def evidence(
    rows: AuditedRows, found: Found, training: Labelled | None, pairing: Pairing | None
) -> tuple[list[Shortcut], list[Phrase]]:
    """Describes the shortcuts and the other strong phrases."""
    second = _overrides_under(pairing, [*found.shortcuts, *found.strong]) if pairing else {}

    def phrase(pull: Pull) -> Phrase:
        trial, (number, label) = pull.insertion, pull.candidate
        holders, misled = rows.phrases.rows(number), misled_by(pull, rows)
        known = holders[rows.labelled[holders]]
        surest = ranked(
            np.flatnonzero(trial.after.chosen[:, label]), -rows.predictions.log_odds[trial.rows, label]
        )
        return {
            "text": rows.phrases.written(number),
            "label": rows.labels[label],
            "rows": len(holders),
            "follows": float(rows.predictions.chosen[holders, label].mean()),
            "agrees": float(rows.truth[known, label].mean()) if len(known) else None,
            "overrides": pull.overrides,
            "hosts": trial.answered,
            "control": pull.control,
            "versus_overrides": second.get(pull.candidate),
            "training": _taught(rows, pull, training) if training else None,
            "examples": rows.show([*misled, *np.setdiff1d(holders, misled)][:_ROWS]),
            "inserted": rows.edited(trial, surest[:_EDITS]),
        }

    def shortcut(pull: Pull) -> Shortcut:
        assert pull.removal is not None
        repaired, broken = repaired_and_broken(rows, pull.removal, pull.candidate.label)
        return {
            **phrase(pull),
            "removed_from": pull.removal.answered,
            "repairs": int(repaired.sum()),
            "breaks": int(broken.sum()),
            "p_value": pull.p_value,
            "removed": rows.edited(pull.removal, np.flatnonzero(repaired)[:_EDITS]),
        }

    return list(map(shortcut, found.shortcuts)), list(map(phrase, found.strong))


def misled_by(pull: Pull, rows: AuditedRows) -> Indices:
    """Returns the errors in which the model follows the phrase, the most confident first."""
    errors, label = rows.errors_among(rows.phrases.rows(pull.candidate.phrase)), pull.candidate.label
    return errors.compress(rows.predictions.chosen[errors, label] & ~rows.truth[errors, label])


def _taught(rows: AuditedRows, pull: Pull, training: Labelled) -> Training:
    words, agrees = rows.phrases.words(pull.candidate.phrase), training.truth[:, pull.candidate.label]
    holders = {row: each for row, each in enumerate(training.examples) if any(places(each.texts, words))}
    shown: list[Any] = [
        {"id": holders[row].id, **keys_of(holders[row].texts), "labels": rows.named(training.truth[row])}
        for row in sorted(holders, key=lambda row: not agrees[row])[:_TRAINING_ROWS]
    ]
    return {"rows": len(holders), "with_label": int(agrees[list(holders)].sum()), "shown": shown}


def _overrides_under(pairing: Pairing, pulls: Sequence[Pull]) -> dict[Candidate, float]:
    """Returns the share that each phrase overrides of the hosts that the second model predicts otherwise."""
    plans, shares = [dict(zip(p.insertion.rows, p.insertion.texts, strict=True)) for p in pulls], {}
    for pull, trial in zip(pulls, pairing.model.try_edits("Inserting phrases", plans), strict=True):
        before, label = pairing.second[trial.rows], pull.candidate.label
        if (counts := ~before.chosen[:, label] & before.answered & trial.after.answered).any():
            shares[pull.candidate] = float(trial.after.chosen[counts, label].mean())
    return shares
