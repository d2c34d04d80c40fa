"""Makes an example of a row's cells, whether the row is a table's or a dictionary."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from whyword.data.example import Example
from whyword.data.tables import names
from whyword.data.tables.cells.lists import listed_example
from whyword.data.tables.cells.lookup import cell
from whyword.data.tables.cells.rationales import as_rationale
from whyword.data.tables.cells.values import as_answer, as_focus, as_id, as_labels, as_text
from whyword.data.tables.columns.choice import Columns, choose_columns
from whyword.data.tables.columns.content import Content
from whyword.data.tables.columns.logs import Log, find_log
from whyword.data.tables.labels.cells import LabelCells, may_be_joined
from whyword.data.tables.labels.columns import marked_labels
from whyword.data.tables.labels.decisions import DECISIONS, Decisions
from whyword.data.tables.layout import Layout
from whyword.data.tables.readers.in_memory import frame_cells
from whyword.data.tables.rows import Cells, Row, Source
from whyword.errors import InputError


class ExampleMaker:
    """Surveys all of a source's rows when it is made, since labels are read by the column."""

    def __init__(self, source: Source, columns: Columns, turn: int | None = None) -> None:
        self._turn, self._pads_objects = turn, source.pads_objects
        self._columns, self._label = columns, columns.labels[0] if len(columns.labels) == 1 else None
        unread = [name for name in source.columns if name not in columns.used]
        # A name that is no column's is another spelling of one, or a dotted path into one.
        self._paths = {names.key(name) for name in columns.used if name not in source.columns}
        self._others = [name for name in unread if names.key(name) not in self._paths]
        self._decisions = Decisions(source.cells(), unread if columns.labels or columns.rationale else ())
        accepted = () if self._label is None else filter(self._decisions.accept, source.cells())
        self._labels = LabelCells(cell(cells, self._label) for cells in accepted)
        self.notes = [*self._labels.notes, *self._decisions.notes]

    def example(self, cells: Cells, position: str | None) -> Example:
        """`position` is the example's id if the row has none. Only the first text must be there."""
        columns = self._columns
        cells = columns.log.opened(cells) if columns.log else cells
        example = self._input(cells)
        id_ = as_id(cell(cells, columns.id))
        is_accepted = self._decisions.accept(cells)
        annotated = cells if is_accepted else {}
        written = as_labels(value := cell(annotated, self._label))
        labels: list[str] | None = self._labels.labels(value) if is_accepted else None
        if len(columns.labels) > 1:
            labels = marked_labels({name: cell(annotated, name) for name in columns.labels})
        return replace(
            example,
            focus=as_focus(cell(cells, columns.focus)),
            id=position if id_ is None else id_,
            labels=labels or (),
            written_labels=tuple(written) if written != labels or may_be_joined(value) else (),
            label_columns=() if labels is None else columns.labels,
            rationale=as_rationale(cell(annotated, columns.rationale), example.texts),
            columns={name: self._without_used(cell(cells, name), name) for name in self._others},
        )

    def _input(self, cells: Cells) -> Example:
        """Returns the row's texts and answer. A row may hold a list even if most of the others do not."""
        columns, log = self._columns, self._columns.log
        if log is None and isinstance(cell(cells, columns.texts[0]), list):
            log = Log(columns.texts[0], next(iter(columns.texts[1:]), None), answer=columns.answer)
        if log is not None:
            return listed_example(cells, log, self._turn, self._pads_objects)
        present = [name for at, name in enumerate(columns.texts) if not at or cell(cells, name) is not None]
        texts = [as_text(cell(cells, name), name) for name in present]
        return Example.of(texts, turn=self._turn, answer=as_answer(cell(cells, columns.answer)))

    def _without_used(self, value: object, path: str) -> object:
        """Leaves out the members of an object that a dotted path reads, such as the text in `data.text`."""
        if not self._paths or not isinstance(value, Mapping):
            return value
        kept = (name for name in value if names.key(f"{path}.{name}") not in self._paths)
        return {name: self._without_used(value[name], f"{path}.{name}") for name in kept}


def is_of_a_log(cells: Cells) -> bool:
    """Tells whether one row has documents or messages as its input."""
    return find_log(Source(list(cells), lambda: [Row("", cells)]), None, ())[0] is not None


def example_from(record: Mapping[str, Any]) -> Example:
    """Converts a dictionary, whose keys are named like a table's columns, to an example.

    The keys `answer` and `focus` may mean something else to the caller, so a value that does not fit is None.
    """
    cells = frame_cells(record.items())
    source = Source(list(cells), lambda: [Row("", cells)])
    if is_of_a_log(cells):
        return ExampleMaker(source, choose_columns(source, Layout(), annotations=True)[0]).example(
            cells, None
        )
    if not any(names.key(name) in names.TEXT_KEYS for name in cells):
        raise InputError(f"The example with the keys {list(cells)!r:.100} has no text. Add the key 'text'.")
    # One row is too small a sample to overrule a usual name, so the other cells are hidden from the choice.
    named = {name: cells[name] for name in names.matching(cells, names.TEXT)}
    shown = named if any(Content.of([named], name).words for name in named) or "text" in named else cells
    try:
        columns, _ = choose_columns(Source(list(cells), lambda: [Row("", shown)]), Layout(), annotations=True)
    except InputError:
        raise InputError(
            f"The keys {list(cells)!r:.100} are ambiguous. Use text, text_pair, id, label and rationale."
        ) from None
    with suppress(ValueError, TypeError):
        if (answer := as_answer(cell(cells, "answer"))) and not (answer in DECISIONS and columns.labels):
            columns = columns._replace(answer="answer")
    with suppress(ValueError, TypeError):
        columns = columns._replace(focus="focus") if as_focus(cell(cells, "focus")) else columns
    return ExampleMaker(source, columns).example(cells, None)
