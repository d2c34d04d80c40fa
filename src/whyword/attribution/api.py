"""`explain`, `explain_many` and `predict`, the library's functions from texts to results."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import tee
from typing import Any

from whyword.attribution.blocks import with_row
from whyword.attribution.explainer import Explainer, require_classifier
from whyword.attribution.prediction import logits_of
from whyword.attribution.settings import Settings
from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.data.given import Texts, examples_of, rows_of
from whyword.data.tables import BadRow
from whyword.errors import ExplanationWarning, InputError
from whyword.methods import UserMethod
from whyword.model.classifier import Classifier
from whyword.model.tokens import Long, check_long
from whyword.records.explanation import Explanation
from whyword.text.units import UnitKind


def explain(
    classifier: Classifier,
    text: str | list[str] | list[dict[str, Any]],
    *,
    text_pair: str | None = None,
    tools: Sequence[Mapping[str, Any]] | None = None,
    turn: int | None = None,
    answer: str | None = None,
    focus: str | tuple[int, int] | None = None,
    by_sentence: bool = False,
    method: str | UserMethod | None = None,
    target: str | int | None = None,
    against: str | int | None = None,
    interactions: int = 0,
    unit: UnitKind | None = None,
    long: Long = None,
    seed: int = 0,
) -> Explanation:
    """Scores each word of a text by its effect on the model's output.

    Args:
        classifier: What `whyword.load` returned.
        text: The text, or the context for a model that answers. For a language model it may be a list of
            documents, or of OpenAI's chat messages.
        text_pair: The second text or the question, for a model that reads two.
        tools: The definitions of the tools that go with the messages.
        turn: The position of the assistant's message to explain. Later messages are not read. By default it
            is the last message, and if that is not the assistant's, the model writes the answer.
        answer: The answer to explain, for a model that answers. By default its own.
        focus: A word, a phrase or a (start, end) span: of the text for a tag, or of a generated answer.
        by_sentence: Whether each sentence of a generated answer gets its sources and a verdict, as it
            always does for a list. Each costs up to one more pass over the context.
        method: A spec such as `"shapley:samples=200"`, or a method of your own. By default `"tested"`, or
            `"gates:context=cached"` for a generated answer. A model that cannot serve it gets the best
            method that it can.
        target: The label to explain, by name or number. By default the most probable one.
        against: Another label. The scores then say why the target rather than this one. If there is no
            target and the model predicts this label, the next most probable is the target, with a warning.
        interactions: How many pairs of units to find that matter most together. This takes about 24 more
            forward passes for each unit, whatever the number of pairs.
        unit: What gets a score: `"word"`, `"token"`, `"sentence"`, `"paragraph"` or a whole `"segment"`.
            By default the sentence in a list, and otherwise the word.
        long: For a text past the model's limit: `"truncate"` it with a warning, read it in overlapping
            `"window"`s, or raise an `"error"`. By default question answering and tagging use windows,
            generation raises an error, and the other tasks truncate as their libraries do.
        seed: The same seed, text, target and method give the same scores.

    Raises:
        InputError: The text or a setting cannot be used.
    """
    settings = Settings.of(method, target, unit, long, seed, against, interactions)
    explainer = _explainer(classifier, replace(settings, by_sentence=by_sentence))
    example = Example(text, text_pair=text_pair, tools=tools, turn=turn, answer=answer, focus=focus)
    (explanation,) = explainer.many([example])
    if isinstance(explanation, InputError):
        raise explanation
    for message in explanation.warnings:
        warnings.warn(message, ExplanationWarning, stacklevel=2)
    return explanation


def explain_many(
    classifier: Classifier,
    texts: Texts,
    *,
    ids: Iterable[Any] | None = None,
    by_sentence: bool = False,
    method: str | UserMethod | None = None,
    target: str | int | None = None,
    against: str | int | None = None,
    interactions: int = 0,
    unit: UnitKind | None = None,
    long: Long = None,
    seed: int = 0,
) -> Iterator[Explanation]:
    """Explains texts, lists or (text, text_pair) tuples in shared batches, lazily and in order.

    The other keywords are those of `explain`, and so are the scores. A text that cannot be explained gives a
    warning and an Explanation with `error` set, and the rest go on.

    Args:
        texts: Any iterable, such as a data frame's or a Dataset's column. For an answer, a focus, tools or
            a turn, give an `Example`. Its explanation keeps its `labels` and `columns`.
        ids: One id for each text, such as a data frame's index. Whole numbers stay numbers, and anything else
            becomes a string. By default an `Example`'s own id, or else the text's position, from "0".
    """
    require_classifier(classifier)
    examples = rows_of(texts, ids, "explain_many", classifier.task.reads_lists)
    settings = Settings.of(method, target, unit, long, seed, against, interactions)
    return _explained(_explainer(classifier, replace(settings, by_sentence=by_sentence)), examples)


def predict(classifier: Classifier, texts: Texts, *, long: Long = None) -> list[dict[str, float]]:
    """Returns each label's probability for each text, as an explanation's `probabilities` has them.

    Args:
        classifier: What `whyword.load` returned.
        texts: As in `explain_many`.
        long: As in `explain`. Each kind of warning is given once, with the number of texts that it concerns.

    Raises:
        InputError: A setting or one of the texts cannot be used. The message gives the text's position.
    """
    require_classifier(classifier)
    check_long(long)
    classifier.forget()
    predictions, tally = [], Tally()
    examples = examples_of(texts, None, "predict", classifier.task.reads_lists)
    for position, result in enumerate(logits_of(classifier, examples, long)):
        if isinstance(result, InputError):
            raise InputError(f"Text {position}: {result}") from result
        for message in result.warnings:
            tally.warn("Warning", f"Text {position}: {message}")
        probabilities = result.head.probabilities(result.logits).tolist()
        predictions.append(dict(zip(result.head.labels, probabilities, strict=True)))
    for message in tally.warnings():
        warnings.warn(message, ExplanationWarning, stacklevel=2)
    return predictions


def _explainer(classifier: Classifier, settings: Settings) -> Explainer:
    explainer = Explainer(classifier, settings)
    classifier.forget()
    return explainer


def _explained(explainer: Explainer, examples: Iterator[Example | BadRow]) -> Iterator[Explanation]:
    ahead, behind = tee(examples)  # the explainer reads ahead, to fill its batches
    results = explainer.many(example for example in ahead if isinstance(example, Example))
    for position, example in enumerate(behind):
        result = next(results) if isinstance(example, Example) else InputError(example.error)
        name = position if example.id == str(position) else repr(example.id)
        failed = isinstance(result, InputError)
        explanation = Explanation(error=str(result)) if isinstance(result, InputError) else result
        for message in [f"Not explained. {result}"] if failed else explanation.warnings:
            warnings.warn(f"Text {name}: {message}", ExplanationWarning, stacklevel=2)
        yield with_row(explanation, example)
