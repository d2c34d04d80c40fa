"""The rows of `--data` with the model's predictions, which are made while the model is otherwise idle."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from http import HTTPStatus
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyword.attribution.blocks import require_reader_of_lists
from whyword.attribution.prediction import Predicted, logits_of
from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.data.tables.labels.columns import from_named_columns
from whyword.diagnosis.labelling import Labelled
from whyword.diagnosis.statistics import Flags
from whyword.errors import CallError, InputError
from whyword.evaluation.labels import restore_spellings, with_label_columns
from whyword.model.head import Head
from whyword.runs.blocks import cut
from whyword.web.bodies import RowQuery
from whyword.web.inputs import segments_of_row
from whyword.web.limits import RefusalError
from whyword.web.model import LiveModel
from whyword.web.table import ArrowTable, labellings_of

_CHARACTERS_IN_A_STEP = 2000  # an interrupted step is lost, and a larger batch is slower to interrupt
_MOST_ROWS_IN_A_STEP = 64


class LiveRows:
    """The worker calls `advance`, and any thread may call `page`.

    Only a model that chooses among labels for a whole text predicts the rows.
    """

    def __init__(
        self, received: Callable[[], ArrowTable | None], model: LiveModel, labels: Mapping[str, str]
    ) -> None:
        self._received, self._model, self._given_labels, self._is_read = received, model, labels, False
        head = model.classifier.head
        self._head = head if model.classifier.traits.labels_the_text and head and head.decides else None

    def advance(self) -> bool:
        """Does one step, and returns whether there was one. Raises InputError if the table is unreadable."""
        if self._is_read:
            return self._predict_more()
        if (table := self._received()) is not None:
            self._begin(table)
        return self._is_read

    def _begin(self, table: ArrowTable) -> None:
        if len(table) and "segments" in table.row(0):
            require_reader_of_lists(self._model.classifier, table.name)
        self._table, tally = _with_label_columns(table, self._head), Tally(notes=list(table.notes))
        self._truths, self._is_known = _true_labels(self._table, self._head, self._given_labels, tally)
        self._notes = tally.warnings()
        for note in self._notes:
            logging.getLogger("whyword").warning("%s", note)
        self._done, self._wanted = 0, len(table) if self._head else 0
        self._probabilities = np.zeros((self._wanted, len(self._model.classifier.labels)))
        self._chosen = np.zeros(self._probabilities.shape, dtype=bool)
        self._is_compared, self._is_wrong = np.zeros((2, len(table)), dtype=bool)
        self._confidence = np.full(len(table), np.nan)
        self._failures: dict[int, str] = {}
        self._is_read = True

    def _predict_more(self) -> bool:
        rows = map(self._table.row, range(self._done, self._wanted)[:_MOST_ROWS_IN_A_STEP])
        inputs = (Example(segments=segments_of_row(row)) for row in rows)
        steps = cut(inputs, lambda example: sum(map(len, example.texts)), _CHARACTERS_IN_A_STEP)
        if not (examples := list(next(steps, ()))):
            return False
        self._model.turn_to(None)
        results = list(logits_of(self._model.classifier, examples, self._model.long))
        for position, result in enumerate(results, self._done):
            if isinstance(result, InputError):
                self._failures[position] = str(result)
            else:
                self._enter(position, result)
        self._done += len(results)
        if len(results) > 1 and all(isinstance(each, CallError) for each in results):
            self._wanted = self._done
            self._notes.append(f"No further rows are predicted. {results[0]}")
        return True

    def _enter(self, position: int, result: Predicted) -> None:
        head, truth = result.head, self._truth(position)
        probabilities, is_multi_label = (
            head.probabilities(result.logits).numpy(),
            head.is_multi_label(result.logits),
        )
        self._probabilities[position] = probabilities
        self._chosen[position, head.predicted(result.logits)] = True
        is_mistaken = np.zeros(len(head.labels), dtype=bool)
        # As in an audit, a model that gives exactly one label is judged only on rows with exactly one.
        if self._is_known[self._table.labelling_of_row[position]] and (len(truth) == 1 or is_multi_label):
            is_mistaken = self._chosen[position] != np.isin(head.labels, truth)
            self._is_compared[position], self._is_wrong[position] = True, is_mistaken.any()
        self._confidence[position] = (
            _confidence_in_decisions(probabilities, is_mistaken) if is_multi_label else probabilities.max()
        )

    def page(self, query: RowQuery) -> dict[str, Any]:
        if not self._is_read:
            raise RefusalError(
                HTTPStatus.SERVICE_UNAVAILABLE, "The table is still being read. Try again shortly."
            )
        done, is_finished = self._done, self._done == self._wanted
        is_wrong = self._is_wrong & (np.arange(len(self._table)) < done)
        found = self._table.matching(query.search)
        positions = found[is_wrong[found]] if query.errors else found
        if query.order != "file":  # rows without a prediction come last in both orders
            sign = -1 if query.order == "most_confident" else 1
            positions = positions[np.argsort(sign * self._confidence[positions], kind="stable")]
        shown = positions[min(query.offset, len(positions)) :][: query.limit]
        return {
            "name": self._table.name,
            "total": len(self._table),
            "predicted": done,
            "finished": is_finished,
            "errors": int(is_wrong.sum()) if self._is_known.any() else None,
            "matches": len(positions),
            "rows": [self._row(position, position < done) for position in shown.tolist()],
            "warnings": self._notes,
        }

    def _truth(self, position: int) -> list[str]:
        return self._truths[self._table.labelling_of_row[position]]

    def _row(self, position: int, is_done: bool) -> dict[str, Any]:
        row = self._table.row(position) | {"labels": self._truth(position)}
        row.update(probabilities=None, predictions=None, wrong=None, error=self._failures.get(position))
        if self._head and is_done and row["error"] is None:
            labels = self._head.labels
            row["probabilities"] = dict(zip(labels, self._probabilities[position].tolist(), strict=True))
            row["predictions"] = [labels[index] for index in np.flatnonzero(self._chosen[position])]
            row["wrong"] = bool(self._is_wrong[position]) if self._is_compared[position] else None
        return row


def _confidence_in_decisions(probabilities: NDArray[np.float64], is_mistaken: Flags) -> float:
    """Of a multi-label model's decisions, the surest mistaken one counts, or else the least sure."""
    sureness = np.maximum(probabilities, 1 - probabilities)
    return float(sureness[is_mistaken].max() if is_mistaken.any() else sureness.min())


def _with_label_columns(table: ArrowTable, head: Head | None) -> ArrowTable:
    """Takes the true labels from the columns that are named as the model's labels, if there are such."""

    def example(position: int) -> Example:
        labelling = table.labellings[int(table.labelling_of_row[position])]
        return replace(labelling, columns=table.row(position)["columns"])

    if not (head and len(table)) or from_named_columns(example(0), head.labels) is None:
        return table
    labellings, numbers = labellings_of(with_label_columns(list(map(example, range(len(table)))), head))
    return replace(table, labellings=labellings, labelling_of_row=numbers)


def _true_labels(
    table: ArrowTable, head: Head | None, given: Mapping[str, str], tally: Tally
) -> tuple[list[list[str]], Flags]:
    """Returns the labels of each of the table's labellings, and which can be compared with a prediction."""
    examples = restore_spellings(table.labellings, head, given, tally)
    if head:
        try:
            data = Labelled.of(examples, head, given, tally)
            truths = [[head.labels[data.outputs[label]] for label in each.labels] for each in examples]
            return truths, data.known(multi_label=True, tally=Tally())
        except InputError as error:
            tally.notes.append(f"No errors are shown. {error}")
    return [list(example.labels) for example in examples], np.zeros(len(examples), dtype=bool)
