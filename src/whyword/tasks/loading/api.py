"""`load`, which finds the task of a named, saved or live model and makes a Classifier of it."""

import os
import warnings
from collections.abc import Iterable
from typing import Any

import torch

from whyword import backends
from whyword.errors import ExplanationWarning, InputError, require_at_least, unknown
from whyword.model.classifier import Classifier
from whyword.model.files.checkpoints import Source
from whyword.model.network.borrowing import plain_torch
from whyword.model.task import Options
from whyword.model.tokens import checked_text
from whyword.tasks.loading.choice import check_name
from whyword.tasks.loading.live_models import from_memory
from whyword.tasks.loading.saved_models import from_checkpoint

_DTYPES = "auto", "float32", "float64", "bfloat16", "float16"
_PROBLEM_TYPES = "single_label_classification", "multi_label_classification", "regression"


def load(
    model: Any,
    tokenizer: Any = None,
    *,
    task: str | None = None,
    classes: Iterable[str] | None = None,
    problem_type: str | None = None,
    prompt: str | None = None,
    system: str | None = None,
    max_new_tokens: int | None = None,
    max_calls: int | None = None,
    dtype: str | torch.dtype | None = None,
    revision: str | None = None,
    subfolder: str | None = None,
    device: str | torch.device | None = None,
    fast: bool = True,
    token_budget: int | None = None,
) -> Classifier:
    """Loads a text model and checks that whyword can explain it.

    Args:
        model: A hub name, a folder, a live model or pipeline, any `nn.Module` from token ids to logits, or a
            function from a list of texts to rows of probabilities.
        tokenizer: A tokenizer, or its name or folder. Needed with a live model or a module.
        task: The task's Hugging Face name, such as `"sentence-similarity"`. By default the model's own.
        classes: The labels that a language model or a zero-shot classifier chooses from, or the names of a
            module's or a function's outputs.
        problem_type: What a classifier's outputs mean, in place of its config's value:
            `"single_label_classification"`, `"multi_label_classification"` or `"regression"`.
        prompt: A language model's prompt, with `{text}` and perhaps `{text_pair}`. For a zero-shot
            classifier, the hypothesis, with `{label}`.
        system: A language model's system prompt.
        max_new_tokens: The most tokens in a language model's own answer. By default 64.
        max_calls: The most texts that one explanation may send to a function.
        dtype: The precision of a model loaded by name or folder, such as `"float32"`. By default the
            checkpoint's, but at least float32 on a CPU. `"auto"` keeps any model's own, a live one's too.
            `"bfloat16"` is for the layers' matrix products alone, and all else stays in float32.
        revision: A branch, tag or commit on the hub.
        subfolder: Where the model's files lie within the repository or the folder.
        device: Where to run a model loaded by name or folder. By default CUDA, else MPS, else the CPU.
            A live model stays where it is.
        fast: Whether to use quicker ways of running the model, where they match it.
        token_budget: The most tokens in one batch, or the most texts in one call of a function.

    Raises:
        InputError: The model cannot be found, read or explained, or its output in whyword differs from that
            in its own library.
    """
    check_name(task)
    if problem_type not in (None, *_PROBLEM_TYPES):
        raise unknown("problem_type", problem_type, _PROBLEM_TYPES)
    counts = {"token budget": token_budget, "max_new_tokens": max_new_tokens, "max_calls": max_calls}
    require_at_least(1, required=False, **counts)
    for name, text in {"prompt": prompt, "system prompt": system}.items():
        checked_text(name, "" if text is None else text)
    options = Options(_checked_classes(classes), prompt, system, max_new_tokens, max_calls, problem_type)
    with plain_torch(), torch.random.fork_rng(devices=[]):
        if isinstance(model, str | os.PathLike):
            source = Source(os.fspath(model), revision, subfolder)
            loaded = from_checkpoint(source, tokenizer, task, options, _checked_dtype(dtype), device)
        elif dtype not in (None, "auto") or (revision, subfolder) != (None, None):
            raise InputError("dtype, revision and subfolder go with a model's name or folder. Drop them.")
        else:
            loaded = from_memory(model, tokenizer, task, options, device, keeps_dtype=dtype == "auto")
        backend = next(each for each in backends.BACKENDS if each.runs(loaded.task.model))
        classifier = backend(loaded, fast, token_budget)
    for message in classifier.warnings:
        warnings.warn(message, ExplanationWarning, stacklevel=2)
    return classifier


def _checked_classes(classes: Any) -> tuple[str, ...] | None:
    if classes is None:
        return None
    is_list = isinstance(classes, Iterable) and not isinstance(classes, str | bytes | set | frozenset | dict)
    names = tuple(checked_text("class", str(name)) for name in classes) if is_list else ()
    if not names or len(set(names)) < len(names) or not all(name.strip() for name in names):
        raise InputError(f"classes must be a list of different names, not {classes!r:.100}. Give each once.")
    return names


def _checked_dtype(dtype: str | torch.dtype | None) -> str | None:
    name = None if dtype is None else str(dtype).removeprefix("torch.")
    if name not in (None, *_DTYPES):
        raise unknown("dtype", name, _DTYPES)
    return name
