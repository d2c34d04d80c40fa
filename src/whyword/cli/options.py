"""The flags that several commands share."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from typer import Option

from whyword.errors import unknown


def option(metavar: str, description: str, *names: str, **settings: Any) -> Any:
    return Option(*names, metavar=metavar, help=description, **settings)


def check_format(name: str) -> None:
    if name not in ("text", "json"):
        raise unknown("format", name, ("text", "json"))


Model = Annotated[str, option("NAME", "A hub name or a folder.")]
Tokenizer = Annotated[str | None, option("NAME", "A tokenizer other than the model's own.")]
Device = Annotated[str | None, option("NAME", "cpu, cuda or mps.", show_default="the fastest")]
TokenBudget = Annotated[int | None, option("N", "The most tokens in a batch. Lower it to save memory.")]
Unit = Annotated[str, option("word|token|sentence", "What gets a score.")]
Long = Annotated[str, option("truncate|window|error", "What to do with a text past the model's limit.")]
Seed = Annotated[int, option("N", "The seed of the random numbers.")]
Format = Annotated[str, option("text|json", "What to print.", "--format")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output file, whatever it holds.")]
Shortcut = Annotated[str | None, option("single|context|ordered", "Plant words that decide the label.")]
Workers = Annotated[int | None, option("N", "Run on N Dask workers on this machine.", min=1, max=1024)]
Scheduler = Annotated[str | None, option("ADDRESS", "Run on your own Dask cluster.")]
Split = Annotated[str | None, option("NAME", "train, dev or test, for a public data set.")]


_TABLE_FLAGS = {
    "text_column": option(
        "NAME", "The table's column of texts. Any column may be a path, such as data.text."
    ),
    "pair_column": option("NAME", "The table's column of second texts."),
    "id_column": option("NAME", "The table's column of ids."),
    "label_column": option("NAME", "The table's column of labels."),
    "rationale_column": option("NAME", "The table's column of rationales."),
    "answer_column": option("NAME", "The table's column of answers to explain."),
    "focus_column": option("NAME", "The table's column of the words or phrases to explain."),
    "encoding": option("NAME", "The file's encoding, such as cp1250."),
    "delimiter": option("CHARACTER", "What separates a table's columns."),
    "sheet": option("NAME", "The sheet of a workbook."),
    "input_format": option(
        "NAME",
        "The file's format, if not its ending's: csv, tsv, jsonl, json, parquet, arrow, xlsx, xls, "
        "xlsb, ods, txt or fasttext.",
    ),
}


def with_table_flags(*omitted: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command the flags that describe a table. It receives them together, as its `layout`."""
    names = [name for name in _TABLE_FLAGS if name not in omitted]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def wrapper(**arguments: Any) -> None:
            from whyword.data.tables.layout import Layout

            layout = Layout(**{name: arguments.pop(name) for name in names})
            command(**arguments, layout=layout)

        parameters = [each for each in signature(command).parameters.values() if each.name != "layout"]
        for name in names:
            annotation = Annotated[str | None, _TABLE_FLAGS[name]]
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
        vars(wrapper)["__signature__"] = Signature(parameters)
        wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
        return wrapper

    return decorate
