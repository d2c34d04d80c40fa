"""Gets a model's answers under many versions of its prompts, and judges them against the true ones."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np
import regex

from whyword.data.example import Example
from whyword.diagnosis import jobs
from whyword.diagnosis.calls import Calls
from whyword.diagnosis.jobs import Prompted, Result
from whyword.diagnosis.model import AuditedModel
from whyword.diagnosis.predictions import Predictions
from whyword.diagnosis.prompt.instructions import Prompts
from whyword.diagnosis.rows import AuditedRows
from whyword.render.audit.passages import pattern
from whyword.render.formatting import one_line

_MOST_CLASSES = 20  # data with more true answers than this is not a choice among classes


class Answers:
    """Each row is asked once under each version of the prompts.

    Attributes:
        truths: Each row's true answers. A row without any cannot be judged.
        whole: The prompts as the user gave them.
    """

    def __init__(
        self,
        calls: Calls,
        examples: Sequence[Example],
        truths: Sequence[Sequence[str]],
        known: Mapping[int, str] = {},
    ) -> None:
        """`known` has answers that the model has already given under the whole prompts, by row."""
        self.calls, self.examples, self.truths = calls, examples, truths
        self.whole, writes = Prompts.of(calls.classifier), calls.classifier.traits.writes
        self._job = jobs.write if writes else jobs.choose
        self._states: Callable[[str, Sequence[str]], bool] = (
            _Matcher(truths) if writes else lambda answer, truth: answer in truth
        )
        self._results: dict[tuple[Prompts, int], Result] = {
            (self.whole, row): {"answer": answer} for row, answer in known.items()
        }

    def ask(self, stage: str, versions: Sequence[Prompts], rows: Sequence[int]) -> None:
        missing = [(each, row) for each in versions for row in rows if (each, row) not in self._results]
        questions = [Prompted(self.examples[row].segments, *version) for version, row in missing]
        self._results.update(zip(missing, self.calls.run(stage, self._job, questions), strict=True))

    def ask_again(self, rows: Sequence[int]) -> list[Result]:
        questions = [Prompted(self.examples[row].segments, *self.whole, is_repeat=True) for row in rows]
        return self.calls.run("Asking again", self._job, questions)

    def result(self, version: Prompts, row: int) -> Result:
        return self._results[version, row]

    def answer(self, version: Prompts, row: int) -> str | None:
        """Returns None if the model failed, as it does when its answer is empty."""
        return self._results[version, row].get("answer")

    def asked(self) -> list[int]:
        """Returns the rows that were asked under the whole prompts."""
        return sorted(row for version, row in self._results if version == self.whole)

    def is_right(self, version: Prompts, row: int) -> bool:
        answer = self.answer(version, row)
        return answer is not None and self._states(answer, self.truths[row])


def answers_of(rows: AuditedRows, model: AuditedModel, predictions: Predictions) -> Answers:
    """Begins with a classifier's predictions for the audited rows."""
    names = np.array([model.classifier.labels[output] for output in model.outputs], dtype=object)
    chosen = names[predictions.chosen.argmax(axis=1)]
    known = {row: chosen[row] for row in np.flatnonzero(predictions.answered).tolist()}
    return Answers(model.calls, rows.examples, [names[truth].tolist() for truth in rows.truth], known)


class _Matcher:
    """A written answer is right if it holds a true one as whole words, in any letter case.

    If the data has only a few true answers, they are classes, and the first that the answer names counts.
    """

    def __init__(self, truths: Sequence[Sequence[str]]) -> None:
        distinct = {truth for row in truths for truth in row}
        is_choice = len(distinct) <= min(_MOST_CLASSES, sum(map(bool, truths)) / 2)
        self._classes = distinct if is_choice else set()

    def __call__(self, answer: str, truth: Sequence[str]) -> bool:
        found = ((_pattern_of(each).search(one_line(answer)), each) for each in {*truth, *self._classes})
        named = [(match.start(), -match.end(), each not in truth) for match, each in found if match]
        return bool(named) and not min(named)[-1]


@lru_cache(maxsize=4096)
def _pattern_of(truth: str) -> regex.Pattern[str]:
    """The 3 of 3.5 is no whole word."""
    return regex.compile(rf"(?i)(?<!\d[.,]){pattern(truth.rstrip(' .') or truth)}(?![.,]\d)")
