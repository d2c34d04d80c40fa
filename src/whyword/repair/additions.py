"""Chooses the rows to add: copies that carry a shortcut's phrase under every label, and edited copies."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import cycle, islice

from whyword.attribution.prediction import Predicted, logits_of
from whyword.data.example import Example
from whyword.diagnosis.checks.edits import Rewrite
from whyword.diagnosis.phrases import Words, key, offsets, places
from whyword.diagnosis.shortcuts.interventions import Place, inserted, place_of
from whyword.diagnosis.statistics import generator
from whyword.errors import InputError
from whyword.model.classifier import Classifier
from whyword.model.tokens import Long
from whyword.records.text_digests import text_digest
from whyword.repair.training_file import Copy, Labels
from whyword.text.segments import Texts

_LEAST_COPIES = 50  # for one finding, if there are that many rows to copy
_LEAST_SHARE = 0.1  # of the rows, for one finding
_MOST_SHARE = 0.5  # of the rows, for one shortcut
_LEAST_FOR_A_LABEL = 5
_SURPLUS = 4  # how many times the rows that would just balance a phrase's labels
_TRIED_FOR_A_COPY = 3  # edits that the model reads, for each that is kept


def words_of(phrase: str) -> Words:
    return tuple(key(phrase[start:end]) for start, end in offsets(phrase))


class Additions:
    """Makes edited copies of labelled rows. No copy repeats a row, or is made from or like an audited one.

    With a `model`, a phrase goes where the model reads it, and edits that change a prediction come first.
    """

    def __init__(
        self,
        rows: Mapping[int, Example],
        audited: Collection[str],
        seed: int,
        model: Classifier | None,
        long: Long,
    ) -> None:
        """`audited` holds the digests of the audited rows."""
        self._rows, self._audited, self._seed, self._model, self._long = rows, audited, seed, model, long
        self._seen = {row.texts for row in rows.values()}
        self.originals = [at for at, row in rows.items() if text_digest(row.texts) not in audited]

    def holders(self, phrase: str) -> list[int]:
        words = words_of(phrase)
        return [at for at, row in self._rows.items() if any(places(row.texts, words))]

    def with_phrase(self, phrase: str, met_in: Iterable[Texts], most: int) -> list[Copy]:
        """Adds rows until those with the phrase have each label about as often as all rows have.

        The phrase goes to places like those in the training rows, and in the texts that it was `met_in`.
        """
        holders, words = self.holders(phrase), words_of(phrase)
        known = [*(self._rows[at].texts for at in holders), *(t for t in met_in if any(places(t, words)))]
        usual: list[Place] = [place_of(texts, words) for texts in known] or [(0, None)]
        next_place = cycle([usual[at] for at in generator(self._seed, "places").permutation(len(usual))])
        hosts: dict[Labels, list[int]] = defaultdict(list)
        for at in self._shuffled(set(self.originals) - set(holders), phrase):
            hosts[tuple(sorted(self._rows[at].labels))].append(at)
        copies: list[Copy] = []
        for labels, wanted in self._wanted(holders, most).items():
            chosen = hosts[labels][: 2 * wanted]  # some copies may be turned down
            read = (
                each.read if each else None for each in self._predicted(self._rows[at].texts for at in chosen)
            )
            made = (
                Copy(at, inserted(self._rows[at].texts, phrase, next(next_place), part), "shortcut")
                for at, part in zip(chosen, read, strict=True)
            )
            copies += islice(self._allowed(made), wanted)
        return copies

    def edited(self, edit: Rewrite) -> tuple[list[Copy], int | None]:
        """Returns edited copies, and with a model the number of them that it predicts differently."""
        wanted = max(_LEAST_COPIES, round(_LEAST_SHARE * len(self._rows)))
        made = (
            Copy(at, texts, edit.name)
            for at in self._shuffled(self.originals, edit.name)
            if (texts := self._after(edit, at)) != self._rows[at].texts
        )
        if self._model is None:
            return list(islice(self._allowed(made), wanted)), None
        tried = list(islice(self._allowed(made), _TRIED_FOR_A_COPY * wanted))
        before = self._predicted(self._rows[copy.position].texts for copy in tried)
        after = self._predicted(copy.texts for copy in tried)
        changes = {
            copy: _decision(a) != _decision(b) for copy, a, b in zip(tried, before, after, strict=True)
        }
        copies = sorted(tried, key=lambda copy: not changes[copy])[:wanted]
        return copies, sum(map(changes.__getitem__, copies))

    def _wanted(self, holders: Sequence[int], most: int) -> dict[Labels, int]:
        """Returns how many rows to add for each mix of labels."""
        everywhere, held = (
            Counter(tuple(sorted(self._rows[at].labels)) for at in rows) for rows in (self._rows, holders)
        )
        all_with, held_with = (
            Counter(label for at in rows for label in self._rows[at].labels) for rows in (self._rows, holders)
        )
        count = len(self._rows)
        balancing = max((held_with[label] / all_with[label] for label in held_with), default=0)
        share = max(min(_SURPLUS * balancing, _MOST_SHARE), _LEAST_SHARE, _LEAST_COPIES / count)
        missing = {labels: max(0, share * rows - held[labels]) for labels, rows in sorted(everywhere.items())}
        scale = min(1, most / max(1, sum(missing.values())))
        return {
            labels: max(math.ceil(scale * rows), (_LEAST_FOR_A_LABEL - held[labels]) * (len(labels) == 1))
            for labels, rows in missing.items()
        }

    def _after(self, edit: Rewrite, position: int) -> Texts:
        return tuple(
            edit.change(text, generator(self._seed + position, edit.name)) if edit.fits.search(text) else text
            for text in self._rows[position].texts
        )

    def _shuffled(self, positions: Iterable[int], purpose: str) -> list[int]:
        shuffled: list[int] = generator(self._seed, purpose).permutation(sorted(positions)).tolist()
        return shuffled

    def _allowed(self, copies: Iterable[Copy]) -> Iterator[Copy]:
        for copy in copies:
            if copy.texts not in self._seen and text_digest(copy.texts) not in self._audited:
                self._seen.add(copy.texts)
                yield copy

    def _predicted(self, texts: Iterable[Texts]) -> Iterable[Predicted | None]:
        """Gives None for each text without a model. A model that fails on a text stops the repair."""
        if self._model is None:
            return (None for _ in texts)
        results = list(logits_of(self._model, map(Example.of, texts), self._long))
        if failure := next((each for each in results if isinstance(each, InputError)), None):
            raise InputError(f"The model fails on a training row: {failure} Or repair without --model.")
        return [each for each in results if isinstance(each, Predicted)]


def _decision(predicted: Predicted | None) -> set[int]:
    return set(predicted.head.predicted(predicted.logits)) if predicted else set()
