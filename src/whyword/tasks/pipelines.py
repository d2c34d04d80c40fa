"""Reads the settings of a transformers pipeline that change its numbers, and makes one to compare with."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import transformers

from whyword.errors import InputError
from whyword.model.head import Kind
from whyword.model.task import Options, Owner, Task
from whyword.traits import CLASSIFICATION

_KINDS: dict[str, Kind] = {"SIGMOID": "sigmoid", "SOFTMAX": "softmax", "NONE": "regression"}
# These concern only a text past the limit, padding, or a chat that ends with the assistant's message.
_OF_NO_EFFECT_ON_A_PROMPT = "handle_long_generation", "padding", "continue_final_message"


class PipelineSettings(NamedTuple):
    task: str | None = None  # None if the model's class tells it
    options: Options = Options()
    max_length: int | None = None


def is_pipeline(model: object) -> bool:
    """A pipeline is known by its attributes, because its class is slow to import."""
    return hasattr(model, "task") and hasattr(model, "model") and hasattr(model, "_preprocess_params")


def settings_of(pipeline: Any) -> PipelineSettings:
    if read := next((_READERS[c.__name__] for c in type(pipeline).__mro__ if c.__name__ in _READERS), None):
        return read(pipeline)
    raise InputError(
        f"whyword cannot follow a {type(pipeline).__name__}. Pass its model and tokenizer, or a function "
        "that calls the pipeline."
    )


def pipeline_for(task: Task, owner: Owner, kind: str) -> Any:
    """Returns the user's pipeline, or else a new one of this class. None if no pipeline can run the model."""
    if owner.pipeline is not None:
        return owner.pipeline
    is_stock = type(task.model).__module__.startswith("transformers.")
    if not is_stock or getattr(task.model, "hf_device_map", None):
        return None
    tokenizer = task.encoder.tokenizer
    tokenizer = copy.deepcopy(tokenizer) if tokenizer.pad_token is None else tokenizer  # it may be given one
    pipeline = getattr(transformers, kind)(model=task.model, tokenizer=tokenizer, device=task.model.device)
    pipeline.model = owner.model  # only now, since the constructor complains of a wrapper's class
    return pipeline


def _of_classification(pipeline: Any) -> PipelineSettings:
    before, function = (
        dict(pipeline._preprocess_params),
        pipeline._postprocess_params.get("function_to_apply"),
    )
    limit, truncation, padding = (before.pop(name, None) for name in ("max_length", "truncation", "padding"))
    _require_no_others(before)
    # A tokenizer that is given a length alone truncates to it.
    truncates = truncation not in (False, "do_not_truncate") and (truncation is not None or not padding)
    options = Options(
        kind=None if function is None else _KINDS[function.name],
        truncation=truncation if truncation in ("only_first", "only_second") else None,
    )
    return PipelineSettings(CLASSIFICATION.name, options, limit if truncates else None)


def _of_zero_shot(pipeline: Any) -> PipelineSettings:
    before = pipeline._preprocess_params
    template = before.get("hypothesis_template")
    options = Options(
        classes=tuple(before.get("candidate_labels") or ()) or None,
        prompt=template and template.format("{label}"),
        kind="sigmoid" if pipeline._postprocess_params.get("multi_label") else None,
    )
    return PipelineSettings("zero-shot-classification", options)


def _of_tagging(pipeline: Any) -> PipelineSettings:
    before, settings = dict(pipeline._preprocess_params), dict(pipeline._postprocess_params)
    if tokenizing := before.pop("tokenizer_params", None):
        settings["stride"] = tokenizing["stride"]
    _require_no_others({name: value for name, value in before.items() if value})
    return PipelineSettings(options=Options(pipeline=settings or None))


def _of_generation(pipeline: Any) -> PipelineSettings:
    generating = {**pipeline._generate_kwargs, **pipeline._forward_params}
    before = {name: value for name, value in pipeline._preprocess_params.items() if name not in generating}
    if (config := generating.pop("generation_config", None)) is not None:
        generating = {**config.to_diff_dict(), **pipeline._forward_params}
    for name in ("prefix_length", "streamer", "tokenizer", "transformers_version", "_from_model_config"):
        generating.pop(name, None)
    if before.get("prefix") and "max_length" in generating:
        generating["max_length"] += pipeline._forward_params["prefix_length"]
    chat = {name: before.pop(name) for name in ("tools", "documents") if name in before}
    chat |= before.pop("tokenizer_encode_kwargs", {})
    _require_no_others({name: True for name in ("max_length", "truncation") if chat.get(name)})
    settings = {name: before.pop(name) for name in ("prefix", "add_special_tokens") if name in before}
    before.pop("truncation", None)  # a prompt that it would cut is past the limit
    _require_no_others(
        {name: value for name, value in before.items() if name not in _OF_NO_EFFECT_ON_A_PROMPT}
    )
    return PipelineSettings(options=Options(pipeline=settings | {"chat": chat, "generate": generating}))


def _require_no_others(settings: dict[str, Any]) -> None:
    if settings:
        raise InputError(
            f"whyword cannot follow the pipeline's setting {next(iter(settings))}. Drop it, or pass a "
            "function that calls the pipeline."
        )


_READERS: dict[str, Callable[[Any], PipelineSettings]] = {
    "TextClassificationPipeline": _of_classification,
    "ZeroShotClassificationPipeline": _of_zero_shot,
    "TokenClassificationPipeline": _of_tagging,
    "TextGenerationPipeline": _of_generation,
    "FeatureExtractionPipeline": lambda pipeline: PipelineSettings(),
}
