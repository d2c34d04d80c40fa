"""Explains a whole table, here or on a cluster, into an output file that can be resumed."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from whyword.attribution.blocks import (
    Block,
    ExplainedRow,
    blocks_left,
    explain_block,
    notes_on_answer,
    require_reader_of_lists,
    until_an_outage,
    with_verdicts,
)
from whyword.attribution.explainer import Explainer
from whyword.attribution.prediction import logits_of
from whyword.attribution.settings import Settings
from whyword.data.example import Example
from whyword.data.tables import open_table
from whyword.data.tables.labels.kept import label_column, with_labels
from whyword.data.tables.layout import Layout
from whyword.errors import InputError
from whyword.model.classifier import Classifier
from whyword.records.explanation import Explanation
from whyword.records.files import json_lines
from whyword.render.explanation import batch, spreadsheet
from whyword.runs import rechecks
from whyword.runs.checkpoint import Checkpoint
from whyword.runs.journal import CannotResumeError, Counts, Output, Piece, Sketches, locked
from whyword.runs.runner import Runner

ENDINGS = ".jsonl", ".csv", ".html"


class FileRun:
    """Making one opens the table and the output, loads the model, and resumes or begins the output.

    Attributes:
        notes: Messages for the user about how the table is read.
        counts: The rows that are done, resumed ones included.
    """

    def __init__(
        self,
        runner: Runner,
        checkpoint: Checkpoint,
        settings: Sequence[Settings],
        source: str,
        layout: Layout,
    ) -> None:
        self._runner = runner
        self._output = output = runner.enter_context(locked(runner.outputs[0])) if runner.outputs else None
        if output and not runner.overwrite:
            output.require_journal()
        self.table = runner.enter_context(open_table(source, layout, annotations=False))
        self._labels, label_notes = label_column(self.table, layout.label_column)
        self.notes = [*self.table.notes, *label_notes]
        self._checkpoint, self._classifier = runner.load(checkpoint)
        if self.table.has_lists:
            require_reader_of_lists(self._classifier, self.table.name)
            self.notes += notes_on_answer(next(iter(self.table)), self._classifier)
        self._settings = with_verdicts(settings, self._classifier, runner.outputs)  # one for each method
        self._explainers = [Explainer(self._classifier, each) for each in self._settings]
        if output:
            self._start(output, layout)
        self.counts = output.counts if output else Counts()

    def rows(self) -> Iterator[list[Explanation]]:
        """Yields the records of each row that is left. With an output, they are on disk by then."""
        explain: Callable[..., list[ExplainedRow]] = partial(explain_block, self._explainers)
        if not self._runner.is_inline:
            explain = partial(self._checkpoint.call, _on_worker, self._settings)
        labelled = (with_labels(row, self._labels, self._classifier.labels) for row in self.table)
        left = blocks_left(labelled, self._explainers, self.counts.rows)
        jobs = (partial(explain, block, done) for block, done in left)
        for block in until_an_outage(self._runner.run(jobs, lambda: self.counts.rows, len(self.table))):
            rows = [row.explanations for row in block]
            if self._output:
                self._output.add([Piece(self._write(r).encode(), *_trouble(r), _sketch(r)) for r in rows])
            for row in rows:
                self.counts.add(*_trouble(row))
            yield from rows

    def _start(self, output: Output, layout: Layout) -> None:
        head, opening, self._write = self._format()
        run = {
            "model": f"{self._checkpoint.name} {self._checkpoint.digest}",
            "input": self.table.digest,
            "choice of settings": json.dumps([explainer.described() for explainer in self._explainers]),
            "--label-column": layout.label_column,
            "--turn": None if layout.turn is None else str(layout.turn),
        }
        try:
            if output.resume(run, head.encode(), opening.encode(), partial(self._recheck, output)):
                return
        except CannotResumeError:
            if not self._runner.overwrite:
                raise
        output.begin(run | {"code": self._checkpoint.code()}, head.encode())

    def _format(self) -> tuple[str, str, Callable[[list[Explanation]], str]]:
        """Returns how the output and each of its rows begin, and the function that writes a row."""
        if (ending := self._runner.outputs[0].suffix.lower()) == ".jsonl":
            return "", '{"format": 1, "id": ', json_lines
        if ending == ".html":
            return batch.head(), batch.OPENING, batch.entry
        classifier, settings = self._classifier, self._settings[0]
        is_wide = not classifier.traits.is_implied or len(classifier.labels) == 1 or self.table.has_pairs
        has_lists = self.table.has_a_list and classifier.task.reads_lists
        head = spreadsheet.head_for(
            is_wide or has_lists,
            settings.against is not None or settings.interactions > 0,
            any(explainer.gives_effects for explainer in self._explainers),
            verdicts=has_lists or settings.by_sentence,
        )
        return head, "", partial(spreadsheet.lines, head=head)

    def _recheck(self, output: Output, sketches: Sketches) -> None:
        """Refuses the finished rows if they are to be overwritten, or the model now answers otherwise."""
        is_edited = output.begun.get("code") != self._checkpoint.code()
        if self._runner.overwrite and (is_edited or output.counts.rows == len(self.table)):
            raise CannotResumeError("The output is complete, or its model was edited")
        if not self._checkpoint.is_object:
            return
        # An edit may change only a few rows, so then all are asked.
        chosen = set(sketches if is_edited else rechecks.spread(list(sketches), rechecks.ROWS))
        finished = enumerate(islice(self.table, max(chosen, default=-1) + 1))
        rows = {at: row for at, row in finished if at in chosen and isinstance(row, Example)}
        now = (
            each
            if isinstance(each, InputError)
            else rechecks.sketch(each.head.probabilities(each.logits).tolist())
            for each in logits_of(self._classifier, rows.values(), self._settings[0].long)
        )
        rechecks.require_unchanged(self._classifier, zip(map(sketches.get, rows), now, strict=True))


def _on_worker(
    model: Classifier, settings: Sequence[Settings], block: Block, done: int
) -> list[ExplainedRow]:
    return explain_block([Explainer(model, each) for each in settings], block, done)


def _sketch(row: Sequence[Explanation]) -> float | None:
    return next((rechecks.sketch(each.probabilities.values()) for each in row if each.error is None), None)


def _trouble(row: Sequence[Explanation]) -> tuple[bool, bool]:
    """Returns whether the row has an error, and whether it has a warning."""
    return any(each.error is not None for each in row), any(each.warnings for each in row)
