"""Gives each sentence of a generated answer its sources, and confirms them by deleting them together."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import regex

from whyword.attribution.support import LEAST_SUPPORT, Context
from whyword.methods.coalitions import Floats
from whyword.model.requests import Requests
from whyword.probe.answer import AnswerProbe
from whyword.probe.coalition_table import Mask
from whyword.text.json_places import Part

# Of the strongest score, what a proposed source has at least. The second try is for a first that fails.
_SHARES = 0.25, 0.05
_MOST_SOURCES = 4, 12  # in each try, apart from copies
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_LONGEST_COMMON_WORD = 4  # in characters
_MOST = 0.8  # of an effect
_LEAST_EFFECT = 0.5  # in log-probability, so the sentence becomes 1.6 times less likely
# The surprise is minus the log-probability without the context. Being on its topic takes less of it away.
_LEAST_SHARE_OF_SURPRISE = 0.15
_LEAST_SHARE_OF_GAIN = 0.1  # of what deleting the whole context does


class Citations:
    """The deletions that are run for one answer. Sentences with the same sources share theirs."""

    def __init__(self, probe: AnswerProbe, units: Sequence[str], texts: Sequence[str]) -> None:
        """`units` holds each unit's text, and `texts` those of the segments that an answer can rest on."""
        self._probe, self._context = probe, Context([*texts, *units])
        worded = [_words_of(units[unit]) for unit in probe.first_units]
        self._wording = f" {_words_of(' '.join(texts))} "
        self._can_be_cited = probe.in_context & np.array(list(map(bool, worded)))
        # Units with the same words are copies. A short word has none, since "the" is everywhere.
        self._texts = [text if len(text) > _LONGEST_COMMON_WORD else at for at, text in enumerate(worded)]
        self._without: dict[bytes, Floats] = {}

    def support(self, part: Part) -> Requests[float]:
        """Returns how much the part rests on the context, from 0 to 1."""
        probe, tokens = self._probe, self._probe.tokens_in(part.place)
        whole, bare = (yield from probe.by_token()), (yield from self._deleted(probe.in_context))
        places = [
            place for place, counts in zip(probe.written.places, tokens, strict=True) if counts and place
        ]
        return self._context.support(probe.written.text, part.place, places, (whole - bare)[tokens])

    def entry(self, part: Part, scores: Sequence[float | None]) -> Requests[dict[str, Any]]:
        """Returns the part's entry in a record's `sentences`, given its score for each unit."""
        probe, tokens = self._probe, self._probe.tokens_in(part.place)
        support, whole = (yield from self.support(part)), float((yield from probe.by_token())[tokens].sum())
        gain = whole - float((yield from self._deleted(probe.in_context))[tokens].sum())
        entry = {"focus": list(part.place), "score": whole, "scores": list(scores), "support": support}
        entry |= {"argument": part.argument} if part.argument else {}
        # A model can be surprised that a quotation comes at all, which no context changes.
        is_quoted = f" {_words_of(probe.written.text[slice(*part.place)])} " in self._wording
        gains_enough = gain >= (_LEAST_EFFECT if is_quoted else _LEAST_SHARE_OF_SURPRISE * (gain - whole))
        own = np.array([scores[unit] or 0.0 for unit in probe.first_units]) * self._can_be_cited
        for players in self._proposals(own) if gains_enough and support >= LEAST_SUPPORT else ():
            sources, effect = yield from self._fewest(players, tokens, gain)
            if effect >= max(_LEAST_EFFECT, _LEAST_SHARE_OF_GAIN * gain):
                return entry | {"sources": probe.units_of(sources), "verdict": "sourced", "effect": effect}
        return entry | {"sources": [], "verdict": "unsourced"}

    def _fewest(self, players: list[int], tokens: Mask, gain: float) -> Requests[tuple[list[int], float]]:
        """Returns the fewest first players, with their copies, that do most of what all do, and their effect.

        The others are only what the model would fall back on. One that does most of the gain ends the search.
        """
        texts = list(dict.fromkeys(self._texts[player] for player in players))
        sets = [
            [each for each in players if self._texts[each] in texts[: at + 1]] for at in range(len(texts))
        ]
        if (first := (yield from self._effect(sets[0], tokens))) >= _MOST * gain > 0:
            return sets[0], first
        of_all = yield from self._effect(players, tokens)
        for fewer in sets[: min(len(sets) - 1, _MOST_SOURCES[0])] if of_all >= _LEAST_EFFECT else ():
            if (effect := (yield from self._effect(fewer, tokens))) >= max(_MOST * of_all, _LEAST_EFFECT):
                return fewer, effect
        return players, of_all

    def _effect(self, players: list[int], tokens: Mask) -> Requests[float]:
        """Returns how far those tokens' log-probability falls without the players."""
        less = yield from self._deleted(np.isin(np.arange(len(self._texts)), players))
        return float(((yield from self._probe.by_token()) - less)[tokens].sum())

    def _proposals(self, scores: Floats) -> list[list[int]]:
        """Returns the sets of players to try. Each holds every copy of its members, strongest first."""
        order = np.argsort(-scores, kind="stable")
        order, proposals = order[self._can_be_cited[order]].tolist(), []
        for share, most in zip(_SHARES, _MOST_SOURCES, strict=True):
            strong = (player for player in order if scores[player] > share * max(scores.max(), 0))
            texts = set(list(dict.fromkeys(self._texts[player] for player in strong))[:most])
            proposals += [[player for player in order if self._texts[player] in texts]] if texts else []
        return proposals

    def _deleted(self, players: Mask) -> Requests[Floats]:
        if (key := players.tobytes()) not in self._without:
            self._without[key] = yield from self._probe.by_token(~players)
        return self._without[key]


def _words_of(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold()))
