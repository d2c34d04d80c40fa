"""`whyword influence`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from whyword.cli import options as shared
from whyword.cli.messages import fail, progress_bar, running, tell
from whyword.cli.model_flags import with_model_flags
from whyword.cli.options import option
from whyword.errors import InputError
from whyword.records.influence import TOP, Influence
from whyword.runs.checkpoint import Checkpoint

if TYPE_CHECKING:
    from whyword.data.example import Dataset


@shared.with_table_flags("rationale_column", "answer_column", "focus_column")
@with_model_flags
def influence(
    train_data: Annotated[str, option("[KIND:]PATH", "The labelled rows that the model was trained on.")],
    text: Annotated[str | None, Argument(metavar="[TEXT]", help="The text to ask about.")] = None,
    pair: Annotated[str | None, option("TEXT", "The second text.")] = None,
    input_: Annotated[
        str | None, option("FILE", "A file or folder of texts, or - for standard input.", "--input")
    ] = None,
    target: Annotated[
        str | None, option("LABEL", "The label to ask about.", show_default="predicted")
    ] = None,
    top: Annotated[int, option("N", "How many rows to give that raise it, and that lower it.", min=1)] = TOP,
    labels: shared.Labels = None,
    long: shared.Long = None,
    format_: shared.Format = "text",
    output: Annotated[
        Path | None, option("FILE", "Also write a .html page, or .json or .jsonl records.")
    ] = None,
    overwrite: shared.Overwrite = False,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    *,
    checkpoint: Checkpoint,
    layout: "shared.Layout",
) -> None:
    """Find the training rows that most raised and most lowered a prediction."""

    # Everything that can be refused without the model is refused before it loads.
    if (text is None) == (input_ is None):
        raise InputError("Give either a text, in quotes, or --input FILE.")
    if input_ is not None and pair is not None:
        raise InputError("--pair goes with one text. For a file, use --pair-column.")

    from whyword.attribution.settings import Settings
    from whyword.cli.outputs import check_output
    from whyword.data.example import Dataset, Example
    from whyword.influences.query import Query, training_data
    from whyword.model.tokens import checked_texts
    from whyword.records.files import json_line
    from whyword.render.influence import terminal, view
    from whyword.render.output import save
    from whyword.render.pictures import PICTURES
    from whyword.runs.runner import Runner

    check_output(output, overwrite, list(PICTURES[Influence.kind].files), train_data, input_)
    settings, runner = Settings.of(None, target, "word", long, 0), Runner(workers, scheduler)
    if input_ is None:
        asked = Dataset([Example(text, text_pair=pair)], "")
        checked_texts(asked.examples[0].texts)
    else:
        asked = _texts_in(
            input_, layout, is_alike=Path(input_).suffix.lower() == Path(train_data).suffix.lower()
        )
    training, pairs = training_data(train_data, layout), shared.label_pairs(labels)
    try:
        with running(runner, "rows"):
            checkpoint, classifier = runner.load(checkpoint)
            query = Query(classifier, training, settings, pairs, runner, checkpoint)
    except KeyboardInterrupt:
        tell("Stopped", "The index is kept so far. Run the same command to resume.")
        raise
    records: list[Influence] = []
    with progress_bar("Texts", counted=True) as progress:
        for record in query.ask(asked.examples, top):
            records.append(record)
            progress(len(records), len(asked.examples))
    if input_ is None and records[0].error:
        raise InputError(records[0].error)
    try:
        if format_ == "json":
            print(*map(json_line, records), sep="\n", flush=True)
        else:
            print(terminal.as_text([replace(record, warnings=()) for record in records]), flush=True)
    finally:  # the file is saved even if standard output is full or closed
        if output is not None:
            save(records[0] if input_ is None else records, output, overwrite=overwrite)
    common, others = view.warnings(records)
    own = [
        f"Text {r.id!r}: {message}"
        for r, messages in zip(records, others, strict=True)
        for message in messages
    ]
    for message in [*common, *own]:
        tell("Warning", message)
    if output is not None:
        tell("Saved", output)
    if failed := len(asked.failures) + sum(record.error is not None for record in records):
        fail(f"{failed:,} of the texts could not be used.")


def _texts_in(path: str, layout: "shared.Layout", is_alike: bool) -> "Dataset":
    """Reads --input, with the flags of the training table. If the files' kinds differ, only its columns'."""
    from whyword.data.tables import open_table
    from whyword.data.tables.layout import Layout

    columns = Layout(**{name: value for name, value in layout.flags().items() if name.endswith("_column")})
    with open_table(
        path, replace(layout if is_alike else columns, label_column=None), annotations=False
    ) as table:
        data = table.dataset()
    for message in data.notes:
        tell("Note", message)
    for message in data.failures:
        tell("Skipped", message)
    if not data.examples:
        raise InputError(f"There is no usable text in {data.name}. Correct its rows.")
    return data
