"""The flags that say which model a command loads, and how."""

from typing import Annotated, Any

from whyword import defaults
from whyword.cli.options import grouping_flags, option
from whyword.runs.checkpoint import Checkpoint
from whyword.traits import TASKS


def _flag(kind: Any, metavar: str, description: str, *names: str, **settings: Any) -> Any:
    return Annotated[kind | None, option(metavar, description, *names, **settings)]


_FLAGS = {
    "model": _flag(str, "NAME", "A hub name, a folder, a server's URL, or module:name for a Python object."),
    "task": _flag(str, "NAME", f"One of {', '.join(TASKS)}.", show_default="the model's own"),
    "classes": _flag(
        list[str], "NAME", "A label to choose from, or an output's name. Repeat it for each.", "--class"
    ),
    "problem_type": _flag(
        str,
        "NAME",
        "single_label_classification, multi_label_classification or regression.",
        show_default="the config's",
    ),
    "prompt": _flag(str, "TEXT", "A language model's prompt with {text}, or a zero-shot one with {label}."),
    "system": _flag(str, "TEXT", "A language model's system prompt."),
    "max_new_tokens": _flag(int, "N", "The most tokens in a model's own answer.", show_default="64"),
    "max_calls": _flag(int, "N", "The most calls of a function or a server for one explanation."),
    "dtype": _flag(str, "NAME", "The model's precision, such as float32."),
    "revision": _flag(str, "NAME", "A branch, tag or commit on the hub."),
    "subfolder": _flag(str, "PATH", "Where the model lies within its repository or folder."),
    "tokenizer": _flag(str, "NAME", "A tokenizer other than the model's own."),
    "device": _flag(str, "NAME", "cpu, cuda or mps.", show_default="the fastest"),
    "token_budget": _flag(int, "N", "The most tokens in a batch. Lower it to save memory."),
    "served_model": _flag(str, "NAME", "The model to ask a server for.", show_default="its only one"),
    "stand_in": _flag(str, "NAME", "A local language model that proposes sources for a served one."),
    "api_key_env": _flag(str, "VARIABLE", "The environment variable that holds the server's key."),
}


def _checkpoint(model: str, classes: list[str] | None, **others: object) -> Checkpoint:
    keywords = {"classes": tuple(classes) if classes else None, **others}
    return Checkpoint(model, keywords=tuple(pair for pair in keywords.items() if pair[1] is not None))


# Gives a command the flags of `load`. It receives them together, as its `checkpoint`.
with_model_flags = grouping_flags("checkpoint", _checkpoint, _FLAGS, model=defaults.MODEL)
# The same for a command that can do without a model. Without --model, its checkpoint's name is None.
with_optional_model_flags = grouping_flags("checkpoint", _checkpoint, _FLAGS)
