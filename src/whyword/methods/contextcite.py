"""ContextCite: a sparse linear model of the output on texts with half of their units deleted."""

from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from numpy.random import Generator

from whyword.methods.base import Auto, Passes, Scores
from whyword.methods.perturbation import Budget, Game, Removal, RemovalMethod, warn_of_few_samples
from whyword.model.head import Output
from whyword.model.requests import Requests
from whyword.probe.function import Probe
from whyword.specs import Between

_SUREST = -1e-9  # the largest log-probability that counts, because that of 0 has no log-odds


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
        own = super().with_defaults(probe)
        return (
            replace(own, texts="first" if probe.head.kind == "answer" else "both")
            if own.texts == "auto"
            else own
        )

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        from sklearn.linear_model import Lasso  # takes a second to import

        game = Game(probe, "unit", self.baseline, self.output)
        game.require_room(self.samples)
        stays = probe.in_second_text & (self.texts == "first")
        coalitions = (rng.random((self.samples, game.n)) < 0.5) | stays
        values = yield from game.values(coalitions)
        if probe.head.kind == "answer" and self.output == "log_odds":
            values = values - np.log(-np.expm1(values.clip(max=_SUREST)))
        if self.samples < (sources := int((~stays).sum())):
            warn_of_few_samples(probe, self.samples, sources, "unit", 2 * sources)
        spread, length = coalitions.std(axis=0), probe.head.tokens
        spread[spread == 0] = 1
        lasso = Lasso(self.alpha, tol=1e-10, max_iter=100_000, random_state=0).fit(
            coalitions / spread, values / length
        )
        return Scores(game.token_scores(lasso.coef_ / spread * length))
