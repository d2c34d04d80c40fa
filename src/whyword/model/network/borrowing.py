"""Context managers that change the user's model or torch's modes for a pass, and always restore them."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from whyword.errors import InputError
from whyword.model.requests import Batch

# Two threads that borrowed one model at once would each restore the other's changes.
_BORROWING = threading.RLock()


@contextmanager
def plain_torch() -> Iterator[None]:
    """Undoes a caller's `no_grad`, `inference_mode`, `autocast` and default device."""
    with torch.inference_mode(False), torch.enable_grad(), ExitStack() as stack:
        if torch.get_default_device().type != "cpu":
            stack.enter_context(torch.device("cpu"))
        for device in ("cpu", "cuda", "mps"):
            if torch.is_autocast_enabled(device):
                stack.enter_context(torch.autocast(device, enabled=False))
        yield


@contextmanager
def temporarily(owners: Iterable[object], name: str, value: object) -> Iterator[None]:
    """Sets an attribute of each of the owners inside the block."""
    before = [(owner, getattr(owner, name, None)) for owner in owners]
    try:
        for owner, _ in before:
            setattr(owner, name, value)
        yield
    finally:
        for owner, old in before:
            setattr(owner, name, old)


@contextmanager
def frozen(model: nn.Module) -> Iterator[None]:
    """Puts the model in evaluation mode, and turns off the gradients of its weights."""
    modules = list(model.modules())
    with (
        _BORROWING,
        torch.random.fork_rng(devices=[]),
        _keeping_sparse_attention(model),
        # These are the positions that a multimodal model keeps from its last `generate`.
        temporarily((module for module in modules if "rope_deltas" in vars(module)), "rope_deltas", None),
        temporarily((module for module in modules if module.training), "training", False),
        temporarily((p for p in model.parameters() if p.requires_grad), "requires_grad", False),
    ):
        yield


def sparse_attention(model: nn.Module) -> list[nn.Module]:
    """Returns BigBird's modules that switch to full attention, for good, when they meet a short row."""
    if not str(getattr(getattr(model, "config", None), "model_type", "")).startswith(("big_bird", "bigbird")):
        return []
    return [module for module in model.modules() if getattr(module, "attention_type", "") == "block_sparse"]


@contextmanager
def _keeping_sparse_attention(model: nn.Module) -> Iterator[None]:
    with ExitStack() as stack:
        if modules := sparse_attention(model):  # they also seed numpy's global generator
            stack.callback(np.random.set_state, np.random.get_state())
        for module in modules:
            stack.callback(module._modules.update, dict(module._modules))
            stack.callback(setattr, module, "attention_type", "block_sparse")
        yield


def replacing_output(module: nn.Module, change: Callable[[Any], Any]) -> AbstractContextManager[object]:
    """Changes what the module returns inside the block, in this thread only."""
    thread = threading.get_ident()
    return module.register_forward_hook(
        lambda _module, _inputs, output: change(output) if threading.get_ident() == thread else None
    )


def replacing_input(module: nn.Module, change: Callable[[Any], Any]) -> AbstractContextManager[object]:
    """Changes the module's only argument inside the block, in this thread only."""
    thread = threading.get_ident()
    return module.register_forward_pre_hook(
        lambda _module, inputs: change(*inputs) if threading.get_ident() == thread else None
    )


def eager_attention(model: nn.Module) -> AbstractContextManager[None]:
    """Makes attention show its softmax. The public setter would change sub-configs permanently."""
    name = "_attn_implementation_internal"
    configs = {id(c): c for m in model.modules() if hasattr(c := getattr(m, "config", None), name)}
    return temporarily(configs.values(), name, "eager")


def precise(values: Tensor) -> Tensor:
    """Returns half-precision values in float32, and others as they are."""
    return values.to(torch.promote_types(values.dtype, torch.float32))


def keeping_precision(function: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """Returns a torch call's keywords, without the one that makes a float64 softmax run in float32.

    The cast would turn a float64 mask into minus infinity, and the attention of padding into NaN.
    """
    is_cast = getattr(function, "__name__", "") == "softmax" and args and kwargs.get("dtype")
    return kwargs | {"dtype": None} if is_cast and args[0].dtype == torch.float64 else kwargs


def text_embeddings(model: Any) -> Any:
    """Returns the module that embeds the user's text. An encoder-decoder has one for each of its halves."""
    has_two_stacks = getattr(model.config, "is_encoder_decoder", False)
    if has_two_stacks or "shared" in model._modules:  # T5's encoder alone never calls that table either
        return model.base_model.get_encoder().get_input_embeddings()
    return model.get_input_embeddings()


@contextmanager
def swapped(model: Any, batch: Batch) -> Iterator[None]:
    """Makes the model's embedding layer return the batch's embeddings.

    Passing `inputs_embeds` would not do the same: models read positions and the pooled token from the ids.
    """
    calls = 0
    rows, length = batch.ids.shape
    has_two_stacks = getattr(model.config, "is_encoder_decoder", False)

    def swap(original: Tensor) -> Tensor:
        nonlocal calls
        calls += 1
        if calls > 1 and has_two_stacks and original.shape[1] < length:
            return original  # the decoder reads an answer
        time_first = model.config.model_type == "xlnet"
        original = (original.transpose(0, 1) if time_first else original).detach()
        if original.ndim != 3 or len(original) != rows or original.shape[1] < length:
            raise _not_embedded_once(model)
        embeddings = batch.embeddings.to(original)
        if calls > 1:  # a classifier's decoder reads a start token, and then the text again
            embeddings = torch.cat([original[:, :1], embeddings[:, :-1]], dim=1)
        if batch.mask is not None:
            embeddings = torch.where(batch.mask[..., None], embeddings, original[:, :length])
        # A copy, as some models add to it in place, with any padding that the model added itself.
        embeddings = torch.cat([embeddings, original[:, length:]], dim=1)
        return embeddings.transpose(0, 1).contiguous() if time_first else embeddings

    tables = {text_embeddings(model)}
    if has_two_stacks:
        tables.add(model.base_model.get_decoder().get_input_embeddings())
    with frozen(model), ExitStack() as stack:
        for table in tables:
            stack.enter_context(replacing_output(table, swap))
        yield
    if calls != 1 + has_two_stacks:
        raise _not_embedded_once(model)


def _not_embedded_once(model: object) -> InputError:
    return InputError(
        f"{type(model).__name__} is not supported: it does not look up each token once in its input "
        "embeddings. Pass a function that calls the model instead."
    )
