"""The default method: gates propose the scores, and real deletions test the strongest."""

from collections import Counter
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from whyword.defaults import MOST_LISTED
from whyword.methods import gates
from whyword.methods.base import ATTENTION, GRADIENTS, Auto, Method, Passes, Scores
from whyword.methods.coalitions import Floats
from whyword.methods.players import CLEAR_SHARE, token_shares
from whyword.model.head import Output
from whyword.model.requests import Indices, Requests
from whyword.probe.function import Probe
from whyword.specs import Between


class _Recipe(NamedTuple):
    first_gates: tuple[float, ...]  # each is a copy of the text in which every unit has this gate
    shutting_copies: int
    deletions: int  # in the first round
    follow_ups: int  # deletions of units that have risen into the lists, and then of several together
    weight: float  # of a deletion's effect in the score
    with_passages: bool = False


# These were chosen on dev texts of seven tasks. With the text's own pass, the first three take 24 passes.
_FOR_ONE_TEXT = _Recipe((gates.FAINT,), 3, 10, 5, 0.3)
_FOR_A_PAIR = _Recipe((gates.OPEN, gates.FAINT), 3, 11, 2, 0.5)  # matches show only at open gates
_FOR_A_TAG_OR_A_SPAN = _Recipe((gates.OPEN, gates.FAINT), 0, 17, 2, 0.8)
_FOR_A_WRITTEN_ANSWER = _Recipe((0.06,), 0, 10, 5, 0.5)
_UNITS_PAST_A_SENTENCE = 64
_UNITS_WITH_PASSAGES = 300  # in a shorter text, a passage's evidence lifts frequent words past the keywords
_ALWAYS_CLEAR = 0.5  # an effect of this size, in log-odds
_NEGLIGIBLE_SHARE = 0.01  # of the output


class Tested(Method):
    """Gates propose the scores. The strongest units are really deleted, and a clear effect sets the sign."""

    deletions: Annotated[int, Between(1, 100_000)] | Auto = "auto"
    output: Output = "log_odds"

    requirements = ATTENTION | GRADIENTS
    cost = Passes(4, 4, extra_forward=16, note="at most that for a sentence, and more for a long text")

    def compatibility_check(self) -> Method:
        return gates.Gates(passes=1)

    def expected_passes(self, units: float) -> float:
        return super().expected_passes(units) + (
            0 if self.deletions == "auto" else min(self.deletions, units)
        )

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        recipe, owners = _recipe_for(probe), probe.players("unit")
        proposed = yield from gates.shutting_the_top_units(
            probe, self.output, recipe.first_gates, recipe.shutting_copies, recipe.with_passages
        )
        trials = _Trials(probe, self.output, (yield from probe.value(self.output)), proposed, recipe.weight)
        lists = len(np.unique(trials.lists))
        first = recipe.deletions * lists if self.deletions == "auto" else self.deletions
        yield from trials.delete(list(dict.fromkeys([*trials.to_be_listed(), *trials.strongest()]))[:first])
        left = recipe.follow_ups * lists
        while risen := trials.to_be_listed()[:left]:
            yield from trials.delete(risen)
            left -= len(risen)
        deletions = {"output": trials.whole, "conflicts": (yield from trials.conflicts(left))}
        return Scores(
            token_shares(owners, trials.scores),
            effects=np.where(owners >= 0, trials.effects[owners], np.nan),
            extra={"deletions": deletions},
        )


def _recipe_for(probe: Probe) -> _Recipe:
    if probe.head.kind == "answer" and probe.has_answer:
        return _FOR_A_WRITTEN_ANSWER
    if probe.head.kind == "answer" or not probe.deletable.all():
        return _FOR_A_TAG_OR_A_SPAN
    recipe, units = _FOR_A_PAIR if np.ptp(probe.segments) else _FOR_ONE_TEXT, len(probe.segments)
    if units < _UNITS_PAST_A_SENTENCE:
        return recipe
    return _Recipe((gates.OPEN, gates.FAINT), 6, 10, 10, recipe.weight, units >= _UNITS_WITH_PASSAGES)


