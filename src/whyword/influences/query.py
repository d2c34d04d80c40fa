"""Reads the training rows, and ranks them for each text that a user asks about."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache

import numpy as np
import torch

from whyword.attribution.explainer import Explainer
from whyword.attribution.settings import Settings
from whyword.attribution.tally import Tally
from whyword.data import sources
from whyword.data.example import Dataset, Example
from whyword.data.given import Examples, dataset_of
from whyword.data.plain_texts import require_texts
from whyword.data.tables.layout import Layout
from whyword.errors import InputError, naming_in_errors
from whyword.evaluation.labels import match_labels, restore_spellings, with_label_columns
from whyword.influences.gradients import Flags, why_no_influence
from whyword.influences.index import Compared, Index
from whyword.influences.shared_words import deciding, keyed_words, scores_by_key
from whyword.model.classifier import Classifier
from whyword.model.head import Head
from whyword.records.explanation import Explanation, Unit
from whyword.records.influence import TOP, Influence, ScoredRow
from whyword.runs.blocks import cut
from whyword.runs.checkpoint import Checkpoint
from whyword.runs.runner import Runner
from whyword.text.segments import keys_of

_TEXTS_AT_ONCE = 64
_IN_TRAINING = "In the training data"


def training_data(source: Examples, layout: Layout) -> Dataset:
    """Reads the training data, which for a public set is its train split."""
    with naming_in_errors(_IN_TRAINING):
        is_public = isinstance(source, str | os.PathLike) and sources.parse(os.fspath(source))[0]
        data = dataset_of(source, split="train" if is_public else None, layout=layout)
        require_texts(data)
        return data


class Query:
    """Making one builds or opens the index. `warnings` are about the training data, whatever the text."""

    def __init__(
        self,
        classifier: Classifier,
        training: Dataset,
        settings: Settings,
        labels: Mapping[str, str],
        runner: Runner | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        if reason := why_no_influence(classifier):
            raise InputError(reason)
        assert classifier.head
        self._explainer, self._training, tally = Explainer(classifier, settings), training, Tally.of(training)
        self._head = classifier.head
        with naming_in_errors(_IN_TRAINING):
            examples, truth = _labelled(training, self._head, labels, tally)
        self.index = Index.of(classifier, examples, truth, settings.long, runner, checkpoint)
        self._gradients = self.index.sketcher.gradients
        self.warnings = [f"{_IN_TRAINING}: {note}" for note in [*tally.warnings(), *self.index.warnings]]
        self._words_of = cache(lambda row: keyed_words(examples[row].texts))

    def ask(self, examples: Iterable[Example], top: int | None) -> Iterator[Influence]:
        """Yields a record for each text, lazily and in order. One that cannot be used has an `error`."""
        for block in cut(examples, lambda _: 1, _TEXTS_AT_ONCE):
            explained = list(self._explainer.many(block))
            wanted = {
                at: (block[at], self._head.objective("log_odds", self._head.index(each.target)))
                for at, each in enumerate(explained)
                if isinstance(each, Explanation)
            }
            gradients = dict(zip(wanted, self._gradients.of(wanted.values()), strict=True))
            sketches = {at: each.sketch for at, each in gradients.items() if not isinstance(each, InputError)}
            compared = self.index.compare(torch.stack(list(sketches.values()))) if sketches else ()
            by_text = {at: Compared(*each) for at, *each in zip(sketches, *compared, strict=True)}
            for at, (example, explanation) in enumerate(zip(block, explained, strict=True)):
                if isinstance(explanation, Explanation) and at in by_text:
                    yield self._record(example, explanation, by_text[at], top)
                else:
                    yield replace(self._empty(example), error=str(gradients.get(at, explanation)))

    def _empty(self, example: Example) -> Influence:
        return Influence(
            id=example.id,
            **keys_of([text if isinstance(text, str) else "" for text in example.texts]),
            model=self._gradients.classifier.name,
            train_data=self._training.name,
            indexed=len(self.index.rows.positions),
        )

    def _record(
        self, example: Example, explanation: Explanation, compared: Compared, top: int | None
    ) -> Influence:
        scores, closest = compared.scores, compared.cosines.topk(min(top or TOP, len(compared.cosines)))
        order, values = scores.argsort(descending=True, stable=True).tolist(), scores.tolist()
        if top is not None and len(order) > 2 * top:
            order = order[:top] + order[-top:]
        words = deciding(explanation.units)
        by_key = scores_by_key(words)
        return replace(
            self._empty(example),
            target=explanation.target,
            probabilities=explanation.probabilities,
            words=words,
            rows=tuple(self._row(at, values[at], by_key) for at in order),
            alike=tuple(
                self._row(int(at), float(c), by_key) for c, at in zip(*closest, strict=True) if c > 0
            ),
            warnings=(*explanation.warnings, *self.warnings),
        )

    def _row(self, at: int, score: float, word_scores: Mapping[str, float | None]) -> ScoredRow:
        row = int(self.index.rows.positions[at])
        example = self._training.examples[row]
        texts, labels = (
            example.texts,
            tuple(self._head.labels[n] for n in np.flatnonzero(self.index.rows.truth[at])),
        )
        return ScoredRow(
            id=str(row) if example.id is None else example.id,
            **keys_of(texts),
            label=", ".join(labels),
            labels=labels,
            score=score,
            shared=tuple(
                Unit(texts[segment][start:end], segment, start, end, word_scores[key])
                for key, (segment, start, end) in self._words_of(row)
                if key in word_scores
            ),
        )


def _labelled(
    data: Dataset, head: Head, given: Mapping[str, str], tally: Tally
) -> tuple[list[Example], Flags]:
    """Returns the examples, and (rows, labels) with True at each row's labels."""
    examples = restore_spellings(with_label_columns(data.examples, head), head, given, tally)
    if not any(example.labels for example in examples):
        raise InputError("There are no labels. Name their column with --label-column (label_column=).")
    outputs = match_labels(examples, head, given, tally)
    truth = np.zeros((len(examples), len(head.labels)), dtype=bool)
    for row, example in enumerate(examples):
        truth[row, [outputs[label] for label in example.labels]] = True
    return list(examples), truth
