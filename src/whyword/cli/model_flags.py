"""The flags that say which model a command loads, and how."""

from typing import Annotated, Any

from whyword import defaults
from whyword.cli.options import Device, grouping_flags, option
from whyword.traits import TASKS

_FLAGS: dict[str, Any] = {
    "model": Annotated[
        str, option("NAME", "A hub name, a folder, or module:name for a Python function or module.")
    ],
    "task": Annotated[
        str | None, option("NAME", f"One of {', '.join(TASKS)}.", show_default="the model's own")
    ],
    "classes": Annotated[
        list[str] | None,
        option("NAME", "A label to choose from, or an output's name. Repeat it for each.", "--class"),
    ],
    "problem_type": Annotated[
        str | None,
        option(
            "NAME",
            "single_label_classification, multi_label_classification or regression.",
            show_default="the config's",
        ),
    ],
    "prompt": Annotated[
        str | None, option("TEXT", "A language model's prompt with {text}, or a zero-shot one with {label}.")
    ],
    "system": Annotated[str | None, option("TEXT", "A language model's system prompt.")],
    "max_new_tokens": Annotated[
        int | None, option("N", "The most tokens in a model's own answer.", show_default="64")
    ],
    "max_calls": Annotated[
        int | None, option("N", "The most texts that one explanation sends to a function.")
    ],
    "dtype": Annotated[str | None, option("NAME", "The model's precision, such as float32.")],
    "revision": Annotated[str | None, option("NAME", "A branch, tag or commit on the hub.")],
    "subfolder": Annotated[
        str | None, option("PATH", "Where the model lies within its repository or folder.")
    ],
    "tokenizer": Annotated[str | None, option("NAME", "A tokenizer other than the model's own.")],
    "device": Device,
    "token_budget": Annotated[
        int | None, option("N", "The most tokens in a batch. Lower it to save memory.")
    ],
}


def _checkpoint(model: str, classes: list[str] | None, **others: object) -> object:
    from whyword.runs.checkpoint import Checkpoint

    keywords = {"classes": tuple(classes) if classes else None, **others}
    return Checkpoint(model, keywords=tuple(pair for pair in keywords.items() if pair[1] is not None))


# Gives a command the flags of `load`. It receives them together, as its `checkpoint`.
with_model_flags = grouping_flags("checkpoint", _checkpoint, _FLAGS, model=defaults.MODEL)
