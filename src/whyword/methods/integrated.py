"""Gradients integrated along a path."""

from collections.abc import Hashable
from dataclasses import field
from typing import Annotated, Literal

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import roots_legendre
from torch import Tensor

from whyword.methods.base import ACCEPTABLE_GAP, GRADIENTS, Auto, Passes, Scores, completeness_gap
from whyword.methods.baselines import Baseline, BaselineMethod, Specials, baseline_embeddings
from whyword.model.head import Output
from whyword.model.requests import Indices, Requests
from whyword.probe.cache import fingerprint
from whyword.probe.function import Probe
from whyword.specs import ADDED_LATER, Between

Quadrature = Literal["gauss", "trapezoid"]
Steps = Annotated[int, Between(1, 10_000)]

_AUTO_STEPS = (16, 32, 64, 128, 256, 512)
_USUAL_AUTO_STEPS = 60  # over all its rounds, for a sentence
_TRACED_AT_ONCE = 16  # each point has a gradient of its own, which takes memory


class IntegratedGradients(BaselineMethod):
    """Gradients averaged along the line from a baseline to the text (Sundararajan et al. 2017)."""

    steps: Steps | Auto = "auto"
    rule: Quadrature = "gauss"
    baseline: Baseline | Auto = "auto"
    specials: Specials = "keep"
    output: Output = "log_odds"
    trace: Annotated[int, Between(0, 1000)] = field(default=0, metadata=ADDED_LATER)

    requirements = GRADIENTS
    cost = Passes(1, 1, "steps", 2, "auto doubles the steps from 16 to at most 512, and `trace` adds its own")

    def _repeats(self, units: float) -> float:
        points = _USUAL_AUTO_STEPS if self.steps == "auto" else self.steps + (self.rule == "trapezoid")
        return points + self.trace + bool(self.trace)

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        start = yield from baseline_embeddings(probe, self.baseline, self.specials)
        at_text = yield from probe.value(self.output)
        at_start = yield from probe.value(self.output, start)
        for steps in _AUTO_STEPS if self.steps == "auto" else (self.steps,):
            scores = yield from self._integrate(probe, start, steps)
            gap = completeness_gap(float(scores.sum()), at_text, at_start)
            if gap < ACCEPTABLE_GAP:
                break
        extra = {"trace": (yield from self._traced(probe, start))} if self.trace else {}
        return Scores(scores, gap, extra=extra)

    def _traced(self, probe: Probe, start: Tensor) -> Requests[dict[str, list[float]]]:
        """Returns the output and the sum of the absolute gradients at even steps from baseline to text."""
        objective, direction = probe.objective(self.output), probe.embeddings - start
        outputs, sizes = list[float](), list[float]()
        for positions in torch.linspace(0, 1, self.trace + 1, dtype=torch.float64).split(_TRACED_AT_ONCE):
            points = start + positions.to(start)[:, None, None] * direction
            logits, gradients = yield from probe.differentiate(
                points.__getitem__, np.eye(len(points)), objective
            )
            outputs += objective(logits).tolist()
            sizes += gradients.abs().sum(dim=(1, 2)).tolist()
        return {"output": outputs, "gradient": sizes}

    def _integrate(self, probe: Probe, start: Tensor, steps: int) -> Requests[Tensor]:
        direction = probe.embeddings - start
        nodes, weights = quadrature(self.rule, steps)
        positions = torch.from_numpy(nodes).to(start)[:, None, None]
        line = fingerprint(start), self.rule
        parts: dict[Hashable, Indices] = {(line, n): rows for n, rows in _nested(self.rule, steps).items()}
        total = yield from probe.shared_gradient(
            lambda rows: start + positions[rows] * direction, weights * steps, parts, self.output
        )
        return (total * direction).sum(dim=-1) / steps


def _nested(rule: Quadrature, steps: int) -> dict[int, Indices]:
    """Groups the points by the coarsest grid that has them, so that runs with fewer steps share passes."""
    grids = np.full(steps, steps) if rule == "gauss" else steps // np.gcd(np.arange(steps + 1), steps)
    return {grid: np.flatnonzero(grids == grid) for grid in np.unique(grids).tolist()}


def quadrature(rule: Quadrature, steps: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Returns positions in [0, 1] and their weights: `steps` for Gauss, one more for the trapezoid."""
    if rule == "gauss":
        nodes, weights = roots_legendre(steps)
        return (nodes + 1) / 2, weights / 2
    weights = np.full(steps + 1, 1 / steps)
    weights[[0, -1]] /= 2
    return np.linspace(0, 1, steps + 1), weights
