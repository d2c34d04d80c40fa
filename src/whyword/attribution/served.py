"""The explainer of a served model. A stand-in may propose the scores, and the served model tests them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import compress
from typing import Any

import numpy as np
import torch

from whyword import defaults, methods
from whyword.attribution.contrast import default_target
from whyword.attribution.explainer import Explainer, optional_keys
from whyword.attribution.served_citations import RepeatedCitations, ScoredCitations, undecided
from whyword.attribution.settings import Settings
from whyword.data.example import Example
from whyword.errors import CallError, InputError
from whyword.methods.base import Method
from whyword.methods.perturbation import ContextCite
from whyword.model.classifier import Classifier
from whyword.model.encoding import Encoded
from whyword.model.requests import Requests
from whyword.probe.cache import Cache
from whyword.probe.function import Probe
from whyword.probe.served import ServedProbe
from whyword.records.explanation import Cost, Explanation, Unit
from whyword.records.optional_keys import Sentence
from whyword.served.budget import Budget, OutOfCallsError
from whyword.served.key_words import KeyWords
from whyword.tasks.served.base import Asked
from whyword.tasks.served.generation import ONLY_TEXT, AskedAnswer
from whyword.text.alignment import align
from whyword.text.units import Span

_FOR_SCORES, _FOR_TEXT = "contextcite", "occlusion"  # the default methods for an answer without a stand-in
_CALLS_FOR_VERDICTS = 12  # that a method's `auto` size leaves of max_calls
_NOTABLE_NOISE = 0.1  # as a share of the largest score
_NOT_REPEATED = (
    "A part of the answer has no verdict, because the served model does not give it again, or drops it after "
    "unrelated edits too. A server that scores answers can test it."
)
_OUT_OF_CALLS = "max_calls ran out before every source was tested. Raise it."
_BY_PLAIN_TEXT = "The server does not show its chat template, so the scores are for the input as plain text."
_IN_PLAIN_TEXT = (
    "The model does not reliably give a part of the answer again, so only echo has tested that part."
)


class ServedExplainer(Explainer):
    """`Explainer(classifier, settings)` gives this kind for a served model."""

    def __init__(self, classifier: Classifier, settings: Settings) -> None:
        stand_in = classifier.stand_in
        if stand_in and settings.interactions:
            raise InputError("A stand-in's pairs cannot be confirmed. Drop interactions, or stand_in.")
        super().__init__(classifier, settings)
        self._given = settings
        self._has_local_stand_in = stand_in is not None and "tokens" in stand_in.offers
        if settings.is_default and classifier.traits.writes and not self._has_local_stand_in:
            name = _FOR_SCORES if (stand_in or classifier).task.model.server.scoring else _FOR_TEXT
            self._settings = replace(self._settings, method=methods.resolve(name))

    @property
    def is_cheap(self) -> bool:
        return False

    @property
    def passes(self) -> float:
        """A call takes much longer than a pass, so a stopped run is to lose few of them."""
        return max(super().passes, 100)

    def steps(
        self,
        example: Example,
        encoded: Encoded,
        target: int | None,
        cache: Cache | None = None,
        with_verdicts: bool = False,
    ) -> Requests[Explanation]:
        assert isinstance(encoded, Asked)
        # The call that wrote an answer is no row, if the rows score that answer.
        was_written = isinstance(encoded, AskedAnswer) and not encoded.key_words and example.answer is None
        budget = encoded.budget or Budget(self.classifier.task.options.max_calls, int(was_written))
        encoded = replace(encoded, budget=budget)
        probe = ServedProbe(encoded, self._vocabulary, target)
        yield from probe.begin()
        if self.classifier.stand_in:
            explanation = self._proposed(self.classifier.stand_in, example, probe, budget)
        else:
            explanation = yield from super().steps(example, encoded, target, cache)
        probe.target = encoded.head.labels.index(explanation.target)
        if not with_verdicts:
            return explanation
        if not isinstance(encoded, AskedAnswer):
            explanation = yield from self._with_effects(explanation, probe)
        elif example.is_list or self._settings.by_sentence or self.classifier.stand_in:
            explanation = yield from self._with_sentences(example, explanation, encoded, probe)
        added = (each for each in probe.ledger.warnings if each not in encoded.warnings)
        warnings = tuple(dict.fromkeys([*explanation.warnings, *added]))
        return replace(explanation, warnings=warnings, cost=Cost(budget.spent * encoded.calls_per_row))

    def _method_for(self, probe: Probe, reserved: int) -> Method:
        writes, most = self.classifier.traits.writes, self.classifier.task.options.max_calls
        reserved += _CALLS_FOR_VERDICTS if writes else 1
        method = super()._method_for(probe, reserved)
        if self._given.is_default and isinstance(method, ContextCite):
            samples = max(method.samples, 2 * int(probe.in_context.sum()))
            samples = samples if most is None else min(samples, max(most - reserved, most // 2 - 1, 2))
            return replace(method, samples=samples)
        return method

    def _proposed(
        self, stand_in: Classifier, example: Example, probe: ServedProbe, budget: Budget
    ) -> Explanation:
        """Returns the stand-in's scores for the served model's output, with the served model's units."""
        encoded, logits = probe.encoded, torch.tensor(probe.whole.logits, dtype=torch.float64)
        head, target = encoded.head, default_target(probe, logits) if probe.target is None else probe.target
        settings = replace(self._given, by_sentence=True, target=None, against=None)
        if isinstance(encoded, AskedAnswer):
            example = replace(example, answer=encoded.subject["answer"], reply=None)
        else:
            against = None if head.against is None else head.labels[head.against]
            settings = replace(settings, target=head.labels[target], against=against)
        (found,) = Explainer(stand_in, settings).many([example])
        if isinstance(found, InputError):
            is_its_own = self._has_local_stand_in and not isinstance(found, CallError)
            raise InputError(f"The stand-in: {found}") if is_its_own else found
        extra = optional_keys(self.classifier, encoded, logits)
        extra |= {"segments": found.extra["segments"]} if example.is_list else {}
        links = align(
            [Span(u.segment, u.start, u.end) for u in found.units], encoded.units, keep_unmatched=False
        )

        def pooled(scores: Sequence[float | None]) -> list[float | None]:
            sums = links.pool(np.array([score or 0.0 for score in scores]))
            return list(sums.tolist())

        if found.sentences:
            extra["sentences"] = [asdict(each) | {"scores": pooled(each.scores)} for each in found.sentences]
        theirs = [each for each in found.warnings if each not in (*self.warnings, *encoded.warnings)]
        if self._has_local_stand_in:
            extra["stand_in"], theirs = stand_in.name, [f"The stand-in: {each}" for each in theirs]
        else:
            extra["served"], theirs = extra["served"] | {"reads": "echo and text"}, [_BY_PLAIN_TEXT, *theirs]
            budget.spent += found.cost.forward
        texts, scores = example.texts, pooled([unit.score for unit in found.units])
        return replace(
            found,
            model=self.classifier.name,
            target=head.labels[target],
            probabilities=dict(zip(head.labels, head.probabilities(logits).tolist(), strict=True)),
            units=tuple(
                Unit(texts[segment][start:end], segment, start, end, score)
                for (segment, start, end), score in zip(encoded.units, scores, strict=True)
            ),
            completeness_gap=None,
            warnings=(*self.warnings, *(each for each in encoded.warnings if each != ONLY_TEXT), *theirs),
            extra=extra,
        )

    def _with_effects(self, explanation: Explanation, probe: ServedProbe) -> Requests[Explanation]:
        """Measures a classifier's noise, and really deletes the units that a stand-in finds strongest."""
        units, objective, noise = list(explanation.units), probe.objective("log_odds"), None
        strongest = sorted(range(len(units)), key=lambda at: -abs(units[at].score or 0))

        def output(kept: Any, repeat: int = 0) -> Requests[float]:
            (outcome,) = yield from probe.outcomes(kept, [repeat])
            return float(objective(torch.tensor(outcome.logits, dtype=torch.float64)))

        with suppress(OutOfCallsError):
            whole = yield from output(None)
            noise = abs((yield from output(None, 1)) - whole)
            for at in strongest[: defaults.MOST_LISTED] if self.classifier.stand_in else ():
                units[at] = replace(
                    units[at], effect=whole - (yield from output(np.arange(len(units)) != at))
                )
        if self.classifier.stand_in and units[strongest[: defaults.MOST_LISTED][-1]].effect is None:
            probe.warn(_OUT_OF_CALLS)
        if noise and noise >= _NOTABLE_NOISE * abs(units[strongest[0]].score or 0):
            probe.warn(f"Equal calls differ by {noise:.2g} in log-odds, so smaller scores may be noise.")
        return _with_noise(replace(explanation, units=tuple(units)), noise)

    def _with_sentences(
        self, example: Example, explanation: Explanation, encoded: AskedAnswer, probe: ServedProbe
    ) -> Requests[Explanation]:
        units, context = (
            [u.text for u in explanation.units],
            list(compress(encoded.texts, encoded.in_context)),
        )
        kind = RepeatedCitations if encoded.key_words else ScoredCitations
        key_words = encoded.key_words or KeyWords(probe.written.text, context, [])
        citations = kind(probe, units, context, key_words)
        proposed, entries = {each.focus: each for each in explanation.sentences}, []
        for part in probe.written.parts:
            own = proposed.get(part.place)
            scores = own.scores if own else [unit.score for unit in explanation.units]
            try:
                if not self.classifier.stand_in and len(probe.written.parts) > 1:
                    scores = yield from self._scores_again(example, encoded.focused(part.place))
                if isinstance(citations, RepeatedCitations):
                    support = own.support if own and own.verdict == "sourced" else None
                    entry = yield from citations.entry(part, scores, support or 0.0)
                else:
                    entry = yield from citations.entry(part, scores)
            except OutOfCallsError:
                probe.warn(_OUT_OF_CALLS)
                entries.append(undecided(part, scores))
            else:
                entries.append(entry if entry["verdict"] else self._not_repeated(entry, own, probe))
        explanation = replace(explanation, extra={**explanation.extra, "sentences": entries})
        return _with_noise(explanation, citations.noise)

    def _scores_again(self, example: Example, focused: AskedAnswer) -> Requests[list[float | None]]:
        """Returns the scores for one part of the answer. The method draws the same deletions as before."""
        without_pairs = Explainer(self.classifier, replace(self._given, interactions=0))
        again = yield from without_pairs.steps(example, focused, 0)
        return [unit.score for unit in again.units]

    def _not_repeated(
        self, entry: dict[str, Any], own: Sentence | None, probe: ServedProbe
    ) -> dict[str, Any]:
        """A stand-in's verdict holds only if the stand-in is the served model itself."""
        if own is None or self._has_local_stand_in:
            probe.warn(_NOT_REPEATED)
            return entry
        probe.warn(_IN_PLAIN_TEXT)
        return entry | {"sources": list(own.sources), "support": own.support, "verdict": own.verdict}


def _with_noise(explanation: Explanation, noise: float | None) -> Explanation:
    served = {**explanation.extra["served"], "noise": noise}
    return replace(explanation, extra={**explanation.extra, "served": served})
