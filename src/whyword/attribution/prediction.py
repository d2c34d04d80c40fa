"""Runs the model on many examples in shared batches, without explaining them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.encoding import Encoded
from whyword.model.head import Head
from whyword.model.requests import Requests
from whyword.model.tokens import Long
from whyword.probe.multipart import probe_for
from whyword.text.segments import padded


class Predicted(NamedTuple):
    """The model's output for one example. The warnings are about this example, such as its truncation.

    If it was truncated, `read` has the (start, end) of the part of each text that the model read.
    """

    logits: Tensor
    head: Head
    warnings: tuple[str, ...]
    read: list[tuple[int, int]] | None = None


def _read(example: Example, encoded: Encoded) -> list[tuple[int, int]]:
    seen = [unit for unit, is_seen in zip(encoded.units, encoded.alignment.seen, strict=True) if is_seen]
    by_text = (
        [unit for unit in seen if unit.segment == segment] for segment in range(len(padded(example.texts)))
    )
    return [(units[0].start, units[-1].end) if units else (0, 0) for units in by_text]


def logits_of(
    classifier: Classifier, examples: Iterable[Example], long: Long
) -> Iterator[Predicted | InputError]:
    """Yields one prediction or one error for each example, lazily and in order."""
    vocabulary = classifier.vocabulary()

    def job(example: Example) -> Requests[Predicted]:
        yield from classifier.task.prepare(example)
        encoded = classifier.task.encode(example, classifier.quickest_unit, long)
        logits = yield from probe_for(encoded, vocabulary).predict()
        return Predicted(
            logits, encoded.head, encoded.warnings, _read(example, encoded) if encoded.truncated else None
        )

    return (result for result, _ in scheduler.run(classifier.engine, map(job, examples)))
