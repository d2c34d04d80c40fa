"""Reads a folder or a repository that holds a PEFT adapter, such as LoRA, and merges it into its base."""

from contextlib import suppress
from importlib.util import find_spec
from typing import Any, NamedTuple

from whyword.errors import InputError, first_line
from whyword.model.checkpoints import Source, quiet, read_config, read_weights, require_trained
from whyword.model.task import Task

_CLASS_ENDINGS = {
    "SEQ_CLS": "ForSequenceClassification",
    "TOKEN_CLS": "ForTokenClassification",
    "QUESTION_ANS": "ForQuestionAnswering",
}
_LAST_LAYERS = "classifier.weight", "classifier.out_proj.weight", "score.weight"


class Adapter(NamedTuple):
    base: Source
    config: Any  # of the merged model
    weights: dict[str, Any]
    tokenizer: Source


def read_config_and_adapter(source: Source) -> tuple[Any, Adapter | None]:
    """Returns the model's config and any adapter. A whole model on the hub costs no further request."""
    if not source.is_local:
        with suppress(InputError):
            return read_config(source), None
    adapter = _read_adapter(source)
    return read_config(source) if adapter is None else adapter.config, adapter


def _read_adapter(source: Source) -> Adapter | None:
    """Returns None unless the source holds an adapter in place of whole weights."""
    is_whole = source.file("config.json") and (not source.is_local or source.file("model.safetensors"))
    if is_whole or source.file("adapter_config.json") is None:
        return None
    if find_spec("peft") is None:
        raise InputError(
            f"{source.name!r} is a PEFT adapter, which needs peft. Install it with: pip install peft"
        )
    import peft

    try:
        settings = peft.PeftConfig.from_pretrained(source.location, **source.keywords)
        weights = peft.load_peft_weights(source.location, "cpu", **source.keywords)
    except Exception as error:  # each file has errors of its own
        raise _unreadable(source, error) from error
    base = Source(settings.base_model_name_or_path or "", settings.revision)
    config = read_config(source if source.file("config.json") else base)
    if ending := _CLASS_ENDINGS.get(str(getattr(settings.task_type, "value", settings.task_type))):
        config.architectures = [ending]
        sizes = (
            len(w) for name, w in weights.items() if name.endswith(tuple(f".{last}" for last in _LAST_LAYERS))
        )
        if (size := next(sizes, config.num_labels)) != config.num_labels:
            config.num_labels = size  # an adapter does not save its labels' names
    return Adapter(base, config, weights, source if source.file("tokenizer_config.json") else base)


def read_adapted(source: Source, adapter: Adapter, task: type[Task], dtype: str) -> Any:
    import peft

    config = adapter.config
    model, missing, mismatched, _ = read_weights(
        adapter.base, task.auto_class(config), task.model_kind, config=config, dtype=dtype
    )
    saved = tuple(adapter.weights)
    require_trained(
        source,
        task,
        [name for name in missing + mismatched if not any(own.endswith(f".{name}") for own in saved)],
    )
    try:
        with quiet():
            return peft.PeftModel.from_pretrained(
                model, source.location, **source.keywords
            ).merge_and_unload()
    except Exception as error:  # as above
        raise _unreadable(source, error) from error


def _unreadable(source: Source, error: Exception) -> InputError:
    return InputError(
        f"Cannot merge the adapter {source.name!r} into its base model ({first_line(error):.200}). Check its "
        "files."
    )
