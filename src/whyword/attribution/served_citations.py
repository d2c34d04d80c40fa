"""Confirms the sources of a served model's answer, against the noise of equal calls."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from whyword.attribution.citations import Citations
from whyword.attribution.support import LEAST_SUPPORT
from whyword.methods.coalitions import Floats
from whyword.model.requests import Requests
from whyword.probe.coalition_table import Mask
from whyword.probe.served import ServedProbe
from whyword.served.budget import OutOfCallsError
from whyword.served.key_words import KeyWords, stems_in
from whyword.text.json_places import Part

_REPEATS = range(3)  # of equal calls
_SHARE_OF_EFFECT = 0.9  # that fewer sources must have, to stand for all
_LEAST_REPEATED = 0.5  # of a sentence, which the model must give again before its loss can mean anything
_LEAST_FALL = 0.25  # as a share of what it gives again
_MOST_OF_THE_GAIN = 0.6  # of what deleting the whole context does. Sources that do as much end the search
_LEAST_IN_CONTEXT = 0.5  # of a sentence's key words, unless the stand-in finds that the context supports it


class _ServedCitations(Citations):
    _probe: ServedProbe
    noise: float | None = None  # the largest spread of equal calls

    def __init__(
        self, probe: ServedProbe, units: Sequence[str], texts: Sequence[str], key_words: KeyWords
    ) -> None:
        super().__init__(probe, units, texts)
        self._key_words, self._stems = key_words, list(map(stems_in, units))

    def _shared_words(self, part: Part) -> Floats:
        weights = self._key_words.weights(part.place)
        sums = [sum(weights[stem] for stem in stems & weights.keys()) for stems in self._stems]
        return np.asarray(np.array(sums, dtype=np.float64) * self._probe.in_context)

    def _pruned(
        self, sources: Sequence[int], suffice: Callable[[list[int]], Requests[bool]]
    ) -> Requests[list[int]]:
        """Drops each source, with its copies, if deleting the others does as much. The weakest go first."""
        left = list(sources)
        with suppress(OutOfCallsError):
            for text in dict.fromkeys(self._texts[unit] for unit in reversed(sources)):
                if (fewer := [unit for unit in left if self._texts[unit] != text]) and (
                    yield from suffice(fewer)
                ):
                    left = fewer
        return left

    def _without_units(self, deleted: Sequence[int]) -> Mask:
        return ~np.isin(np.arange(self._probe.unit_count), deleted)


class ScoredCitations(_ServedCitations):
    """For a server that scores the answer. An effect must be twice as large as the spread of equal calls."""

    def entry(self, part: Part, scores: Sequence[float | None]) -> Requests[dict[str, Any]]:
        probe, tokens = self._probe, self._probe.tokens_in(part.place)
        equal = yield from probe.outcomes(None, _REPEATS)
        spread = float(np.ptp([probe.on_own_tokens(each)[tokens].sum() for each in equal]))
        self.noise = max(self.noise or 0.0, spread)
        entry = yield from super().entry(part, scores)
        if not entry["sources"]:  # a stand-in, or a sample of deletions, may have missed the source
            entry = yield from super().entry(part, self._shared_words(part).tolist())
            entry["scores"] = list(scores)
        if not entry["sources"] or entry["effect"] <= 2 * spread:
            return {**entry, "sources": [], "verdict": "unsourced", "effect": None}
        least = max(_SHARE_OF_EFFECT * entry["effect"], 2 * spread)

        def suffice(fewer: list[int]) -> Requests[bool]:
            effect = entry["score"] - float(
                (yield from probe.by_token(self._without_units(fewer)))[tokens].sum()
            )
            entry["effect"] = effect if effect > least else entry["effect"]
            return bool(effect > least)

        entry["sources"] = yield from self._pruned(entry["sources"], suffice)
        return entry


class RepeatedCitations(_ServedCitations):
    """For a server that only answers. Sources are confirmed if the model drops the sentence without them.

    Any edit can make a model reword its answer. So the sentence must fare worse without its sources than in
    each equal call, and worse than without as many of the weakest units.
    """

    def entry(
        self, part: Part, scores: Sequence[float | None], proposed_support: float = 0.0
    ) -> Requests[dict[str, Any]]:
        """The verdict is None if the model does not say this when it is asked again, or after any edit."""
        entry = undecided(part, scores)
        equal = yield from self._shares(part, [], _REPEATS)
        self.noise, usual = max(self.noise or 0.0, max(equal) - min(equal)), min(equal)
        if np.median(equal) < _LEAST_REPEATED or usual == 0:
            return entry
        repeats = _REPEATS if max(equal) > usual else [0]
        context = np.flatnonzero(self._probe.in_context).tolist()
        gain = 1 - max((yield from self._shares(part, context, repeats))) / usual
        # A made-up sentence also goes if the one before it does, so its words must fit the context too.
        copied = self._key_words.share_in_context(part.place)
        fit = max(copied if copied >= _LEAST_IN_CONTEXT else min(copied, LEAST_SUPPORT / 2), proposed_support)
        entry |= {"support": max(min(gain, fit), 0.0), "verdict": "unsourced"}
        own = np.array([score or 0.0 for score in scores]) * self._probe.in_context
        sources, left = list[int](), usual
        for tried in self._candidates(part, own) if entry["support"] >= LEAST_SUPPORT else ():
            if (share := max((yield from self._shares(part, tried, repeats)))) < left:
                sources, left = tried, share
            if 1 - left / usual >= _MOST_OF_THE_GAIN * gain:
                break
        if left > usual * (1 - _LEAST_FALL):
            return entry

        def suffice(fewer: list[int]) -> Requests[bool]:
            return max((yield from self._shares(part, fewer, repeats))) <= left

        sources = yield from self._pruned(sources, suffice)
        control = yield from self._shares(part, self._weakest(part, own, sources), repeats)
        if min(control) - left < usual * _LEAST_FALL:
            return undecided(part, scores)
        return entry | {"sources": sources, "verdict": "sourced"}

    def _shares(self, part: Part, deleted: Sequence[int], repeats: Sequence[int]) -> Requests[list[float]]:
        """Returns how much of the part each answer has, when the model is asked without those units."""
        outcomes = yield from self._probe.outcomes(self._without_units(deleted), repeats)
        return [self._key_words.share_repeated(part.place, outcome.answer) for outcome in outcomes]

    def _candidates(self, part: Part, scores: Floats) -> Iterator[list[int]]:
        """Yields sets of units, the smallest first. Shared words find the copies that hide from deletions."""
        strongest, shared = np.where(scores == scores.max(), scores, 0), self._shared_words(part)
        proposals = [*self._proposals(strongest)[:1], *self._proposals(scores), *self._proposals(shared)[:1]]
        by_members = {frozenset(each): each for each in reversed(proposals)}
        for members in sorted(dict.fromkeys(map(frozenset, proposals)), key=len):
            yield sorted(by_members[members], key=lambda unit: -scores[unit])

    def _weakest(self, part: Part, scores: Floats, sources: Sequence[int]) -> list[int]:
        """Returns as many other units of the context, among those that have none of the part's key words."""
        free = np.flatnonzero(self._probe.in_context & (self._shared_words(part) == 0)).tolist()
        others = sorted(set(free) - set(sources), key=lambda unit: (abs(scores[unit]), unit))
        return others[: min(len(sources), len(others) // 2)]


def undecided(part: Part, scores: Sequence[float | None]) -> dict[str, Any]:
    """Returns the entry of a part that could not be tested."""
    entry = {"focus": list(part.place), "score": None, "scores": list(scores), "support": None}
    return entry | ({"argument": part.argument} if part.argument else {}) | {"sources": [], "verdict": None}
