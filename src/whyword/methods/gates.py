"""Slopes of the output for gates that scale the attention paid to each unit."""

from collections.abc import Sequence
from dataclasses import field, replace
from typing import Annotated, Literal, Self

import numpy as np
from numpy.random import Generator

from whyword.methods.base import ATTENTION, GRADIENTS, Auto, Method, Passes, Scores
from whyword.methods.coalitions import Floats
from whyword.methods.players import places, rising_counts, token_shares
from whyword.model.head import Output
from whyword.model.requests import Indices, Requests
from whyword.model.task import Capability
from whyword.probe.answer import AnswerProbe
from whyword.probe.function import Probe
from whyword.specs import ADDED_LATER, Between
from whyword.traits import Traits

# These were chosen on the dev splits of SST and of ERASER's movie reviews.
_PASSES = 8
OPEN, FAINT = 1.0, 0.02  # the text as it is, and with every unit so faint that the output does not saturate
_OTHER_GATES = 0.15  # of the units that a copy does not shut
_COPIES_IN_A_ROUND = 3
_STEPS_TO_SHUT_ALL = 12
_SHORT_AND_LONG = 50, 150  # numbers of units, between which the rules for a long text fade in
_DOUBLINGS = 6  # of the share of a long text that is shut, from 1%
_NEIGHBOURS = 1, 2, 3, 4, 0, 4, 3, 2, 1  # their weights in the passage around a unit
_STRONG_QUANTILE = 0.99
_PASSAGE_WEIGHT = 0.3
# This range was chosen on XQuAD's first twelve articles. A single copy has its middle, which is 0.06.
_GATES_FOR_AN_ANSWER = 0.3, 0.012
_CACHED_PASSES, _CACHED_GATE = 3, 0.15  # chosen there too, and on the first questions of HotpotQA
_CACHE: frozenset[Capability] = frozenset({"cache"})


class Gates(Method):
    """How the output responds as the attention to each unit is turned down, also without the top units.

    Shutting the top units shows the evidence that the model falls back on, which one slope would miss.
    """

    passes: Annotated[int, Between(1, 256)] | Auto = "auto"
    output: Output = "log_odds"
    context: Literal["whole", "cached"] = field(default="whole", metadata=ADDED_LATER)

    requirements = ATTENTION | GRADIENTS
    cost = Passes(1, 1, per="passes", note=f"auto is {_PASSES}, or 1 for a generated answer")
    predicts = True

    def compatibility_check(self) -> Method:
        return Gates(passes=1, context=self.context)

    def unmet_requirements(self, offered: frozenset[Capability]) -> frozenset[Capability]:
        return (self.requirements | _CACHE if self.context == "cached" else self.requirements) - offered

    def for_task(self, traits: Traits) -> Self:
        passes = _CACHED_PASSES if self.context == "cached" else 1 if traits.writes else _PASSES
        return replace(self, passes=passes) if self.passes == "auto" else self

    def _repeats(self, units: float) -> int:
        return _PASSES if self.passes == "auto" else self.passes

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        passes = self._repeats(0)
        if self.context == "cached":
            assert isinstance(probe, AnswerProbe)
            scores = yield from _on_a_cached_context(probe, self.output, passes)
        elif probe.head.kind == "answer" and probe.has_answer:
            # A generated answer is nearly certain at open gates, so its slopes show only at nearly shut ones.
            levels = np.geomspace(*_GATES_FOR_AN_ANSWER, 2 * passes + 1)[1::2].tolist()
            scores = yield from shutting_the_top_units(probe, self.output, levels, 0, False)
        else:
            first = (OPEN, FAINT)[:passes]
            scores = yield from shutting_the_top_units(probe, self.output, first, passes - len(first), True)
        return Scores(token_shares(probe.players("unit"), scores))


