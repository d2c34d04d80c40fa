"""Gradients at the word embeddings, plain and smoothed."""

from collections.abc import Hashable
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

Reduce = Literal["l2", "l1", "mean"]
Noise = Annotated[float, Between(0, 10)]

_ROUND_NUMBERS = 10, 20, 50, 100, 200, 500, 1000


class Gradient(Method):
    """The size of the gradient at each word embedding (Simonyan et al. 2014)."""

    reduce: Reduce = "l2"
    output: Output = "log_odds"

    requirements = GRADIENTS
    cost = Passes(1, 1)
    one_pass = True

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        gradient = yield from probe.gradient(self.output)
        return Scores(_reduced(probe, gradient, self.reduce))


class GradientXInput(Method):
    """The gradient times the word embedding (Shrikumar et al. 2016)."""

    output: Output = "log_odds"

    requirements = GRADIENTS
    cost = Passes(1, 1)
    one_pass = True

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        gradient = yield from probe.gradient(self.output)
        return Scores(times_input(probe, gradient))


class GradientTrial(Gradient):
    """Fails on a model whose gradient is cut off, as by `no_grad` or an integer layer in its `forward`."""

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        gradient = yield from probe.gradient("logit")
        if not gradient.any():
            raise UnsupportedError("no gradient reaches its embeddings")
        return Scores(gradient.norm(dim=-1))


class SmoothGrad(Method):
    """The size of the gradient averaged over noisy copies of the text (Smilkov et al. 2017)."""

    samples: Samples = 50
    noise: Noise = 0.05
    reduce: Reduce = "l2"
    output: Output = "log_odds"

    requirements = GRADIENTS
    cost = Passes(1, 1, per="samples")
    stream = "smoothgrad"

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        gradient = yield from _smoothed_gradient(probe, rng, self.samples, self.noise, self.output)
        return Scores(_reduced(probe, gradient, self.reduce))


class SmoothGradXInput(Method):
    """The gradient averaged over noisy copies, times the clean embedding (Smilkov et al. 2017)."""

    samples: Samples = 50
    noise: Noise = 0.05
    output: Output = "log_odds"

    requirements = GRADIENTS
    cost = Passes(1, 1, per="samples")
    stream = "smoothgrad"

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        gradient = yield from _smoothed_gradient(probe, rng, self.samples, self.noise, self.output)
        return Scores((gradient * probe.embeddings).sum(dim=-1))


def times_input(probe: Probe, gradient: Tensor) -> Tensor:
    if torch.cosine_similarity(gradient, probe.embeddings, dim=-1, eps=1e-30).abs().max() < 3e-4:
        probe.warn(
            "These scores are noise: the output does not change with the length of an embedding, as in "
            "models that normalise it before adding a position. Use another method."
        )
    return (gradient * probe.embeddings).sum(dim=-1)


def _smoothed_gradient(
    probe: Probe, rng: Generator, samples: int, noise: float, output: Output
) -> Requests[Tensor]:
    clean = probe.embeddings
    sigma = noise * (clean.max() - clean.min())
    key = int(rng.integers(2**63))

    def noisy(rows: Indices) -> Tensor:
        # A generator for each sample, so that its noise depends neither on the batch nor on the device.
        draws = [np.random.default_rng([key, row]).standard_normal(clean.shape, np.float32) for row in rows]
        return clean + sigma * torch.from_numpy(np.stack(draws)).to(clean)

    # A smaller budget draws the first samples of a larger one, so they share the sums up to round numbers.
    edges = [0, *(edge for edge in _ROUND_NUMBERS if edge < samples), samples]
    parts: dict[Hashable, Indices] = {(key, noise, *ends): np.arange(*ends) for ends in pairwise(edges)}
    return (yield from probe.shared_gradient(noisy, np.ones(samples), parts, output)) / samples


def _reduced(probe: Probe, gradient: Tensor, reduce: Reduce) -> Tensor:
    if reduce == "mean":
        probe.warn(
            "reduce=mean is rounding noise where a LayerNorm follows the embeddings, as in BERT, because "
            "each token's gradient then sums to zero. Use it only to reproduce published results."
        )
        return gradient.mean(dim=-1)
    # In float64, because the squares of a saturated probability's gradient underflow.
    size: Tensor = gradient.cpu().double().norm(p=2 if reduce == "l2" else 1, dim=-1)
    return size
