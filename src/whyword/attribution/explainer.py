"""`explain` and `explain_many`: from texts to explanations."""

import hashlib
import json
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self, get_args

import numpy as np
import torch

from whyword import defaults, methods
from whyword.errors import ExplanationWarning, InputError, UnsupportedError, first_line, unknown
from whyword.methods import UserMethod
from whyword.methods.base import ACCEPTABLE_GAP, Method, Scores
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.encoding import Encoded, Long
from whyword.model.engine import Progress
from whyword.model.requests import Requests
from whyword.probe.cache import Memo
from whyword.probe.function import Probe
from whyword.probe.multipart import probe_of
from whyword.records.explanation import Cost, Explanation, Unit
from whyword.text.units import UnitKind


def explain(
    classifier: Classifier,
    text: str,
    *,
    text_pair: str | None = None,
    method: str | UserMethod = defaults.METHOD,
    target: str | int | None = None,
    unit: UnitKind = "word",
    long: Long = "truncate",
    seed: int = 0,
) -> Explanation:
    """Scores each word of a text by its effect on the classifier's output.

    Args:
        classifier: What `whyword.load` returned.
        text: The text.
        text_pair: The second text, for a model that reads two.
        method: A spec such as `"shapley:samples=200"`, or a method of your own.
        target: The label to explain, by name or number. By default the most probable one.
        unit: What gets a score: `"word"`, `"token"` or `"sentence"`.
        long: For a text past the model's limit: `"truncate"` it with a warning, read it in overlapping
            `"window"`s and explain the mean of their logits, or raise an `"error"`.
        seed: The same seed, text, target and method give the same scores.

    Raises:
        InputError: The text or a setting cannot be used.
    """
    explainer = Explainer(classifier, Settings.of(method, target, unit, long, seed))
    (explanation,) = explainer.many([(text, text_pair)])
    if isinstance(explanation, InputError):
        raise explanation
    for message in explanation.warnings:
        warnings.warn(message, ExplanationWarning, stacklevel=2)
    return explanation


def explain_many(
    classifier: Classifier,
    texts: Iterable[str | tuple[str, str | None]],
    *,
    method: str | UserMethod = defaults.METHOD,
    target: str | int | None = None,
    unit: UnitKind = "word",
    long: Long = "truncate",
    seed: int = 0,
) -> Iterator[Explanation]:
    """Explains texts or (text, text_pair) tuples in shared batches, lazily and in order.

    The keywords are those of `explain`, and so are the scores. Each `id` is the text's position, from "0".
    A text that cannot be explained gives a warning and an Explanation with `error` set, and the rest go on.
    """
    if isinstance(texts, str | bytes | Mapping) or hasattr(texts, "columns") or not _is_iterable(texts):
        raise InputError(
            f"explain_many takes a list of texts, not a {type(texts).__name__}. For one, use explain."
        )
    explainer = Explainer(classifier, Settings.of(method, target, unit, long, seed))
    return _reported(explainer.many(map(_as_pair, texts)))


@dataclass(frozen=True)
class Settings:
    """How to explain. Checked at once, before any model is needed."""

    method: Method
    target: str | int | None
    unit: UnitKind
    long: Long
    seed: int

    @classmethod
    def of(cls, method: str | UserMethod, target: str | int | None, unit: Any, long: Any, seed: int) -> Self:
        if unit not in get_args(UnitKind):
            raise unknown("unit", unit, get_args(UnitKind))
        if long not in get_args(Long):
            raise unknown("value of long", long, get_args(Long))
        if isinstance(seed, bool) or not isinstance(seed, Integral):
            raise InputError(f"The seed must be a whole number, not {seed!r}.")
        return cls(methods.resolve(method), target, unit, long, int(seed))


