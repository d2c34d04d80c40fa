"""Sets up the task of a model that is saved in a folder or on the hub."""

from types import SimpleNamespace
from typing import Any

import torch

from whyword.errors import InputError, first_line
from whyword.model.files.adapters import read_adapted, read_config_and_adapter
from whyword.model.files.checkpoints import Source, own_tokenizer, read_json, read_model
from whyword.model.network.checks import reporting_failures_of
from whyword.model.network.devices import usable_device
from whyword.model.task import Loaded, Options, Owner
from whyword.model.tokens import Encoder
from whyword.tasks.classification import TextClassification
from whyword.tasks.language_models.generation import Generation
from whyword.tasks.loading.choice import choose, fitted_options, task_of_class
from whyword.tasks.sentence_models import folders
from whyword.tasks.sentence_models.choice import task_of_library
from whyword.tasks.similarity import Similarity
from whyword.tasks.zero_shot import ZeroShot
from whyword.traits import CLASSIFICATION

_ASSUMED = {
    "softmax": "its labels exclude each other, and takes a softmax",
    "sigmoid": "its output is a logit, and takes a sigmoid",
}


def from_checkpoint(
    source: Source, tokenizer: Any, name: str | None, options: Options, dtype: str | None, device: Any
) -> Loaded:
    place, config = usable_device(device), read_json(source, "config.json")
    stored, on_a_cpu = config.get("dtype") or config.get("torch_dtype"), place.type == "cpu"
    # Half precision rounds the small effects of single words away, so only the products get it. A checkpoint
    # that is stored in it stays whole on a GPU, where it might not fit in float32.
    in_bfloat16 = dtype == "bfloat16" and (on_a_cpu or stored not in ("bfloat16", "float16"))
    default = "float32" if on_a_cpu and stored != "float64" else "auto"
    loaded = _read(source, tokenizer, name, options, "float32" if in_bfloat16 else dtype or default, place)
    if in_bfloat16 and not isinstance(loaded.task.model, torch.nn.Module):
        raise InputError(f"{source.name!r} runs in its own library, which decides its precision. Drop dtype.")
    return loaded._replace(is_private=True, in_bfloat16=in_bfloat16)


def _read(
    source: Source, tokenizer: Any, name: str | None, options: Options, dtype: str, place: torch.device
) -> Loaded:
    if (kind := folders.saved_class(source)) and not _is_asked_as_a_plain_model(source, kind, name, options):
        library = folders.read_saved(source, kind, dtype, place)
        return Loaded(*task_of_library(library, tokenizer, name, options), source.name)
    config, adapter = read_config_and_adapter(source)
    task = choose(trained_for := task_of_class(config.architectures or ()), config, name, options)
    options = fitted_options(task, config, options)
    # These heads have the same names and shapes as another task's, so their weights would load.
    for other in config.architectures or ():
        if (
            other.endswith(("Classification", "Choice"))
            and task is not Similarity
            and (trained_for is None or trained_for.auto_class(config) != task.auto_class(config))
        ):
            raise InputError(f"{source.name!r} is a {other}. Use a fine-tuned {task.model_kind}.")
    if adapter is None:
        model, notes = read_model(source, config, task, dtype)
        tokenizer = own_tokenizer(source if tokenizer is None else tokenizer)
    else:
        tokenizer = own_tokenizer(adapter.tokenizer if tokenizer is None else tokenizer)
        model, notes = read_adapted(source, adapter, task, dtype, tokenizer), []
    try:
        model = model.to(place)
    except (RuntimeError, TypeError) as error:
        raise InputError(
            f"The model cannot be put on {place} ({first_line(error):.120}). Set the device to cpu."
        ) from error
    if trained_for is Generation and not tokenizer.chat_template:
        processors_file = read_json(source, "chat_template.json")
        tokenizer.chat_template = processors_file.get("chat_template")
    with reporting_failures_of(model):
        ready = task(model, Encoder.of(model, tokenizer), options)
    if (
        adapter
        and isinstance(ready, TextClassification)
        and not (config.problem_type or options.problem_type)
    ):
        notes.append(
            "An adapter's files do not hold its problem_type, so whyword assumes that "
            f"{_ASSUMED[ready.head.kind]}. Give problem_type, or --problem-type, to confirm or change that."
        )
    return Loaded(ready, Owner(model), source.name, notes)


def _is_asked_as_a_plain_model(source: Source, kind: str, name: str | None, options: Options) -> bool:
    """Returns whether a folder of sentence-transformers is used for a task that only transformers has."""
    settings = read_json(source, "config.json")  # transformers cannot read every such folder's config
    trained_for, config = task_of_class(settings.get("architectures") or ()), SimpleNamespace(**settings)
    if kind == folders.CROSS_ENCODER:
        return (
            name not in (None, CLASSIFICATION.name) or choose(trained_for, config, name, options) is ZeroShot
        )
    # A classifier that was trained from an encoder may have kept its files.
    return name != Similarity.name and (
        name is not None or (kind == folders.ENCODER and trained_for not in (None, Generation))
    )
