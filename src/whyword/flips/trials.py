"""Runs the model on edited texts, and keeps count of its calls."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from whyword.data.example import Example
from whyword.errors import CallError, InputError, ModelError
from whyword.flips.edits import Choice, Edits
from whyword.flips.goal import Goal, Outcome
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.requests import Progress, Requests
from whyword.model.tokens import Long
from whyword.probe.multipart import probe_for
from whyword.text.segments import Texts


@dataclass
class Trials:
    """The outcomes of the choices of edits that were tried. No text runs twice.

    Attributes:
        outcomes: For each choice, its outcome. The empty choice is the original text.
        calls: The calls so far. Whoever runs the model in another way adds to it.
        warnings: What the user must know about the edited texts.
    """

    classifier: Classifier
    edits: Edits
    goal: Goal
    long: Long
    max_calls: int
    calls: int
    progress: Progress | None

    def __post_init__(self) -> None:
        self._price = 2 if self.classifier.traits.answers else 1  # an answer is found anew, and then scored
        self._by_text = {self.edits.texts: self.goal.original}
        self.outcomes: dict[Choice, Outcome] = {frozenset(): self.goal.original}
        self.warnings: list[str] = []

    @property
    def left(self) -> int:
        """How many more texts the budget pays for."""
        return (self.max_calls - self.calls) // self._price

    def untried(self, choices: Iterable[Choice]) -> Iterator[Choice]:
        return (choice for choice in choices if choice not in self.outcomes)

    def run(self, choices: Iterable[Choice]) -> None:
        """Tries the choices in one batch, or as many of the first ones as the budget pays for."""
        tried, new = {}, dict[Texts, Choice]()
        for choice in choices:
            if (texts := self.edits.applied(choice)) not in self._by_text and texts not in new:
                if len(new) == self.left:
                    break
                new[texts] = choice
            tried[choice] = texts
        self.calls += len(new) * self._price
        results = scheduler.run(self.classifier.engine, map(self._job, new, new.values()))
        for texts, (outcome, _) in zip(new, results, strict=True):
            if isinstance(outcome, InputError):
                raise outcome
            self._by_text[texts] = outcome
        self.outcomes |= {choice: self._by_text[texts] for choice, texts in tried.items()}
        if self.progress:
            self.progress(self.calls, self.max_calls)

    def _job(self, texts: Texts, choice: Choice) -> Requests[Outcome]:
        focus = self.edits.moved_focus(choice, texts[0]) if self.classifier.traits.labels_a_word else None
        try:
            yield from self.classifier.task.prepare(example := Example.of(texts, focus=focus))
            encoded = self.classifier.task.encode(example, "paragraph", self.long)
        except (CallError, ModelError):
            raise
        except InputError as error:
            self.warnings.append(f"Some edited texts have no prediction, and count as no flip. {error}")
            return self.goal.original
        logits = yield from probe_for(encoded, self.classifier.vocabulary()).predict()
        return self.goal.outcome(encoded.head, logits)._replace(warnings=encoded.warnings)