class Explainer:
    def __init__(self, classifier: Classifier, settings: Settings) -> None:
        require_classifier(classifier)
        self._classifier, self._settings = classifier, settings
        self._target = None if settings.target is None else classifier.head.index(settings.target)
        self._vocabulary = classifier.vocabulary()
        self._rehearse()

    @property
    def spec(self) -> str:
        return methods.spec_of(self._settings.method)

    @property
    def is_cheap(self) -> bool:
        return self._settings.method.one_pass or self.spec == "random"

    def described(self) -> list[object]:
        """Everything but the model that decides a text's scores."""
        return [self.spec, self._target, self._settings.unit, self._settings.long, self._settings.seed]

    def many(self, texts: Iterable[tuple[str, str | None]]) -> Iterator[Explanation | InputError]:
        for result, seconds in scheduler.run(self._classifier.engine, (self._job(*pair) for pair in texts)):
            yield timed(result, seconds) if isinstance(result, Explanation) else result

    def each_label(
        self,
        texts: Iterable[tuple[str, str | None]],
        memos: Iterable[Memo | None],
        progress: Progress | None = None,
    ) -> Iterator[list[Explanation] | InputError]:
        """As `many`, but without a target, each label that a multi-label model predicts is explained.

        Explainers that get the same memo for a text share their passes.
        """
        jobs = (self._job_for_each_label(*pair, memo) for pair, memo in zip(texts, memos, strict=True))
        for result, seconds in scheduler.run(self._classifier.engine, jobs, progress):
            yield (
                result
                if isinstance(result, InputError)
                else [timed(e, seconds / len(result)) for e in result]
            )

    def _rehearse(self) -> None:
        """Refuses a method that cannot serve the model, by trying it on a few words before any real work."""
        classifier, method = self._classifier, self._settings.method.rehearsal()
        if method is None or (spec := methods.spec_of(method)) in classifier.rehearsed:
            return
        probe = Probe(
            classifier.encoder("It is good.", None, "word", "truncate"), self._vocabulary, classifier.head
        )
        try:
            ((result, _),) = scheduler.run(classifier.engine, [method(probe, _generator())])
            if isinstance(result, UnsupportedError):
                raise result
        except (UnsupportedError, RuntimeError) as error:
            why = error if isinstance(error, UnsupportedError) else UnsupportedError(first_line(error))
            name = methods.spec_of(self._settings.method).partition(":")[0]
            raise InputError(
                f"{name} cannot explain this {classifier.architecture}: {why.cause}. {why.remedy}."
            ) from error
        classifier.rehearsed.add(spec)

    def _job(self, text: str, text_pair: str | None, memo: Memo | None = None) -> Requests[Explanation]:
        encoded = self._classifier.encoder(text, text_pair, self._settings.unit, self._settings.long)
        return (yield from self.steps(text, text_pair, encoded, self._target, memo))

    def _job_for_each_label(
        self, text: str, text_pair: str | None, memo: Memo | None
    ) -> Requests[list[Explanation]]:
        head = self._classifier.head
        if self._target is not None or not (head.decides and head.kind == "sigmoid"):
            return [(yield from self._job(text, text_pair, memo))]
        encoded = self._classifier.encoder(text, text_pair, self._settings.unit, self._settings.long)
        memo, explanations = memo or Memo(), []
        targets = head.predicted((yield from probe_of(encoded, self._vocabulary, head, memo=memo).predict()))
        if not targets:
            message = "No label reaches a probability of 0.5, so the likeliest one is explained."
            encoded = replace(encoded, warnings=(*encoded.warnings, message))
        for target in targets or (None,):
            explanations.append((yield from self.steps(text, text_pair, encoded, target, memo)))
        return explanations

    def steps(
        self, text: str, text_pair: str | None, encoded: Encoded, target: int | None, memo: Memo | None = None
    ) -> Requests[Explanation]:
        """One explanation, as a job. Its seconds are only those that the memo saved."""
        settings, head = self._settings, self._classifier.head
        probe = probe_of(encoded, self._vocabulary, head, target, memo)
        method = settings.method.settled(probe)
        if encoded.windows or not method.predicts:
            logits = yield from probe.predict()
            probe.target = int(logits.argmax()) if target is None else target
        spec, seed = methods.spec_of(method), settings.seed
        stream = methods.stream_of(method)
        scores = yield from method(probe, _generator(seed, text, text_pair or None, probe.target, stream))
        logits = yield from probe.predict()
        if scores.gap is not None and scores.gap > ACCEPTABLE_GAP:
            probe.warn(
                f"The completeness gap is {scores.gap:.1%}: the scores do not add up to the change in the "
                "output. Use more steps or another baseline."
            )
        return Explanation(
            text=text,
            text_pair=text_pair,
            model=self._classifier.name,
            method=spec,
            seed=seed,
            target=head.labels[int(logits.argmax()) if target is None else target],
            probabilities=dict(zip(head.labels, head.probabilities(logits).tolist(), strict=True)),
            units=_units((text, text_pair or ""), encoded, scores),
            completeness_gap=scores.gap,
            cost=Cost(probe.forward_passes, probe.backward_passes, probe.saved_seconds),
            warnings=tuple(probe.warnings),
        )


def memos_for(explainers: Sequence[Explainer], texts: int) -> list[Memo | None]:
    """One for each text, where there are passes to share."""
    shares = sum(not explainer.is_cheap for explainer in explainers) > 1
    return [Memo() if shares else None for _ in range(texts)]


def require_classifier(classifier: object) -> None:
    if not isinstance(classifier, Classifier):
        raise InputError(
            f"Expected what whyword.load returns, not a {type(classifier).__name__}. Call it first."
        )


def timed(explanation: Explanation, seconds: float) -> Explanation:
    """With the seconds that the scheduler measured for its job."""
    cost = explanation.cost
    return replace(explanation, cost=replace(cost, seconds=round(cost.seconds + seconds, 6)))


def _generator(*key: object) -> np.random.Generator:
    """Seeded by what is explained and nothing else, so that order and batching change no score."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(json.dumps(key).encode()).digest()))


def _units(texts: tuple[str, str], encoded: Encoded, scores: Scores) -> tuple[Unit, ...]:
    values = torch.as_tensor(scores.values).detach().cpu().double().numpy()
    if scores.per == "token":
        if values.shape != encoded.ids.shape:
            raise InputError(
                f"The method gave scores of shape {values.shape}. "
                f"It must give one for each of the {len(encoded.ids)} tokens, the template's included."
            )
        values = encoded.alignment.pool(values)
    if not np.isfinite(values).all():
        raise InputError(
            "The method gave a score that is not finite. Try other settings, or a float32 model."
        )
    return tuple(
        Unit(texts[segment][start:end], segment, start, end, score if seen else None)
        for (segment, start, end), score, seen in zip(
            encoded.units, values.tolist(), encoded.alignment.seen, strict=True
        )
    )


def _is_iterable(texts: object) -> bool:
    return hasattr(texts, "__iter__") or hasattr(texts, "__getitem__")


def _as_pair(item: Any) -> tuple[str, str | None]:
    return (item[0], item[1]) if isinstance(item, tuple | list) and len(item) == 2 else (item, None)


def _reported(results: Iterable[Explanation | InputError]) -> Iterator[Explanation]:
    for position, result in enumerate(results):
        failed = isinstance(result, InputError)
        explanation = Explanation(error=str(result)) if isinstance(result, InputError) else result
        for message in [f"Not explained. {result}"] if failed else explanation.warnings:
            warnings.warn(f"Text {position}: {message}", ExplanationWarning, stacklevel=2)
        yield replace(explanation, id=str(position))
