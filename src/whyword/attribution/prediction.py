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
from whyword.text.units import UnitKind


class Predicted(NamedTuple):
    """The model's output for one example. The warnings are about this example, such as its truncation.

    If it was truncated, `read` has the (start, end) of the part of each text that the model read.
    """

    logits: Tensor
    head: Head
    warnings: tuple[str, ...]
    read: list[tuple[int, int]] | None = None


def _read(encoded: Encoded) -> list[tuple[int, int]]:
    seen = [unit for unit, is_seen in zip(encoded.units, encoded.alignment.seen, strict=True) if is_seen]
    by_text = ([unit for unit in seen if unit.segment == segment] for segment in (0, 1))
    return [(units[0].start, units[-1].end) if units else (0, 0) for units in by_text]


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
        return Predicted(
            logits, encoded.head, encoded.warnings, _read(encoded) if encoded.truncated else None
        )

    return (result for result, _ in scheduler.run(classifier.engine, map(job, examples)))
