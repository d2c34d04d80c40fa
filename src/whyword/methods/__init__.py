"""The attribution methods, by the names that specs use."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import isgenerator
from typing import Any

import torch
from numpy.random import Generator

from whyword import specs
from whyword.errors import InputError
from whyword.methods.attention import (
    Attention,
    AttentionFlow,
    AttentionNorm,
    AttentionXGradient,
    Chefer,
    GenericAttention,
    Rollout,
)
from whyword.methods.base import Method, Scores
from whyword.methods.chance import Random
from whyword.methods.discretized import DiscretizedIntegratedGradients
from whyword.methods.gradients import Gradient, GradientXInput, SmoothGrad, SmoothGradXInput
from whyword.methods.integrated import IntegratedGradients
from whyword.methods.masked import MaskedLrp
from whyword.methods.perturbation import KernelShap, Lime, Occlusion, Shapley
from whyword.methods.relevance import AttnLrp, CpLrp, DeepLift, DeepShap, Lrp
from whyword.model.requests import Requests
from whyword.probe.function import Probe

METHODS: dict[str, type[Method]] = {
    "random": Random,
    "gradient": Gradient,
    "gradient_x_input": GradientXInput,
    "smoothgrad": SmoothGrad,
    "smoothgrad_x_input": SmoothGradXInput,
    "integrated_gradients": IntegratedGradients,
    "discretized_integrated_gradients": DiscretizedIntegratedGradients,
    "kernel_shap": KernelShap,
    "shapley": Shapley,
    "lime": Lime,
    "occlusion": Occlusion,
    "attention": Attention,
    "attention_x_gradient": AttentionXGradient,
    "attention_norm": AttentionNorm,
    "rollout": Rollout,
    "attention_flow": AttentionFlow,
    "chefer": Chefer,
    "generic_attention": GenericAttention,
    "lrp": Lrp,
    "attnlrp": AttnLrp,
    "cplrp": CpLrp,
    "masked_lrp": MaskedLrp,
    "deeplift": DeepLift,
    "deepshap": DeepShap,
}
_NAMES = {cls: name for name, cls in METHODS.items()}

UserMethod = Callable[[Any, Generator], Any]


@dataclass(frozen=True)
class _Custom(Method):
    """A user's callable, which returns a score for each token, at once or as a generator of requests."""

    function: UserMethod

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        result = self.function(probe, rng)
        if isgenerator(result):
            result = yield from result
        try:
            return Scores(torch.as_tensor(result, dtype=None if torch.is_tensor(result) else torch.float64))
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"A method must return one number for each token, not {result!r:.60}."
            ) from error


def resolve(method: str | UserMethod) -> Method:
    if isinstance(method, str):
        return specs.parse(method, METHODS, "method")
    if callable(method) and not isinstance(method, type):
        return _Custom(method)
    raise InputError(
        f"The method must be a spec such as 'shapley:samples=200' or a callable, not {method!r:.60}."
    )


def spec_of(method: Method) -> str:
    """Returns the spec with every setting. A user's method is named `module:Name`."""
    if not isinstance(method, _Custom):
        return specs.write(_NAMES[type(method)], method)
    return specs.of_callable(method.function)


def stream_of(method: Method) -> str:
    """Returns the name that seeds the method. Methods with the same one can share their random samples."""
    return method.stream or spec_of(method).partition(":")[0]
