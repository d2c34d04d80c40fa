"""What a comparison is to do, checked before any model or data is needed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

from whyword import methods as method_registry
from whyword import metrics as metric_registry
from whyword import specs
from whyword.attribution.explainer import Settings
from whyword.data.example import Example
from whyword.errors import InputError, unknown
from whyword.evaluation.protocols import PROTOCOLS
from whyword.evaluation.verdict import RANDOM
from whyword.metrics.base import Metric
from whyword.metrics.faithfulness import Faithfulness


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Methods and metrics are by the names that the user gave them, and None where the protocol chooses."""

    methods: Mapping[str, Settings] | None
    metrics: Mapping[str, Metric] | None
    protocol: str
    settings: Settings  # those of `random`
    limit: int | None
    min_words: int
    labels: Mapping[str, str]

    @classmethod
    def of(
        cls,
        methods: Iterable[Any] | None,
        metrics: Iterable[Any] | None,
        *,
        protocol: str,
        unit: str,
        long: str,
        seed: int,
        limit: int | None,
        min_words: int,
        labels: Mapping[str, str] | None,
    ) -> Self:
        if protocol not in PROTOCOLS:
            raise unknown("protocol", protocol, PROTOCOLS)
        for name, value, least in [("limit", 1 if limit is None else limit, 1), ("min_words", min_words, 0)]:
            if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
                raise InputError(f"The {name} must be a whole number from {least} up, not {value!r}.")
        settings = Settings.of(RANDOM, None, unit, long, seed)
        named_methods = named_metrics = None
        if methods is not None:
            named_methods = {
                n: replace(settings, method=method_registry.resolve(m)) for n, m in _named(methods).items()
            }
        if metrics is not None:
            named_metrics = {
                name: metric_registry.resolve(metric) for name, metric in _named(metrics).items()
            }
            if not named_metrics:
                raise InputError("The list of metrics is empty. Name one, or leave it out for the defaults.")
        return cls(
            methods=named_methods,
            metrics=named_metrics,
            protocol=protocol,
            settings=settings,
            limit=limit,
            min_words=min_words,
            labels=labels or {},
        )

    def metrics_for(self, examples: Sequence[Example]) -> dict[str, Metric]:
        chosen = self.metrics or {
            n: metric_registry.resolve(n) for n in PROTOCOLS[self.protocol].metrics(examples)
        }
        return {name: metric.settled(examples, self.settings.unit) for name, metric in chosen.items()}


def counterparts(metrics: Mapping[str, Metric]) -> dict[str, Metric]:
    """A method that perturbs as a metric does has a home advantage, so a verdict needs both baselines."""
    twins = [
        replace(metric, baseline="delete" if metric.baseline == "mask" else "mask")
        for metric in metrics.values()
        if isinstance(metric, Faithfulness)
    ]
    return {metric_registry.spec_of(twin): twin for twin in twins if twin not in metrics.values()}


def _named(items: Iterable[Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for item in [items] if isinstance(items, str) or callable(items) else items:
        name = item if isinstance(item, str) else specs.of_callable(item)
        if named.setdefault(name, item) != item:
            raise InputError(f"Two methods or metrics are both called {name!r}. Give each a name of its own.")
    return named
