"""Methods that remove words and watch the output."""

from dataclasses import field, replace
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.random import Generator
from torch import Tensor

from whyword.errors import InputError
from whyword.methods.base import MOST_SAMPLES, Auto, Passes, Scores, completeness_gap
from whyword.methods.baselines import Baseline, BaselineMethod, baseline_embeddings
from whyword.methods.coalitions import Floats, kernel_sample, leverage_sample, lime_sample, regress, ridge
from whyword.methods.gaussian_process import nonlinear_fit
from whyword.methods.players import token_shares
from whyword.model.head import Output
from whyword.model.requests import Requests
from whyword.probe.coalition_table import Coalitions, leaving_one_out
from whyword.probe.function import Players, Probe
from whyword.specs import ADDED_LATER, Between

Removal = Baseline | Literal["delete"] | Auto
Budget = Annotated[int, Between(2, MOST_SAMPLES)]  # the empty and the full coalition count
Fit = Literal["linear", "nonlinear"]

_SAMPLES_PER_PLAYER = 16
_MOST_PLAYERS = 10_000
_MOST_SAMPLES_TIMES_PLAYERS = 2**29
_MOST_NONLINEAR_SAMPLES = 2**13  # the fit's time grows with their cube
_SUREST = -1e-9  # the largest log-probability that counts, because that of 0 has no log-odds


def filler_for(probe: Probe, baseline: Removal) -> Requests[Tensor | None]:
    """Returns the embeddings that stand in for removed tokens, or None if those are deleted."""
    return None if baseline == "delete" else (yield from baseline_embeddings(probe, baseline))


class Game:
    """The output as a function of which players, units or tokens, are present."""

    def __init__(self, probe: Probe, players: Players, baseline: Removal, output: Output) -> None:
        self._probe, self._baseline, self._output = probe, baseline, output
        self._players, self.owners = players, probe.players(players)
        self.n = int(self.owners.max()) + 1
        if self.n > _MOST_PLAYERS:
            raise InputError(
                f"Methods that remove words take at most {_MOST_PLAYERS:,} {players}s, and the text has "
                f"{self.n:,}. Use sentences as units, or a gradient method."
            )

    def require_room(self, samples: int) -> None:
        if samples * self.n > _MOST_SAMPLES_TIMES_PLAYERS:
            raise InputError(
                f"{samples:,} samples of {self.n:,} players are too many to hold. Use at most "
                f"samples={_MOST_SAMPLES_TIMES_PLAYERS // self.n}, or sentences as units."
            )

    def values(self, coalitions: Coalitions) -> Requests[Floats]:
        filler = yield from filler_for(self._probe, self._baseline)
        return (yield from self._probe.values(coalitions, self.owners, filler, self._output))

    def warn_of_few_samples(self, samples: int, needing: int, advised: int) -> None:
        self._probe.warn(
            f"{samples} samples are too few for {needing} {self._players}s: the scores are underdetermined. "
            f"Use samples={advised} or more, or larger units."
        )


class RemovalMethod(BaselineMethod):
    """A method that can also delete units. It does by default for a black box, or a prompt with no mask."""

    def with_defaults(self, probe: Probe) -> Self:
        deletes = probe.deletes_only or (probe.has_answer and not probe.has_token("mask"))
        chosen: dict[str, Any] = {"baseline": "delete"}
        is_auto = vars(self)["baseline"] == "auto"
        return replace(self, **chosen) if deletes and is_auto else super().with_defaults(probe)


class Occlusion(RemovalMethod):
    """How far the output falls when one unit is removed (Zeiler and Fergus 2014)."""

    baseline: Removal = "auto"
    output: Output = "log_odds"

    cost = Passes(1, per="unit", extra_forward=1)

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        game = Game(probe, "unit", self.baseline, self.output)
        values = yield from game.values(leaving_one_out(game.n, and_whole=True))
        return Scores(token_shares(game.owners, values[-1] - values[:-1]))


class Lime(RemovalMethod):
    """A linear model fitted to the output on texts with random units removed (Ribeiro et al. 2016)."""

    samples: Budget = 200
    baseline: Removal = "auto"
    players: Players = "unit"
    output: Output = "log_odds"

    cost = Passes(1, per="samples", note="a repeated sample runs once")

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        game = Game(probe, self.players, self.baseline, self.output)
        game.require_room(self.samples)
        coalitions, weights = lime_sample(game.n, self.samples, rng)
        values = yield from game.values(coalitions)
        if self.samples < 2 * game.n:
            game.warn_of_few_samples(self.samples, game.n, _SAMPLES_PER_PLAYER * game.n)
        return Scores(token_shares(game.owners, ridge(coalitions, weights, values)))


