"""Runs dense layers on oneDNN, which on an x86 CPU is up to twice as fast as torch's default kernels."""

import os
import platform
from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

# torch would keep its plans for the last 1,024 shapes of product, which takes half a gigabyte in a long job.
os.environ.setdefault("LRU_CACHE_CAPACITY", "16")

_HAS_ONEDNN = platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()
# With AVX2 alone, oneDNN is slower than the default on a transposed weight that is not packed.
_TRANSPOSES_QUICKLY = torch.backends.cpu.get_cpu_capability() == "AVX512"
LEAST_WEIGHTS = 100_000  # in a layer. A smaller product is over before the call of oneDNN has paid off.
USES_WORTH_PACKING = 64  # so a short command never waits for it
_MOST_PACKED = 2**30  # bytes, for both directions of all layers


def _on_onednn(weight: Tensor) -> bool:
    if not (_HAS_ONEDNN and torch.backends.mkldnn.enabled and weight.device.type == "cpu"):
        return False
    if weight.dtype == torch.bfloat16:
        return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
    return weight.dtype == torch.float32 and weight.numel() >= LEAST_WEIGHTS


def product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None, with_gelu: bool = False) -> Tensor:
    """Returns what `torch.nn.functional.linear` does, perhaps followed by GELU. It has no gradient."""
    if weight.is_mkldnn or (_on_onednn(weight) and (weight.is_contiguous() or _TRANSPOSES_QUICKLY)):
        after: tuple[Any, ...] = ("gelu", [], "none") if with_gelu else ("none", [], "")
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs.contiguous(), weight, bias, *after)
        return outputs
    outputs = nn.functional.linear(inputs, weight, None if bias is None else bias.to(weight.dtype))
    return nn.functional.gelu(outputs) if with_gelu else outputs


def multiplies_bfloat16_quickly(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type != "cpu" or any(
        on and "bf16" in name for name, on in torch.cpu.get_capabilities().items()
    )


class _Weight:
    """A weight (outputs, inputs) for one direction, which is packed once that has paid off.

    Packing copies it in the order in which oneDNN reads it. Otherwise each product does that by itself.
    """

    def __init__(self, plain: Tensor, dtype: torch.dtype, may_pack: bool) -> None:
        self._plain, self._dtype, self._may_pack = plain, dtype, may_pack
        self._ready: Tensor | None = None
        self._uses = 0 if dtype == plain.dtype else USES_WORTH_PACKING  # another type needs a copy anyway

    def __call__(self) -> Tensor:
        self._uses += 1
        if self._uses > USES_WORTH_PACKING:
            self.pack()
        return self._plain if self._ready is None else self._ready

    def pack(self) -> None:
        if self._ready is None:
            weight = self._plain.detach().to(self._dtype)
            packs = self._may_pack and _on_onednn(weight)
            self._ready = torch.ops.mkldnn._reorder_linear_weight(weight, None) if packs else weight

    def __reduce__(self) -> tuple[Any, ...]:
        return _Weight, (self._plain, self._dtype, self._may_pack)  # a packed copy cannot be copied again


class _Dense:
    def __init__(self, weight: Tensor, dtype: torch.dtype = torch.float32, may_pack: bool = False) -> None:
        self.dtype = dtype
        self.forward, self.backward = (_Weight(each, dtype, may_pack) for each in (weight, weight.T))

    def __call__(self, inputs: Tensor, bias: Tensor | None) -> Tensor:
        outputs: Tensor = _Product.apply(inputs.to(self.dtype), self, bias)  # type: ignore[no-untyped-call]
        return outputs


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, dense: _Dense, bias: Tensor | None) -> Tensor:
        context.dense = dense
        return product(inputs, dense.forward(), bias).detach()  # autograd lets no one change a view in place

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return product(gradient, context.dense.backward()), None, None


