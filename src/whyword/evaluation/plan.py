"""What a comparison is to do, checked before any model or data is needed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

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


class Plan:
    """Methods and metrics are keyed by the names that the user gave, or None if the protocol chooses.

    `settings` are those of `random`, which the other methods share.
    """

    def __init__(
        self,
        methods: Iterable[Any] | None,
        metrics: Iterable[Any] | None,
        protocol: str,
        settings: Settings,
        limit: int | None,
        min_words: int,
        labels: Mapping[str, str] | None,
    ) -> None:
        if protocol not in PROTOCOLS:
            raise unknown("protocol", protocol, PROTOCOLS)
        require_at_least(1, limit=limit)
        require_at_least(0, required=True, min_words=min_words)
        self.protocol, self.settings = protocol, settings
        self.limit, self.min_words, self.labels = limit, min_words, labels or {}
        self.methods = None if methods is None else _named(methods, self.settings_for)
        self.metrics = None if metrics is None else _named(metrics, resolve_metric)
        if self.metrics == {}:
            raise InputError("The list of metrics is empty. Name one, or leave it out for the defaults.")

    def settings_for(self, method: Any) -> Settings:
        return replace(self.settings, method=resolve_method(method))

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
