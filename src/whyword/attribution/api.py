"""`explain` and `explain_many`, the library's functions from texts to explanations."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from whyword.attribution.explainer import Explainer, Settings
from whyword.data.example import Example, as_example
from whyword.errors import ExplanationWarning, InputError
from whyword.methods import UserMethod
from whyword.model.classifier import Classifier
from whyword.model.tokens import Long
from whyword.records.explanation import Explanation
from whyword.text.units import UnitKind


def explain(
    classifier: Classifier,
    text: str,
    *,
    text_pair: str | None = None,
    answer: str | None = None,
    focus: str | tuple[int, int] | None = None,
    by_sentence: bool = False,
    method: str | UserMethod | None = None,
    target: str | int | None = None,
    unit: UnitKind = "word",
    long: Long = "truncate",
    seed: int = 0,
) -> Explanation:
    """Scores each word of a text by its effect on the model's output.

    Args:
        classifier: What `whyword.load` returned.
        text: The text, or the context for a model that answers.
        text_pair: The second text or the question, for a model that reads two.
        answer: The answer to explain, for a model that answers. By default its own.
        focus: A word, a phrase or a (start, end) span: of the text for a tag, or of a generated answer.
        by_sentence: Whether to explain each sentence of a generated answer too, so that a reader of the
            HTML can choose among them. Each costs as much as the whole answer.
        method: A spec such as `"shapley:samples=200"`, or a method of your own. By default `"gates"`, or
            for a model that cannot serve it, the best method that it can.
        target: The label to explain, by name or number. By default the most probable one.
        unit: What gets a score: `"word"`, `"token"`, `"sentence"` or `"paragraph"`.
        long: For a text past the model's limit: `"truncate"` it with a warning, read it in overlapping
            `"window"`s and explain the mean of their logits, or raise an `"error"`.
        seed: The same seed, text, target and method give the same scores.

    Raises:
        InputError: The text or a setting cannot be used.
    """
    explainer = _explainer(
        classifier, replace(Settings.of(method, target, unit, long, seed), by_sentence=by_sentence)
    )
    (explanation,) = explainer.many([Example(text, text_pair=text_pair, answer=answer, focus=focus)])
    if isinstance(explanation, InputError):
        raise explanation
    for message in explanation.warnings:
        warnings.warn(message, ExplanationWarning, stacklevel=2)
    return explanation


def explain_many(
    classifier: Classifier,
    texts: Iterable[str | tuple[str, str | None] | Example],
    *,
    method: str | UserMethod | None = None,
    target: str | int | None = None,
    unit: UnitKind = "word",
    long: Long = "truncate",
    seed: int = 0,
) -> Iterator[Explanation]:
    """Explains texts or (text, text_pair) tuples in shared batches, lazily and in order.

    The keywords are those of `explain`, and so are the scores. For an answer or a focus, give an `Example`
    in place of the text. Each `id` is the text's position, from "0".
    A text that cannot be explained gives a warning and an Explanation with `error` set, and the rest go on.
    """
    iterable = hasattr(texts, "__iter__") or hasattr(texts, "__getitem__")
    if isinstance(texts, str | bytes | Mapping) or hasattr(texts, "columns") or not iterable:
        raise InputError(f"explain_many takes a list of texts, not a {type(texts).__name__}. Use explain.")
    explainer = _explainer(classifier, Settings.of(method, target, unit, long, seed))
    return _numbered_with_warnings(explainer.many(map(as_example, texts)))


def _explainer(classifier: Classifier, settings: Settings) -> Explainer:
    explainer = Explainer(classifier, settings)
    classifier.forget()
    return explainer


def _numbered_with_warnings(results: Iterable[Explanation | InputError]) -> Iterator[Explanation]:
    for position, result in enumerate(results):
        failed = isinstance(result, InputError)
        explanation = Explanation(error=str(result)) if isinstance(result, InputError) else result
        for message in [f"Not explained. {result}"] if failed else explanation.warnings:
            warnings.warn(f"Text {position}: {message}", ExplanationWarning, stacklevel=2)
        yield replace(explanation, id=str(position))
