"""The first stage: picks the instances to score. An instance is one example with one target label."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor

from whyword.attribution.settings import Settings
from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.errors import InputError, OutageError
from whyword.evaluation.labels import match_labels, restore_spellings, with_label_columns
from whyword.metrics.case import Case
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.encoding import Encoded
from whyword.model.head import Head
from whyword.model.requests import Requests
from whyword.model.vocabulary import Vocabulary
from whyword.probe.cache import Cache
from whyword.probe.multipart import probe_for
from whyword.tasks.entities import entity_type
from whyword.text.units import words

_SURE = 0.6  # the least probability that counts under the thesis's protocol
_FEWEST_TOKENS_FOR_KEYWORDS = 30
_AT_ONCE = 64


class Choice(NamedTuple):
    """An instance without the model, as a study stores it and as a worker gets it."""

    document: int  # the example's position in the data
    example: Example
    target: int
    label: str | None  # the data's name for the target, or None if the target is not a true label


class Instance:
    def __init__(self, choice: Choice, encoded: Encoded, vocabulary: Vocabulary, cache: Cache) -> None:
        self.choice, self.cache = choice, cache
        probe = probe_for(encoded, vocabulary, choice.target, cache)
        self.case = Case(choice.example, encoded, probe, choice.target, choice.label)

    @property
    def logits(self) -> Tensor:
        assert self.cache.prediction is not None
        return self.cache.prediction


def instances_of(
    classifier: Classifier, settings: Settings, choices: Sequence[Choice], share_caches: bool = False
) -> list[Instance]:
    """Encodes the choices again, in a job. With `share_caches`, those of one example get one cache."""
    vocabulary, instances, caches = classifier.vocabulary(), [], defaultdict[int, Cache](Cache)
    for choice in choices:
        encoded = classifier.task.encode(choice.example, settings.unit, settings.long)
        cache = caches[choice.document] if share_caches else Cache()
        instances.append(Instance(choice, encoded, vocabulary, cache))
    return instances


@dataclass
class Selector:
    classifier: Classifier
    settings: Settings
    as_thesis: bool
    tally: Tally
    min_words: int = 0
    reason_to_skip: Callable[[Case], str | None] = lambda case: None

    def select(
        self, examples: Sequence[Example], labels: Mapping[str, str], limit: int | None
    ) -> list[Instance]:
        """Returns instances in the data's order. With a limit, examples are drawn until that many pass.

        `labels` gives the model's name for labels that the data names differently.
        """
        head, self._vocabulary = self.classifier.head, self.classifier.vocabulary()
        examples = restore_spellings(with_label_columns(examples, head), head, labels, self.tally)
        self._outputs = match_labels(examples, head, labels, self.tally)
        chosen: list[Instance] = []
        rng = np.random.default_rng(self.settings.seed % 2**63)
        order = list(range(len(examples))) if limit is None else rng.permutation(len(examples)).tolist()
        while order and len(chosen) != limit:
            count = _AT_ONCE if limit is None else min(_AT_ONCE, limit - len(chosen))
            documents, order = order[:count], order[count:]
            results = scheduler.run(self.classifier.engine, [self._predict(examples[d]) for d in documents])
            for document, (result, _) in zip(documents, results, strict=True):
                if isinstance(result, OutageError):
                    raise result
                if isinstance(result, InputError):
                    self.tally.skip("unusable_text", f"Example {examples[document].id!r}. {result}")
                elif len(chosen) != limit:
                    chosen += self._instances(document, examples[document], *result)
                    chosen = chosen[:limit]
        return sorted(chosen, key=lambda instance: instance.choice.document)

    def _predict(self, example: Example) -> Requests[tuple[Encoded, Tensor, Cache]]:
        yield from self.classifier.task.prepare(example)
        encoded, cache = self.classifier.task.encode(example, self.settings.unit, self.settings.long), Cache()
        return encoded, (yield from probe_for(encoded, self._vocabulary, cache=cache).predict()), cache

    def _instances(
        self, document: int, example: Example, encoded: Encoded, logits: Tensor, cache: Cache
    ) -> Iterator[Instance]:
        if reason := self._wrong_length(example, encoded):
            self.tally.skip(reason)
            return
        for target, label in self._targets(example, encoded.head, logits):
            instance = Instance(Choice(document, example, target, label), encoded, self._vocabulary, cache)
            if reason := self.reason_to_skip(instance.case):
                self.tally.skip(reason)
            else:
                yield instance

    def _wrong_length(self, example: Example, encoded: Encoded) -> str | None:
        every_word = (word for text in example.texts for word in words(text))
        if self.min_words and len(example.words or list(every_word)) < self.min_words:
            return "too_short"
        if self.as_thesis and encoded.truncated:
            return "too_long"
        if self.as_thesis and example.keywords and len(encoded.ids) < _FEWEST_TOKENS_FOR_KEYWORDS:
            return "too_short"
        return None

    def _targets(self, example: Example, head: Head, logits: Tensor) -> Iterator[tuple[int, str | None]]:
        """Yields each label to explain with the data's name for it, or None if the prediction is wrong."""
        probabilities, predicted = head.probabilities(logits), head.predicted(logits)
        true = {self._outputs[name]: name for name in example.labels if name in self._outputs}
        if self.classifier.traits.labels_a_word:  # a tag of the right type is right
            by_type = {entity_type(head.labels[target]): target for target in predicted}
            true = {by_type.get(entity_type(head.labels[tag]), tag): name for tag, name in true.items()}
        if not true and (example.labels or not example.is_labelled):  # the prediction is then taken as right
            names = {index: name for name, index in self._outputs.items()}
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
