"""The flags that several commands share."""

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
Seed = Annotated[int, option("N", "The seed of whatever samples.")]
Format = Annotated[str, option("text|json", "What to print.", "--format")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output file, whatever it holds.")]
Shortcut = Annotated[str | None, option("single|context|ordered", "Plant words that decide the label.")]
Workers = Annotated[
    int | None, option("N", "Run on a Dask cluster of N workers on this machine.", min=1, max=1024)
]
Scheduler = Annotated[str | None, option("ADDRESS", "Run on your own Dask cluster.")]
Split = Annotated[str | None, option("NAME", "train, dev or test, for a public data set.")]


def _column(what: str) -> Any:
    return option("NAME", f"The table's column of {what}.")


TextColumn = Annotated[str | None, _column("texts")]
PairColumn = Annotated[str | None, _column("second texts")]
IdColumn = Annotated[str | None, _column("ids")]
LabelColumn = Annotated[str | None, _column("labels")]
RationaleColumn = Annotated[str | None, _column("rationales")]
Encoding = Annotated[str | None, option("NAME", "The file's encoding, such as cp1250.")]
Delimiter = Annotated[str | None, option("CHARACTER", "What separates a table's columns.")]
Sheet = Annotated[str | None, option("NAME", "The sheet of a workbook.")]
InputFormat = Annotated[
    str | None,
    option("csv|tsv|jsonl|json|parquet|xlsx|txt", "The file's format.", show_default="by its ending"),
]
