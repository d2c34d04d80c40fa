"""Compares a second model with the audited one, row by row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyword.diagnosis.checks.groups import Group, search
from whyword.diagnosis.phrases import Phrases
from whyword.diagnosis.predictions import Predictions
from whyword.diagnosis.rows import Rows
from whyword.diagnosis.statistics import Flags, Indices, paired_difference, paired_p_value, share_of
from whyword.evaluation.intervals import ALPHA
from whyword.records.audit_parts import Change, Versus

_SHOWN = 20


@dataclass(frozen=True)
class Pairing:
    """The second model's predictions beside the first one's. Only the rows that both answered count."""

    rows: Rows
    second: Predictions

    @cached_property
    def changed(self) -> Flags:
        return np.asarray(
            self.second.answered & (self.second.chosen != self.rows.predictions.chosen).any(axis=1)
        )

    @cached_property
    def fixed(self) -> Flags:
        return self.changed & self.rows.wrong & ~self.rows.wrong_under(self.second)

    @cached_property
    def broke(self) -> Flags:
        return self.changed & ~self.rows.wrong & self.rows.wrong_under(self.second)

    def by_kind(self) -> list[Indices]:
        """Returns the fixed rows, the broken ones and the other changed ones, the plainest change first."""
        moved = np.abs(self.second.probabilities - self.rows.predictions.probabilities).sum(axis=1)
        kinds = map(np.flatnonzero, (self.fixed, self.broke, self.changed & ~self.fixed & ~self.broke))
        return [own[np.argsort(-moved[own], kind="stable")] for own in kinds]

    def summary(self, model: str, phrases: Phrases, shortcuts: Sequence[int]) -> Versus:
        known = self.rows.labelled & self.second.answered
        fixed, broke, count = int(self.fixed.sum()), int(self.broke.sum()), int(known.sum())
        answered = self.second.answered
        copies = self.rows.copies.split_by(self.second.chosen, answered)
        groups = search(phrases.holders, self.changed, answered, copies, ALPHA, True, shortcuts).groups
        gains, losses = (int(each[copies.first].sum()) for each in (self.fixed, self.broke))
        repeats = np.bincount(copies.of_row[self.fixed | self.broke])
        return {
            "model": model,
            "rows": int(self.second.answered.sum()),
            "changed": int(self.changed.sum()),
            "accuracy": share_of(~self.rows.wrong_under(self.second)[known]),
            "difference": paired_difference(fixed, broke, count, int(repeats @ repeats)) if count else None,
            "fixed": fixed if count else None,
            "broke": broke if count else None,
            "p_value": paired_p_value(gains, losses) if count else None,
            "phrases": [self._change(phrases.written(group.number), group, count > 0) for group in groups],
        }

    def _change(self, text: str, group: Group, has_labels: bool) -> Change:
        changed = group.rows[self.changed[group.rows]]
        return {
            "text": text,
            "rows": len(group.rows),
            "changed": len(changed),
            "fixed": int(self.fixed[changed].sum()) if has_labels else None,
            "broke": int(self.broke[changed].sum()) if has_labels else None,
            "examples": self.rows.show(changed[:_SHOWN]),
        }
