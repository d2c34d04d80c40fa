"""PEFT adapters, such as LoRA: a live one is unwrapped, and a saved one is merged into its base."""

from contextlib import suppress
from importlib.util import find_spec
from typing import Any, NamedTuple

import torch

from whyword.errors import InputError, first_line
from whyword.model.files.checkpoints import Source, quiet, read_config, read_weights, require_trained
from whyword.model.network.borrowing import frozen
from whyword.model.network.checks import reporting_failures_of
from whyword.model.network.wrappers import unwrapped
from whyword.model.task import Task

_CLASS_ENDINGS = {
    "SEQ_CLS": "ForSequenceClassification",
    "TOKEN_CLS": "ForTokenClassification",
    "QUESTION_ANS": "ForQuestionAnswering",
    "CAUSAL_LM": "ForCausalLM",
    "SEQ_2_SEQ_LM": "ForConditionalGeneration",
}
_LAST_LAYERS = "classifier.weight", "classifier.out_proj.weight", "score.weight"


class Adapter(NamedTuple):
    base: Source
    config: Any  # of the merged model
    weights: dict[str, Any]
    tokenizer: Source


def without_adapter_wrapper(model: Any) -> Any:
    """Returns the model whose layers hold a live adapter. Any other model is returned as it is."""
    if not (type(model).__module__.startswith("peft.") and hasattr(model, "get_base_model")):
        return model
    for name in model.active_adapters:
        _require_the_same_on_every_token(model.peft_config[name])
    return unwrapped(model.get_base_model())


def drop_unused_token_types(adapted: Any, tokenizer: Any) -> None:
    """Stops the tokenizer from giving token types if PEFT drops them, as it does for question answering."""
    if (
        "token_type_ids" not in tokenizer.model_input_names
        or getattr(adapted.config, "type_vocab_size", 0) < 2
    ):
        return
    ids = torch.tensor([[5, 6, 7]], device=adapted.device)
    with reporting_failures_of(adapted), frozen(adapted):
        first, second = (adapted(input_ids=ids, token_type_ids=torch.full_like(ids, n))[0] for n in (0, 1))
    if torch.equal(first, second):
        tokenizer.model_input_names = [
            name for name in tokenizer.model_input_names if name != "token_type_ids"
        ]


def _require_the_same_on_every_token(settings: Any) -> None:
    """Refuses the adapters that depend on the input, which a probe text would not always show."""
    if settings.is_prompt_learning:
        raise InputError("This adapter adds tokens of its own. Pass a function that calls the model.")
    if getattr(settings, "alora_invocation_tokens", None):
        raise InputError(
            "This adapter is an activated LoRA (aLoRA), which acts only after its invocation, and whyword "
            "cannot follow that. Pass a function that calls the model."
        )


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
    _require_the_same_on_every_token(settings)
    base = Source(settings.base_model_name_or_path or "", settings.revision)
    config = read_config(source if source.file("config.json") else base)
    saved_class = (settings.auto_mapping or {}).get("base_model_class")  # of an adapter without a task
    if ending := _CLASS_ENDINGS.get(
        str(getattr(settings.task_type, "value", settings.task_type)), saved_class
    ):
        config.architectures = [ending]
        sizes = (
            len(w) for name, w in weights.items() if name.endswith(tuple(f".{last}" for last in _LAST_LAYERS))
        )
        if (size := next(sizes, config.num_labels)) != config.num_labels:
            config.num_labels = size  # an adapter does not save its labels' names
    return Adapter(base, config, weights, source if source.file("tokenizer_config.json") else base)


def read_adapted(source: Source, adapter: Adapter, task: type[Task], dtype: str, tokenizer: Any) -> Any:
    import peft

    config = adapter.config
    model, missing, mismatched, _ = read_weights(
        adapter.base, task.auto_class(config), task.model_kind, config=config, dtype=dtype
    )
    saved = tuple(adapter.weights)
    require_trained(
        source,
        task,
        [name for name in missing + mismatched if not any(key.endswith(f".{name}") for key in saved)],
    )
    try:
        with quiet():
            adapted = peft.PeftModel.from_pretrained(model, source.location, **source.keywords)
            drop_unused_token_types(adapted, tokenizer)
            return _merged(adapted)
    except Exception as error:  # as above
        raise _unreadable(source, error) from error


@torch.no_grad()
def _merged(adapted: Any) -> Any:
    """Merges an adapter into its base, and checks that this leaves the output as PEFT computes it."""
    config = adapted.config.get_text_config()
    ends = config.eos_token_id if config.is_encoder_decoder else None  # such a classifier reads its end token
    inputs = {"input_ids": torch.tensor([[5, 6, 7, ends if isinstance(ends, int) else 8]])}
    if config.is_encoder_decoder:
        inputs["decoder_input_ids"] = inputs["input_ids"]
    theirs = adapted.eval()(**inputs)[0]
    ours = (merged := adapted.merge_and_unload())(**inputs)[0]
    if (gap := (ours - theirs).abs().max()) > max(1e-3, 8 * torch.finfo(ours.dtype).eps) * theirs.abs().max():
        raise ValueError(f"merging changes its output by {gap:.3g}")
    return merged


def _unreadable(source: Source, error: Exception) -> InputError:
    return InputError(
        f"Cannot merge the adapter {source.name!r} into its base model ({first_line(error):.200}). Check its "
        "files, or load it with PEFT and pass the live model."
    )