class _Trials:
    """The deletions that have been run on one text. Every array has an entry for each player.

    Attributes:
        whole: The output for the whole text.
        effects: That output minus the one without the player, or NaN if it has not been deleted.
        scores: The proposed scores, corrected by those effects.
        lists: The number of the top lists in which a player competes. An answer's segments have their own.
    """

    def __init__(self, probe: Probe, output: Output, whole: float, proposed: Floats, weight: float) -> None:
        self._probe, self._output, self._proposed, self._weight = probe, output, proposed, weight
        self._deletable, self._negligible = probe.deletable, _NEGLIGIBLE_SHARE * abs(whole)
        self.whole, self.scores, self.effects = whole, proposed, np.full(len(proposed), np.nan)
        self.lists = probe.segments * (probe.head.kind == "answer")

    def strongest(self) -> list[int]:
        """Returns the players that can be deleted, by the size of their scores."""
        order = np.argsort(-np.abs(self.scores), kind="stable")
        return [player for player in order.tolist() if self._deletable[player]]

    def to_be_listed(self) -> list[int]:
        """Returns the untested players that are among the strongest of their sign, strongest first."""
        found, lengths = [], Counter[tuple[int, bool]]()
        for player in self.strongest():
            lengths[side := (self.lists[player], self.scores[player] > 0)] += 1
            if lengths[side] <= MOST_LISTED and self.scores[player] and np.isnan(self.effects[player]):
                found.append(player)
        return found

    def delete(self, players: list[int]) -> Requests[None]:
        if players:
            self.effects[players] = yield from self._effects_of([[each] for each in players])
            self.scores = corrected_scores(self._proposed, self.effects, self._weight, self._negligible)

    def conflicts(self, passes: int) -> Requests[list[dict[str, object]]]:
        """Returns for each sign the leading proposals that their own deletion does not bear out.

        While `passes` last, such players are deleted together, and a lone one with its likeliest partner.
        That joint effect is kept only if it bears the proposal out.
        """
        tested, units = np.flatnonzero(~np.isnan(self.effects)), self._probe.first_units
        proposed, effects = self._proposed[tested], self.effects[tested]
        least = max(_least_clear(effects), self._negligible)
        is_leading = _are_leading(proposed)
        found: list[dict[str, object]] = []
        for sign in (1, -1):
            if not (
                doubted := tested[is_leading & (sign * proposed > 0) & (sign * effects < least)].tolist()
            ):
                continue
            found.append({"units": units[doubted].tolist(), "sign": sign})
            if len(found) > passes or len(tested) < 2:
                continue
            partners = [] if doubted[1:] else [self._likeliest_partner(doubted[0], tested)]
            (joint,) = yield from self._effects_of([doubted + partners])
            alone = (sign * self.effects[doubted]).clip(min=0).sum()
            if sign * (joint - self.effects[partners].sum()) - alone >= least:
                found[-1] |= {"partners": units[partners].tolist(), "effect": float(joint)}
        return found

    def _likeliest_partner(self, player: int, tested: Indices) -> int:
        """Returns the other tested player whose proposed score is the largest for its distance."""
        others = tested[tested != player]
        return int(others[np.abs(self._proposed[others] / (others - player)).argmax()])

    def _effects_of(self, groups: list[list[int]]) -> Requests[Floats]:
        """Returns how far the output falls without each group of players. The groups have one size."""
        kept = np.ones((len(groups), len(self.effects)), dtype=bool)
        np.put_along_axis(kept, np.array(groups), False, axis=1)
        outputs = yield from self._probe.values(kept, self._probe.players("unit"), None, self._output)
        return self.whole - outputs


def corrected_scores(proposed: Floats, effects: Floats, weight: float, negligible: float) -> Floats:
    """Mixes the proposed scores with the effects, once the smaller are scaled up to the others' norm.

    An effect overrules the sign of the mix, unless the effect is unclear and the score is strong. If it is
    `negligible` and overrules a leading proposal, the player counts for neither side. An untested player has
    the effect NaN, and its score shrinks as the tested ones do on average.
    """
    tested = ~np.isnan(effects)
    if not (found := effects[tested]).any():
        return (1 - weight) * proposed
    own_norm = np.linalg.norm(proposed[tested])
    norm = max(own_norm, np.linalg.norm(found))
    scores: Floats = proposed * (norm / own_norm if own_norm else 1)
    own, scaled = scores[tested], found * norm / np.linalg.norm(found)
    mixed = (1 - weight) * own + weight * scaled
    is_strong = np.abs(mixed) >= CLEAR_SHARE * np.abs(mixed).max()
    is_unclear = np.abs(found) < _least_clear(found)
    overruled = np.where((np.abs(found) < negligible) & _are_leading(own), 0, weight * scaled)
    scores *= 1 - weight + weight * max(own @ scaled / norm**2, 0)
    scores[tested] = np.where((mixed * found > 0) | (is_strong & is_unclear), mixed, overruled)
    return scores


def _are_leading(scores: Floats) -> NDArray[np.bool_]:
    return np.asarray(np.abs(scores) >= np.abs(scores).max(initial=0) / 2)


def _least_clear(effects: Floats) -> float:
    return min(CLEAR_SHARE * float(np.abs(effects).max(initial=0)), _ALWAYS_CLEAR)
