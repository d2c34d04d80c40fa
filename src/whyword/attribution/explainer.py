"""The explainer, which runs one method with its settings on the examples of one model."""

import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from torch import Tensor

from whyword import defaults, methods
from whyword.attribution.citations import Citations
from whyword.attribution.compatibility import able_methods, incompatibility, refusal
from whyword.attribution.contrast import checked_against, contrasted, default_target
from whyword.attribution.settings import Settings
from whyword.data.example import Example
from whyword.errors import InputError
from whyword.methods.base import ACCEPTABLE_GAP, Method, Scores
from whyword.methods.interactions import PASSES_PER_UNIT, PairSearch
from whyword.methods.tested import Tested
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.encoding import Encoded
from whyword.model.requests import Progress, Requests
from whyword.model.tokens import checked_input
from whyword.probe.answer import AnswerProbe
from whyword.probe.cache import Cache
from whyword.probe.function import Probe
from whyword.probe.multipart import probe_for
from whyword.records.explanation import Cost, Explanation, Unit
from whyword.text.segments import in_context, input_keys, padded


class Explainer:
    """Making one raises InputError if the method cannot serve the model, or the target is no label of it."""

    def __new__(cls, classifier: Classifier, settings: Settings) -> "Explainer":
        require_classifier(classifier)
        kind: type[Explainer] = resolve_name(classifier.explainer) if classifier.explainer else cls
        return super().__new__(kind)

    def __init__(self, classifier: Classifier, settings: Settings) -> None:
        task = classifier.task
        method = settings.method
        if settings.is_default and task.traits.writes:
            cached, plain = map(methods.resolve, defaults.METHODS_FOR_A_WRITTEN_ANSWER)
            method = plain if incompatibility(classifier, cached) else cached
        settings = replace(settings, method=method.for_task(task.traits), long=settings.long or task.long)
        self.classifier, self._settings = classifier, settings
        target, head = settings.target, classifier.head
        self._target = head.index(target) if head and target is not None else target
        self._against = checked_against(classifier, settings)
        self._vocabulary = classifier.vocabulary()
        self.warnings = list(classifier.warnings)
        if (why := incompatibility(classifier, settings.method)) is None:
            return
        refused = refusal(classifier, settings.method, why)
        if not settings.is_default:
            remedy = why.remedy or f"Use {', '.join(able_methods(classifier))}"
            raise InputError(f"{refused} {remedy}.") from why
        name = next(
            n for n in defaults.FALLBACK_METHODS if not incompatibility(classifier, methods.resolve(n))
        )
        self._settings = replace(settings, method=methods.resolve(name))
        if "tokens" in classifier.offers:  # a model that only reads texts is expected to lack gradients
            self.warnings.append(f"{refused} So the default method is {name}.")

    @property
    def spec(self) -> str:
        return methods.spec_of(self._settings.method)

    @property
    def gives_effects(self) -> bool:
        return isinstance(self._settings.method, Tested)

    @property
    def is_cheap(self) -> bool:
        return not self._settings.interactions and (self._settings.method.one_pass or self.spec == "random")

    @property
    def passes(self) -> float:
        """The passes that a sentence of 20 units takes."""
        for_pairs = 20 * PASSES_PER_UNIT if self._settings.interactions else 0
        return self._settings.method.expected_passes(20) + for_pairs

    def described(self) -> list[object]:
        """Returns everything that decides a text's scores, apart from the model."""
        settings = self._settings
        labels = self._target, self._against
        others = settings.unit, settings.long, settings.seed, settings.interactions, settings.by_sentence
        return [self.spec, *labels, *others]

    def many(self, examples: Iterable[Example]) -> Iterator[Explanation | InputError]:
        """Yields one explanation or one error for each example, lazily and in order."""

        def job(example: Example) -> Requests[Explanation]:
            yield from self.classifier.task.prepare(example)
            return (yield from self.steps(example, *self._encode(example), with_verdicts=True))

        return self.run(map(job, examples))

    def run(self, jobs: Iterable[Requests[Explanation]]) -> Iterator[Explanation | InputError]:
        """Runs jobs made by `steps` in shared batches, and adds its seconds to each explanation."""
        for result, seconds in scheduler.run(self.classifier.engine, jobs):
            yield result if isinstance(result, InputError) else _timed(result, seconds)

    def each_label(
        self, examples: Iterable[Example], caches: Iterable[Cache | None], progress: Progress | None = None
    ) -> Iterator[list[Explanation] | InputError]:
        """Works like `many`, but explains each entity that a tagger finds, and each predicted label.

        Explainers that get the same cache for an example share their passes.
        """
        jobs = (self._steps_for_each_subject(*pair) for pair in zip(examples, caches, strict=True))
        for found, seconds in scheduler.run(self.classifier.engine, jobs, progress):
            yield found if isinstance(found, InputError) else [_timed(e, seconds / len(found)) for e in found]

    def steps(
        self,
        example: Example,
        encoded: Encoded,
        target: int | None,
        cache: Cache | None = None,
        with_verdicts: bool = False,
    ) -> Requests[Explanation]:
        """Returns the scheduler's job for one explanation. Its seconds are only those the cache saved."""
        probe, head = probe_for(encoded, self._vocabulary, target, cache), encoded.head
        search = None
        if self._settings.interactions:
            search = PairSearch(probe, between_texts=self.classifier.traits.compares)
        method, seed = self._method_for(probe, search.passes if search else 0), self._settings.seed
        if encoded.parts or not method.predicts or head.against is not None:
            logits = yield from probe.predict()
            probe.target = target = default_target(probe, logits) if target is None else target
        texts = padded(checked_input(example))
        stream = seed, *texts, probe.target, methods.stream_of(method)
        scores = yield from method(probe, _generator(*stream))
        logits = yield from probe.predict()
        if scores.gap is not None and scores.gap > ACCEPTABLE_GAP:
            probe.warn(
                f"The completeness gap is {scores.gap:.1%}: the scores do not add up to the change in the "
                "output. Use more steps or another baseline."
            )
        probe.target = int(logits.argmax()) if target is None else target
        extra = {**optional_keys(self.classifier, encoded, logits), **scores.extra}
        if search:
            output, rng = vars(method).get("output", "log_odds"), _generator(seed, *texts, "interactions")
            pairs = yield from search.strongest(self._settings.interactions, output, rng)
            extra["interactions"] = [{"units": list(units), "score": score} for units, score in pairs]
        units, keys = _units(example.texts, encoded, scores), input_keys(example.segments)
        if (
            with_verdicts
            and isinstance(probe, AnswerProbe)
            and (example.is_list or self._settings.by_sentence)
        ):
            extra["sentences"] = yield from _sentences(example, probe, units, method, stream)
        if example.is_list:
            extra = {"segments": keys.pop("segments"), **extra}
        return Explanation(
            **keys,
            model=self.classifier.name,
            method=methods.spec_of(method),
            seed=seed,
            target=head.labels[probe.target],
            probabilities=dict(zip(head.labels, head.probabilities(logits).tolist(), strict=True)),
            units=units,
            completeness_gap=scores.gap,
            cost=Cost(probe.ledger.forward, probe.ledger.backward, probe.ledger.saved_seconds),
            warnings=(*self.warnings, *probe.ledger.warnings),
            extra=extra,
        )

    def _method_for(self, probe: Probe, reserved: int) -> Method:
        """Fills in the method's `auto` options. They leave `reserved` of max_calls, but at most half."""
        most = self.classifier.task.options.max_calls
        probe.max_calls = most if most is None or not reserved else max(most - reserved - 1, most // 2)
        method = self._settings.method.with_defaults(probe)
        probe.max_calls = most
        return method

    def _encode(self, example: Example) -> tuple[Encoded, int | None]:
        """Returns the encoded example, and the position of the target among its labels."""
        task, settings = self.classifier.task, self._settings
        task.require_use_for(answer=example.answer, focus=example.focus)
        encoded = contrasted(task.encode(example, settings.unit, settings.long), self._against)
        return encoded, None if settings.target is None else encoded.head.index(settings.target)

    def _steps_for_each_subject(self, example: Example, cache: Cache | None) -> Requests[list[Explanation]]:
        explanations = []
        for subject in self.classifier.task.subjects(example, self._settings.long):
            shared = (
                cache if subject is example else cache and cache.subjects.setdefault(subject.focus, Cache())
            )
            explanations += yield from self._steps_for_each_label(subject, shared)
        return explanations

    def _steps_for_each_label(self, example: Example, cache: Cache | None) -> Requests[list[Explanation]]:
        yield from self.classifier.task.prepare(example)
        encoded, target = self._encode(example)
        if target is not None or not encoded.head.may_be_multi_label:
            return [(yield from self.steps(example, encoded, target, cache, with_verdicts=True))]
        cache, explanations = cache or Cache(), []
        logits = yield from probe_for(encoded, self._vocabulary, cache=cache).predict()
        if not (targets := encoded.head.predicted(logits)):
            message = "No label reaches a probability of 0.5, so the likeliest one is explained."
            encoded = replace(encoded, warnings=(*encoded.warnings, message))
        for each in [label for label in targets if label != self._against] or (None,):
            explanations.append((yield from self.steps(example, encoded, each, cache)))
        return explanations


def _sentences(
    example: Example,
    probe: AnswerProbe,
    units: Sequence[Unit],
    method: Method,
    stream: Sequence[object],
) -> Requests[list[dict[str, Any]]]:
    """Returns the scores, the sources and the verdict of each sentence or argument of the answer."""
    context = list(compress(example.texts, in_context(example.segments)))
    citations, written = Citations(probe, [unit.text for unit in units], context), probe.written
    entries, in_the_answer = [], probe.tokens_in((0, len(written.text)))
    for part in written.parts:
        if not (tokens := probe.tokens_in(part.place)).any():  # the tokenizer drops its characters
            continue
        own = units
        if (tokens != in_the_answer).any():
            focused = probe.focused(part.place)
            scores = yield from method(focused, _generator(*stream))
            own = _units(example.texts, focused.encoded, scores)
        entries.append((yield from citations.entry(part, [unit.score for unit in own])))
    return entries


def optional_keys(classifier: Classifier, encoded: Encoded, logits: Tensor) -> dict[str, Any]:
    """Returns the keys of a record that only some models have: the task, what is explained, a raw score."""
    task, head = None if classifier.traits.is_implied else classifier.traits.name, encoded.head
    against = None if head.against is None else head.labels[head.against]
    keys = {"task": task, **encoded.subject, "score": head.raw_score(logits), "against": against}
    return {key: value for key, value in keys.items() if value is not None}


def caches_for(explainers: Sequence[Explainer], examples: int) -> list[Cache | None]:
    """Returns a cache for each example, or None for each if the explainers have no passes to share."""
    shares = sum(not explainer.is_cheap for explainer in explainers) > 1
    return [Cache() if shares else None for _ in range(examples)]


def require_classifier(classifier: object) -> None:
    if not isinstance(classifier, Classifier):
        raise InputError(
            f"Expected a Classifier, not a {type(classifier).__name__}. Call whyword.load first."
        )


def _timed(explanation: Explanation, seconds: float) -> Explanation:
    cost = explanation.cost
    return replace(explanation, cost=replace(cost, seconds=round(cost.seconds + seconds, 6)))


def _generator(*key: object) -> np.random.Generator:
    """Returns a generator seeded only by what is explained, so that order and batching change no score."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(json.dumps(key).encode()).digest()))


def _units(texts: Sequence[str], encoded: Encoded, scores: Scores) -> tuple[Unit, ...]:
    values = torch.as_tensor(scores.values).detach().cpu().double().numpy()
    if scores.per == "token":
        if values.shape != encoded.ids.shape:
            raise InputError(
                f"The method gave scores of shape {values.shape}. "
                f"It must give one for each of the {len(encoded.ids)} tokens, the template's included."
            )
        values = encoded.alignment.pool(values)
    if not np.isfinite(values).all():
        raise InputError("The method gave a score that is not finite. Try other settings, or float32.")
    alignment, effects = encoded.alignment, dict[int, float]()
    if scores.effects is not None:
        links = zip(alignment.unit.tolist(), scores.effects[alignment.token].tolist(), strict=True)
        effects = {unit: effect for unit, effect in links if not math.isnan(effect)}
    return tuple(
        Unit(texts[segment][start:end], segment, start, end, score if seen else None, effects.get(index))
        for index, ((segment, start, end), score, seen) in enumerate(
            zip(encoded.units, values.tolist(), alignment.seen, strict=True)
        )
    )
