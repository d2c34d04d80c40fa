"""Picks the examples and labels that every method is scored on."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from whyword.attribution.explainer import Settings
from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.errors import InputError
from whyword.metrics.base import Metric
from whyword.metrics.case import Case
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.encoding import Encoded
from whyword.model.requests import Requests
from whyword.probe.cache import Memo
from whyword.probe.multipart import probe_of
from whyword.text.units import words

_SURE = 0.6
_FEWEST_TOKENS_FOR_KEYWORDS = 30
_AT_ONCE = 64


@dataclass(frozen=True)
class Instance:
    document: int  # its example's position in the data
    case: Case
    logits: Tensor
    memo: Memo


@dataclass
class Selector:
    classifier: Classifier
    settings: Settings
    as_thesis: bool
    min_words: int
    labels: Mapping[str, int]
    metrics: Collection[Metric]
    is_available: Callable[[Case], bool]  # whether the saved explanations cover it
    tally: Tally

    def __post_init__(self) -> None:
        self._vocabulary = self.classifier.vocabulary()

    def select(self, examples: Sequence[Example], limit: int | None) -> list[Instance]:
        """In the data's order. With a limit, examples are drawn at random until that many instances pass."""
        chosen: list[Instance] = []
        rng = np.random.default_rng(self.settings.seed % 2**63)
        order = list(range(len(examples))) if limit is None else rng.permutation(len(examples)).tolist()
        while order and len(chosen) != limit:
            count = _AT_ONCE if limit is None else min(_AT_ONCE, limit - len(chosen))
            documents, order = order[:count], order[count:]
            results = scheduler.run(self.classifier.engine, [self._read(examples[d]) for d in documents])
            for document, (result, _) in zip(documents, results, strict=True):
                if isinstance(result, InputError):
                    self.tally.skip("unusable_text", f"Example {examples[document].id!r}. {result}")
                elif len(chosen) != limit:
                    chosen += self._instances(document, examples[document], *result)
                    chosen = chosen[:limit]
        return sorted(chosen, key=lambda instance: instance.document)

    def _read(self, example: Example) -> Requests[tuple[Encoded, Tensor, Memo]]:
        unit, long = self.settings.unit, self.settings.long
        encoded = self.classifier.encoder(example.text, example.text_pair, unit, long, example.words)
        memo = Memo()
        logits = yield from probe_of(encoded, self._vocabulary, self.classifier.head, memo=memo).predict()
        return encoded, logits, memo

    def _instances(
        self, document: int, example: Example, encoded: Encoded, logits: Tensor, memo: Memo
    ) -> Iterator[Instance]:
        if reason := self._unfit(example, encoded):
            self.tally.skip(reason)
            return
        for target, label in self._targets(example, logits):
            probe = probe_of(encoded, self._vocabulary, self.classifier.head, target, memo)
            case = Case(example, encoded, probe, target, label)
            if not any(metric.applies(case) for metric in self.metrics):
                self.tally.skip("wrong_prediction" if label is None else "no_metric_applies")
            elif not self.is_available(case):
                self.tally.skip("no_saved_explanation")
            else:
                yield Instance(document, case, logits, memo)

    def _unfit(self, example: Example, encoded: Encoded) -> str | None:
        if self.min_words:
            cut = [word for text in (example.text, example.text_pair or "") for word in words(text)]
            if len(example.words or cut) < self.min_words:
                return "too_short"
        if self.as_thesis and encoded.truncated:
            return "too_long"
        if self.as_thesis and example.keywords and len(encoded.ids) < _FEWEST_TOKENS_FOR_KEYWORDS:
            return "too_short"
        return None

    def _targets(self, example: Example, logits: Tensor) -> Iterator[tuple[int, str | None]]:
        """Each label to explain, and the data's name for it, or None if the prediction is wrong."""
        head = self.classifier.head
        probabilities, predicted = head.probabilities(logits), head.predicted(logits)
        true = {self.labels[name]: name for name in example.labels if name in self.labels}
        if not true:  # the prediction is all there is to go by
            names = {index: name for name, index in self.labels.items()}
            true = {target: names.get(target, head.labels[target]) for target in predicted}
        if not self.as_thesis:
            yield from ((target, true.get(target)) for target in predicted)
        for target, name in true.items() if self.as_thesis else ():
            if target in predicted and (not head.decides or probabilities[target] >= _SURE):
                yield target, name
            else:
                self.tally.skip("wrong_or_unsure")
        if not (true if self.as_thesis else predicted):
            self.tally.skip("no_label_predicted")
