"""Reads the shards of one model in one experiment, over all its seeds, into a table of scores."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from whyword.attribution.tally import Tally
from whyword.evaluation.intervals import Floats
from whyword.evaluation.plan import counterparts
from whyword.evaluation.score_table import ScoreTable, numbered_texts
from whyword.study.grid import Cell
from whyword.study.stages import StudyRun

_NO_ESTIMATE = {"mean": None, "std": None, "low": None, "high": None, "seeds": 0, "n": 0}


class ModelTable:
    """As in `compare`, an instance on which a method or a metric fails is left out for all of them.

    A method or a metric that fails on every instance, or lacks a shard, gets a reason in place of a mean.
    """

    def __init__(self, run: StudyRun, cells: Sequence[Cell], tally: Tally) -> None:
        self._store, self._tally = run.store, tally
        works = {cell: run.work[cell] for cell in cells if cell in run.work}
        self._experiment = run.grid.study.experiments[cells[0].experiment]
        self._specs = run.grid.study.specs(self._experiment, cells[0].model)
        self._chunks = [chunk for work in works.values() for chunk in work.chunks]
        self._choices = [choice for chunk in self._chunks for choice in chunk.choices]
        self._failed: dict[int, tuple[str, str]] = {}  # by instance: what failed on it, and the message
        self._reasons: dict[tuple[str, str], str] = {}  # by method and metric: why there is no mean
        self._passes: dict[str, float | None] = {}
        self._skipped = Counter[str]()
        for shard in filter(None, (self._store.get(work.selected) for work in works.values())):
            self._skipped.update(shard["skipped"])
            tally.notes += [message for message in shard["warnings"] if message not in tally.notes]
        # A mean that lacks a seed would pass for the whole, so one failed cell leaves no mean at all.
        failure = next(filter(None, map(run.failures.get, cells)), None)
        failure = failure or (None if self._chunks else "No example qualifies.")
        metrics = {spec: run.grid.settings.metric(spec) for spec in self._experiment.metrics}
        values: dict[str, dict[str, Floats]] = {metric: {} for metric in metrics}
        for label in self._specs:
            reason = failure or self._read_explanations(label)
            for metric in metrics:
                if isinstance(found := reason or self._read_values(label, metric), str):
                    self._reasons[label, metric] = found
                else:
                    values[metric][label] = found
        for index, (kind, message) in sorted(self._failed.items()):
            self._skipped[kind] += 1
            tally.warn("Left out for every method", f"Example {self._choices[index].example.id!r}. {message}")
        for column in (column for by_method in values.values() for column in by_method.values()):
            column[list(self._failed)] = np.nan
        if self._choices and len(self._failed) == len(self._choices):
            pairs = ((label, metric) for label in self._specs for metric in metrics)
            self._reasons = dict.fromkeys(pairs, "A method or metric fails on each text.") | self._reasons
        seeds = [cell.seed for cell, work in works.items() for chunk in work.chunks for _ in chunk.choices]
        self.scores = ScoreTable(metrics, values, numbered_texts(self._choices), np.array(seeds), 0)

    def _read_explanations(self, label: str) -> str | None:
        """Notes a method's cost, warnings and failures. If it has no explanations, returns why."""
        records = []
        for key in (chunk.explained[label] for chunk in self._chunks):
            shard = self._store.get(key)
            if shard is None or "impossible" in shard:
                return str(shard["impossible"] if shard else self._store.failures[key])
            records += shard["records"]
        if all("error" in record for record in records):
            return str(records[0]["error"])
        name = self._specs[label].partition(":")[0]
        for index, record in enumerate(records):
            if "error" in record:
                self._failed.setdefault(index, ("method_failed", f"{name}: {record['error']}"))
            for message in record.get("warnings", ()):
                self._tally.warn(name, message)
        self._passes[label] = fmean(c["forward"] + c["backward"] for r in records if (c := r.get("cost")))
        return None

    def _read_values(self, label: str, metric: str) -> Floats | str:
        """Returns each instance's value or NaN, and notes the failures. If there is none, returns why."""
        values: list[float | None] = []
        errors: dict[int, str] = {}
        for key in (chunk.scored[label, metric] for chunk in self._chunks):
            if (shard := self._store.get(key)) is None:
                return self._store.failures[key]
            errors |= {len(values) + int(index): why for index, why in shard.get("errors", {}).items()}
            values += shard["values"]
        if errors and all(value is None for value in values):
            return errors[min(errors)]
        self._failed = {index: ("metric_failed", message) for index, message in errors.items()} | self._failed
        return np.array(values, dtype=np.float64)

    def rows(self) -> list[dict[str, Any]]:
        rows, chosen = [], self._best_settings() if self._experiment.sweep else set()
        estimates = {name: self.scores.estimates(name) for name in self.scores.metrics}
        for label, spec in self._specs.items():
            for name, metric in self.scores.metrics.items():
                reason = self._reasons.get((label, name), f"No text has what {name} needs: {metric.needs}.")
                row = {"method": label, "spec": spec, "metric": name, "chosen": label in chosen}
                estimate = estimates[name].get(label)
                rows.append(row | (estimate or _NO_ESTIMATE) | {"reason": None if estimate else reason})
        return rows

    def _best_settings(self) -> set[str]:
        """Returns, for each method that a sweep lists several times, its label with the best mean metric."""
        by_name: dict[str, dict[str, float]] = defaultdict(dict)
        for label, values in self.scores.combined(["faithfulness", "ground_truth"])[1].items():
            by_name[self._specs[label].partition(":")[0]][label] = float(values.mean())
        return {max(means, key=means.__getitem__) for means in by_name.values() if len(means) > 1}

    def summary(self) -> dict[str, Any]:
        # A verdict on faithfulness needs each of its metrics under both baselines.
        kinds = ["ground_truth"] if counterparts(self.scores.metrics) else ["faithfulness", "ground_truth"]
        verdicts = {kind: verdict for kind in kinds if (verdict := self.scores.verdict(kind, self._passes))}
        return {"skipped": dict(self._skipped), "passes": self._passes, "verdict": verdicts}
