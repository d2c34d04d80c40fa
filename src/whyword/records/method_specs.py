"""What a stored method spec says about its scores. Pictures need this without importing the methods."""

_ALWAYS_UNSIGNED = {
    *("random", "attention", "attention_norm", "rollout", "attention_flow"),
    *("generic_attention", "chefer"),
}
_UNSIGNED_UNLESS_MEAN = {"gradient", "smoothgrad"}
_THEIR_OPTIONS = {"layer", "start_layer", "output", "reduce", "samples", "noise"}


def name_of(spec: str) -> str:
    return spec.partition(":")[0].strip()


def split_spec(spec: str) -> tuple[str, dict[str, str]]:
    """Returns the name and the options of `name:key=value,key=value`."""
    name, _, rest = spec.partition(":")
    items = (item.partition("=") for item in rest.split(",") if item.strip())
    return name.strip(), {key.strip(): value.strip() for key, _, value in items}


def is_signed(spec: str) -> bool:
    """Returns whether the method's negative scores mean "against the target".

    The scores of a user's method or of another tool are taken to be signed.
    """
    name, options = split_spec(spec)
    unsigned = name in _ALWAYS_UNSIGNED or (name in _UNSIGNED_UNLESS_MEAN and options.get("reduce") != "mean")
    return not (unsigned and options.keys() <= _THEIR_OPTIONS)
