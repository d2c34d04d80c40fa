"""The backward passes that use plain autograd, with no altered rule."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from whyword.model.head import Objective
from whyword.model.requests import Batch, Network, Pass

_NODES, _WEIGHTS = map(torch.from_numpy, np.polynomial.legendre.leggauss(64))


def total(objective: Objective, logits: Tensor) -> Tensor:
    """Adds up the rows' objectives, in float64 because float32 loses the slope of a saturated softmax."""
    return objective(logits.cpu().double()).sum()


def mean_slope(objective: Objective, start: Tensor, end: Tensor) -> Tensor:
    """Returns the objective's mean gradient on the line between two sets of logits (rows, labels)."""
    points = torch.lerp(start, end, (_NODES[:, None, None] + 1) / 2).requires_grad_()
    (gradients,) = torch.autograd.grad(objective(points).sum(), points)
    return torch.einsum("p,prl->rl", _WEIGHTS / 2, gradients)


@dataclass(frozen=True)
class PlainGradient(Pass):
    """The objective's gradient at the embeddings, (rows, tokens, width)."""

    def __call__(self, network: Network, batch: Batch, objective: Objective) -> tuple[Tensor, ...]:
        logits = network(batch)
        return logits, *torch.autograd.grad(total(objective, logits), batch.embeddings)


@dataclass(frozen=True)
class GateSlope(Pass):
    """The objective's slope for the logarithm of each token's gate in the lower layers and in the last.

    The batch's direction holds those logarithms. It and the result are (rows, tokens, 2).
    """

    def __call__(self, network: Network, batch: Batch, objective: Objective) -> tuple[Tensor, ...]:
        assert batch.direction is not None
        log_gates = batch.direction.detach().requires_grad_()
        logits = network(replace(batch, embeddings=batch.embeddings.detach(), log_gates=log_gates))
        (slopes,) = torch.autograd.grad(total(objective, logits), log_gates)
        return logits, slopes.cpu().double()  # so the host waits once for the batch, not for each text


@dataclass(frozen=True)
class ByToken(Pass):
    """The log-probability of each of an answer's scored tokens, and 0 elsewhere, (rows, tokens)."""

    @property
    def backward(self) -> int:
        return 0

    @torch.no_grad()
    def __call__(self, network: Network, batch: Batch, objective: Objective) -> tuple[Tensor, ...]:
        each = network(replace(batch, is_by_token=True)).cpu().double()
        return each.sum(dim=1, keepdim=True), torch.nn.functional.pad(each, (batch.skipped, 0))


@dataclass(frozen=True)
class Slope(Pass):
    """Each token's part of the objective's slope in the batch's direction, (rows, tokens)."""

    gradient: Pass = PlainGradient()

    def __call__(self, network: Network, batch: Batch, objective: Objective) -> tuple[Tensor, ...]:
        assert batch.direction is not None
        logits, gradient = self.gradient(network, batch, objective)
        return logits, (gradient * batch.direction).sum(dim=-1)
