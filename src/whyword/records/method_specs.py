"""What a stored method spec says about its scores. Pictures need this without importing the methods."""

_ALWAYS_UNSIGNED = {
    *("random", "attention", "attention_norm", "rollout", "attention_flow"),
    *("generic_attention", "chefer"),
}
_UNSIGNED_UNLESS_MEAN = {"gradient", "smoothgrad"}
_THEIR_OPTIONS = {"layer", "start_layer", "output", "reduce", "samples", "noise"}
_IN_THE_OUTPUTS_UNITS = {
    *("tested", "gates", "gradient_x_input", "smoothgrad_x_input", "integrated_gradients"),
    *("discretized_integrated_gradients", "kernel_shap", "shapley", "lime", "occlusion", "contextcite"),
    *("lrp", "attnlrp", "cplrp", "masked_lrp", "deeplift", "deepshap"),
}


def name_of(spec: str) -> str:
    return spec.partition(":")[0].strip()


def split_spec(spec: str) -> tuple[str, dict[str, str]]:
    """Returns the name and the options of `name:key=value,key=value`."""
    name, _, rest = spec.partition(":")
    items = (item.partition("=") for item in rest.split(",") if item.strip())
    return name.strip(), {key.strip(): value.strip() for key, _, value in items}


def output_of(spec: str) -> str | None:
    """Returns the `output` in whose units the scores are, or None if they have units of their own."""
    name, options = split_spec(spec)
    return options.get("output", "log_odds") if name in _IN_THE_OUTPUTS_UNITS else None


def is_signed(spec: str) -> bool:
    """Returns whether the method's negative scores mean "against the target".

    The scores of a user's method or of another tool are taken to be signed.
    """
    name, options = split_spec(spec)
    unsigned = name in _ALWAYS_UNSIGNED or (name in _UNSIGNED_UNLESS_MEAN and options.get("reduce") != "mean")
    return not (unsigned and options.keys() <= _THEIR_OPTIONS)
