"""Faithfulness metrics: they remove the units that a method ranks first, and watch the model's output."""

from collections.abc import Sequence
from dataclasses import field
from typing import Annotated, Literal

import numpy as np
from scipy.stats import kendalltau

from whyword.errors import InputError
from whyword.methods.coalitions import Floats
from whyword.methods.players import CLEAR_SHARE, places
from whyword.metrics.base import Metric, OfRanking
from whyword.metrics.case import Case
from whyword.model.requests import Indices, Requests
from whyword.probe.coalition_table import CoalitionTable, Mask, leaving_one_out
from whyword.specs import ADDED_LATER, Between

BINS = 0.01, 0.05, 0.1, 0.2, 0.5

_MOST_SEARCHED_PLAYERS = 100


class Faithfulness(Metric):
    baseline: Literal["mask", "delete"] = "mask"

    kind = "faithfulness"

    def fractions(self) -> Sequence[float]:
        """Returns the fractions of the units that the metric removes, if it reads the deletion curve."""
        return ()

    def curve(self, case: Case, scores: Floats) -> Requests[Floats]:
        """Returns the target's probability without each of those fractions of the top players."""
        return self._probabilities(case, ~_first(self._places(case, scores), self.fractions()))

    @property
    def _removal(self) -> Literal["auto", "delete"]:
        return "auto" if self.baseline == "mask" else "delete"  # some models have no mask token

    def _places(self, case: Case, scores: Floats) -> Indices:
        """Returns for each player how many rank above it. Those that cannot be removed come last."""
        return places(np.where(self._removable(case), case.by_player(scores), np.nan))

    def _removable(self, case: Case) -> Mask:
        """A tagged word or an answer's span can be masked, but it is never deleted."""
        return case.probe.deletable | (self.baseline == "mask")

    def _probabilities(self, case: Case, kept: Mask) -> Requests[Floats]:
        return case.probabilities(kept, self._removal)


class Comprehensiveness(Faithfulness):
    """How far the probability falls without the top 1, 5, 10, 20 and 50% of units (DeYoung et al. 2020)."""

    cost = "at most 5 forward passes for each method"

    def fractions(self) -> Sequence[float]:
        return 0, *BINS

    def __call__(self, case: Case, scores: Floats) -> Requests[float]:
        whole, *rest = yield from self.curve(case, scores)
        return float(whole - np.mean(rest))


class Sufficiency(Faithfulness):
    """How far the probability falls with only the top 1, 5, 10, 20 and 50% of units (DeYoung et al. 2020)."""

    higher_is_better = False
    cost = "at most 5 forward passes for each method"

    def __call__(self, case: Case, scores: Floats) -> Requests[float]:
        kept = _first(self._places(case, scores), [1, *BINS])
        whole, *rest = yield from self._probabilities(case, kept)
        return float(whole - np.mean(rest))


class LogProbabilityDrop(Faithfulness):
    """How far the log-probability falls, per token of the answer, without the top k units."""

    k: Annotated[int, Between(1, 100_000)] = 1
    baseline: Literal["mask", "delete"] = "delete"
    texts: Literal["both", "first"] = "both"

    cost = "1 forward pass for each method"
    needs = "a model that gives probabilities"

    def applies(self, case: Case) -> bool:
        return case.probe.head.kind != "regression"

    def __call__(self, case: Case, scores: Floats) -> Requests[float]:
        order, head = self._places(case, scores).argsort(), case.probe.head
        kept = np.ones((2, case.players), dtype=bool)
        kept[1, order[case.probe.in_context[order] | (self.texts == "both")][: self.k]] = False
        whole, less = head.log_probabilities((yield from case.logits(kept, self._removal)))[:, case.target]
        return float(whole - less) / head.tokens


class _Stepped(Faithfulness):
    steps: Annotated[int, Between(1, 1000)] = 10

    cost = "at most `steps` forward passes for each method"

    def _even(self) -> list[float]:
        return [step / self.steps for step in range(self.steps + 1)]


class _Ordered(_Stepped):
    """Takes the units from the highest score down, or from the lowest up, which reverses what is better."""

    order: Literal["highest", "lowest"] = field(default="highest", metadata=ADDED_LATER)

    def __post_init__(self) -> None:
        vars(self)["higher_is_better"] = type(self).higher_is_better == (self.order == "highest")

    def _taken(self, case: Case, scores: Floats) -> Mask:
        """Marks the players that each step has reached, (steps + 1, players)."""
        places = self._places(case, scores)
        return _first(places if self.order == "highest" else case.players - 1 - places, self._even())


class Deletion(_Ordered):
    """The area under the probability as units are removed, best first (Ancona et al. 2018)."""

    higher_is_better = False

    def fractions(self) -> Sequence[float]:
        return self._even() if self.order == "highest" else ()

    def __call__(self, case: Case, scores: Floats) -> Requests[float]:
        return _area((yield from self._probabilities(case, ~self._taken(case, scores))))


class Insertion(_Ordered):
    """The area under the probability as units are put back into an empty text, best first."""

    def __call__(self, case: Case, scores: Floats) -> Requests[float]:
        return _area((yield from self._probabilities(case, self._taken(case, scores))))


class _OfDecisions(Faithfulness):
    higher_is_better = False
    is_share = True
    needs = "a model that decides between labels"

    def applies(self, case: Case) -> bool:
        return case.probe.head.kind not in ("regression", "answer")

    def _decision_holds(self, case: Case, places: Indices, counts: Indices) -> Requests[Mask]:
        """Returns for each count whether the decision about the target stands without that many players."""
        removed = np.r_[0, counts]
        kept = CoalitionTable(len(removed), case.players, lambda row, player: places[player] >= removed[row])
        logits = yield from case.logits(kept, self._removal)
        target, softmax = case.target, case.probe.head.is_exclusive(logits[0])
        chosen = logits.argmax(dim=-1) == target if softmax else logits[:, target] >= 0
        holds: Mask = (chosen[1:] == chosen[0]).numpy()
        return holds


