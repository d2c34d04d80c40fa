"""Sets up the task of a model that is in memory: a pipeline, a module or a function."""

import copy
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import torch
from torch import nn
from transformers import PreTrainedModel

from whyword.errors import InputError
from whyword.model.files.adapters import drop_unused_token_types, without_adapter_wrapper
from whyword.model.files.checkpoints import own_tokenizer
from whyword.model.head import in_own_order
from whyword.model.network import wrappers
from whyword.model.network.checks import reporting_failures_of
from whyword.model.network.devices import usable_device
from whyword.model.task import Loaded, Options, Owner, Task
from whyword.model.tokens import Encoder
from whyword.tasks import pipelines
from whyword.tasks.classification import TextClassification
from whyword.tasks.function import Function, names_of_estimator
from whyword.tasks.loading.choice import choose, fitted_options, task_of_class
from whyword.tasks.sentence_models.choice import library_classes, task_of_library
from whyword.tasks.similarity import Similarity
from whyword.traits import CLASSIFICATION


def from_memory(
    model: Any, tokenizer: Any, name: str | None, options: Options, device: Any, keeps_dtype: bool
) -> Loaded:
    pipeline, limit = None, None
    if pipelines.is_pipeline(model):
        own_name, own_options, limit = pipelines.settings_of(pipeline := model)
        name, options = name or own_name, replace(own_options, **options.given())
        model, tokenizer = model.model, model.tokenizer if tokenizer is None else tokenizer
    original = model = wrappers.unwrapped(model)
    if not isinstance(model, nn.Module):
        return _from_function(model, tokenizer, name, options)
    if device is not None and usable_device(device) != (place := next(model.parameters()).device):
        raise InputError(f"The model is on {place}, and whyword moves no live model. Move it first.")
    refresh = None
    if not keeps_dtype and _is_half_on_a_cpu(model):
        model = copy.deepcopy(model).float()
        refresh = partial(_copy_weights, original, model)
    elif any(tensor.is_inference() for tensor in chain(model.parameters(), model.buffers())):
        model = copy.deepcopy(model)  # autograd refuses tensors that were made under inference_mode
    if library_classes(model):
        label = getattr(getattr(model, "tokenizer", None), "name_or_path", None) or type(model).__name__
        return Loaded(*task_of_library(model, tokenizer, name, options), label, refresh=refresh)
    tokenizer = own_tokenizer(tokenizer)
    tokenizer.model_max_length = limit or tokenizer.model_max_length
    if (inner := without_adapter_wrapper(model)) is not model:
        drop_unused_token_types(model, tokenizer)
    task = _task_of_module(inner, tokenizer, name, options)
    if pipeline is not None:
        pipeline = copy.copy(pipeline)
        pipeline.model, pipeline.tokenizer = model, copy.deepcopy(tokenizer)
    # A head that the task leaves out is no part of what is explained.
    owner = Owner(task.model if isinstance(task, Similarity) and task.model is not inner else model, pipeline)
    return Loaded(task, owner, getattr(inner, "name_or_path", None) or type(inner).__name__, refresh=refresh)


def _is_half_on_a_cpu(model: nn.Module) -> bool:
    """Such a model rounds the small effects of single words away, so its float32 copy is explained."""
    weights = list(model.parameters())
    is_plain = all(type(each) is nn.Parameter and each.device.type == "cpu" for each in weights)
    return is_plain and any(each.dtype in (torch.float16, torch.bfloat16) for each in weights)


def _copy_weights(original: nn.Module, widened: nn.Module) -> None:
    for source, target in zip(original.parameters(), widened.parameters(), strict=True):
        target.data.copy_(source.data)


def _task_of_module(model: Any, tokenizer: Any, name: str | None, options: Options) -> Task:
    trained_for = task_of_class([cls.__name__ for cls in type(model).__mro__])
    is_stock = isinstance(model, PreTrainedModel) and type(model).__module__.startswith("transformers.")
    task = choose(trained_for, config := getattr(model, "config", None), name, options)
    if task is not Similarity and (
        is_stock if trained_for is None else trained_for.auto_class(config) != task.auto_class(config)
    ):
        raise InputError(
            f"A {type(model).__name__} is not a {task.model_kind}. Give a model with a head for its task, or "
            'task="sentence-similarity" to explain the cosine of its mean states.'
        )
    options = fitted_options(task, config, options)
    if task is Similarity and trained_for is not None:
        model = model.base_model
    if trained_for is None and not is_stock:
        model = _wrapped(model, tokenizer, task, options)
    with reporting_failures_of(model):
        return task(model, Encoder.of(model, tokenizer), options)


def _wrapped(module: nn.Module, tokenizer: Any, task: type[Task], options: Options) -> nn.Module:
    """Returns a user's own module in the form of a transformers model."""
    kind = type(module).__name__
    if task is not TextClassification:
        raise InputError(
            f"A {kind} of your own can only be a classifier. Drop task, or subclass a stock model."
        )
    if not options.classes and not isinstance(module, PreTrainedModel):
        raise InputError(
            f"A {kind} needs the names of its outputs. Give classes=[...], or --class NAME for each."
        )
    if (embeddings := wrappers.word_embeddings(module, tokenizer.vocab_size)) is None:
        raise InputError(f"A {kind} has no nn.Embedding for this tokenizer. Pass a function that calls it.")
    return wrappers.Wrapped(module, embeddings)


def _from_function(model: Any, tokenizer: Any, name: str | None, options: Options) -> Loaded:
    function = getattr(model, "predict_proba", model)  # a scikit-learn estimator
    if not callable(function):
        raise InputError(
            f"A {type(model).__name__} is no model. Give a hub name, a folder, a transformers model or "
            "pipeline, an nn.Module, or a function from a list of texts to rows of probabilities."
        )
    if tokenizer is not None or name not in (None, CLASSIFICATION.name):
        raise InputError(
            "A function is a text classifier that reads the texts itself. Drop tokenizer and task."
        )
    Function.require_use_for(**options.given())
    if names := names_of_estimator(function) or names_of_estimator(model):
        options = replace(options, classes=in_own_order(options.classes or names, names))
    label = getattr(model, "__qualname__", type(model).__name__)
    return Loaded(Function(function, options), Owner(function), label)
