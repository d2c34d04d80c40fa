"""Runs what a study's folder lacks: training, then predictions, explanations and scores."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

from whyword import methods, metrics
from whyword.attribution.cluster import Checkpoint
from whyword.data import shortcuts
from whyword.data.example import Example
from whyword.errors import InputError
from whyword.study import jobs
from whyword.study.grid import Cell, Grid
from whyword.study.shards import Job, Store
from whyword.tasks.loading import load
from whyword.training.recipe import digest

_CHARACTERS_IN_A_SHARD = 3000


@dataclass
class Chunk:
    documents: list[int]
    items: list[jobs.Item]
    explained: dict[str, str]  # the shards' keys, by the method's label
    scored: dict[tuple[str, str], str]  # by the method's label and the metric


@dataclass
class Work:
    """Where one cell's results are, or why it has none."""

    model: Checkpoint | None = None
    predicted: str = ""
    examples: list[Example] = field(default_factory=list)
    metrics: dict[str, str] = field(default_factory=dict)  # each one's full spec
    chunks: list[Chunk] = field(default_factory=list)
    failure: str | None = None


class Run:
    def __init__(self, grid: Grid, store: Store) -> None:
        self.grid, self.store = grid, store
        self.trained = {pair: f"train/{digest(task.described())}" for pair, task in grid.tasks.items()}
        self.work = {cell: Work() for cell in grid.cells}
        self._ready: dict[str, Checkpoint] = {}
        self._manner = [grid.manner.as_thesis, grid.manner.unit, grid.manner.long]

    def complete(self) -> None:
        self.store.complete("Training", self._trainings())
        self.store.complete("Predicting", self._predictions())
        self.store.complete("Explaining", self._explanations())
        self.store.complete("Scoring", self._scorings())

    def _trainings(self) -> Iterator[Job]:
        for (name, seed), key in self.trained.items():
            make = partial(
                jobs.Train,
                key,
                self.grid.tasks[name, seed],
                self.store.folder.absolute() / self.folder_of(key),
            )
            yield f"Training {name}, seed {seed},", [key], make

    def folder_of(self, key: str) -> str:
        return key.replace("train/", "models/")

    def _predictions(self) -> Iterator[Job]:
        for cell, work in self._by_model():
            experiment, model = (
                self.grid.study.experiments[cell.experiment],
                self.grid.study.models[cell.model],
            )
            try:
                work.model = self._checkpoint(cell)
            except InputError as error:
                work.failure = str(error)
                continue
            work.examples = list(self.grid.data[experiment.data].examples)
            if kind := model.recipe.shortcut:
                work.examples = shortcuts.planted(
                    work.examples, self.grid.tasks[cell.model, cell.seed].labels, kind, 0
                )
            choice = model.labels, experiment.limit, cell.seed if experiment.texts_by_seed else 0
            inputs = [work.model.digest, self._manner, _digest_of(work.examples), *choice]
            work.predicted = f"predict/{digest(inputs)}"
            make = partial(jobs.Predict, work.predicted, work.model, self.grid.manner, work.examples, *choice)
            yield f"Predicting with {cell},", [work.predicted], make

    def _checkpoint(self, cell: Cell) -> Checkpoint:
        if key := self.trained.get((cell.model, cell.seed)):
            if (record := self.store.get(key)) is None:
                raise InputError(self.store.failures[key])
            epoch = cell.epoch or len(record["digests"])
            folder = self.store.folder.absolute() / self.folder_of(key) / f"epoch-{epoch}"
            return Checkpoint(str(folder), record["digests"][epoch - 1])
        base = self.grid.study.models[cell.model].base
        if base not in self._ready:
            self._ready[base] = Checkpoint(base, load(base, device="cpu").digest())
        return self._ready[base]

    def _explanations(self) -> Iterator[Job]:
        manner, planned = self.grid.manner, set[str]()
        for cell, work in self._by_model():
            if work.model is None or (shard := self.store.get(work.predicted)) is None:
                work.failure = work.failure or self.store.failures[work.predicted]
                continue
            experiment = self.grid.study.experiments[cell.experiment]
            specs = self.grid.study.specs(experiment, cell.model)
            resolved = {label: manner.settings(spec, 0).method for label, spec in specs.items()}
            full = {label: methods.spec_of(method) for label, method in resolved.items()}
            for spec in experiment.metrics:
                metric = manner.metric(spec).settled(work.examples, manner.unit)
                work.metrics[spec] = (
                    metrics.spec_of(metric) if type(metric) in metrics.METRICS.values() else spec
                )
            for instances in _chunks(shard["instances"], work.examples):
                items = [(work.examples[document], target, label) for document, target, label in instances]
                texts = [
                    work.model.digest,
                    self._manner[1:],
                    cell.seed,
                    [(e.id, e.text, e.text_pair, e.words, t) for e, t, _ in items],
                ]
                truth = [self._manner, _digest_of([e for e, _, _ in items]), [label for _, _, label in items]]
                explained = {label: f"explain/{digest([texts, spec])}" for label, spec in full.items()}
                scored = {
                    (label, name): f"score/{digest([key, truth, spec])}"
                    for label, key in explained.items()
                    for name, spec in work.metrics.items()
                }
                work.chunks.append(Chunk([instance[0] for instance in instances], items, explained, scored))
                families: dict[str, dict[str, str]] = defaultdict(dict)
                for label, key in explained.items():
                    if key not in planned and not self.store.has(key):
                        planned.add(key)
                        families[methods.stream_of(resolved[label])][key] = specs[label]
                for name, own in families.items():
                    make = partial(jobs.Explain, work.model, manner, items, own, cell.seed)
                    yield f"{name} on {cell},", list(own), make

    def _scorings(self) -> Iterator[Job]:
        planned: set[str] = set()
        for cell, work in self._by_model():
            for chunk in work.chunks:
                missing = {
                    pair: key
                    for pair, key in chunk.scored.items()
                    if key not in planned and not self.store.has(key)
                }
                ready = {
                    label
                    for label in {label for label, _ in missing}
                    if "records" in (self.store.get(chunk.explained[label]) or ())
                }
                if wanted := {
                    key: (chunk.explained[label], work.metrics[name])
                    for (label, name), key in missing.items()
                    if label in ready
                }:
                    planned.update(wanted)
                    yield f"Scoring {cell},", list(wanted), partial(self._scoring, work, chunk, wanted)

    def _scoring(self, work: Work, chunk: Chunk, wanted: dict[str, tuple[str, str]]) -> jobs.Score:
        """Made only when it is due, since it carries the explanations."""
        assert work.model is not None
        records = {key: (self.store.get(key) or {})["records"] for key in {key for key, _ in wanted.values()}}
        return jobs.Score(
            work.model, self.grid.manner, chunk.items, {k: (records[e], m) for k, (e, m) in wanted.items()}
        )

    def _by_model(self) -> list[tuple[Cell, Work]]:
        """So that a worker seldom has to load another."""
        return sorted(self.work.items(), key=lambda pair: (pair[0].model, pair[0].seed, pair[0].epoch or 0))


def _chunks(instances: list[Any], examples: list[Example]) -> Iterator[list[Any]]:
    chunk, size = [], 0
    for instance in instances:
        chunk.append(instance)
        if (size := size + len(examples[instance[0]].text)) >= _CHARACTERS_IN_A_SHARD:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _digest_of(examples: list[Example]) -> str:
    keywords = {
        each: digest([each.language, {label: sorted(stems) for label, stems in each.by_label.items()}])
        for each in {example.keywords for example in examples}
        if each
    }
    names = [f.name for f in fields(Example) if f.name != "keywords"]
    return digest(
        [[*(getattr(e, name) for name in names), e.keywords and keywords[e.keywords]] for e in examples]
    )
