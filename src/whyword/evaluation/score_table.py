"""The last stages: means with intervals, and verdicts, from each instance's value of each metric."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyword.evaluation.intervals import Documents, Floats, intervals
from whyword.evaluation.selection import Choice
from whyword.evaluation.verdict import judge
from whyword.metrics.base import Metric


def numbered_texts(choices: Sequence[Choice]) -> Documents:
    """Gives the copies of a text the number of one of them, so that they are one piece of evidence."""
    texts = [(each.example.texts, each.example.answer, each.example.focus) for each in choices]
    numbers = {text: choice.document for text, choice in zip(texts, choices, strict=True)}
    return np.array([numbers[text] for text in texts], dtype=np.int64)


@dataclass(frozen=True)
class ScoreTable:
    """All methods are compared on the same instances: one counts for a metric only if each has a value.

    Attributes:
        values: By metric and then by method, each instance's value or NaN.
        documents: Each instance's example. The instances of one example are resampled together.
        runs: Each instance's run. A study has one run for each seed, and each run weighs the same.
        seed: The seed of the resampling.
    """

    metrics: Mapping[str, Metric]
    values: Mapping[str, Mapping[str, Floats]]
    documents: Documents
    runs: NDArray[np.int64]
    seed: int

    def estimates(self, metric: str) -> dict[str, dict[str, Any]]:
        """Returns each method's mean, its spread over the runs and its 95% interval over the examples."""
        if not (kept := self._complete(metric)).any():
            return {}
        values, runs = np.stack(list(self.values[metric].values()), axis=1)[kept], self.runs[kept]
        is_share = self.metrics[metric].is_share
        bounds, found = intervals(values, self.documents[kept], self.seed, is_share), {}
        limits = (0, 1) if is_share else (-np.inf, np.inf)
        for index, (method, column) in enumerate(zip(self.values[metric], values.T, strict=True)):
            summary = over_runs([float(column[runs == run].mean()) for run in np.unique(runs)])
            shift = summary["mean"] - column.mean()
            low, high = [None] * 2 if bounds is None else (bounds[:, index] + shift).clip(*limits).tolist()
            found[method] = summary | {"low": low, "high": high, "n": len(column)}
        return found

    def rows(self, metrics: Collection[str]) -> list[dict[str, Any]]:
        """Returns the estimates as a record lists them, one metric after another."""
        return [
            {"method": method, "metric": metric} | {key: found[key] for key in ("mean", "low", "high", "n")}
            for metric in metrics
            for method, found in self.estimates(metric).items()
        ]

    def combined(self, kinds: Collection[str]) -> tuple[list[str], dict[str, Floats], Documents]:
        """Averages the metrics of some kinds for each instance, negating those where lower is better.

        Returns the metrics' names, the averages of each method that has them all, and their documents.
        """
        names = [name for name, m in self.metrics.items() if m.kind in kinds and self._complete(name).any()]
        if not names:
            return [], {}, self.documents[:0]
        complete = np.array([self._complete(name) for name in names])
        signs = np.array([[self.metrics[name].sign] for name in names])
        kept, means = complete.any(axis=0), {}
        for method in self.values[names[0]]:
            if all(method in self.values[name] for name in names):
                signed = signs * np.array([self.values[name][method] for name in names])
                means[method] = signed[:, kept].mean(axis=0, where=complete[:, kept])
        return names, means, self.documents[kept]

    def verdict(self, kind: str, passes: Mapping[str, float | None]) -> dict[str, Any] | None:
        """Judges the methods by the metrics of one kind. Returns None if no such metric was measured."""
        names, means, documents = self.combined([kind])
        if not means:
            return None
        costs, values = {method: passes[method] for method in means}, np.stack(list(means.values()), axis=1)
        # A mean of shares is a share, unless only some of them are negated: then it is a difference.
        signs = {self.metrics[name].sign if self.metrics[name].is_share else 0 for name in names}
        verdict = judge(costs, values, documents, self.seed, signs.pop() if len(signs) == 1 else 0)
        return verdict | {"metrics": names, "rows": self.rows(names)}

    def _complete(self, metric: str) -> NDArray[np.bool_]:
        columns = list(self.values[metric].values()) or [np.full(len(self.documents), np.nan)]
        return np.asarray(~np.isnan(columns).any(axis=0))


def over_runs(values: Collection[float]) -> dict[str, Any]:
    return {"mean": fmean(values), "std": stdev(values) if len(values) > 1 else None, "seeds": len(values)}
