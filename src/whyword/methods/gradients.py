"""Gradients at the word embeddings, plain and smoothed."""

from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from whyword.errors import UnsupportedError
from whyword.methods.base import GRADIENTS, Method, Passes, Samples, Scores
from whyword.model.head import Output
from whyword.model.requests import Indices, Requests
from whyword.probe.function import Probe
from whyword.specs import Between

_ROUND_NUMBERS = 10, 20, 50, 100, 200, 500, 1000


class _GradientMethod(Method):
    requirements = GRADIENTS
    cost = Passes(1, 1)
    one_pass = predicts = True

    def _gradient(self, probe: Probe, rng: Generator, output: Output) -> Requests[Tensor]:
        return probe.gradient(output)


class Gradient(_GradientMethod):
    """The size of the gradient at each word embedding (Simonyan et al. 2014)."""

    reduce: Literal["l2", "l1", "mean"] = "l2"
    output: Output = "log_odds"

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        gradient = yield from self._gradient(probe, rng, self.output)
        if self.reduce == "mean":
            probe.warn(
                "reduce=mean is rounding noise where a LayerNorm follows the embeddings, as in BERT, because "
                "each token's gradient then sums to zero. Use it only to reproduce published results."
            )
            return Scores(gradient.mean(dim=-1))
        # In float64, because the squares of a saturated probability's gradient underflow.
        return Scores(gradient.cpu().double().norm(p=2 if self.reduce == "l2" else 1, dim=-1))


class GradientXInput(_GradientMethod):
    """The gradient times the word embedding (Shrikumar et al. 2016)."""

    output: Output = "log_odds"

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        return Scores(times_input(probe, (yield from probe.gradient(self.output))))


class GradientTrial(_GradientMethod):
    """Fails on a model whose gradient is cut off, as by `no_grad` or an integer layer in its `forward`."""

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        gradient = yield from probe.gradient("logit")
        if not gradient.any():
            raise UnsupportedError("no gradient reaches its embeddings")
        return Scores(gradient.norm(dim=-1))


class _Smoothed(_GradientMethod):
    samples: Samples = 50
    noise: Annotated[float, Between(0, 10)] = 0.05

    cost = Passes(1, 1, per="samples")
    one_pass = predicts = False
    stream = "smoothgrad"

    def _gradient(self, probe: Probe, rng: Generator, output: Output) -> Requests[Tensor]:
        clean, key = probe.embeddings, int(rng.integers(2**63))
        sigma = self.noise * (clean.max() - clean.min())

        def noisy(rows: Indices) -> Tensor:
            # A generator for each sample, so that its noise depends neither on the batch nor on the device.
            draws = [
                np.random.default_rng([key, row]).standard_normal(clean.shape, np.float32) for row in rows
            ]
            return clean + sigma * torch.from_numpy(np.stack(draws)).to(clean)

        # A smaller budget draws the first samples of a larger one, so both share sums up to round numbers.
        edges = [0, *(edge for edge in _ROUND_NUMBERS if edge < self.samples), self.samples]
        parts = {(key, self.noise, *ends): np.arange(*ends) for ends in pairwise(edges)}
        return (yield from probe.shared_gradient(noisy, np.ones(self.samples), parts, output)) / self.samples


class SmoothGrad(Gradient, _Smoothed):
    """The size of the gradient averaged over noisy copies of the text (Smilkov et al. 2017)."""


class SmoothGradXInput(_Smoothed):
    """The gradient averaged over noisy copies, times the clean embedding (Smilkov et al. 2017)."""

    output: Output = "log_odds"

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        return Scores(((yield from self._gradient(probe, rng, self.output)) * probe.embeddings).sum(dim=-1))


def times_input(probe: Probe, gradient: Tensor) -> Tensor:
    if torch.cosine_similarity(gradient, probe.embeddings, dim=-1, eps=1e-30).abs().max() < 3e-4:
        probe.warn(
            "These scores are noise: the output does not change with the length of an embedding, as in "
            "models that normalise it before adding a position. Use another method."
        )
    return (gradient * probe.embeddings).sum(dim=-1)
