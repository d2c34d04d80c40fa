"""The two things that an audit asks of a model. Their results are plain JSON, which a work file can keep."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from whyword.attribution.contrast import contrasted
from whyword.attribution.explainer import Explainer
from whyword.attribution.prediction import logits_of
from whyword.attribution.settings import Settings
from whyword.data.example import Example
from whyword.errors import CallError, InputError
from whyword.model.classifier import Classifier
from whyword.model.requests import Requests
from whyword.records.explanation import Explanation
from whyword.text.segments import Texts

# An `error` and whether that `is_outage`, or else a `value` and any `warnings`.
Result = dict[str, Any]


class Question(NamedTuple):
    """A text to run. To be explained, it names a label, and may name another to contrast it with."""

    texts: Texts
    target: int | None = None
    against: int | None = None


class _HasTexts(Protocol):
    @property
    def texts(self) -> Texts: ...


Asked = TypeVar("Asked", bound=_HasTexts)  # a question, which is a tuple of values that JSON can hold
Job = Callable[[Classifier, Settings, Sequence[Asked]], list[Result]]


def predict(classifier: Classifier, settings: Settings, questions: Sequence[Question]) -> list[Result]:
    """Each value is a text's logits. A truncated text also has the parts that were `read`."""
    return [
        failure(each)
        if isinstance(each, InputError)
        else {"value": each.logits.tolist(), "warnings": list(each.warnings), "read": each.read}
        for each in logits_of(classifier, (Example.of(each.texts) for each in questions), settings.long)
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


def failure(error: InputError) -> Result:
    return {"error": str(error), "is_outage": isinstance(error, CallError)}
