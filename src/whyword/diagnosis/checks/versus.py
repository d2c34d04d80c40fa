"""Compares a second model with the audited one, row by row."""

from collections.abc import Sequence

import numpy as np

from whyword.diagnosis.checks.groups import Excess, search
from whyword.diagnosis.model import AuditedModel
from whyword.diagnosis.rows import AuditedRows
from whyword.diagnosis.statistics import paired_difference, paired_p_value, ranked, share_of
from whyword.evaluation.intervals import ALPHA
from whyword.records.audit_parts import Change, Versus


class Pairing:
    """The `second` model's predictions beside the first one's. Only the rows that both answered count.

    `by_kind` has the fixed rows, the broken ones and the other changed ones, the plainest change first.
    """

    def __init__(self, rows: AuditedRows, model: AuditedModel) -> None:
        self.rows, self.model, self.second = rows, model, model.predict_data(rows.examples)
        self.wrong = rows.wrong_under(self.second)
        self.changed = self.second.answered & (self.second.chosen != rows.predictions.chosen).any(axis=1)
        self.fixed = self.changed & rows.wrong & ~self.wrong
        self.broke = self.changed & ~rows.wrong & self.wrong
        moved = np.abs(self.second.probabilities - rows.predictions.probabilities).sum(axis=1)
        kinds = self.fixed, self.broke, self.changed & ~self.fixed & ~self.broke
        self.by_kind = [ranked(np.flatnonzero(kind), moved) for kind in kinds]

    def summary(self, shortcuts: Sequence[int]) -> Versus:
        answered = self.second.answered
        known, copies = self.rows.labelled & answered, self.rows.copies.split_by(self.second.chosen, answered)
        fixed, broke, count = int(self.fixed.sum()), int(self.broke.sum()), int(known.sum())
        groups, _ = search(self.rows.phrases.holders, self.changed, answered, copies, ALPHA, shortcuts)
        gains, losses = (int(each[copies.first].sum()) for each in (self.fixed, self.broke))
        repeats = np.bincount(copies.of_row[self.fixed | self.broke])
        return {
            "model": self.model.classifier.name,
            "rows": int(answered.sum()),
            "changed": int(self.changed.sum()),
            "accuracy": share_of(~self.wrong[known]),
            "difference": paired_difference(fixed, broke, count, int(repeats @ repeats)) if count else None,
            "fixed": fixed if count else None,
            "broke": broke if count else None,
            "p_value": paired_p_value(gains, losses) if count else None,
            "phrases": [self._change(group, count > 0) for group in groups],
        }

    def _change(self, group: Excess, has_labels: bool) -> Change:
        changed = group.rows[self.changed[group.rows]]
        return {
            "text": self.rows.phrases.written(group.number),
            "rows": len(group.rows),
            "changed": len(changed),
            "fixed": int(self.fixed[changed].sum()) if has_labels else None,
            "broke": int(self.broke[changed].sum()) if has_labels else None,
            **self.rows.members(changed),
        }
