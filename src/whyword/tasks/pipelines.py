"""Reads the settings of a transformers pipeline that change its numbers."""

from typing import Any, NamedTuple

from whyword import defaults
from whyword.errors import InputError
from whyword.model.head import Kind
from whyword.model.task import Options

_KINDS: dict[str, Kind] = {"SIGMOID": "sigmoid", "SOFTMAX": "softmax", "NONE": "regression"}


class PipelineSettings(NamedTuple):
    task: str | None = None  # None if the model's class tells it
    options: Options = Options()
    max_length: int | None = None


def is_pipeline(model: object) -> bool:
    """A pipeline is known by its attributes, because its class is slow to import."""
    return hasattr(model, "task") and hasattr(model, "model") and hasattr(model, "_preprocess_params")


def settings_of(pipeline: Any) -> PipelineSettings:
    before, after = dict(pipeline._preprocess_params), pipeline._postprocess_params
    kinds = {cls.__name__ for cls in type(pipeline).__mro__}
    if "ZeroShotClassificationPipeline" in kinds:
        options = Options(
            classes=tuple(before.get("candidate_labels") or ()) or None,
            prompt=before.get("hypothesis_template"),
            kind="sigmoid" if after.get("multi_label") else None,
        )
        return PipelineSettings("zero-shot-classification", options)
    if "TextClassificationPipeline" not in kinds:
        most = getattr(pipeline, "_generate_kwargs", pipeline._forward_params).get("max_new_tokens")
        return PipelineSettings(options=Options(max_new_tokens=most))
    limit, truncation, padding = (before.pop(name, None) for name in ("max_length", "truncation", "padding"))
    if before:
        raise InputError(
            f"whyword cannot follow the pipeline's setting {next(iter(before))}. Drop it, or pass a function "
            "that calls the pipeline."
        )
    # A tokenizer that is given a length alone truncates to it.
    truncates = truncation not in (False, "do_not_truncate") and (truncation is not None or not padding)
    function = after.get("function_to_apply")
    options = Options(
        kind=None if function is None else _KINDS[function.name],
        truncation=truncation if truncation in ("only_first", "only_second") else None,
    )
    return PipelineSettings(defaults.TASK, options, limit if truncates else None)
