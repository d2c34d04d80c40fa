"""Hands each operation of a forward pass to a set of rules, and restores the model afterwards."""

import operator
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from whyword.errors import UnsupportedError
from whyword.model.network.borrowing import eager_attention, keeping_precision
from whyword.rules.backward import Rules
from whyword.rules.operations import Operation, dependent

Caller = Callable[..., Any]  # a torch function and its arguments -> its result

_MARK = "whyword"  # marks the autograd nodes that went through the rules


@contextmanager
def applied(rules: Rules, model: nn.Module, call: Caller = operator.call) -> Iterator[None]:
    """Applies the rules inside the block, in this thread only. The model's weights must be frozen."""
    mode = _Mode(rules, call)
    with ExitStack() as stack:
        stack.enter_context(torch.compiler.set_stance("force_eager"))
        stack.enter_context(eager_attention(model))
        for module in model.modules():
            # Some activations consist of several operations, but a rule must see each as one.
            if type(module).__module__ == "transformers.activations":
                stack.enter_context(module.register_forward_pre_hook(mode.enter_activation))
                stack.enter_context(module.register_forward_hook(mode.leave_activation, prepend=True))
        with mode:
            yield


class _Mode(TorchFunctionMode):
    def __init__(self, rules: Rules, call: Caller) -> None:
        super().__init__()
        self._rules, self._call = rules, call
        self._thread = threading.get_ident()
        self._depth = 0  # of nested activation modules

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        kwargs = keeping_precision(func, args, kwargs or {})
        inputs = [] if self._depth else list(dependent([*args, *kwargs.values()]))
        if not inputs:
            return func(*args, **kwargs)
        if func is nn.functional.normalize and kwargs.get("p") == 2:
            with self:  # written as an RMS norm is, which has rules
                return args[0] * args[0].square().sum(dim=kwargs["dim"], keepdim=True).rsqrt()
        name = getattr(func, "__name__", repr(func))
        _require_marked(inputs)
        if kwargs.get("inplace") or name == "__setitem__" or (name.endswith("_") and not name.endswith("__")):
            return self._in_place(name.strip("_"), func, args, kwargs)
        output = self._call(func, *args, **kwargs)
        if not (outputs := list(dependent(output))):
            return output
        operation = Operation(name.strip("_"), func, args, kwargs, outputs[0])
        if operation.kind != "move":
            result = self._rules(operation)
            output = result if isinstance(output, Tensor) else output
        return _marked(output)

    def _in_place(self, name: str, func: Callable[..., Any], args: tuple[Any, ...], kwargs: Any) -> Any:
        """Applies the rules to an in-place operation on a copy, then writes the result back."""
        target = args[0]
        if Operation(name, func, args, kwargs, target).kind == "move":
            output = func(*args, **kwargs)
            _marked(target)
            return output

        def on_a_copy(first: Tensor, *rest: Any, **keywords: Any) -> Any:
            return func(first.clone(), *rest, **keywords)

        args = (target.clone(), *args[1:])
        result = self._rules(Operation(name, on_a_copy, args, kwargs, on_a_copy(*args, **kwargs)))
        return _marked(target.copy_(result))

    def enter_activation(self, _module: nn.Module, _args: object) -> None:
        if threading.get_ident() == self._thread:
            self._depth += 1

    def leave_activation(self, module: nn.Module, args: tuple[Tensor, ...], output: Tensor) -> Tensor:
        if threading.get_ident() != self._thread:
            return output
        if self._depth == 1 and output.requires_grad:
            _require_marked(list(dependent(args)))
            operation = Operation(type(module).__name__, module.forward, args, {}, output, is_activation=True)
            output = _marked(self._rules(operation))
        self._depth -= 1
        return output


def _marked(output: Any) -> Any:
    for tensor in dependent(output):
        node: Any = tensor.grad_fn
        if node is not None:
            node.metadata[_MARK] = True
    return output


def _require_marked(inputs: list[Tensor]) -> None:
    """Refuses inputs that bypassed the rules, which would silently keep their ordinary gradient."""
    for tensor in inputs:
        node: Any = tensor.grad_fn
        if node is not None and _MARK not in node.metadata:
            raise UnsupportedError(
                f"it cannot see inside {node.name()!r}, a custom autograd function or scripted code"
            )