def shutting_the_top_units(
    probe: Probe, output: Output, first_gates: Sequence[float], copies: int, with_passages: bool
) -> Requests[Floats]:
    """Returns each player's mean slope at the first gates, and in copies that shut the leaders so far."""
    players = len(probe.segments)
    first = yield from _slopes(probe, output, np.outer(first_gates, np.ones(players)))
    total, count = first.sum(axis=-1).mean(axis=0), np.ones(players)
    norm, shut = np.linalg.norm(total), shut_counts(players, copies)
    for start in range(0, len(shut), _COPIES_IN_A_ROUND):
        kept = places(total / count) >= shut[start : start + _COPIES_IN_A_ROUND, None]
        slopes = kept * (yield from _slopes(probe, output, np.where(kept, _OTHER_GATES, 0))).sum(axis=-1)
        # A copy near the decision boundary has far steeper slopes, so none may outweigh the first ones.
        total = total + sum(_scaled(copy, min(norm, np.linalg.norm(copy))) for copy in slopes)
        count += kept.sum(axis=0)
    scores: Floats = total / count
    if weight := with_passages * _long_text_weight(players):
        scores = scores + weight * _passage_term(scores, first[0, :, -1])
    return scores


def _on_a_cached_context(probe: AnswerProbe, output: Output, passes: int) -> Requests[Floats]:
    """Returns each player's mean slope in passes that each shut one more of the context's leaders.

    A source that repeats the leader has little slope until the leader is shut. The question is as faint as
    the context, since at open gates it would only seem to draw attention away.
    """
    yield from probe.by_token()
    owners, in_context = probe.players("unit"), probe.in_context
    gates, (total, count) = np.full(len(in_context), _CACHED_GATE), np.zeros((2, len(in_context)))
    for _ in range(max(min(passes, int(in_context.sum())), 1)):
        by_token = yield from probe.cached_slopes(np.where(owners >= 0, gates[owners], 1.0), output)
        total, count = total + np.bincount(owners[owners >= 0], by_token[owners >= 0]), count + (gates > 0)
        gates[np.where(in_context & (gates > 0), total / count, -np.inf).argmax()] = 0
    scores: Floats = total / count
    return scores


def _slopes(probe: Probe, output: Output, gates: Floats) -> Requests[Floats]:
    """Returns the slopes (copies, players, 2) in the lower layers and in the last, for these gates."""
    owners = probe.players("unit")
    by_token = yield from probe.gate_slopes(np.where(owners >= 0, gates[:, owners], 1.0), output)
    by_player = np.zeros((gates.shape[1], len(gates), 2))
    np.add.at(by_player, owners[owners >= 0], by_token.swapaxes(0, 1)[owners >= 0])
    return by_player.swapaxes(0, 1)


def shut_counts(players: int, copies: int) -> Indices:
    """Returns how many players each copy shuts.

    The share grows by twelfths in a short text. In a long one, where a few units decide, it multiplies.
    """
    even = np.arange(1, copies + 1) * players // max(_STEPS_TO_SHUT_ALL, copies + 1)
    growing = players * 2 ** np.linspace(0, _DOUBLINGS, copies, endpoint=False) // 100
    return rising_counts((even + _long_text_weight(players) * (growing - even)).astype(np.int64), players)


def _long_text_weight(players: int) -> float:
    return float(np.interp(players, _SHORT_AND_LONG, (0, 1)))


def _passage_term(scores: Floats, last_layer: Floats) -> Floats:
    """Returns what each player gains or loses by its neighbours' evidence. The strongest get nothing."""
    # The last layer's positive slopes show the passages that the head relies on.
    evidence = _scaled(scores, 1.0) + _scaled(last_layer.clip(min=0), 1.0)
    passage = _scaled(np.convolve(evidence, _NEIGHBOURS, "same"), np.sqrt(len(scores)))
    room = (np.quantile(scores, _STRONG_QUANTILE) - np.abs(scores)).clip(min=0)
    term: Floats = _PASSAGE_WEIGHT * room * np.tanh(passage)
    return term


def _scaled(values: Floats, norm: float | np.floating) -> Floats:
    return values * (norm / size) if (size := np.linalg.norm(values)) else values
