"""From a study's shards to its record: rows with their mean and standard deviation over the seeds."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

import numpy as np

from whyword.attribution.tally import Tally
from whyword.evaluation.intervals import Floats, intervals
from whyword.evaluation.plan import counterparts
from whyword.evaluation.verdict import RANDOM, judge
from whyword.records.explanation import FORMAT
from whyword.study.design import published
from whyword.study.grid import Cell
from whyword.study.runner import Run, Work
from whyword.training.folder import warnings_of

TRAINING = "training"  # the experiment that published accuracies stand under


def gather(run: Run) -> dict[str, Any]:
    study, tally = run.grid.study, Tally()
    figures, tables = published(study), defaultdict(list)
    for name, data in run.grid.data.items():
        tally.notes += [note for note in data.notes if note not in tally.notes]
        for message in data.failures:
            tally.warn(f"Skipped in {name}", message)
    for cell, work in run.work.items():
        tables[cell.experiment, cell.model, cell.epoch].append((cell, work))
    rows, summaries, failures = [], [], list(run.store.failures.values())
    for (experiment, model, epoch), cells in tables.items():
        table = _Table(run, cells, tally)
        place = {
            "experiment": experiment,
            "model": model,
            "data": study.experiments[experiment].data,
            "epoch": epoch,
        }
        for row in table.rows():
            key = experiment, model, str(epoch or ""), row["method"], row["metric"]
            rows.append(place | row | {"published": figures.get(key)})
        summaries.append(place | table.summary())
        failures += [work.failure for _, work in cells if work.failure]
    return {
        "format": FORMAT,
        "finished": True,
        "protocol": study.protocol,
        "rows": rows,
        "tables": summaries,
        **_trainings(run, figures, tally),
        "failures": list(dict.fromkeys(failures)),
        "warnings": tally.warnings(),
    }


def _trainings(run: Run, figures: dict[tuple[str, ...], Any], tally: Tally) -> dict[str, Any]:
    records: dict[str, list[dict[str, Any]]] = defaultdict(list)
    scores = []
    for (model, seed), key in run.trained.items():
        if record := run.store.get(key):
            records[model].append(record | {"seed": seed, "folder": run.folder_of(key)})
            for message in warnings_of(record):
                tally.warn(model, message)
    for model, own in records.items():
        metric = "micro_f1" if own[0]["multi_label"] else "accuracy"
        for part in (part for part in ("cross_validation", "dev", "test", "planted") if part in own[0]):
            found = _over_seeds([record[part][metric] for record in own])
            scores.append(
                {
                    "model": model,
                    "part": part,
                    "metric": metric,
                    **found,
                    "published": figures.get((TRAINING, model, "", part, metric)),
                }
            )
    kept = {
        model: [{key: r[key] for key in ("seed", "folder", "epochs")} for r in own]
        for model, own in records.items()
    }
    return {"models": scores, "trainings": kept}


def _over_seeds(values: Sequence[float]) -> dict[str, Any]:
    return {"mean": fmean(values), "std": stdev(values) if len(values) > 1 else None, "seeds": len(values)}


class _Table:
    """One model of one experiment, over its seeds. An instance counts only if every method has a value."""

    def __init__(self, run: Run, cells: Sequence[tuple[Cell, Work]], tally: Tally) -> None:
        first, self._run, self._cells = cells[0][0], run, cells
        self._experiment = run.grid.study.experiments[first.experiment]
        self._specs = run.grid.study.specs(self._experiment, first.model)
        self._metrics = {spec: run.grid.manner.metric(spec) for spec in self._experiment.metrics}
        chunks = [(cell.seed, chunk) for cell, work in cells for chunk in work.chunks]
        self._seeds = np.array([seed for seed, chunk in chunks for _ in chunk.items])
        self._documents = np.array([document for _, chunk in chunks for document in chunk.documents])
        self._values: dict[str, dict[str, Floats]] = {metric: {} for metric in self._metrics}
        self._reasons: dict[tuple[str, str], str] = {}
        self._passes: dict[str, float | None] = {}
        # A mean that lacks a seed or a shard would pass for the whole, so there is none.
        broken = next(
            (work.failure for _, work in cells if work.failure), None if chunks else "No example qualifies."
        )
        for label in self._specs:
            reason = broken or self._explanations(
                label, [chunk.explained[label] for _, chunk in chunks], tally
            )
            for metric in self._metrics:
                keys = [chunk.scored[label, metric] for _, chunk in chunks]
                if why := reason or next(
                    (run.store.failures[key] for key in keys if not run.store.has(key)), None
                ):
                    self._reasons[label, metric] = why
                else:
                    values = [value for key in keys for value in (run.store.get(key) or {})["values"]]
                    self._values[metric][label] = np.array(values, dtype=np.float64)
        for by_method in self._values.values():
            lacking = np.isnan(list(by_method.values())).any(axis=0)
            for values_of_one in by_method.values():
                values_of_one[lacking] = np.nan

    def _explanations(self, label: str, keys: list[str], tally: Tally) -> str | None:
        """Why the method has no scores, if it has none."""
        records = []
        for key in keys:
            shard = self._run.store.get(key)
            if shard is None or "impossible" in shard:
                return str(shard["impossible"] if shard else self._run.store.failures[key])
            records += shard["records"]
        if all("error" in record for record in records):
            return str(records[0]["error"])
        for record in records:
            for message in record.get("warnings", [f"Left out for every method. {record.get('error')}"]):
                tally.warn(self._specs[label].partition(":")[0], message)
        self._passes[label] = fmean(
            r["cost"]["forward"] + r["cost"]["backward"] for r in records if "cost" in r
        )
        return None

    def rows(self) -> list[dict[str, Any]]:
        rows, chosen = [], self._chosen()
        for label, spec in self._specs.items():
            for name, metric in self._metrics.items():
                row = {"method": label, "spec": spec, "metric": name, "chosen": label in chosen}
                values = self._values[name].get(label, np.array([np.nan]))
                if (kept := ~np.isnan(values)).any():
                    row |= self._estimate(values[kept], self._seeds[kept], self._documents[kept])
                else:
                    reason = (
                        self._reasons.get((label, name))
                        or f"No example has what {name} needs: {metric.needs}."
                    )
                    row |= dict.fromkeys(["mean", "std", "low", "high"]) | {
                        "seeds": 0,
                        "n": 0,
                        "reason": reason,
                    }
                rows.append(row)
        return rows

    def _estimate(self, values: Floats, seeds: Any, documents: Any) -> dict[str, Any]:
        """The interval is over texts, with all the seeds' values for one text resampled together."""
        found = _over_seeds([float(values[seeds == seed].mean()) for seed in np.unique(seeds)])
        bounds = intervals(values[:, None], documents, 0)
        low, high = [None] * 2 if bounds is None else (bounds[:, 0] + found["mean"] - values.mean()).tolist()
        return found | {"low": low, "high": high, "n": len(values), "reason": None}

    def _combined(self, kinds: Sequence[str]) -> tuple[list[str], Floats, Any]:
        """The methods that have those metrics, each instance's mean of them, and its document."""
        names = [
            n
            for n, m in self._metrics.items()
            if m.kind in kinds and np.isfinite(self._values[n].get(RANDOM, np.nan)).any()
        ]
        labels = [label for label in self._specs if names and all(label in self._values[n] for n in names)]
        signed = np.array(
            [
                [
                    self._values[n][label] * (1 if self._metrics[n].higher_is_better else -1)
                    for label in labels
                ]
                for n in names
            ]
        )
        if not labels:
            return [], signed, []
        kept = np.isfinite(signed).any(axis=(0, 1))
        return labels, np.nanmean(signed[..., kept], axis=0).T, self._documents[kept]

    def _chosen(self) -> set[str]:
        """In a sweep, each method's setting with the best mean of the metrics."""
        labels, values, _ = self._combined(["faithfulness", "ground_truth"] if self._experiment.sweep else [])
        by_name: dict[str, dict[str, float]] = defaultdict(dict)
        for label, column in zip(labels, values.T, strict=False):
            by_name[self._specs[label].partition(":")[0]][label] = float(column.mean())
        return {max(means, key=means.__getitem__) for means in by_name.values() if len(means) > 1}

    def summary(self) -> dict[str, Any]:
        skipped, verdict = Counter[str](), {}
        for _, work in self._cells:
            if work.predicted and (shard := self._run.store.get(work.predicted)):
                skipped.update(shard["skipped"])
        # A verdict on faithfulness rests on both baselines.
        for kind in ("ground_truth",) if counterparts(self._metrics) else ("faithfulness", "ground_truth"):
            labels, values, documents = self._combined([kind])
            if labels:
                verdict[kind] = judge({label: self._passes[label] for label in labels}, values, documents, 0)
        return {"skipped": dict(skipped), "passes": self._passes, "verdict": verdict}
