"""Gradients integrated along a path: a straight line, or one that stays near real word embeddings."""

from collections.abc import Callable, Sequence
from dataclasses import field, replace
from functools import partial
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
from whyword.model.network.autograd import PlainGradient, Slope
from whyword.model.requests import Indices, Requests
from whyword.probe.cache import fingerprint
from whyword.probe.function import Probe
from whyword.specs import ADDED_LATER, Between

Quadrature = Literal["gauss", "trapezoid"]
Steps = Annotated[int, Between(1, 10_000)]

_AUTO_STEPS = (16, 32, 64, 128, 256, 512)
_USUAL_AUTO_STEPS = 60  # over all its rounds, for a sentence
_TRACED_AT_ONCE = 16  # each point has a gradient of its own, which takes memory
_AUTO_POINTS = (1, 2, 4, 8, 16)  # on each stretch of a discretized path
_NUMBERS_AT_ONCE = 2**23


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
        counts = _AUTO_STEPS if self.steps == "auto" else (self.steps,)
        integrate = partial(self._integrate, probe, start)
        scores = yield from _refined(probe, self.output, start, counts, integrate)
        extra = {"trace": (yield from self._traced(probe, start))} if self.trace else {}
        return replace(scores, extra=extra)

    def _traced(self, probe: Probe, start: Tensor) -> Requests[dict[str, list[float]]]:
        """Returns the output and the sum of the absolute gradients at even steps from baseline to text."""
        objective, direction = probe.objective(self.output), probe.embeddings - start
        outputs, sizes = list[float](), list[float]()
        for positions in torch.linspace(0, 1, self.trace + 1, dtype=torch.float64).split(_TRACED_AT_ONCE):
            points = start + positions.to(start)[:, None, None] * direction
            logits, gradients = yield from probe.run(
                PlainGradient(), objective, points.__getitem__, np.eye(len(points))
            )
            outputs += objective(logits).tolist()
            sizes += gradients.abs().sum(dim=(1, 2)).tolist()
        return {"output": outputs, "gradient": sizes}

    def _integrate(self, probe: Probe, start: Tensor, steps: int) -> Requests[Tensor]:
        direction = probe.embeddings - start
        nodes, weights = quadrature(self.rule, steps)
        positions = torch.from_numpy(nodes).to(start)[:, None, None]
        line = fingerprint(start), self.rule
        parts = {(line, n): rows for n, rows in _nested(self.rule, steps).items()}
        total = yield from probe.shared_gradient(
            lambda rows: start + positions[rows] * direction, weights * steps, parts, self.output
        )
        return (total * direction).sum(dim=-1) / steps


class DiscretizedIntegratedGradients(BaselineMethod):
    """Gradients integrated along a monotone path near real embeddings (Sanyal and Ren 2021)."""

    steps: Annotated[int, Between(1, 300)] = 30
    points: Annotated[int, Between(1, 100)] | Auto = "auto"
    neighbours: Annotated[int, Between(1, 10_000)] = 500
    baseline: Baseline | Auto = "auto"
    output: Output = "log_odds"

    requirements = GRADIENTS
    cost = Passes(1, 1, "points", 2, "that is for each of `steps` + 1 stretches; auto is 1, doubled up to 16")

    def _repeats(self, units: float) -> float:
        return (self.steps + 1) * (1 if self.points == "auto" else self.points)

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        start = yield from baseline_embeddings(probe, self.baseline)
        path = greedy_path(probe.vocabulary.table, probe.embeddings, start, self.steps, self.neighbours)
        counts = _AUTO_POINTS if self.points == "auto" else (self.points,)
        return (yield from _refined(probe, self.output, start, counts, partial(self._integrate, probe, path)))

    def _integrate(self, probe: Probe, path: Tensor, points: int) -> Requests[Tensor]:
        nodes, weights = quadrature("gauss", points)
        positions = torch.from_numpy(nodes).to(path)[:, None, None]

        def stretch(rows: Indices) -> Tensor:
            return path[rows // points + 1] - path[rows // points]

        def along(rows: Indices) -> Tensor:
            return path[rows // points] + positions[rows % points] * stretch(rows)

        weights = np.tile(weights, len(path) - 1)
        return (yield from probe.run(Slope(), probe.objective(self.output), along, weights, stretch))[1]


def _refined(
    probe: Probe,
    output: Output,
    start: Tensor,
    counts: Sequence[int],
    integrate: Callable[[int], Requests[Tensor]],
) -> Requests[Scores]:
    """Integrates with each number of points in turn, until the scores add up to the change in the output."""
    at_text = yield from probe.value(output)
    at_start = yield from probe.value(output, start)
    for count in counts:
        scores = yield from integrate(count)
        if (gap := completeness_gap(float(scores.sum()), at_text, at_start)) < ACCEPTABLE_GAP:
            break
    return Scores(scores, gap)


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


def greedy_path(table: Tensor, text: Tensor, baseline: Tensor, steps: int, neighbours: int) -> Tensor:
    """Returns a path (steps + 2, tokens, width) from baseline to text, monotone in every coordinate."""
    neighbours = min(neighbours, len(table))
    lengths = table.norm(dim=-1).square()
    size = max(1, _NUMBERS_AT_ONCE // max(len(table), neighbours * table.shape[1]))
    parts = [
        _walk(table, lengths, some, goal, steps, neighbours)
        for some, goal in zip(text.split(size), baseline.split(size), strict=True)
    ]
    return torch.cat(parts, dim=1).flip(0)


def _walk(table: Tensor, lengths: Tensor, text: Tensor, goal: Tensor, steps: int, neighbours: int) -> Tensor:
    """Each step takes the unvisited neighbour of the last word that needs the least change to be monotone.

    The authors' code (github.com/INK-USC/DIG) searches differently in four ways. It does not count a word
    among its own neighbours. It never takes the baseline's token while another neighbour is unvisited, and
    it goes straight to the baseline once none is. It measures the change against the last word's embedding,
    not against the path's last point. Stored results depend on the search as it is here.
    """

    def nearest(vectors: Tensor, count: int) -> Tensor:
        return (lengths - 2 * vectors @ table.T).topk(count, largest=False).indices

    tokens = torch.arange(len(text), device=text.device)
    path, visited = [text], nearest(text, 1)  # visited: (tokens, steps so far)
    for _ in range(steps):
        here = path[-1][:, None]
        candidates = nearest(table[visited[:, -1]], neighbours)
        words = table[candidates]  # (tokens, neighbours, width)
        straight = here + (goal[:, None] - here) / steps
        monotone = words.where((words - here) * (words - goal[:, None]) <= 0, straight)
        old = (candidates[..., None] == visited[:, None]).any(dim=-1)
        best = (monotone - words).norm(dim=-1).masked_fill(old, torch.inf).argmin(dim=-1)
        path.append(torch.where(old.all(dim=-1, keepdim=True), straight[:, 0], monotone[tokens, best]))
        visited = torch.cat([visited, candidates[tokens, best, None]], dim=1)
    return torch.stack([*path, goal])
