"""Sets up the task of a model that is saved in a folder or on the hub."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from whyword.errors import InputError, first_line
from whyword.model.adapters import read_adapted, read_config_and_adapter
from whyword.model.checkpoints import Source, own_tokenizer, read_model
from whyword.model.checks import reporting_failures_of
from whyword.model.devices import usable_device
from whyword.model.sentence_encoders import read_sentence_encoder
from whyword.model.task import Options, Task
from whyword.model.tokens import Encoder
from whyword.tasks.choice import choose, task_of_class
from whyword.tasks.generation import Generation
from whyword.tasks.language_model import LanguageModel
from whyword.tasks.similarity import Similarity


class Loaded(NamedTuple):
    task: Task
    name: str
    warnings: Iterable[str] = ()


def from_checkpoint(
    source: Source, tokenizer: Any, name: str | None, options: Options, dtype: str | None, device: Any
) -> Loaded:
    place, (config, adapter) = usable_device(device), read_config_and_adapter(source)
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
    with reporting_failures_of(model):
        return Loaded(task(model, Encoder.of(model, tokenizer), options), source.name, notes)