class Shapley(RemovalMethod):
    """Shapley values by paired leverage sampling, exact from 2^players samples (Musco and Witter 2025)."""

    samples: Budget | Auto = "auto"
    baseline: Removal = "auto"
    players: Players = "unit"
    output: Output = "log_odds"
    fit: Fit = field(default="linear", metadata=ADDED_LATER)

    cost = Passes(1, per="samples", note=f"fewer for a short text; auto is {_SAMPLES_PER_PLAYER} per player")
    pairs_samples: ClassVar[bool] = True  # whether each sampled coalition comes with its complement

    def with_defaults(self, probe: Probe) -> Self:
        n = Game(probe, self.players, self.baseline, self.output).n
        samples = self._budget(n)
        if self.samples == "auto" and probe.max_calls is not None:
            samples = max(2, min(samples, probe.max_calls))
        if self._fits_interactions(n) and samples > _MOST_NONLINEAR_SAMPLES:
            raise InputError(
                f"fit=nonlinear takes at most {_MOST_NONLINEAR_SAMPLES:,} samples, not {samples:,} for {n:,} "
                f"{self.players}s. Use samples={_MOST_NONLINEAR_SAMPLES}, fit=linear, or sentences as units."
            )
        return replace(super().with_defaults(probe), samples=samples)

    def _repeats(self, units: float) -> float:
        return min(self._budget(round(units)), 1 << round(units))

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        game = Game(probe, self.players, self.baseline, self.output)
        samples = self._budget(game.n)
        game.require_room(samples)
        is_paired = self.pairs_samples or samples >= 2**game.n
        coalitions, weights = (leverage_sample if is_paired else kernel_sample)(game.n, samples - 2, rng)
        ends = np.array([[False], [True]]).repeat(game.n, axis=1)
        values = yield from game.values(np.concatenate([ends, coalitions]))
        nobody, everybody = values[:2]
        gains, total = values[2:] - nobody, everybody - nobody
        scores, determined = regress(coalitions, weights, gains, total)
        if self._fits_interactions(game.n):
            scores = nonlinear_fit(coalitions, gains, total, scores)
        if not determined or samples < min(2 * game.n, 2**game.n):
            advised = min(max(_SAMPLES_PER_PLAYER * game.n, 2 * samples), 2**game.n)
            game.warn_of_few_samples(samples, game.n, advised)
        return Scores(token_shares(game.owners, scores), completeness_gap(scores.sum(), everybody, nobody))

    def _budget(self, n: int) -> int:
        return min(_SAMPLES_PER_PLAYER * n, 2**n) if self.samples == "auto" else self.samples

    def _fits_interactions(self, n: int) -> bool:
        """With every coalition in the sample, the regression already gives the exact values."""
        return self.fit == "nonlinear" and self._budget(n) < 1 << n


class KernelShap(Shapley):
    """Shapley values by a regression on independent random coalitions (Lundberg and Lee 2017)."""

    samples: Budget | Auto = 200
    # The nonlinear fit needs paired coalitions. As a class variable, `fit` is no option of this method.
    fit: ClassVar[Fit] = "linear"  # type: ignore[misc]
    pairs_samples = False


class ContextCite(RemovalMethod):
    """A Lasso fitted to the output with each unit deleted half of the time (Cohen-Wang et al. 2024)."""

    samples: Budget = 64
    alpha: Annotated[float, Between(1e-6, 100)] = 0.01
    baseline: Removal = "delete"
    texts: Literal["first", "both"] | Auto = "auto"
    output: Output = "log_odds"

    cost = Passes(1, per="samples", note="a repeated sample runs once")

    def with_defaults(self, probe: Probe) -> Self:
        """For an answer, only the context is a source. The question always stays, and scores zero."""
        texts: Literal["first", "both"] = "first" if probe.head.kind == "answer" else "both"
        return replace(super().with_defaults(probe), texts=texts if self.texts == "auto" else self.texts)

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        from sklearn.linear_model import Lasso  # takes a second to import

        game = Game(probe, "unit", self.baseline, self.output)
        game.require_room(self.samples)
        stays = ~probe.in_context & (self.texts == "first")
        coalitions = (rng.random((self.samples, game.n)) < 0.5) | stays
        values = yield from game.values(coalitions)
        if probe.head.kind == "answer" and self.output == "log_odds":
            values = values - np.log(-np.expm1(values.clip(max=_SUREST)))
        if self.samples < (sources := int((~stays).sum())):
            game.warn_of_few_samples(self.samples, sources, 2 * sources)
        spread, length = coalitions.std(axis=0), probe.head.tokens
        spread[spread == 0] = 1
        lasso = Lasso(self.alpha, tol=1e-10, max_iter=100_000, random_state=0)
        lasso.fit(coalitions / spread, values / length)
        return Scores(token_shares(game.owners, lasso.coef_ / spread * length))
