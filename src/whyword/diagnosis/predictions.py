"""A model's decisions on many texts, in one form for exclusive labels and for independent ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.special import expit, logsumexp

from whyword.diagnosis.statistics import Flags, Floats, Indices
from whyword.model.head import Head
from whyword.text.segments import Texts


@dataclass(frozen=True)
class Predictions:
    """`log_odds` is (rows, labels). A row on which the model failed holds NaN."""

    log_odds: Floats
    multi_label: bool

    @classmethod
    def of(cls, logits: Floats, head: Head) -> Self:
        answered = torch.from_numpy(logits[~np.isnan(logits).any(axis=1)])
        log_odds = _softmax_log_odds(logits) if head.kind == "softmax" else logits
        return cls(log_odds, head.is_multi_label(answered))

    def __getitem__(self, rows: Indices | slice) -> Self:
        return type(self)(self.log_odds[rows], self.multi_label)

    @cached_property
    def answered(self) -> Flags:
        return np.asarray(~np.isnan(self.log_odds).any(axis=1))

    @cached_property
    def probabilities(self) -> Floats:
        return np.asarray(expit(self.log_odds))

    @cached_property
    def chosen(self) -> Flags:
        """(rows, labels), True at the likeliest label, or at each that reaches a probability of one half."""
        if self.multi_label:
            return self.log_odds >= 0
        is_likeliest = np.arange(self.log_odds.shape[1]) == self.log_odds.argmax(axis=1)[:, None]
        return np.asarray(is_likeliest & self.answered[:, None])

    @cached_property
    def confidence(self) -> Floats:
        """The probability of the chosen label, or of a multi-label row's least certain decision."""
        margins = np.abs(self.log_odds).min(axis=1) if self.multi_label else self.log_odds.max(axis=1)
        return np.asarray(expit(margins))


class Trial(NamedTuple):
    """Some `rows`, the `texts` that an edit made of them, and the model's predictions for those."""

    rows: Indices
    texts: list[Texts]
    after: Predictions

    @property
    def answered(self) -> int:
        return int(self.after.answered.sum())

    @property
    def plan(self) -> dict[int, Texts]:
        """The edited texts by row, with which another model can be tried."""
        return dict(zip(self.rows.tolist(), self.texts, strict=True))

    def share_with(self, label: int) -> float:
        return int(self.after.chosen[:, label].sum()) / max(1, self.answered)


def _softmax_log_odds(logits: Floats) -> Floats:
    logs = logits - logsumexp(logits, axis=1, keepdims=True)
    is_likeliest = np.arange(logits.shape[1]) == logits.argmax(axis=1)[:, None]
    others = np.where(is_likeliest, -np.inf, logs)
    # For the likeliest label, 1 - p has lost its digits, and the sum of the others has kept them.
    rest = np.where(is_likeliest, logsumexp(others, axis=1, keepdims=True), np.log1p(-np.exp(others)))
    return np.asarray(logs - rest)
