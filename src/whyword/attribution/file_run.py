"""From a table to an output file."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from whyword.attribution.blocks import Row
from whyword.attribution.explainer import Explainer
from whyword.data.tables import Table
from whyword.model.classifier import Classifier
from whyword.records.files import json_lines
from whyword.records.journal import Output, Piece
from whyword.render.explanation import batch as pages
from whyword.render.explanation import spreadsheet


@dataclass(frozen=True)
class Form:
    head: str
    row: Callable[[Row], str]
    opening: str  # of every row


FORMS = {
    ".jsonl": Form("", json_lines, '{"format": 1, "id": '),
    ".csv": Form(spreadsheet.HEAD, spreadsheet.lines, ""),
    ".html": Form(pages.head(), pages.entry, pages.OPENING),
}


def start(
    output: Output,
    form: Form,
    table: Table,
    classifier: Classifier,
    explainers: Sequence[Explainer],
    overwrite: bool,
) -> None:
    run = {
        "version of whyword": version("whyword"),
        "model": f"{classifier.name} {classifier.digest()}",
        "input": table.digest,
        "choice of settings": json.dumps([explainer.described() for explainer in explainers]),
    }
    output.start(run, form.head.encode(), form.opening.encode(), len(table), overwrite)


def written(output: Output, form: Form, blocks: Iterable[list[Row]]) -> Iterator[list[Row]]:
    """Each block, once it is on disk."""
    for block in blocks:
        output.add([Piece(form.row(row).encode(), failed(row), warned(row)) for row in block])
        yield block


def failed(row: Row) -> bool:
    return any(explanation.error is not None for explanation in row)


def warned(row: Row) -> bool:
    return any(explanation.warnings for explanation in row)
