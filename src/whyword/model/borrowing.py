"""Context managers that change the user's model or torch's modes for a pass, and always restore them."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from whyword.errors import InputError
from whyword.model.requests import Batch

# Two threads that borrowed one model at once would each restore the other's changes.
_BORROWING = threading.RLock()


@contextmanager
def plain_torch() -> Iterator[None]:
    """Undoes a caller's `no_grad`, `inference_mode` and `autocast`."""
    with torch.inference_mode(False), torch.enable_grad(), ExitStack() as stack:
        for device in ("cpu", "cuda", "mps"):
            if torch.is_autocast_enabled(device):
                stack.enter_context(torch.autocast(device, enabled=False))
        yield


@contextmanager
def frozen(model: nn.Module) -> Iterator[None]:
    """Puts the model in evaluation mode, and turns off the gradients of its weights."""
    with _BORROWING, torch.random.fork_rng(devices=[]):
        training = [module for module in model.modules() if module.training]
        trainable = [parameter for parameter in model.parameters() if parameter.requires_grad]
        try:
            for module in training:
                module.training = False
            for parameter in trainable:
                parameter.requires_grad_(False)
            yield
        finally:
            for module in training:
                module.training = True
            for parameter in trainable:
                parameter.requires_grad_(True)


@contextmanager
def eager_attention(model: nn.Module) -> Iterator[None]:
    """Makes attention show its softmax. The public setter would change sub-configs permanently."""
    name = "_attn_implementation_internal"
    configs = {id(c): c for m in model.modules() if hasattr(c := getattr(m, "config", None), name)}.values()
    before = [getattr(config, name) for config in configs]
    try:
        for config in configs:
            setattr(config, name, "eager")
        yield
    finally:
        for config, implementation in zip(configs, before, strict=True):
            setattr(config, name, implementation)


def keeping_precision(function: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """Returns a torch call's keywords, without the one that makes a float64 softmax run in float32.

    The cast would turn a float64 mask into minus infinity, and the attention of padding into NaN.
    """
    is_softmax = getattr(function, "__name__", "") == "softmax" and args
    return (
        kwargs | {"dtype": None}
        if is_softmax and kwargs.get("dtype") and args[0].dtype == torch.float64
        else kwargs
    )


@contextmanager
def swapped(model: Any, batch: Batch) -> Iterator[None]:
    """Makes the model's embedding layer return the batch's embeddings.

    Passing `inputs_embeds` would not do the same: models read positions and the pooled token from the ids.
    """
    thread, calls = threading.get_ident(), 0
    rows, length = batch.ids.shape

    def swap(_module: nn.Module, _inputs: object, original: Tensor) -> Tensor:
        nonlocal calls
        if threading.get_ident() != thread:
            return original
        calls += 1
        time_first = model.config.model_type == "xlnet"
        original = (original.transpose(0, 1) if time_first else original).detach()
        if original.ndim != 3 or len(original) != rows or original.shape[1] < length:
            raise _not_embedded_once(model)
        embeddings = batch.embeddings.to(original.dtype)
        if batch.mask is not None:
            embeddings = torch.where(batch.mask[..., None], embeddings, original[:, :length])
        # A copy, as some models add to it in place, with any padding that the model added itself.
        embeddings = torch.cat([embeddings, original[:, length:]], dim=1)
        return embeddings.transpose(0, 1).contiguous() if time_first else embeddings

    with frozen(model), model.get_input_embeddings().register_forward_hook(swap):
        yield
    if calls != 1:
        raise _not_embedded_once(model)


def _not_embedded_once(model: object) -> InputError:
    return InputError(
        f"{type(model).__name__} is not supported: it does not look up each token once in its input "
        "embeddings. Use a classifier of another architecture."
    )
