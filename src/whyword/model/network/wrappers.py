"""Makes a user's own module look like a transformers model, and calls any model as its `forward` allows."""

import inspect
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig, PreTrainedModel

from whyword.errors import InputError
from whyword.model.network.borrowing import text_embeddings


class Wrapped(nn.Module):
    """Gives a module the config and the embeddings of the transformers model inside it, if it has one."""

    def __init__(self, wrapped: nn.Module, embeddings: nn.Module) -> None:
        super().__init__()
        self.wrapped, self.training = wrapped, False
        inner: Any = inner_model(wrapped)
        self.config = PreTrainedConfig() if inner is None else inner.config
        # Past `__setattr__`, which would list their weights a second time.
        vars(self).update(base_model=wrapped if inner is None else inner.base_model, _embeddings=embeddings)

    @property
    def dtype(self) -> torch.dtype:
        return next((each.dtype for each in self.parameters() if each.is_floating_point()), torch.float32)

    def get_input_embeddings(self) -> Any:
        return self._embeddings

    def forward(self, **inputs: Tensor) -> Any:
        return called(self.wrapped, inputs)


def inner_model(module: nn.Module) -> PreTrainedModel | None:
    return next((each for each in module.modules() if isinstance(each, PreTrainedModel)), None)


def word_embeddings(module: nn.Module, vocabulary_size: int) -> nn.Module | None:
    """Returns the module's table of word embeddings, or None if it has none."""
    if (inner := inner_model(module)) is not None:
        table: nn.Module = text_embeddings(inner)
        return table
    tables = (each for each in module.modules() if isinstance(each, nn.Embedding))
    return next((table for table in tables if table.num_embeddings >= vocabulary_size), None)


def unwrapped(model: Any) -> Any:
    """Returns the model inside the wrappers of `torch.compile` and data parallelism."""
    if isinstance(model, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return unwrapped(model.module)
    return unwrapped(model._orig_mod) if "_orig_mod" in getattr(model, "_modules", ()) else model


def called(model: nn.Module, inputs: Mapping[str, Any]) -> Any:
    """Calls a model with those inputs that it takes. The first parameter gets the ids, whatever its name."""
    parameters = inspect.signature(model.forward).parameters.values()
    named = [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    taken = {name: value for name, value in inputs.items() if name in named or takes_any}
    # A padding mask has the opposite meaning.
    mask = next((name for name in named[1:] if "mask" in name and "pad" not in name), None)
    if "attention_mask" not in named and mask:
        taken[mask] = taken.pop("attention_mask", inputs["attention_mask"])
    if not named or "input_ids" in named:
        return model(**taken)
    return model(taken.pop("input_ids", inputs["input_ids"]), **taken)


def logits_of(output: Any) -> Tensor:
    """Returns the logits from a model's result: a tensor, a tuple that starts with them, or a record."""
    if isinstance(output, tuple | list):
        output = next((each for each in output if each is not None), None)  # a loss may come first
    logits = output.get("logits") if isinstance(output, Mapping) else getattr(output, "logits", output)
    if not isinstance(logits, Tensor):
        raise InputError(
            f"The model returns a {type(output).__name__} without logits. Return them from its `forward`."
        )
    return logits
