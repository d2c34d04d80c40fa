"""`whyword explain`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from whyword import defaults
from whyword.cli.messages import progress_bar, tell
from whyword.errors import unknown

_FORMATS = "text", "json"


def _option(metavar: str, description: str, *names: str, **settings: Any) -> Any:
    return Option(*names, metavar=metavar, help=description, **settings)


def explain(
    text: Annotated[str, Argument(metavar="TEXT", help="The text to explain.")],
    pair: Annotated[str | None, _option("TEXT", "The second text, for a model that reads two.")] = None,
    model: Annotated[str, _option("NAME", "A hub name or a folder.")] = defaults.MODEL,
    method: Annotated[
        list[str] | None,
        _option("SPEC", "NAME or NAME:KEY=VALUE,... Repeat it to see several.", show_default=defaults.METHOD),
    ] = None,
    target: Annotated[
        str | None, _option("LABEL", "The label to explain.", show_default="the predicted")
    ] = None,
    unit: Annotated[str, _option("word|token|sentence", "What gets a score.")] = "word",
    long: Annotated[
        str, _option("truncate|error", "What to do with a text past the model's limit.")
    ] = "truncate",
    seed: Annotated[int, _option("N", "The seed of the methods that sample.")] = 0,
    format_: Annotated[str, _option("text|json", "What to print.", "--format")] = "text",
    output: Annotated[Path | None, _option("FILE", "Also write a .html, .jsonl, .png or .svg file.")] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the output file, whatever it holds.")
    ] = False,
    tokenizer: Annotated[str | None, _option("NAME", "A tokenizer other than the model's own.")] = None,
    device: Annotated[str | None, _option("NAME", "cpu, cuda or mps.", show_default="the fastest")] = None,
    token_budget: Annotated[
        int | None, _option("N", "The most tokens in a batch. Lower it to save memory.")
    ] = None,
) -> None:
    """Score each word of a text by its effect on the prediction."""
    from whyword.explaining import Explainer, Settings
    from whyword.model.encoding import checked_texts
    from whyword.render.terminal import as_text
    from whyword.saving import check_destination, json_line, save

    # Everything that can be refused without the model is refused before it loads.
    if format_ not in _FORMATS:
        raise unknown("format", format_, _FORMATS)
    checked_texts(text, pair)
    plans = {spec: Settings.of(spec, target, unit, long, seed) for spec in method or [defaults.METHOD]}
    if output is not None:
        check_destination(output, overwrite)

    from whyword.model.loading import load

    classifier = load(model, tokenizer, device=device, token_budget=token_budget)
    explainers = {spec: Explainer(classifier, settings) for spec, settings in plans.items()}
    explanations = []
    for spec, explainer in explainers.items():
        with progress_bar(spec) as progress:
            explanations.append(explainer.one(text, pair, progress))

    print(
        "\n".join(map(json_line, explanations))
        if format_ == "json"
        else as_text(explanations, warnings=False),
        flush=True,
    )
    names = [explanation.method.partition(":")[0] for explanation in explanations]
    for message in dict.fromkeys(message for explanation in explanations for message in explanation.warnings):
        concerned = [name for name, e in zip(names, explanations, strict=True) if message in e.warnings]
        tell("Warning" if concerned == names else f"Warning ({', '.join(concerned)})", message)
    if output is not None:
        save(explanations, output, overwrite=overwrite)
        tell("Saved", output)
