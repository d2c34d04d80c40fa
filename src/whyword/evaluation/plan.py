"""What a comparison is to do, checked before any model or data is needed."""

from collections.abc import Iterable, Mapping, Sequence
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
        own_methods = own_metrics = None
        if methods is not None:
            own_methods = {n: replace(settings, method=resolve_method(m)) for n, m in _named(methods).items()}
        if metrics is not None:
            own_metrics = {name: resolve_metric(metric) for name, metric in _named(metrics).items()}
            if not own_metrics:
                raise InputError("The list of metrics is empty. Name one, or leave it out for the defaults.")
        return cls(own_methods, own_metrics, protocol, settings, limit, min_words, labels or {})

    def metrics_for(self, classifier: Classifier, examples: Sequence[Example]) -> dict[str, Metric]:
        chosen = self.metrics or {
            n: resolve_metric(n) for n in PROTOCOLS[self.protocol].metrics_for(classifier, examples)
        }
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


def _named(items: Iterable[Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for item in [items] if isinstance(items, str) or callable(items) else items:
        name = item if isinstance(item, str) else specs.of_callable(item)
        if named.setdefault(name, item) != item:
            raise InputError(f"Two methods or metrics are both called {name!r}. Give each a name of its own.")
    return named
