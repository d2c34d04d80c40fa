"""`whyword study run` and `whyword study report`"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from whyword.cli import options as shared
from whyword.cli.messages import fail, running, tell
from whyword.cli.options import option
from whyword.errors import InputError, unknown

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Run a grid of models, seeds, methods and metrics."
)

_FORMATS = {
    ".txt": "text",
    ".json": "json",
    ".md": "markdown",
    ".tex": "latex",
    ".csv": "csv",
    ".html": "html",
}


@app.command()
def run(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE.toml|NAME", help="A study's file, or a bundled one, such as smoke."),
    ],
    out: Annotated[Path | None, option("DIR", "The study's folder. A rerun does only what it lacks.")] = None,
    data: Annotated[
        list[str] | None,
        option("KIND:PATH|NAME=SOURCE", "Where a public set is, or another source for one part."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the jobs and their passes, and do nothing.")
    ] = False,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Train, explain and score what the study's folder lacks."""
    from whyword.render.study import as_text
    from whyword.runs.runner import Runner
    from whyword.study import grid, toml_file
    from whyword.study.bundled import locate
    from whyword.study.results import run_study
    from whyword.study.shards import Store

    file = locate(file)
    runner = Runner(workers, scheduler)
    if out is None and not dry_run:
        raise InputError("A study needs a folder. Give --out DIR.")
    laid_out = grid.Grid(toml_file.read(file, data or []), file.absolute().parent)
    if dry_run or out is None:
        for line in grid.dry_run(laid_out):
            print("".join(filter(str.isprintable, line)))
        return
    with running(runner, "jobs"):
        record = run_study(laid_out, store := Store(out, runner))
    print(as_text(record), end="", flush=True)
    tell_trouble(record)
    tell("Saved", f"{out}, after {store.ran:,} jobs")
    if record["failures"]:
        fail(f"{len(record['failures']):,} jobs. The same command tries them again.")


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")],
    format_: Annotated[
        str | None,
        option(
            "|".join(_FORMATS.values()),
            "The form of the tables.",
            "--format",
            show_default="by the output's ending, or text",
        ),
    ] = None,
    output: Annotated[Path | None, option("FILE", "Write here. A .png or .svg plots the epochs.")] = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Show a study's tables, with the published figures beside them."""
    from whyword.cli.outputs import check_output, write_output
    from whyword.records.folders import read_study
    from whyword.render import study as render

    ending = output.suffix.lower() if output else ""
    if (name := format_ or _FORMATS.get(ending, "text")) not in _FORMATS.values():
        raise unknown("format", name, _FORMATS.values())
    check_output(output, overwrite, [ending] if format_ else [*_FORMATS, ".png", ".svg"])
    record = read_study(folder)
    tell_trouble(record)
    if ending in (".png", ".svg") and not format_:
        if (content := render.metric_curves(record, ending[1:])) is None:
            raise InputError("No experiment lists epochs, so there is no plot. Choose another ending.")
    else:
        content = (
            json.dumps(record) + "\n" if name == "json" else getattr(render, f"as_{name}")(record)
        ).encode()
    if output is None:
        print(content.decode(), end="")
    else:
        write_output(output, content)


def tell_trouble(record: dict[str, Any]) -> None:
    if not record["finished"]:
        tell("Warning", "A later run has not finished, so these are the results of the one before.")
    for kind, key in [("Warning", "warnings"), ("Error", "failures")]:
        for message in record[key]:
            tell(kind, message)
