"""`load`, which finds the task of a named, saved or live model and makes a Classifier of it."""

import copy
import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import torch
from torch import nn
from transformers import PreTrainedModel

from whyword import defaults
from whyword.errors import ExplanationWarning, InputError, first_line, require_at_least, unknown
from whyword.model import wrappers
from whyword.model.adapters import read_adapted, read_adapter
from whyword.model.borrowing import plain_torch
from whyword.model.checkpoints import Source, own_tokenizer, read_config, read_model
from whyword.model.classifier import Classifier
from whyword.model.devices import usable_device
from whyword.model.sentence_encoders import read_sentence_encoder
from whyword.model.task import Options, Task
from whyword.model.tokens import Encoder, checked_text
from whyword.tasks import pipelines
from whyword.tasks.choice import check_name, choose, task_of_class
from whyword.tasks.classification import TextClassification
from whyword.tasks.function import Function
from whyword.tasks.generation import Generation
from whyword.tasks.language_model import LanguageModel
from whyword.tasks.similarity import Similarity

_DTYPES = "auto", "float32", "float64", "bfloat16", "float16"


class _Loaded(NamedTuple):
    task: Task
    name: str
    warnings: Iterable[str] = ()


def load(
    model: Any,
    tokenizer: Any = None,
    *,
    task: str | None = None,
    classes: Iterable[str] | None = None,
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
        prompt: A language model's prompt, with `{text}` and perhaps `{text_pair}`. For a zero-shot
            classifier, the hypothesis, with `{label}`.
        system: A language model's system prompt.
        max_new_tokens: The most tokens in a language model's own answer. By default 64.
        max_calls: The most texts that one explanation may send to a function.
        dtype: The precision of a model loaded by name or folder, such as `"float32"`. By default the
            checkpoint's, which is also `"auto"`, but float32 for a language model on a CPU.
        revision: A branch, tag or commit on the hub.
        subfolder: Where the model's files lie within the repository or the folder.
        device: Where to run a model loaded by name or folder. By default CUDA, else MPS, else the CPU.
            A live model stays where it is.
        fast: Whether to use quicker ways of running the model, where they match it.
        token_budget: The most tokens in one batch, or the most texts in one call of a function.

    Raises:
        InputError: The model cannot be found, read or explained.
    """
    check_name(task)
    counts = {"token budget": token_budget, "max_new_tokens": max_new_tokens, "max_calls": max_calls}
    require_at_least(1, required=False, **counts)
    for name, text in {"prompt": prompt, "system prompt": system}.items():
        checked_text(name, "" if text is None else text)
    options = Options(_checked_classes(classes), prompt, system, max_new_tokens, max_calls)
    with plain_torch(), torch.random.fork_rng(devices=[]):
        if isinstance(model, str | os.PathLike):
            source = Source(os.fspath(model), revision, subfolder)
            loaded = _from_checkpoint(source, tokenizer, task, options, _checked_dtype(dtype), device)
        elif (dtype, revision, subfolder) != (None, None, None):
            raise InputError("dtype, revision and subfolder go with a model's name or folder. Drop them.")
        else:
            loaded = _from_memory(model, tokenizer, task, options, device)
        classifier = Classifier(loaded.task, loaded.name, fast, token_budget)
    for message in loaded.warnings:
        classifier.warnings.append(message)
        warnings.warn(message, ExplanationWarning, stacklevel=2)
    return classifier


def _from_checkpoint(
    source: Source, tokenizer: Any, name: str | None, options: Options, dtype: str | None, device: Any
) -> _Loaded:
    place, adapter = usable_device(device), read_adapter(source)
    config = read_config(source) if adapter is None else adapter.config
    own = task_of_class(config.architectures or ())
    has_pooling = own in (None, Generation) and source.file("modules.json") is not None
    task = choose(Similarity if has_pooling else own, config, name, options)
    task.require_use_for(**options.given())
    if dtype is None and issubclass(task, LanguageModel) and place.type == "cpu":
        dtype = "float32"  # half precision is slow on most CPUs, and rounds small changes of an answer away
    # These heads have the same names and shapes as another task's, so their weights would load.
    for other in config.architectures or ():
        if (
            other.endswith(("Classification", "Choice"))
            and task is not Similarity
            and (own is None or own.auto_class(config) != task.auto_class(config))
        ):
            raise InputError(f"{source.name!r} is a {other}. Use a fine-tuned {task.model_kind}.")
    if adapter is None:
        model, notes = read_model(source, config, task, dtype or "auto")
    else:
        model, notes = read_adapted(source, adapter, task, dtype or "auto"), []
    try:
        model = model.to(place)
    except (RuntimeError, TypeError) as error:
        raise InputError(
            f"The model cannot be put on {place} ({first_line(error):.120}). Set the device to cpu."
        ) from error
    tokenizer = own_tokenizer(
        (source if adapter is None else adapter.tokenizer) if tokenizer is None else tokenizer
    )
    if has_pooling and task is Similarity:
        model, poolings = read_sentence_encoder(source, model, tokenizer)
        options = replace(options, pooling=poolings)
    return _Loaded(task(model, Encoder.of(model, tokenizer), options), source.name, notes)


def _from_memory(model: Any, tokenizer: Any, name: str | None, options: Options, device: Any) -> _Loaded:
    limit = None
    if pipelines.is_pipeline(model):
        own_name, own_options, limit = pipelines.settings_of(model)
        name, options = name or own_name, replace(own_options, **options.given())
        model, tokenizer = model.model, model.tokenizer if tokenizer is None else tokenizer
    model = wrappers.unwrapped(model)
    if any(cls.__module__.startswith("sentence_transformers.") for cls in type(model).__mro__):
        with TemporaryDirectory() as folder:  # its files say all that whyword needs
            model.save(folder)
            loaded = _from_checkpoint(Source(folder), tokenizer, name, options, None, device or model.device)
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
    return _Loaded(task(model, Encoder.of(model, tokenizer), options), label)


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


def _from_function(model: Any, tokenizer: Any, name: str | None, options: Options) -> _Loaded:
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
    options = replace(
        options, classes=options.classes or _checked_classes(None if own is None else map(str, own))
    )
    return _Loaded(Function(function, options), getattr(model, "__qualname__", type(model).__name__))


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
