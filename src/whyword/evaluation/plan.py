"""What a comparison is to do, checked before any model or data is needed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from whyword import specs
from whyword.attribution.settings import Settings
from whyword.data.example import Example
from whyword.errors import InputError, require_at_least, unknown
from whyword.evaluation.protocols import PROTOCOLS
from whyword.methods import resolve as resolve_method
from whyword.metrics import resolve as resolve_metric
from whyword.metrics import spec_of
from whyword.metrics.base import Metric
from whyword.metrics.faithfulness import Faithfulness
from whyword.model.classifier import Classifier


@dataclass(frozen=True)
class Plan:
    """Methods and metrics are keyed by the names that the user gave, or None if the protocol chooses."""

    methods: Mapping[str, Settings] | None
    metrics: Mapping[str, Metric] | None
    protocol: str
    settings: Settings  # those of `random`, which the other methods share
    limit: int | None
    min_words: int
    labels: Mapping[str, str]

    @classmethod
    def of(
        cls,
        methods: Iterable[Any] | None,
        metrics: Iterable[Any] | None,
        protocol: str,
        settings: Settings,
        limit: int | None,
        min_words: int,
        labels: Mapping[str, str] | None,
    ) -> Self:
        if protocol not in PROTOCOLS:
            raise unknown("protocol", protocol, PROTOCOLS)
        require_at_least(1, limit=limit)
        require_at_least(0, required=True, min_words=min_words)
        by_name = (
            None
            if methods is None
            else _named(methods, lambda m: replace(settings, method=resolve_method(m)))
        )
        measures = None if metrics is None else _named(metrics, resolve_metric)
        if measures == {}:
            raise InputError("The list of metrics is empty. Name one, or leave it out for the defaults.")
        return cls(by_name, measures, protocol, settings, limit, min_words, labels or {})

    def metrics_for(self, classifier: Classifier, examples: Sequence[Example]) -> dict[str, Metric]:
        chosen = self.metrics or _named(
            PROTOCOLS[self.protocol].metrics_for(classifier, examples), resolve_metric
        )
        return {name: metric.with_defaults(examples, self.settings.unit) for name, metric in chosen.items()}


def counterparts(metrics: Mapping[str, Metric]) -> dict[str, Metric]:
    """Returns each faithfulness metric under its other baseline, unless that one is among them already.

    A metric favours methods that remove words in the same way as it does, so a verdict needs both.
    """
    twins = [
        replace(metric, baseline="delete" if metric.baseline == "mask" else "mask")
        for metric in metrics.values()
        if isinstance(metric, Faithfulness)
    ]
    return {spec_of(twin): twin for twin in twins if twin not in metrics.values()}


def _named(items: Iterable[Any], resolve: Callable[[Any], Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for item in [items] if isinstance(items, str) or callable(items) else items:
        name = item if isinstance(item, str) else specs.of_callable(item)
        if named.setdefault(name, item) != item:
            raise InputError(f"Two methods or metrics are both called {name!r}. Give each a name of its own.")
    return {name: resolve(item) for name, item in named.items()}
