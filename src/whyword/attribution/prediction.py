"""Runs the model on many examples in shared batches, without explaining them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.head import Head
from whyword.model.requests import Requests
from whyword.model.tokens import Long
from whyword.probe.multipart import probe_for
from whyword.text.units import UnitKind


class Predicted(NamedTuple):
    """The model's output for one example. The warnings are about this example, such as its truncation."""

    logits: Tensor
    head: Head
    warnings: tuple[str, ...]


def logits_of(
    classifier: Classifier, examples: Iterable[Example], long: Long
) -> Iterator[Predicted | InputError]:
    """Yields one prediction or one error for each example, lazily and in order."""
    vocabulary = classifier.vocabulary()
    # No unit gets a score here, so the text is cut into those that take the least time to find.
    unit: UnitKind = "paragraph" if classifier.is_function else "token"

    def job(example: Example) -> Requests[Predicted]:
        encoded = classifier.task.encode(example, unit, long)
        logits = yield from probe_for(encoded, vocabulary).predict()
        return Predicted(logits, encoded.head, encoded.warnings)

    return (result for result, _ in scheduler.run(classifier.engine, map(job, examples)))
