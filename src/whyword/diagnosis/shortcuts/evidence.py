"""Writes the evidence about a phrase into the audit's record: its rows, its edits and its training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyword.diagnosis.labelling import Labelled, id_of
from whyword.diagnosis.model import Model
from whyword.diagnosis.phrases import Phrases, places
from whyword.diagnosis.predictions import Predictions
from whyword.diagnosis.rows import Rows
from whyword.diagnosis.shortcuts.search import Pull
from whyword.diagnosis.statistics import Flags, Indices
from whyword.records.audit_parts import Phrase, Shortcut, Training, TrainingRow

_ROWS, _EDITS, _TRAINING_ROWS = 30, 5, 10


@dataclass(frozen=True)
class Evidence:
    rows: Rows
    phrases: Phrases
    training: Labelled | None

    def phrase(self, pull: Pull, versus_overrides: float | None) -> Phrase:
        rows, trial, (phrase, label) = self.rows, pull.trial, pull.candidate
        holders = self.phrases.rows(phrase)
        known = holders[rows.labelled[holders]]
        misled = self._misled(pull)
        overridden = np.flatnonzero(trial.overridden)
        surest = overridden[
            np.argsort(rows.predictions.log_odds[trial.hosts[overridden], label], kind="stable")
        ]
        return {
            "text": self.phrases.written(phrase),
            "label": rows.labels[label],
            "rows": len(holders),
            "follows": float(rows.predictions.chosen[holders, label].mean()),
            "agrees": float(rows.truth[known, label].mean()) if len(known) else None,
            "overrides": trial.overrides,
            "hosts": trial.count,
            "control": pull.control,
            "versus_overrides": versus_overrides,
            "training": self._taught(pull),
            "examples": rows.show([*misled, *np.setdiff1d(holders, misled)][:_ROWS]),
            "inserted": [
                rows.edited(trial.hosts[i], trial.texts[i], trial.after, i) for i in surest[:_EDITS].tolist()
            ],
        }

    def shortcut(self, pull: Pull, versus_overrides: float | None) -> Shortcut:
        removal = pull.removal
        assert removal is not None
        shown = np.flatnonzero(removal.repaired)[:_EDITS].tolist()
        return {
            **self.phrase(pull, versus_overrides),
            "removed_from": int(removal.after.answered.sum()),
            "repairs": int(removal.repaired.sum()),
            "breaks": int(removal.broke.sum()),
            "p_value": pull.p_value,
            "removed": [self.rows.edited(removal.rows[i], removal.texts[i], removal.after, i) for i in shown],
        }

    def explained_by(self, shortcuts: Sequence[Pull]) -> Flags:
        """Marks the errors in which the model follows one of the shortcuts."""
        marked = np.zeros(len(self.rows), dtype=bool)
        for pull in shortcuts:
            marked[self._misled(pull)] = True
        return marked

    def _misled(self, pull: Pull) -> Indices:
        rows, (phrase, label) = self.rows, pull.candidate
        errors = rows.errors_among(self.phrases.rows(phrase))
        return errors.compress(rows.predictions.chosen[errors, label] & ~rows.truth[errors, label])

    def _taught(self, pull: Pull) -> Training | None:
        if (training := self.training) is None:
            return None
        words, label = self.phrases.words(pull.candidate.phrase), pull.candidate.label
        holders = [row for row, example in enumerate(training.examples) if any(places(example, words))]
        shown: list[TrainingRow] = [
            {
                "id": id_of(training.examples[row]),
                "text": training.examples[row].text,
                "text_pair": training.examples[row].text_pair,
                "labels": self.rows.named(training.truth[row]),
            }
            for row in sorted(holders, key=lambda row: not training.truth[row, label])[:_TRAINING_ROWS]
        ]
        return {"rows": len(holders), "with_label": int(training.truth[holders, label].sum()), "shown": shown}


def overrides_under(second: Model, before: Predictions, pulls: Sequence[Pull]) -> list[float | None]:
    """Returns the share of each phrase's hosts that it overrides in the second model.

    `before` holds that model's predictions for the rows. Only the hosts that it predicts otherwise count.
    """
    afters = second.predict_each("Inserting phrases", [pull.trial.texts for pull in pulls])
    shares: list[float | None] = []
    for pull, after in zip(pulls, afters, strict=True):
        hosts = before[pull.trial.hosts]
        counts = ~hosts.chosen[:, pull.trial.label] & hosts.answered & after.answered
        shares.append(float(after.chosen[counts, pull.trial.label].mean()) if counts.any() else None)
    return shares
