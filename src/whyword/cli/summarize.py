"""`whyword summarize`"""

from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument

from whyword.cli import options as shared
from whyword.cli.messages import tell
from whyword.cli.options import option


def summarize(
    files: Annotated[list[Path], Argument(metavar="EXPLANATIONS.jsonl...", help="What explain wrote.")],
    top: Annotated[int, option("N", "How many words, and phrases, to show on each side.", min=1)] = 10,
    min_count: Annotated[int, option("N", "Leave out words and phrases that fewer texts hold.", min=1)] = 2,
    format_: shared.Format = "text",
    output: Annotated[Path | None, option("FILE", "Also write a .html page.")] = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Show the words and phrases that push hardest for and against each label, across many texts."""
    from whyword.cli.outputs import check_output, write_output
    from whyword.records.files import json_line, read_explanations
    from whyword.render.pictures import content
    from whyword.render.summary.view import failures
    from whyword.summaries import api as summaries

    check_output(output, overwrite, [".html"], *files)
    explanations = chain.from_iterable(map(read_explanations, files))
    summary = summaries.summarize(explanations, top=top, min_count=min_count)
    if summary.failed:
        tell("Warning", failures(summary))
    if output is not None:
        write_output(output, content(summary.kind, summary, ".html"))
    print(json_line(summary) if format_ == "json" else summary, flush=True)
