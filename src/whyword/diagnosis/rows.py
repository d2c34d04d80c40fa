"""The rows under audit: their texts, their true labels and the model's predictions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from whyword.data.example import Example
from whyword.diagnosis.copies import Copies
from whyword.diagnosis.predictions import Predictions
from whyword.diagnosis.statistics import Flags, Floats, Indices
from whyword.records.audit_parts import Edited, Verdict


@dataclass(frozen=True)
class Rows:
    """The checks work with row numbers, and `show` turns those into positions in the record's `details`.

    Attributes:
        truth: (rows, labels), True at each true label.
        labelled: (rows,), True where the true labels are known.
        shown: The position in `details` of each row that the record points to.
    """

    examples: Sequence[Example]
    labels: Sequence[str]
    truth: Flags
    labelled: Flags
    predictions: Predictions
    shown: dict[int, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.examples)

    def texts(self, row: int | np.integer) -> tuple[str, str | None]:
        example = self.examples[int(row)]
        return example.text, example.text_pair

    @cached_property
    def copies(self) -> Copies:
        """The rows that repeat each other's texts, true labels and prediction. Tests count them once."""
        return Copies.of(self.examples).split_by(self.truth, self.labelled, self.predictions.chosen)

    @cached_property
    def wrong(self) -> Flags:
        return self.wrong_under(self.predictions)

    def wrong_under(self, predictions: Predictions) -> Flags:
        return np.asarray(self.labelled & (predictions.chosen != self.truth).any(axis=1))

    @cached_property
    def faults(self) -> Floats:
        """(rows, labels), the log-odds against the truth about each label."""
        return np.where(self.truth, -1, 1) * self.predictions.log_odds

    @cached_property
    def _conviction(self) -> Floats:
        log_odds = self.faults if self.predictions.multi_label else self.predictions.log_odds
        return np.asarray(log_odds.max(axis=1))

    def errors_among(self, rows: Indices) -> Indices:
        """Returns those of the rows that the model gets wrong, the most confident first."""
        errors = rows[self.wrong[rows]]
        return errors[np.argsort(-self._conviction[errors], kind="stable")]

    def show(self, rows: Iterable[int | np.integer]) -> list[int]:
        return [self.shown.setdefault(int(row), len(self.shown)) for row in rows]

    def named(self, flags: Flags) -> list[str]:
        return [self.labels[label] for label in np.flatnonzero(flags).tolist()]

    def verdict(self, predictions: Predictions, index: int) -> Verdict:
        confidence = float(predictions.confidence[index])
        return {"predicted": self.named(predictions.chosen[index]), "confidence": confidence}

    def edited(self, row: int, texts: tuple[str, str | None], after: Predictions, index: int) -> Edited:
        """Describes an edit of a row. Its prediction stands at `index` of `after`."""
        (example,) = self.show([row])
        return {"example": example, "text": texts[0], "text_pair": texts[1], **self.verdict(after, index)}
