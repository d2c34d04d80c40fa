"""The rows of a log with the verdicts on their answers. They lie on disk, and only counts stay in memory."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.diagnosis.calls import Calls
from whyword.diagnosis.logs.jobs import judge_all
from whyword.diagnosis.logs.stored import StoredList
from whyword.diagnosis.request import AuditRequest
from whyword.diagnosis.statistics import Flags, Indices, drawn
from whyword.errors import InputError
from whyword.records.log_parts import JudgedSentence, Position, ShownAnswer
from whyword.text.segments import DOCUMENT, QUESTION

_RETRIEVED = DOCUMENT, "tool", "function", "ipython"


@dataclass(frozen=True)
class Row:
    """An example with its answer, which is the logged one or else the model's own."""

    example: Example
    answer: str
    sentences: list[JudgedSentence]

    @property
    def id(self) -> str | int:
        assert self.example.id is not None
        return self.example.id

    @property
    def question(self) -> str:
        """The question, or the user's last message."""
        asking = [each.text for each in self.example.segments if each.role in (QUESTION, "user")]
        return asking[-1] if asking else self.example.text_pair or ""

    @property
    def retrieved(self) -> list[int]:
        """The segments that are documents or tool results. The context of a plain text counts as one."""
        if not self.example.is_list:
            return [0]
        return [at for at, each in enumerate(self.example.segments) if each.role in _RETRIEVED]


class JudgedRows(Sequence[Row]):
    """Making one explains every audited row. Those that fail are left out, and named in `failures`."""

    def __init__(self, request: AuditRequest, calls: Calls, tally: Tally) -> None:
        examples, self.seed = request.data.examples, request.settings.seed
        self.calls, self.tally, self.failures = calls, tally, list(request.data.failures)
        self.sentences = self.untested_sentences = self.written = 0
        self._rows, self._kept_columns = StoredList[Row](), request.kept_columns
        self._unsourced, self._support = array("i"), array("d")
        self._having, self._using, self._last_used = Counter[int](), Counter[int](), Counter[int]()
        self._shown: dict[int, int] = {}
        sample = drawn(np.arange(len(examples)), request.limit or len(examples), self.seed, "limit")
        for at, result in zip(sample, judge_all(calls, examples, sample), strict=True):
            example = examples[at]
            if "error" in result:
                self.failures.append(f"Row {example.id!r}: {result['error']}")
                tally.skip("unusable_text", self.failures[-1])
                continue
            for message in result["warnings"]:
                tally.warn("The model warned", f"Row {example.id!r}: {message}")
            self._add(Row(example, result["answer"], result["sentences"]))
        if not self._rows:
            raise InputError(f"The model failed on every row. {self.failures[len(request.data.failures)]}")

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int | np.integer) -> Row:  # type: ignore[override]
        row: Row = self._rows[index]
        return row

    @property
    def unsourced_sentences(self) -> int:
        return sum(self._unsourced)

    @cached_property
    def is_unsourced(self) -> Flags:
        """Whether each row has an unsourced sentence."""
        return np.asarray(self._unsourced) > 0

    @cached_property
    def worst(self) -> Indices:
        """The rows with an unsourced sentence: those with the most first, and then those least supported."""
        order = np.lexsort((np.asarray(self._support), -np.asarray(self._unsourced)))
        return order[: self.is_unsourced.sum()]

    def positions(self) -> list[Position]:
        return [
            {
                "position": position,
                "rows": rows,
                "used": self._using[position],
                "later": sum(count for last, count in self._last_used.items() if last > position),
            }
            for position, rows in sorted(self._having.items())
        ]

    def show(self, rows: Iterable[int | np.integer]) -> list[int]:
        """Adds the rows to those that the record holds, and returns their positions there."""
        return [self._shown.setdefault(int(row), len(self._shown)) for row in rows]

    def shown(self) -> Iterator[ShownAnswer]:
        for row in map(self.__getitem__, self._shown):
            cells = row.example.columns
            yield {
                "id": row.id,
                "question": row.question,
                "answer": row.answer,
                "sentences": row.sentences,
                "segments": [{"name": s.name, "role": s.role, "text": s.text} for s in row.example.segments],
                "columns": {name: cells[name] for name in self._kept_columns if name in cells},
            }

    def _add(self, row: Row) -> None:
        self._rows.append(row)
        self.sentences += len(row.sentences)
        self.written += row.example.answer is None
        self._unsourced.append(sum(each["verdict"] == "unsourced" for each in row.sentences))
        supports = [each["support"] or 0 for each in row.sentences if each["verdict"]]
        self._support.append(sum(supports) / len(supports))
        if untested := len(row.sentences) - len(supports):
            self.untested_sentences += untested
            return  # those sentences may rest on any document
        documents = sum(each.role == DOCUMENT for each in row.example.segments)
        used = {at + 1 for each in row.sentences for at, _, _ in each["sources"] if at < documents}
        self._having.update(range(1, documents + 1))
        self._using.update(used)
        self._last_used[max(used, default=0)] += 1
