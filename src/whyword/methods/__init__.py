"""The attribution methods, by the names that specs use."""

from collections.abc import Callable
from functools import partial
from inspect import isgenerator
from typing import Any

import torch
from numpy.random import Generator

from whyword import specs
from whyword.errors import InputError
from whyword.methods import attention, chance, gates, gradients, integrated, perturbation, relevance, tested
from whyword.methods.base import Method, Scores
from whyword.model.requests import Requests
from whyword.probe.function import Probe
from whyword.records.method_specs import name_of

METHODS: dict[str, type[Method]] = {
    "tested": tested.Tested,
    "gates": gates.Gates,
    "random": chance.Random,
    "gradient": gradients.Gradient,
    "gradient_x_input": gradients.GradientXInput,
    "smoothgrad": gradients.SmoothGrad,
    "smoothgrad_x_input": gradients.SmoothGradXInput,
    "integrated_gradients": integrated.IntegratedGradients,
    "discretized_integrated_gradients": integrated.DiscretizedIntegratedGradients,
    "kernel_shap": perturbation.KernelShap,
    "shapley": perturbation.Shapley,
    "lime": perturbation.Lime,
    "occlusion": perturbation.Occlusion,
    "contextcite": perturbation.ContextCite,
    "attention": attention.Attention,
    "attention_x_gradient": attention.AttentionXGradient,
    "attention_norm": attention.AttentionNorm,
    "rollout": attention.Rollout,
    "attention_flow": attention.AttentionFlow,
    "chefer": attention.Chefer,
    "generic_attention": attention.GenericAttention,
    "lrp": relevance.Lrp,
    "attnlrp": relevance.AttnLrp,
    "cplrp": relevance.CpLrp,
    "masked_lrp": relevance.MaskedLrp,
    "deeplift": relevance.DeepLift,
    "deepshap": relevance.DeepShap,
}

UserMethod = Callable[[Any, Generator], Any]


class _CallableMethod(Method):
    """A user's callable, which returns a score for each token, at once or as a generator of requests."""

    function: UserMethod

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        result = self.function(probe, rng)
        if isgenerator(result):
            result = yield from result
        try:
            return Scores(torch.as_tensor(result, dtype=None if torch.is_tensor(result) else torch.float64))
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"A method must return a number for each token, not {result!r:.60}.") from error


resolve = partial(specs.resolve, registry=METHODS, kind="method", wrap=_CallableMethod)
spec_of = partial(specs.spec_of, registry=METHODS)


def stream_of(method: Method) -> str:
    """Returns the name that seeds the method. Methods with the same one can share their random samples."""
    return method.stream or name_of(spec_of(method))
