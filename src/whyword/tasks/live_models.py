"""Sets up the task of a model that is in memory: a pipeline, a module or a function."""

import copy
from dataclasses import replace
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Any

from torch import nn
from transformers import PreTrainedModel

from whyword import defaults
from whyword.errors import InputError
from whyword.model import wrappers
from whyword.model.checkpoints import Source, own_tokenizer
from whyword.model.checks import reporting_failures_of
from whyword.model.devices import usable_device
from whyword.model.task import Options, Task
from whyword.model.tokens import Encoder
from whyword.tasks import pipelines
from whyword.tasks.choice import choose, task_of_class
from whyword.tasks.classification import TextClassification
from whyword.tasks.function import Function
from whyword.tasks.saved_models import Loaded, from_checkpoint
from whyword.tasks.similarity import Similarity


def from_memory(model: Any, tokenizer: Any, name: str | None, options: Options, device: Any) -> Loaded:
    limit = None
    if pipelines.is_pipeline(model):
        own_name, own_options, limit = pipelines.settings_of(model)
        name, options = name or own_name, replace(own_options, **options.given())
        model, tokenizer = model.model, model.tokenizer if tokenizer is None else tokenizer
    model = wrappers.unwrapped(model)
    if any(cls.__module__.startswith("sentence_transformers.") for cls in type(model).__mro__):
        with TemporaryDirectory() as folder:  # its files say all that whyword needs
            model.save(folder)
            loaded = from_checkpoint(Source(folder), tokenizer, name, options, None, device or model.device)
        return loaded._replace(name=model.tokenizer.name_or_path)
    if not isinstance(model, nn.Module):
        return _from_function(model, tokenizer, name, options)
    own = task_of_class([cls.__name__ for cls in type(model).__mro__])
    is_stock = isinstance(model, PreTrainedModel) and type(model).__module__.startswith("transformers.")
    task = choose(own, getattr(model, "config", None), name, options)
    if task is not Similarity and (
        is_stock if own is None else own.auto_class(model.config) != task.auto_class(model.config)
    ):
        raise InputError(
            f"A {type(model).__name__} is not a {task.model_kind}. Give a model with a head for its task, or "
            'task="sentence-similarity" to explain the cosine of its mean states.'
        )
    task.require_use_for(**options.given())
    label, tokenizer = getattr(model, "name_or_path", None) or type(model).__name__, own_tokenizer(tokenizer)
    tokenizer.model_max_length = limit or tokenizer.model_max_length
    if device is not None and usable_device(device) != (place := next(model.parameters()).device):
        raise InputError(f"The model is on {place}, and whyword moves no live model. Move it first.")
    if any(tensor.is_inference() for tensor in chain(model.parameters(), model.buffers())):
        model = copy.deepcopy(model)  # autograd refuses tensors that were made under inference_mode
    if task is Similarity and own is not None:
        model = model.base_model
    if own is None and not is_stock:
        model = _wrapped(model, tokenizer, task, options)
    with reporting_failures_of(model):
        return Loaded(task(model, Encoder.of(model, tokenizer), options), label)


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
    if tokenizer is not None or name not in (None, defaults.TASK):
        raise InputError(
            "A function is a text classifier that reads the texts itself. Drop tokenizer and task."
        )
    Function.require_use_for(**options.given())
    own = getattr(getattr(function, "__self__", model), "classes_", None)
    options = replace(options, classes=options.classes or (None if own is None else tuple(map(str, own))))
    return Loaded(Function(function, options), getattr(model, "__qualname__", type(model).__name__))
