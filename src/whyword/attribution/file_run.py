"""Explains a whole table, here or on a cluster, into an output file that can be resumed."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from whyword import defaults
from whyword.attribution.blocks import Block, Row, explain_block, explain_rows, until_an_outage
from whyword.attribution.explainer import Explainer
from whyword.attribution.prediction import logits_of
from whyword.attribution.settings import Settings
from whyword.data.example import Example
from whyword.data.tables import Table, open_table
from whyword.data.tables.labels.kept import label_column, with_labels
from whyword.data.tables.layout import Layout
from whyword.errors import InputError
from whyword.methods import resolve
from whyword.model.classifier import Classifier
from whyword.model.tokens import Long
from whyword.records.files import json_lines
from whyword.render.explanation import batch, spreadsheet
from whyword.runs import cluster, rechecks
from whyword.runs.checkpoint import Checkpoint, load_in_job
from whyword.runs.journal import Counts, Frame, Piece, Sketches, locked

# By the output's ending: how the file and each of its rows begin, and the function that writes a row.
OUTPUT_FORMATS: dict[str, tuple[Frame, Callable[[Row], str]]] = {
    ".jsonl": (Frame(b"", b'{"format": 1, "id": '), json_lines),
    ".csv": (Frame(spreadsheet.HEAD.encode(), b""), spreadsheet.lines),
    ".html": (Frame(batch.head().encode(), batch.OPENING.encode(), (7_375, 3_014_965_559)), batch.entry),
}

_CHOICE = "choice of settings"
# The spec of the method that release 0.1.0 ran when none was named.
_EARLIER_DEFAULT = "smoothgrad_x_input:samples=50,noise=0.05,output=log_odds"


class Started(NamedTuple):
    total: int  # the table's rows
    notes: list[str]
    counts: Counts  # of the rows that are done, resumed ones included; it grows with each block
    blocks: Iterator[list[Row]]  # those that are left. With an output, each is on disk before it is yielded


@dataclass(frozen=True)
class FileRun:
    model: Checkpoint
    settings: Sequence[Settings]  # one for each method
    workers: int | None
    scheduler: str | None

    @contextmanager
    def start(self, source: str, layout: Layout, path: Path | None, overwrite: bool) -> Iterator[Started]:
        """Opens the table and the output. A run that resumes keeps the reading and method it began with."""
        with ExitStack() as stack:
            output = None if path is None else stack.enter_context(locked(path))
            if output and not overwrite:
                output.require_own()
            begun, settings, notes = output.begun if output else {}, self.settings, []
            opened = partial(open_table, source, layout, annotations=False)
            table = stack.enter_context(opened())
            labels, label_notes = label_column(table, layout.label_column)
            classifier, on_cluster = self.model.load(), bool(self.workers or self.scheduler)
            model = replace(self.model, digest=classifier.digest() if output or on_cluster else "")
            code = model.code()
            fresh = _format_for(path, classifier, table, settings[0])
            frame, write_row = OUTPUT_FORMATS[".csv"] if path and spreadsheet.is_narrow(path) else fresh

            def described(table: Table, settings: Sequence[Settings]) -> dict[str, str | None]:
                choice = json.dumps([Explainer(classifier, each).described() for each in settings])
                return {
                    "model": f"{model.name} {model.digest}",
                    "input": table.digest,
                    _CHOICE: choice,
                    "--label-column": layout.label_column,
                }

            def is_current(sketches: Sketches) -> bool:
                if not model.is_object:
                    return True
                is_edited = begun.get("code") != code  # which may change only a few rows, so all are asked
                if is_edited and overwrite:
                    return False
                try:
                    most = len(sketches) if is_edited else rechecks.ROWS
                    _ask_again(classifier, table, self.settings[0].long, sketches, most)
                except rechecks.ChangedModelError:
                    if not overwrite:
                        raise
                    return False
                return True

            if settings[0].is_default and _EARLIER_DEFAULT in str(begun.get(_CHOICE)):
                settings = [replace(settings[0], method=resolve(_EARLIER_DEFAULT), is_default=False)]
                notes = [f"This run began with the method {_EARLIER_DEFAULT}, so it goes on with that."]
            if output and not output.resume(
                described(table, settings), frame, len(table), overwrite, is_current
            ):
                if begun and (Path(source).is_file() or Path(source).is_dir()):  # a pipe cannot be read again
                    table = stack.enter_context(opened())
                    labels, label_notes = label_column(table, layout.label_column)
                settings, notes, (frame, write_row) = self.settings, [], fresh
                output.begin(described(table, settings) | {"code": code}, frame)
            explainers = [Explainer(classifier, each) for each in settings]
            counts = output.counts if output else Counts()
            pool = stack.enter_context(cluster.pool(self.workers, self.scheduler))

            def explain(blocks: Iterable[Block]) -> Iterator[list[Row]]:
                if on_cluster:
                    return _explain_on(pool, model, settings, blocks)
                return (explain_block(block, explainers) for block in blocks)

            def finished() -> Iterator[list[Row]]:
                rows = (with_labels(row, labels, classifier.labels) for row in table)
                for block in until_an_outage(explain_rows(rows, explain, explainers, counts.rows)):
                    if output:
                        output.add(
                            [Piece(write_row(row).encode(), *_trouble(row), _sketch(row)) for row in block]
                        )
                    else:
                        for row in block:
                            counts.add(*_trouble(row))
                    yield block

            yield Started(len(table), [*table.notes, *label_notes, *notes], counts, finished())


def _format_for(
    path: Path | None, classifier: Classifier, table: Table, settings: Settings
) -> tuple[Frame, Callable[[Row], str]]:
    ending = path.suffix.lower() if path else ".jsonl"
    is_wide = classifier.task.name != defaults.TASK or len(classifier.labels) == 1 or table.has_pairs
    is_widest = settings.against is not None or settings.interactions > 0
    if ending != ".csv" or not (is_wide or is_widest):
        return OUTPUT_FORMATS[ending]
    head = spreadsheet.WIDEST_HEAD if is_widest else spreadsheet.WIDE_HEAD
    return Frame(head.encode(), b""), partial(spreadsheet.lines, head=head)


def _explain_on(
    pool: cluster.Pool, model: Checkpoint, settings: Sequence[Settings], blocks: Iterable[Block]
) -> Iterator[list[Row]]:
    for result in pool.run(partial(_job, model, settings, block) for block in blocks):
        if isinstance(result, cluster.Failure):
            raise InputError(f"A worker failed. {result.message} Run the same command to resume.")
        yield result


def _job(model: Checkpoint, settings: Sequence[Settings], block: Block) -> list[Row]:
    return explain_block(block, [Explainer(load_in_job(model), each) for each in settings])


def _sketch(row: Row) -> float | None:
    return next((rechecks.sketch(each.probabilities.values()) for each in row if each.error is None), None)


def _ask_again(classifier: Classifier, table: Table, long: Long, sketches: Sketches, most: int) -> None:
    """Raises InputError unless the model gives some of the finished rows the outputs that it gave before."""
    if None in sketches.values():  # an earlier version kept none
        raise rechecks.ChangedModelError(classifier)
    chosen = set(rechecks.spread(list(sketches), most))
    finished = enumerate(islice(table, max(chosen, default=-1) + 1))
    rows = {position: row for position, row in finished if position in chosen and isinstance(row, Example)}
    now = (
        each
        if isinstance(each, InputError)
        else rechecks.sketch(each.head.probabilities(each.logits).tolist())
        for each in logits_of(classifier, rows.values(), long)
    )
    rechecks.require_unchanged(classifier, zip(map(sketches.get, rows), now, strict=True))


def _trouble(row: Row) -> tuple[bool, bool]:
    """Returns whether the row has an error, and whether it has a warning."""
    return any(each.error is not None for each in row), any(each.warnings for each in row)
