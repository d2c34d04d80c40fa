"""The rows under audit: their texts, their true labels and the model's predictions."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np

from whyword.attribution.tally import Tally
from whyword.diagnosis.copies import Copies
from whyword.diagnosis.labelling import Labelled
from whyword.diagnosis.model import AuditedModel
from whyword.diagnosis.phrases import Phrases
from whyword.diagnosis.predictions import Predictions, Trial
from whyword.diagnosis.statistics import Flags, Indices, ranked
from whyword.records.audit_parts import Edited, Members, Verdict
from whyword.text.segments import keys_of

_LEAST_SHOWN = 100  # of the rows behind a result


class AuditedRows:
    """The checks work with row numbers, and `show` turns those into positions in the record's `details`.

    Attributes:
        truth: (rows, labels), True at each true label.
        labelled: (rows,), True where the true labels are known.
        copies: The rows that repeat each other's texts, true labels and prediction. Tests count them once.
        errors: The rows that the model gets wrong, the most confident first.
        shown: The position in `details` of each row that the record points to.
    """

    def __init__(self, data: Labelled, model: AuditedModel, tally: Tally, seed: int) -> None:
        """Predicts the rows, and keeps those that the model answers."""
        predictions = model.predict_data(data.examples)
        answered = np.flatnonzero(predictions.answered)
        data, self.predictions = data[answered], predictions[answered]
        self.model, self.labels, self.seed = model, model.classifier.labels, seed
        self.examples, self.texts = data.examples, [example.texts for example in data.examples]
        self.labelled = data.known(predictions.multi_label, tally)
        self.truth: Flags = data.truth & self.labelled[:, None]
        self.phrases = Phrases(self.texts)
        alike = Copies.of(self.phrases.words_of_row)
        self.copies = alike.split_by(self.truth, self.labelled, self.predictions.chosen)
        self.wrong = self.wrong_under(self.predictions)
        # A multi-label row is as confident as its surest decision against the truth.
        signs = np.where(self.truth, -1, 1) if predictions.multi_label else 1
        self._conviction = (signs * self.predictions.log_odds).max(axis=1)
        self.errors = self.errors_among(np.arange(len(self)))
        self.shown: dict[int, int] = {}
        self._groups: list[tuple[list[int], Members]] = []

    def __len__(self) -> int:
        return len(self.examples)

    def wrong_under(self, predictions: Predictions) -> Flags:
        return np.asarray(self.labelled & (predictions.chosen != self.truth).any(axis=1))

    def errors_among(self, rows: Indices) -> Indices:
        """Returns those of the rows that the model gets wrong, the most confident first."""
        return ranked(rows[self.wrong[rows]], self._conviction)

    def show(self, rows: Iterable[int | np.integer]) -> list[int]:
        return [self.shown.setdefault(int(row), len(self.shown)) for row in rows]

    def members(self, rows: Iterable[int | np.integer]) -> Members:
        """Shows the first rows of a group, and describes it. `regroup` keeps the two lists up to date."""
        group = list(map(int, rows))
        self.show(group[:_LEAST_SHOWN])
        self._groups.append((group, members := self.held(group)))
        return members

    def held(self, rows: Iterable[int | np.integer]) -> Members:
        """Returns the positions of those rows that the record holds, and the ids of the others."""
        group = list(map(int, rows))
        others: list[Any] = [self.examples[row].id for row in group if row not in self.shown]
        return {"examples": [self.shown[row] for row in group if row in self.shown], "other_ids": others}

    def regroup(self) -> None:
        """Gives each group those of its rows that later checks have shown."""
        for group, members in self._groups:
            now = self.held(group)
            members["examples"][:], members["other_ids"][:] = now["examples"], now["other_ids"]

    def errors_first(self, rows: Indices) -> Indices:
        return np.concatenate([self.errors_among(rows), rows[~self.wrong[rows]]])

    def named(self, flags: Flags) -> list[str]:
        return [self.labels[label] for label in np.flatnonzero(flags).tolist()]

    def verdict(self, predictions: Predictions, index: int) -> Verdict:
        confidence = float(predictions.confidence[index])
        return {"predicted": self.named(predictions.chosen[index]), "confidence": confidence}

    def edited(self, trial: Trial, indices: Indices) -> list[Edited]:
        """Describes some of a trial's edits."""
        return [
            cast(Edited, {"example": example, **keys_of(trial.texts[i]), **self.verdict(trial.after, i)})
            for i, example in zip(indices, self.show(trial.rows[indices]), strict=True)
        ]
