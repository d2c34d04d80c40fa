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
from whyword.served.address import Address, is_address
from whyword.tasks.loading.choice import check_name
from whyword.tasks.loading.live_models import from_memory
from whyword.tasks.loading.saved_models import from_checkpoint
from whyword.tasks.served.loading import from_server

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
    served_model: str | None = None,
    stand_in: Any = None,
    api_key_env: str | None = None,
) -> Classifier:
    """Loads a text model and checks that whyword can explain it.

    Args:
        model: A hub name, a folder, a live model or pipeline, any `nn.Module` from token ids to logits, a
            function from a list of texts to rows of probabilities, or the address of an OpenAI-compatible
            server, such as `"http://127.0.0.1:8080/v1"`.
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
        max_calls: The most texts that one explanation may send to a function, or calls to a server.
        dtype: The precision of a model loaded by name or folder, such as `"float32"`. By default the
            checkpoint's, but at least float32 on a CPU. `"auto"` keeps any model's own, a live one's too.
            `"bfloat16"` is for the layers' matrix products alone, and all else stays in float32.
        revision: A branch, tag or commit on the hub.
        subfolder: Where the model's files lie within the repository or the folder.
        device: Where to run a model loaded by name or folder. By default CUDA, else MPS, else the CPU.
            A live model stays where it is.
        fast: Whether to use quicker ways of running the model, where they match it.
        token_budget: The most tokens in one batch, or the most texts in one call of a function.
        served_model: The model to ask a server for. By default its only one.
        stand_in: A local language model that proposes scores, which the served model confirms. It is a name,
            a folder, a pipeline or what `load` returned.
        api_key_env: The environment variable that holds the server's key. No other variable is read.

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
    for_servers = {"served_model": served_model, "stand_in": stand_in, "api_key_env": api_key_env}
    if not is_address(model) and (given := [name for name, v in for_servers.items() if v is not None]):
        raise InputError(f"{given[0]} goes with a server's address, such as http://HOST:PORT/v1. Drop it.")
    with plain_torch(), torch.random.fork_rng(devices=[]):
        if is_address(model):
            files = {"tokenizer": tokenizer, "revision": revision, "subfolder": subfolder, "dtype": dtype}
            running = {
                "task": task,
                "device": device,
                "fast": None if fast else False,
                "token_budget": token_budget,
            }
            address = Address.of(model, served_model, api_key_env)
            loaded = from_server(address, options, files | running, stand_in, load)
        elif isinstance(model, str | os.PathLike):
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
