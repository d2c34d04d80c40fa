"""Lets a causal model read the start of its prompt once for many rows."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from whyword.errors import InputError
from whyword.model.classifier import Classifier
from whyword.model.network.engine import Engine
from whyword.model.requests import Answer, Batch, Prefix, Progress, Request, join
from whyword.model.scheduler import Answering


def sharing_prefixes(classifier: Classifier) -> Classifier:
    """Returns the model for predicting texts, in a form that does not run their common start again."""
    if not (isinstance(classifier.engine, Engine) and classifier.engine.reuses_prefixes):
        return classifier
    sharing = copy.copy(classifier)
    sharing.engine = _SharingEngine(classifier.engine, classifier.engine.token_budget)
    return sharing


@dataclass
class _SharingEngine:
    """Joins requests for predictions into one, whose prefix is what all their rows begin with."""

    engine: Answering
    token_budget: int
    last: Prefix | None = None  # whose keys and values serve the next requests too, if those begin alike

    def answer(
        self, requests: Sequence[Request], progress: Progress | None = None
    ) -> list[Answer | InputError]:
        sizes = [len(request.lengths) for request in requests]
        rows: list[Batch] = [
            request.build(row) for request in requests for row in np.arange(len(request.lengths))[:, None]
        ]
        shared = min(_shared_tokens(row, rows[0]) for row in rows)
        start: dict[str, Any] = {name: tensor[:, :shared] for name, tensor in rows[0].tensors().items()}
        first = replace(rows[0], **start)
        states = self.last.states if self.last and torch.equal(self.last.row().ids, first.ids) else []
        self.last = Prefix(lambda: first, np.full(len(rows), shared), states, is_kept=True)
        joined = Request(
            np.concatenate([request.lengths for request in requests]),
            lambda chosen: join([rows[row] for row in chosen]),
            prefix=self.last,
        )
        (answer,) = self.engine.answer([joined], progress)
        if isinstance(answer, InputError):  # it must go only to the request whose row failed
            return self.engine.answer(requests, progress)
        return [Answer(logits) for logits in answer.logits.split(sizes)]


def _shared_tokens(row: Batch, other: Batch) -> int:
    """Counts the first tokens that the rows share. The token that predicts an answer always has to run."""
    answer = torch.zeros(0) if row.marks is None else row.marks[0].nonzero()
    most = min(int(answer[0]) - 1 if len(answer) else 0, other.ids.shape[1])
    return int((row.ids[0, :most] == other.ids[0, :most]).cumprod(0).sum())
