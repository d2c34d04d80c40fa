"""Runs the model on edited texts, and keeps count of its calls."""

from collections.abc import Iterable

from whyword.data.example import Example
from whyword.defaults import ANSWERING_TASKS
from whyword.errors import InputError, ModelError
from whyword.flips.edits import Choice, Edits
from whyword.flips.goal import Goal, Outcome
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.requests import Progress, Requests
from whyword.model.tokens import Long
from whyword.probe.multipart import probe_for

_TAGGING = "token-classification"


def calls_for_a_text(classifier: Classifier, example: Example) -> int:
    """A model that must first find its answer, or the word to tag, runs a second time to score it."""
    finds_a_word = classifier.task.name == _TAGGING and example.focus is None
    return 2 if finds_a_word or classifier.task.name in ANSWERING_TASKS else 1


class Trials:
    """The outcomes of the choices of edits that were tried. No text runs twice.

    Attributes:
        outcomes: For each choice, its outcome. The empty choice is the original text.
        calls: The calls so far. Whoever runs the model in another way adds to it.
        warnings: What the user must know about the edited texts.
    """

    def __init__(
        self,
        classifier: Classifier,
        edits: Edits,
        goal: Goal,
        long: Long,
        max_calls: int,
        progress: Progress | None = None,
    ) -> None:
        self._classifier, self._edits, self._goal, self._long = classifier, edits, goal, long
        self._max_calls, self._progress = max_calls, progress
        self._price = calls_for_a_text(classifier, self._example(frozenset()))
        self._by_text = {(edits.example.text, edits.example.text_pair): goal.original}
        self.outcomes: dict[Choice, Outcome] = {frozenset(): goal.original}
        self.calls = calls_for_a_text(classifier, edits.example)
        self.warnings: list[str] = []

    @property
    def left(self) -> int:
        """How many more texts the budget pays for."""
        return (self._max_calls - self.calls) // self._price

    def run(self, choices: Iterable[Choice]) -> None:
        """Tries the choices in one batch, or as many of the first ones as the budget pays for."""
        texts, new = {}, dict[tuple[str, str | None], Example]()
        for choice in choices:
            example = self._example(choice)
            if (key := (example.text, example.text_pair)) not in self._by_text and key not in new:
                if len(new) == self.left:
                    break
                new[key] = example
            texts[choice] = key
        self.calls += len(new) * self._price
        results = scheduler.run(self._classifier.engine, map(self._job, new.values()))
        for key, (outcome, _) in zip(new, results, strict=True):
            if isinstance(outcome, InputError):
                raise outcome
            self._by_text[key] = outcome
        self.outcomes |= {choice: self._by_text[key] for choice, key in texts.items()}
        if self._progress:
            self._progress(self.calls, self._max_calls)

    def _example(self, choice: Choice) -> Example:
        text, pair = self._edits.applied(choice)
        is_tagged = self._classifier.task.name == _TAGGING  # an answer is found anew in each text
        return Example(
            text, text_pair=pair, focus=self._edits.moved_focus(choice, text) if is_tagged else None
        )

    def _job(self, example: Example) -> Requests[Outcome]:
        classifier = self._classifier
        try:
            encoded = classifier.task.encode(example, "paragraph", self._long)
        except ModelError:
            raise
        except InputError as error:
            self.warnings.append(f"Some edited texts have no prediction, and count as no flip. {error}")
            return self._goal.original
        logits = yield from probe_for(encoded, classifier.vocabulary()).predict()
        return self._goal.outcome(encoded.head, logits)._replace(warnings=encoded.warnings)