class Kernels(TorchFunctionMode):
    """Takes over a frozen float32 model's dense layers, inside a `with` block and in this thread only."""

    def __init__(self, stored: dict[Tensor, _Dense] | None = None) -> None:
        super().__init__()
        self._stored = stored or {}

    @classmethod
    def of(cls, model: nn.Module, is_private: bool, in_bfloat16: bool) -> Self | None:
        """Returns None if no layer would gain.

        Only a private model, which whyword has loaded itself, gets copies of its weights. A user's live model
        may be trained between two calls, in ways that leave no trace but in the weights themselves.
        """
        if any(module._compiled_call_impl for module in model.modules()):
            return None
        if not in_bfloat16 and not any(map(_on_onednn, _weights_in(model).values())):
            return None
        # The layers are in lists. What lies outside them, such as the head, stays in float32.
        stacks = [module for module in model.modules() if isinstance(module, nn.ModuleList) and is_private]
        weights = _weights_in(nn.ModuleList(stacks))
        dtype = torch.bfloat16 if in_bfloat16 else torch.float32
        may_pack = 2 * dtype.itemsize * sum(map(torch.numel, weights)) <= _MOST_PACKED
        return cls({key: _Dense(weight, dtype, may_pack) for key, weight in weights.items()})

    def pack(self) -> None:
        """Packs every weight now, and not only once it has been used often."""
        for dense in self._stored.values():
            dense.forward.pack()
            dense.backward.pack()

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        is_conv1d = func is torch.addmm  # GPT-2's layers hold their weights transposed
        if (is_conv1d or func is nn.functional.linear) and not kwargs:
            inputs, weight = args[is_conv1d:][:2]
            bias = args[0] if is_conv1d else (*args, None)[2]
            if dense := self._dense(inputs, weight, bias, is_conv1d):
                return dense(inputs, bias).to(inputs.dtype)
        return func(*args, **(kwargs or {}))

    def feed_forward(self, up: nn.Linear, activation: nn.Module, down: nn.Linear, inputs: Tensor) -> Tensor:
        """Runs two layers with an activation between them, whose wide input never leaves their precision."""
        first, second = (self._dense(inputs, each.weight, each.bias) for each in (up, down))
        if not (first and second):
            return plain_feed_forward(up, activation, down, inputs)
        with torch._C.DisableTorchFunction():
            if type(activation).__name__ == "GELUActivation" and not inputs.requires_grad:
                wide = product(inputs.to(first.dtype), first.forward(), up.bias, with_gelu=True)
            else:
                wide = activation(first(inputs, up.bias))
            return second(wide, down.bias).to(inputs.dtype)

    def _dense(self, inputs: Tensor, weight: Tensor, bias: Any, is_conv1d: bool = False) -> _Dense | None:
        is_plain = (
            type(weight) is nn.Parameter
            and weight.ndim == 2
            and inputs.dtype == torch.float32
            and inputs.layout == torch.strided
            and (bias is None or (bias.shape == (weight.shape[is_conv1d],) and not bias.requires_grad))
            and not torch.is_autocast_enabled("cpu")
        )
        if not is_plain:
            return None
        if weight in self._stored:
            return self._stored[weight]
        return _Dense(weight.T if is_conv1d else weight) if _on_onednn(weight) else None


def plain_feed_forward(up: nn.Linear, activation: nn.Module, down: nn.Linear, inputs: Tensor) -> Tensor:
    outputs: Tensor = down(activation(up(inputs)))
    return outputs


def _weights_in(model: nn.Module) -> dict[Tensor, Tensor]:
    """Returns each dense layer's weight as (outputs, inputs), by the parameter that holds it."""
    linear: list[Any] = [each.weight for each in model.modules() if type(each) is nn.Linear]
    transposed: list[Any] = [each.weight for each in model.modules() if _is_conv1d(each)]
    return {weight: weight.data for weight in linear} | {weight: weight.data.T for weight in transposed}


def _is_conv1d(module: nn.Module) -> bool:
    return (type(module).__module__, type(module).__name__) == ("transformers.pytorch_utils", "Conv1D")
