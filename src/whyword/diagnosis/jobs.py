"""The things that an audit asks of a model. Their results are plain JSON, which a work file can keep."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, Protocol, TypeVar

from whyword.attribution.contrast import contrasted
from whyword.attribution.explainer import Explainer
from whyword.attribution.prediction import logits_of
from whyword.attribution.settings import Settings
from whyword.data.example import Example
from whyword.diagnosis.prefixes import sharing_prefixes
from whyword.errors import CallError, InputError, OutageError
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.requests import Requests
from whyword.records.explanation import Explanation
from whyword.text.segments import Segment, Texts

# An `error` and whether that `is_outage`, or else a `value` or an `answer`, and any `warnings`.
Result = dict[str, Any]
_STOPPED = "The answer was stopped"


class Question(NamedTuple):
    """A text to run. To be explained, it names a label, and may name another to contrast it with."""

    texts: Texts
    target: int | None = None
    against: int | None = None


class Prompted(NamedTuple):
    """An input to run under the given prompts. One that `is_repeat` must not be answered from memory."""

    segments: tuple[Segment, ...]
    system: str | None
    prompt: str | None
    is_repeat: bool = False

    @property
    def texts(self) -> Texts:
        return tuple(segment.text for segment in self.segments)


class _HasTexts(Protocol):
    @property
    def texts(self) -> Texts: ...


Asked = TypeVar("Asked", bound=_HasTexts)  # a question, which is a tuple of values that JSON can hold
Job = Callable[[Classifier, Settings, Sequence[Asked]], list[Result]]


def predict(classifier: Classifier, settings: Settings, questions: Sequence[Question]) -> list[Result]:
    """Each value is a text's logits. A truncated text also has the parts that were `read`."""
    examples = (Example.of(each.texts) for each in questions)
    return [
        failure(each)
        if isinstance(each, InputError)
        else {"value": each.logits.tolist(), "warnings": list(each.warnings), "read": each.read}
        for each in logits_of(sharing_prefixes(classifier), examples, settings.long)
    ]


def explain(classifier: Classifier, settings: Settings, questions: Sequence[Question]) -> list[Result]:
    """Each value is a text's units, as [segment, start, end, score]."""
    explainer = Explainer(classifier, settings)

    def steps(question: Question) -> Requests[Explanation]:
        example = Example.of(question.texts)
        encoded = contrasted(classifier.task.encode(example, settings.unit, settings.long), question.against)
        return (yield from explainer.steps(example, encoded, question.target))

    return [
        failure(each)
        if isinstance(each, InputError)
        else {"value": [[u.segment, u.start, u.end, u.score] for u in each.units]}
        for each in explainer.run(map(steps, questions))
    ]


def choose(classifier: Classifier, settings: Settings, questions: Sequence[Prompted]) -> list[Result]:
    """Each answer is the likeliest label, and each value the logits."""
    return [
        failure(each)
        if isinstance(each, InputError)
        else {
            "answer": each.head.labels[int(each.logits.argmax())],
            "value": each.logits.tolist(),
            "warnings": list(each.warnings),
        }
        for model, examples in _by_prompts(classifier, questions)
        for each in logits_of(sharing_prefixes(model), examples, settings.long)
    ]


def write(classifier: Classifier, settings: Settings, questions: Sequence[Prompted]) -> list[Result]:
    """Each answer is the one that the model writes."""

    def answer(model: Classifier, example: Example) -> Requests[Result]:
        yield from model.task.prepare(example)
        encoded = model.task.encode(example, model.quickest_unit, settings.long)
        # No answer is scored here, so only the warnings about a cut answer or a cut text apply.
        cuts = [each for each in encoded.warnings if encoded.truncated or each.startswith(_STOPPED)]
        return {"answer": encoded.subject["answer"].strip(), "warnings": cuts}

    return [
        failure(each) if isinstance(each, InputError) else each
        for model, examples in _by_prompts(classifier, questions)
        for each, _ in scheduler.run(model.engine, map(partial(answer, model), examples))
    ]


def _by_prompts(
    classifier: Classifier, questions: Sequence[Prompted]
) -> Iterator[tuple[Classifier, list[Example]]]:
    options = classifier.task.options
    for (system, prompt, is_repeat), group in groupby(questions, lambda each: each[1:]):
        if is_repeat:
            classifier.forget()
        is_own = (system, prompt) == (options.system, options.prompt)
        examples = [Example(segments=each.segments) for each in group]
        yield classifier if is_own else classifier.reworded(prompt, system), examples


def failure(error: InputError) -> Result:
    """Raises InputError if a server answers no call at all, because the next texts would fail too."""
    if isinstance(error, OutageError):
        raise InputError(f"{error} The audit stopped. With --output, the same command resumes there.")
    return {"error": str(error), "is_outage": isinstance(error, CallError)}
