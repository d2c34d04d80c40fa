"""The flags that several commands share."""

from collections.abc import Callable, Mapping
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from whyword.errors import InputError, unknown

if TYPE_CHECKING:  # the readers of tables are slow to import
    from whyword.data.tables.layout import Layout as Layout


def option(metavar: str, description: str, *names: str, **settings: Any) -> Any:
    return Option(*names, metavar=metavar, help=description, **settings)


def _checked_format(name: str) -> str:
    if name not in ("text", "json"):
        raise unknown("format", name, ("text", "json"))
    return name


def label_pairs(flags: list[str] | None) -> dict[str, str]:
    """Reads the values of --labels."""
    pairs: dict[str, str] = {}
    for flag in flags or ():
        # A label may contain a comma, so a flag is split at commas only if every piece is a pair.
        for item in flag.split(",") if all("=" in part for part in flag.split(",")) else [flag]:
            name, equals, label = (part.strip() for part in item.rpartition("="))
            if not equals or pairs.setdefault(name, label) != label:
                raise InputError(
                    f"Cannot use --labels {item!r}. Write DATA=MODEL, once for each of the data's labels."
                )
    return pairs


Unit = Annotated[
    str | None,
    option(
        "word|token|sentence|paragraph|segment",
        "What gets a score. A segment is a whole document or message.",
        show_default="sentence for documents and messages, else word",
    ),
]
Long = Annotated[
    str | None,
    option(
        "truncate|window|error",
        "What to do with a text past the model's limit.",
        show_default="window for question answering and tagging, error for generation, else truncate",
    ),
]
Seed = Annotated[int, option("N", "The seed of the random numbers.")]
Format = Annotated[str, option("text|json", "What to print.", "--format", callback=_checked_format)]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output file, whatever it holds.")]
Shortcut = Annotated[str | None, option("single|context|ordered", "Plant words that decide the label.")]
Workers = Annotated[int | None, option("N", "Run on N Dask workers on this machine.", min=1, max=1024)]
Scheduler = Annotated[str | None, option("ADDRESS", "Run on your own Dask cluster.")]
Labels = Annotated[
    list[str] | None, option("DATA=MODEL", "The model's name for a label. Repeat it for several.")
]
Split = Annotated[str | None, option("NAME", "train, dev or test, for a public data set.")]


_TABLE_FLAGS = {
    "text_column": option(
        "NAME",
        "The table's column of texts, documents or messages. Any column may be a path, such as data.text.",
    ),
    "pair_column": option("NAME", "The table's column of second texts."),
    "id_column": option("NAME", "The table's column of ids."),
    "label_column": option(
        "NAME", "The table's column of labels. Or a 0/1 column for each label, as rude,spam."
    ),
    "rationale_column": option("NAME", "The table's column of rationales."),
    "answer_column": option("NAME", "The table's column of answers to explain."),
    "focus_column": option("NAME", "The table's column of the words or phrases to explain."),
    "turn": option(
        "N",
        "The assistant's message that is the answer, counted from 0, or from the end if negative.",
        show_default="the last message",
    ),
    "encoding": option("NAME", "The file's encoding, such as cp1250."),
    "delimiter": option("CHARACTER", "What separates a table's columns."),
    "sheet": option("NAME", "The sheet of a workbook."),
    "input_format": option(
        "NAME",
        "The file's format, if not its ending's: csv, tsv, jsonl, json, parquet, arrow, xlsx, xls, "
        "xlsb, ods, txt or fasttext.",
    ),
}


Command = Callable[..., None]


def with_table_flags(*omitted: str) -> Callable[[Command], Command]:
    """Gives a command the flags that describe a table. It receives them together, as its `layout`."""

    def layout(**given: Any) -> object:
        from whyword.data.tables.layout import Layout

        return Layout(**given)

    omitted += ("turn",) * ("answer_column" in omitted)  # both say which answer is meant
    types = dict.fromkeys(_TABLE_FLAGS, str | None) | {"turn": int | None}
    flags = {name: Annotated[types[name], flag] for name, flag in _TABLE_FLAGS.items() if name not in omitted}
    return grouping_flags("layout", layout, flags)


def grouping_flags(
    keyword: str, combine: Callable[..., object], flags: Mapping[str, Any], **defaults: object
) -> Callable[[Command], Command]:
    """Gives a command more flags, by their annotations. It receives `combine` of them as the one keyword.

    A flag that the command already has stays as it is.
    """

    def decorate(command: Command) -> Command:
        parameters = [each for each in signature(command).parameters.values() if each.name != keyword]
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=defaults.get(name), annotation=annotation)
            for name, annotation in flags.items()
            if name not in signature(command).parameters
        ]

        @wraps(command)
        def wrapper(**arguments: Any) -> None:
            together = combine(**{flag.name: arguments.pop(flag.name) for flag in added})
            command(**arguments, **{keyword: together})

        vars(wrapper)["__signature__"] = Signature(parameters + added)
        wrapper.__annotations__ = {each.name: each.annotation for each in parameters + added}
        return wrapper

    return decorate
