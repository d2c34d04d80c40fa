"""`whyword train`"""

import json
from dataclasses import fields
from pathlib import Path
from typing import Annotated

import typer

from whyword.cli import options as shared
from whyword.cli.messages import fail, progress_bar, tell
from whyword.cli.options import option
from whyword.errors import unknown


@shared.with_table_flags("rationale_column", "answer_column", "focus_column")
def train(
    context: typer.Context,
    data: Annotated[str, option("[KIND:]PATH", "Labelled texts: a table of yours, or a public data set.")],
    model: Annotated[str, option("NAME", "The encoder to start from: a hub name or a folder.")],
    out: Annotated[Path, option("DIR", "Where the model goes. The same command resumes after a stop.")],
    dev_data: Annotated[
        str | None, option("[KIND:]PATH", "Texts to score on.", show_default="the dev split, or a tenth")
    ] = None,
    limit: Annotated[int | None, option("N", "Train on this many examples, drawn at random.", min=2)] = None,
    epochs: Annotated[int, option("N", "Passes over the data. Each one's model is kept.")] = 3,
    learning_rate: Annotated[float, option("RATE", "The first rate. It falls linearly to zero.")] = 5e-5,
    batch_size: Annotated[int, option("N", "Texts in a step.")] = 16,
    warmup: Annotated[float, option("SHARE", "The share of the steps in which the rate rises.")] = 0.0,
    max_tokens: Annotated[
        int | None, option("N", "Cut texts after this many tokens.", show_default="the model's limit")
    ] = None,
    layers: Annotated[int | None, option("N", "Keep only the first layers.")] = None,
    freeze_embeddings: Annotated[
        bool, typer.Option("--freeze-embeddings", help="Leave the word embeddings as they are.")
    ] = False,
    multi_label: Annotated[
        bool, typer.Option("--multi-label", help="Use sigmoids even if each text has one label.")
    ] = False,
    mixed_precision: Annotated[
        bool, typer.Option("--mixed-precision", help="Multiply in bfloat16, and keep the weights in float32.")
    ] = False,
    folds: Annotated[int | None, option("N", "Also cross-validate, on this many folds.")] = None,
    shortcut: shared.Shortcut = None,
    seed: shared.Seed = 0,
    device: Annotated[str | None, option("cpu", "Train on the CPU.", show_default="the fastest")] = None,
    format_: shared.Format = "text",
    *,
    layout: "shared.Layout",
) -> None:
    """Fine-tune an encoder into a classifier."""
    from whyword.render.training.terminal import as_text
    from whyword.training import folder as training
    from whyword.training.checks import warnings_of
    from whyword.training.datasets import for_training
    from whyword.training.recipe import Recipe, TrainingJob

    if device not in (None, "cpu"):
        raise unknown("device for training", device, ["cpu"])
    training.require_extras()
    recipe = Recipe(**{field.name: context.params[field.name] for field in fields(Recipe)})
    texts, dev = for_training(data, dev_data, layout, limit, multi_label)
    for message in dict.fromkeys([*texts.notes, *dev.notes]):
        tell("Note", message)
    for message in (failures := [*texts.failures, *dev.failures]):
        tell("Skipped", message)
    job = TrainingJob(model, recipe, seed, texts.examples, dev.examples)
    with progress_bar("Steps", counted=True) as progress:
        record = training.train(job, out, device, progress)
    for message in warnings_of(record, job):
        tell("Warning", message)
    print(json.dumps(record) if format_ == "json" else as_text(record))
    tell("Saved", out)
    if failures:
        fail(f"{len(failures):,} rows could not be read.")
