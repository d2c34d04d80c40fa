"""Gives the sketched gradient of any output of a classifier, for many examples in shared batches."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.influences.sketches import Projection, RowsApart, Sketch, dense_layers
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.encoding import Encoded
from whyword.model.head import Head, Objective
from whyword.model.requests import Inquiry, Pass, Requests
from whyword.model.tokens import Long
from whyword.probe.function import send
from whyword.probe.ledger import Ledger
from whyword.probe.rows import RowBuilder

Flags = NDArray[np.bool_]


def why_no_influence(classifier: Classifier) -> str | None:
    """Returns the reason and the remedy if training rows cannot be scored for this model."""
    head, name = classifier.head, classifier.name
    if not (classifier.traits.labels_the_text and head and head.decides):
        remedy = "Give a classifier with two or more labels."
        if classifier.traits.writes:
            remedy = "Make it a classifier with --prompt and --class (prompt= and classes= in Python)."
        return f"Influence needs a model that chooses among labels for a text, and {name} does not. {remedy}"
    if "gradients" not in classifier.offers or not dense_layers(classifier.task.model):
        return (
            f"Influence needs the gradients of a model's dense layers, and {name} gives none "
            f"({classifier.architecture}). Load the torch model itself, with unquantised weights."
        )
    return None


class Gradient(NamedTuple):
    """An example's logits, the sketch of an objective's gradient, and warnings such as of truncation."""

    logits: Tensor
    sketch: Tensor
    warnings: tuple[str, ...]


class Gradients:
    """Making one raises InputError if the model has no gradients, or gives no labels."""

    def __init__(self, classifier: Classifier, long: Long) -> None:
        if reason := why_no_influence(classifier):
            raise InputError(reason)
        assert classifier.head
        self.classifier, self.head, self.long = classifier, classifier.head, long or classifier.task.long
        self._vocabulary, self._projection, self._numbers = classifier.vocabulary(), Projection(), count()
        self._shares_batches = scheduler.result_of(classifier.engine, self._keeps_rows_apart())

    def of(self, wanted: Iterable[tuple[Example, Objective]]) -> Iterator[Gradient | InputError]:
        """Yields one gradient or one error for each example and its objective, lazily and in order."""
        jobs = (self._steps(example, objective) for example, objective in wanted)
        return (result for result, _ in scheduler.run(self.classifier.engine, jobs))

    def _steps(self, example: Example, objective: Objective) -> Requests[Gradient]:
        encoded = self.classifier.task.encode(example, self.classifier.quickest_unit, self.long)
        if not encoded.parts:
            logits, sketch = yield from self._run(encoded, self._sketch(), objective)
            return Gradient(logits[0], sketch[0].cpu(), encoded.warnings)
        # The model reads this example in several rows, such as windows, whose gradients add up.
        rows = RowBuilder(encoded, self._vocabulary)
        outputs = (yield from send(rows.parts_at(rows.embeddings), Ledger())).logits.requires_grad_()
        logits, sketch = encoded.combine(outputs), torch.zeros(())
        for index, slopes in enumerate(torch.autograd.grad(objective(logits), outputs)[0]):
            _, part = yield from self._run(encoded.part(index), self._sketch(), slopes.__rmatmul__)
            sketch = sketch + part[0].cpu()
        return Gradient(logits.detach(), sketch, encoded.warnings)

    def _sketch(self) -> Sketch:
        return Sketch(self._projection, None if self._shares_batches else next(self._numbers))

    def _run(
        self, encoded: Encoded, procedure: Pass, objective: Objective, copies: int = 1
    ) -> Requests[tuple[Tensor, ...]]:
        rows = RowBuilder(encoded, self._vocabulary)
        request = rows.at(lambda wanted: rows.embeddings.expand(len(wanted), -1, -1), copies)
        inquiry = Inquiry(procedure, objective, torch.ones(copies, dtype=torch.float64))
        answer = yield from send(replace(request, inquiry=inquiry), Ledger())
        return answer.logits, *answer.totals

    def _keeps_rows_apart(self) -> Requests[bool]:
        task = self.classifier.task
        encoded = task.encode(task.samples[0], self.classifier.quickest_unit, "truncate")
        first_row = encoded.part(0) if encoded.parts else encoded
        _, apart = yield from self._run(first_row, RowsApart(), torch.sum, copies=2)
        return bool(apart)


def margin(head: Head, truth: Flags) -> Objective:
    """Returns the output that training on a row with these true labels raises.

    It is the log-odds of the row's label. With several independent labels, it is the mix of their logits in
    which the loss falls fastest. Either way, the loss's gradient is this one's times minus the sum of the
    row's `misfits`.
    """
    if head.kind == "softmax":
        return head.objective("log_odds", int(truth.argmax()))

    def objective(logits: Tensor) -> Tensor:
        signs = torch.where(torch.tensor(truth), 1.0, -1.0).to(logits)
        shares = torch.nn.functional.logsigmoid(-signs * logits.detach()).softmax(dim=-1)
        return (shares * signs * logits).sum(dim=-1)

    return objective


def misfits(head: Head, truth: Flags, logits: Tensor) -> Tensor:
    """Returns (rows, decisions), 1 minus the probability of the right outcome of each decision.

    Labels that exclude each other are one decision, and independent labels are one each.
    """
    is_true = torch.tensor(truth)
    if head.kind == "softmax":
        return (logits.softmax(dim=-1) * ~is_true).sum(dim=-1, keepdim=True)
    return logits.where(~is_true, -logits).sigmoid()
