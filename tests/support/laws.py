"""What the tests of laws share: a cheap spec of every method, and the state that none may change."""

import copy
import random
from unittest.mock import patch

import numpy as np
import torch

from whyword.methods import baselines

SPECS = [
    "tested",
    "gates",
    "random",
    "gradient",
    "gradient_x_input",
    "smoothgrad:samples=3",
    "smoothgrad_x_input:samples=3",
    "integrated_gradients:steps=4",
    "integrated_gradients:steps=auto,rule=trapezoid,baseline=mean,specials=replace,output=probability",
    "integrated_gradients:steps=4,baseline=neutral",
    "kernel_shap:samples=24,players=token",
    "shapley:samples=24",
    "shapley:samples=24,baseline=delete",
    "occlusion",
    "lime:samples=24",
    "contextcite:samples=24,alpha=0.0001",
    "discretized_integrated_gradients:steps=2,points=1,neighbours=5",
    *("attention", "attention_x_gradient", "attention_norm", "rollout", "attention_flow"),
    *("chefer", "generic_attention", "lrp", "attnlrp", "cplrp", "deeplift", "deepshap:samples=2"),
    "masked_lrp:passes=3",
]
# One method for each way of running a model. The others ask for the same passes, and differ in their sums.
EACH_KIND_OF_PASS = [
    *("gates", "gradient_x_input", "integrated_gradients:steps=4"),
    *("occlusion", "shapley:samples=24,baseline=delete", "attention_norm", "generic_attention"),
    *("chefer", "lrp", "attnlrp", "cplrp", "deeplift"),
]
REFUSED = [("chefer", architecture) for architecture in ("deberta-v2", "modernbert", "llama")]

# A random model is seldom undecided, so the search for a neutral baseline would take all of its steps.
short_search = patch.object(baselines, "_NEUTRAL_STEPS", 8)


def numpy_state():
    """A draw moves only the position, until the keys are used up."""
    _, keys, *position_and_spare_normal = np.random.get_state()
    return keys.tolist(), position_and_spare_normal


def _bytes(tensor):
    return tensor.dtype, tensor.shape, tensor.contiguous().flatten().view(torch.uint8).numpy().tobytes()


def state(model, tokens):
    modules = list(model.modules())
    return {
        "weights": {name: _bytes(tensor) for name, tensor in model.state_dict().items()},
        "flags": [(p.requires_grad, None if p.grad is None else _bytes(p.grad)) for p in model.parameters()],
        "modes": [module.training for module in modules],
        "hooks": [(len(m._forward_hooks), len(m._forward_pre_hooks), "forward" in vars(m)) for m in modules],
        "config": (copy.deepcopy(model.config.to_dict()), model.config._attn_implementation),
        "tokenizer": tokens.backend_tokenizer.to_str(),
        "random": (_bytes(torch.get_rng_state()), numpy_state(), random.getstate()),
        "torch": (torch.is_grad_enabled(), torch.overrides._get_current_function_mode_stack()),
    }
