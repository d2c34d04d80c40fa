"""Stops the model in the middle of a pass, so that a text that has changed does not hold up the next one."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import torch
from torch.nn.modules.module import register_module_forward_hook

from whyword.model.classifier import Classifier
from whyword.model.function_calls import FunctionCalls

Check = Callable[[], None]


class Interrupted(BaseException):
    """The work is no longer wanted. It is no `Exception`, or the engine would take it for a failed batch."""


def interruptible(classifier: Classifier, check: Check) -> AbstractContextManager[object]:
    """Calls `check` often while this thread runs the model. It raises `Interrupted` to stop the work."""
    if isinstance(classifier.engine, FunctionCalls):
        return _before_each_call(classifier.engine, check)
    return _after_each_module(check)


def _after_each_module(check: Check) -> AbstractContextManager[object]:
    """Checks on the way forward and on the way back, since a batch can take longer than a key press.

    The hook is global because a hook on one of the model's modules would turn the fast encoder off.
    """
    thread = threading.get_ident()

    def hook(_module: object, _inputs: object, output: object) -> None:
        if threading.get_ident() != thread:
            return
        check()
        with torch._C.DisableTorchFunction():  # a method's backward rules must see only the model's work
            if isinstance(output, torch.Tensor) and output.grad_fn is not None:
                output.grad_fn.register_prehook(lambda _gradients: check())

    return register_module_forward_hook(hook)


@contextmanager
def _before_each_call(engine: FunctionCalls, check: Check) -> Iterator[None]:
    """A call of the user's function always runs to its end."""
    function = engine.function

    def checked(texts: list[Any]) -> Any:
        check()
        return function(texts)

    engine.function = checked
    try:
        yield
    finally:
        engine.function = function
