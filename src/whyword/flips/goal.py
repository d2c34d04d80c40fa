"""Decides whether a model's output counts as a changed prediction, and how near it comes to that."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from whyword.errors import InputError
from whyword.model.head import Head


class Outcome(NamedTuple):
    """The model's prediction for one text. Its label, probability and labels are as in a `Flip`."""

    flips: bool
    margin: float  # the log-odds that are left to a flip; it falls below zero past the boundary
    label: str
    probability: float
    labels: tuple[str, ...] | None = None
    warnings: tuple[str, ...] = ()  # about that text, such as its truncation


class Goal:
    """The change to look for, given the output for the original text.

    Attributes:
        original: The outcome of the original text.
        target: The position of the label to reach, or None if any change counts.
    """

    def __init__(self, head: Head, logits: Tensor, target: int | None) -> None:
        self.target, self._head, self._logits = target, head, logits
        self._is_multi_label = head.is_multi_label(logits)
        self._likeliest = int(logits.argmax())
        self._signs = torch.where(logits >= 0, 1.0, -1.0)
        if target in head.predicted(logits):
            raise InputError(
                f"The model already predicts {head.labels[target]!r} for this text. Name another label as "
                "the target, or none."
            )
        self.original = self.outcome(head, logits)

    def outcome(self, head: Head, logits: Tensor) -> Outcome:
        probabilities, shown = head.probabilities(logits), int(logits.argmax())
        labels = None
        if head.kind == "answer":
            flips = head.labels != self._head.labels
            # The answer's own log-odds fall as it nears a change. They are shifted, to stay above zero.
            odds = float(probabilities.logit(eps=1e-12))
            margin = 0.0 if flips else float(np.logaddexp(0, odds))
        elif self._is_multi_label:
            watched = range(len(logits)) if self.target is None else [self.target]
            changed = [i for i in watched if (logits[i] >= 0) != (self._logits[i] >= 0)]
            margins = (logits * self._signs).tolist()
            flips, margin = bool(changed), min(margins[i] for i in watched)
            shown = min(changed, key=margins.__getitem__, default=shown)
            labels = tuple(head.labels[i] for i in logits.argsort(descending=True).tolist() if logits[i] >= 0)
        else:
            label = self._likeliest if self.target is None else self.target
            logs = head.log_probabilities(logits)
            lead = float(logs[label] - logs[torch.arange(len(logs)) != label].max())
            flips, margin = (shown != label, lead) if self.target is None else (shown == label, -lead)
        return Outcome(flips, margin, head.labels[shown], float(probabilities[shown]), labels)

    def explained(self) -> tuple[Head, int, float]:
        """Returns the head and the label whose scores guide the search, and a sign for those scores.

        With that sign, a high score marks a word that stands in the way of the flip.
        """
        if self._is_multi_label:
            label = int(self._logits.abs().argmin()) if self.target is None else self.target
            return self._head, label, float(self._signs[label])
        return replace(self._head, against=self.target), self._likeliest, 1.0
