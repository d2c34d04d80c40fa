"""`load`, which finds the task of a named, saved or live model and makes a Classifier of it."""

import copy
import os
from collections.abc import Sequence
from itertools import chain
from typing import Any

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from whyword.errors import InputError, first_line, require_at_least
from whyword.model.borrowing import plain_torch
from whyword.model.checkpoints import read_config, read_model, read_tokenizer
from whyword.model.classifier import Classifier
from whyword.model.devices import usable_device
from whyword.model.task import Task
from whyword.tasks import TASKS
from whyword.tasks.classification import TextClassification


def load(
    model: Any,
    tokenizer: Any = None,
    *,
    device: str | torch.device | None = None,
    fast: bool = True,
    token_budget: int | None = None,
) -> Classifier:
    """Loads a sequence classifier and checks that whyword can explain it.

    Args:
        model: A hub name, a folder, a live `...ForSequenceClassification` or a text-classification pipeline.
        tokenizer: A tokenizer, or its name or folder. Needed with a live model.
        device: Where to run a model loaded by name or folder. By default CUDA, else MPS, else the CPU.
            A live model stays where it is.
        fast: Whether to use the fast encoder where it matches the model.
        token_budget: The most tokens in one batch. Lower it to use less memory.

    Raises:
        InputError: The model cannot be found, read or explained.
    """
    require_at_least(1, required=False, **{"token budget": token_budget})
    with plain_torch(), torch.random.fork_rng(devices=[]):
        if isinstance(model, str | os.PathLike):
            name = os.fspath(model)
            model, task = _from_checkpoint(name, usable_device(device))
            tokenizer = name if tokenizer is None else tokenizer
        else:
            # A pipeline is known by its attributes, because its class is slow to import.
            if hasattr(model, "task") and hasattr(model, "model"):
                model, tokenizer = model.model, model.tokenizer if tokenizer is None else tokenizer
            model, task = _from_memory(model, device)
            name = model.name_or_path or type(model).__name__
        return Classifier(model, own_tokenizer(tokenizer), task, name, fast, token_budget)


def _task_of(class_names: Sequence[str]) -> type[Task] | None:
    serving = (task for task in TASKS.values() for name in class_names if name.endswith(task.class_endings))
    return next(serving, None)


def _from_checkpoint(name: str, device: torch.device) -> tuple[Any, type[Task]]:
    config = read_config(name)
    task = _task_of(config.architectures or ()) or TextClassification
    task.check_config(config)
    model = read_model(name, config, task)
    try:
        return model.to(device), task
    except (RuntimeError, TypeError) as error:
        raise InputError(
            f"The model cannot be put on {device} ({first_line(error):.120}). Set the device to cpu."
        ) from error


def _from_memory(model: Any, device: str | torch.device | None) -> tuple[Any, type[Task]]:
    task = _task_of([cls.__name__ for cls in type(model).__mro__])
    if task is None or not isinstance(model, PreTrainedModel):
        raise InputError(
            f"A {type(model).__name__} is not a sequence classifier. Give a hub name, a folder, a "
            "text-classification pipeline or a ...ForSequenceClassification, with any adapter merged in."
        )
    task.check_config(model.config)
    if device is not None and usable_device(device) != model.device:
        raise InputError(f"The model is on {model.device}, and whyword moves no live model. Move it first.")
    if any(tensor.is_inference() for tensor in chain(model.parameters(), model.buffers())):
        return copy.deepcopy(model), task  # autograd refuses tensors that were made under inference_mode
    return model, task


def own_tokenizer(tokenizer: Any) -> Any:
    """Returns a checked tokenizer that whyword may change, from a name, a folder or a live tokenizer."""
    if isinstance(tokenizer, str | os.PathLike):
        tokenizer = read_tokenizer(os.fspath(tokenizer))
    elif isinstance(tokenizer, PreTrainedTokenizerBase):
        tokenizer = copy.deepcopy(tokenizer)  # each call rewrites a tokenizer's truncation and padding
    else:
        raise InputError("A live model needs its transformers tokenizer: load(model, tokenizer=tokenizer).")
    if not getattr(tokenizer, "is_fast", False):
        raise InputError(
            f"{type(tokenizer).__name__} gives no character offsets, so scores cannot be tied to words. "
            "Use a model whose tokenizer has a tokenizer.json."
        )
    # Without its files, a tokenizer loads all the same, with its special tokens and at most a word mark.
    if len(tokenizer.get_vocab()) <= len(set(tokenizer.all_special_tokens)) + 1:
        raise InputError(
            f"The tokenizer of {tokenizer.name_or_path!r} has no vocabulary: its files are missing. "
            "Save it beside the model with tokenizer.save_pretrained(folder), or name another tokenizer."
        )
    return tokenizer