class AucTp(_Stepped, _OfDecisions):
    """The area under the share of decisions that stand as the top units are removed (Liu et al. 2022)."""

    def __call__(self, case: Case, scores: Floats) -> Requests[float]:
        counts = _counts(case.players, self._even())
        holds = yield from self._decision_holds(case, self._places(case, scores), counts)
        return _area(holds.astype(np.float64))


class DecisionFlip(_OfDecisions):
    """The share of units that must go, best first, before the decision flips (Serrano and Smith 2019)."""

    cost = "up to 1 forward pass for each unit and method"

    def __call__(self, case: Case, scores: Floats) -> Requests[float]:
        places, first = self._places(case, scores), 1
        while first <= case.players:
            counts = np.arange(first, min(2 * first + 2, case.players + 1))
            holds = yield from self._decision_holds(case, places, counts)
            if not holds.all():
                return float(counts[holds.argmin()] / case.players)
            first += len(counts)
        return 1.0


class FaithfulnessViolation(Faithfulness):
    """How often removing the strongest unit moves the probability against its sign (Liu et al. 2022)."""

    higher_is_better = False
    is_share = True
    cost = "1 forward pass for each method"

    def __call__(self, case: Case, scores: Floats) -> Requests[float]:
        sums = case.by_player(scores) * self._removable(case)
        strongest = np.abs(sums).argmax()
        whole, less = yield from self._probabilities(case, np.arange(case.players) != [[-1], [strongest]])
        # Scores that are all zero count as a violation, or a method that says nothing would win.
        return float(not sums[strongest] or np.sign(sums[strongest]) * (whole - less) < 0)


class SignAgreement(Faithfulness):
    """The share of the units with a clear effect when they are removed whose score has the effect's sign."""

    baseline: Literal["mask", "delete"] = "delete"

    is_share = True
    cost = "1 forward pass for each unit, shared by the methods"

    def __call__(self, case: Case, scores: Floats) -> Requests[float]:
        logits = yield from case.logits(leaving_one_out(case.players, and_whole=True), self._removal)
        *less, whole = case.probe.objective("log_odds")(logits).numpy()
        effects = whole - np.array(less)
        is_clear = np.abs(effects) >= CLEAR_SHARE * np.abs(effects).max()
        return float(np.mean((np.sign(case.by_player(scores)) == np.sign(effects))[is_clear]))


class LooCorrelation(OfRanking, Faithfulness):
    """Kendall's tau between the scores and the fall in log-odds when each unit is left out."""

    cost = "1 forward pass for each unit, shared by the methods"

    def __call__(self, case: Case, scores: Floats) -> Requests[float]:
        logits = yield from case.logits(leaving_one_out(case.players), self._removal)
        falls = -case.probe.objective("log_odds")(logits).numpy()
        return float(np.nan_to_num(kendalltau(case.by_player(scores), falls).statistic))


class NormalizedAopc(OfRanking, Faithfulness):
    """The fall as units are removed, from 0 for the worst order to 1 for the best (Edin et al. 2024)."""

    beam: Annotated[int, Between(1, 10_000)] = 5

    cost = f"about `beam` x units^2 forward passes for all methods; at most {_MOST_SEARCHED_PLAYERS} units"

    def __call__(self, case: Case, scores: Floats) -> Requests[float]:
        if case.players > _MOST_SEARCHED_PLAYERS:
            raise InputError(
                f"normalized_aopc takes at most {_MOST_SEARCHED_PLAYERS} units, and the text has "
                f"{case.players:,}. Use sentences as units."
            )
        if self not in case.found:
            case.found[self] = (yield from self._extreme(case, 1)), (yield from self._extreme(case, -1))
        best, worst = case.found[self]
        kept = self._places(case, scores) >= np.arange(1, case.players + 1)[:, None]
        total = (yield from self._probabilities(case, kept)).sum()
        # Where the order makes no difference, none is better than another.
        return float((worst - total) / (worst - best)) if worst - best > 1e-12 else 0.5

    def _extreme(self, case: Case, sign: int) -> Requests[float]:
        """Searches the orders of removal for the least sum of probabilities, or with -1 the greatest."""
        beam, sums = np.ones((1, case.players), dtype=bool), np.zeros(1)
        for _ in range(case.players):
            parents, removed = beam.nonzero()
            kept = beam[parents]
            kept[np.arange(len(kept)), removed] = False
            totals = sums[parents] + sign * (yield from self._probabilities(case, kept))
            order = totals.argsort(kind="stable")
            # Of the orders that have removed the same players, only the best can still win.
            chosen = order[np.sort(np.unique(kept[order], axis=0, return_index=True)[1])[: self.beam]]
            beam, sums = kept[chosen], totals[chosen]
        return float(sign * sums[0])


def _first(places: Indices, fractions: Sequence[float]) -> Mask:
    """Marks the first places (fractions, players)."""
    return places < _counts(len(places), fractions)[:, None]


def _counts(players: int, fractions: Sequence[float]) -> Indices:
    """Returns how many players each fraction is. Any fraction above zero is one, and halves round up."""
    return np.array([max(int(fraction * players + 0.5), fraction > 0) for fraction in fractions])


def _area(values: Floats) -> float:
    return float(np.mean(values[1:] + values[:-1]) / 2)
