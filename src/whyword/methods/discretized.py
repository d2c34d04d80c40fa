"""Gradients integrated along a path that stays near real word embeddings."""

from typing import Annotated

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from whyword.methods.base import ACCEPTABLE_GAP, GRADIENTS, Auto, Passes, Scores, completeness_gap
from whyword.methods.baselines import Baseline, BaselineMethod, baseline_embeddings
from whyword.methods.integrated import quadrature
from whyword.model.head import Output
from whyword.model.network.autograd import Slope
from whyword.model.requests import Indices, Requests
from whyword.probe.function import Probe
from whyword.specs import Between

_AUTO_POINTS = (1, 2, 4, 8, 16)
_NUMBERS_AT_ONCE = 2**23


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
        at_text = yield from probe.value(self.output)
        at_start = yield from probe.value(self.output, start)
        path = greedy_path(probe.embedding_table, probe.embeddings, start, self.steps, self.neighbours)
        for points in _AUTO_POINTS if self.points == "auto" else (self.points,):
            scores = yield from self._integrate(probe, path, points)
            gap = completeness_gap(float(scores.sum()), at_text, at_start)
            if gap < ACCEPTABLE_GAP:
                break
        return Scores(scores, gap)

    def _integrate(self, probe: Probe, path: Tensor, points: int) -> Requests[Tensor]:
        nodes, weights = quadrature("gauss", points)
        positions = torch.from_numpy(nodes).to(path)[:, None, None]

        def stretch(rows: Indices) -> Tensor:
            return path[rows // points + 1] - path[rows // points]

        _, scores = yield from probe.run(
            Slope(),
            probe.objective(self.output),
            lambda rows: path[rows // points] + positions[rows % points] * stretch(rows),
            np.tile(weights, len(path) - 1),
            directions=stretch,
        )
        return scores


def greedy_path(table: Tensor, text: Tensor, baseline: Tensor, steps: int, neighbours: int) -> Tensor:
    """Returns a path (steps + 2, tokens, width) from baseline to text, monotone in every coordinate."""
    neighbours = min(neighbours, len(table))
    lengths = table.norm(dim=-1).square()
    size = max(1, _NUMBERS_AT_ONCE // max(len(table), neighbours * table.shape[1]))
    parts = [
        _walk(table, lengths, own, goal, steps, neighbours)
        for own, goal in zip(text.split(size), baseline.split(size), strict=True)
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
