"""Writes the evidence about a phrase into the audit's record: its rows, its edits and its training rows."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from whyword.diagnosis.checks.versus import Pairing
from whyword.diagnosis.labelling import Labelled
from whyword.diagnosis.phrases import places
from whyword.diagnosis.rows import AuditedRows
from whyword.diagnosis.shortcuts.candidates import Candidate
from whyword.diagnosis.shortcuts.search import Found, Pull, repaired_and_broken
from whyword.diagnosis.statistics import Flags, Indices, ranked
from whyword.records.audit_parts import Phrase, Shortcut, Training
from whyword.text.segments import keys_of

_EDITS, _TRAINING_ROWS = 5, 10


class Overridden(NamedTuple):
    """For each host that both models had predicted otherwise, whether a phrase overrides each model."""

    first: Flags
    second: Flags


def evidence(
    rows: AuditedRows, found: Found, training: Labelled | None, second: Mapping[Candidate, Overridden]
) -> tuple[list[Shortcut], list[Phrase]]:
    """Describes the shortcuts and the other strong phrases. `second` has any second model's results."""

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
            "versus_overrides": float(both.second.mean()) if (both := second.get(pull.candidate)) else None,
            "training": _taught(rows, pull, training) if training else None,
            **rows.members([*misled, *np.setdiff1d(holders, misled)]),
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


def overridden_under(pairing: Pairing, pulls: Sequence[Pull]) -> dict[Candidate, Overridden]:
    """Inserts each phrase into the same hosts for the second model. A phrase without hosts is left out."""
    trials, found = pairing.model.try_edits("Inserting phrases", [pull.insertion.plan for pull in pulls]), {}
    for pull, trial in zip(pulls, trials, strict=True):
        before, label = pairing.second[trial.rows], pull.candidate.label
        if (counts := ~before.chosen[:, label] & before.answered & trial.after.answered).any():
            found[pull.candidate] = Overridden(
                *(t.after.chosen[counts, label] for t in (pull.insertion, trial))
            )
    return found
