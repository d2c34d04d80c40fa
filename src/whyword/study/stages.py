"""Plans the jobs whose shards a study's folder lacks: training, selection, explanations and scores.

A shard's key is a fingerprint of its inputs. Stored studies depend on these keys, so they must not change.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from whyword import methods, metrics
from whyword.data import shortcuts
from whyword.data.example import Example
from whyword.errors import InputError
from whyword.evaluation.selection import Choice
from whyword.model.task import Task
from whyword.model.tokens import Long
from whyword.runs.blocks import cut
from whyword.runs.checkpoint import Checkpoint
from whyword.runs.fingerprints import fingerprint, fingerprint_examples
from whyword.study import jobs
from whyword.study.grid import Cell, Grid
from whyword.study.shards import ShardJob, Store
from whyword.tasks.loading.api import load
from whyword.text.segments import padded

_CHARACTERS_IN_A_SHARD = 3000


class Chunk(NamedTuple):
    """Instances that are explained and scored together, with the keys of their shards."""

    choices: list[Choice]
    explained: dict[str, str]  # by the method's label
    scored: dict[tuple[str, str], str]  # by the method's label and the metric


@dataclass
class CellWork:
    """Where the results of a cell that has a model are."""

    model: Checkpoint
    settings: list[object]  # the protocol, the unit and `long`
    examples: list[Example]
    selected: str  # the key of the shard that lists its instances
    metrics: dict[str, str] = field(default_factory=dict)  # each one's full spec
    chunks: list[Chunk] = field(default_factory=list)


class StudyRun:
    """Making one runs the jobs. Cells are taken by model, so that a worker seldom has to load another."""

    def __init__(self, grid: Grid, store: Store) -> None:
        self.grid, self.store = grid, store
        self.trained = {pair: f"train/{fingerprint(job.described())}" for pair, job in grid.trainings.items()}
        self.work: dict[Cell, CellWork] = {}
        self.failures: dict[Cell, str] = {}  # why a cell has no model or no instances
        self._loaded: dict[Checkpoint, tuple[Checkpoint, bool, Long]] = {}
        store.complete("Training", self._training_jobs())
        store.complete("Predicting", self._selection_jobs())
        store.complete("Explaining", self._explanation_jobs())
        store.complete("Scoring", self._scoring_jobs())

    def _training_jobs(self) -> Iterator[ShardJob]:
        for (name, seed), key in self.trained.items():
            training, out = self.grid.trainings[name, seed], self.store.folder.absolute() / folder_of(key)
            due = self.store.due([key], training.recipe.epochs)
            yield ShardJob(f"Training {name}, seed {seed},", due, partial(jobs.train, training, out))

    def _selection_jobs(self) -> Iterator[ShardJob]:
        study, settings = self.grid.study, self.grid.settings
        for cell in sorted(self.grid.cells, key=lambda cell: (cell.model, cell.seed, cell.epoch or 0)):
            experiment, model = study.experiments[cell.experiment], study.models[cell.model]
            try:
                checkpoint, decides, long = self._checkpoint(cell)
            except InputError as error:
                self.failures[cell] = str(error)
                continue
            described: list[object] = [settings.as_thesis, settings.unit, settings.long or long]
            examples = list(self.grid.data[experiment.data].examples)
            if kind := model.recipe.shortcut:
                examples = shortcuts.planted(
                    examples, self.grid.trainings[cell.model, cell.seed].labels, kind, 0
                )
            choice = model.labels, experiment.limit, cell.seed if experiment.texts_by_seed else 0
            inputs = [checkpoint.digest, described, fingerprint_examples(examples), *choice]
            by_keywords = any(e.keywords for e in examples) and not any(e.labels for e in examples)
            if (model.labels and not decides) or by_keywords:
                inputs.append("matched")  # release 0.1.0 stored these without matching the labels
            self.work[cell] = work = CellWork(
                checkpoint, described, examples, f"predict/{fingerprint(inputs)}"
            )
            select = partial(checkpoint.call, jobs.select, settings, examples, *choice)
            yield ShardJob(f"Predicting with {cell},", self.store.due([work.selected], len(examples)), select)

    def _checkpoint(self, cell: Cell) -> tuple[Checkpoint, bool, Long]:
        """Returns the cell's model, whether it decides between labels, and its task's default for `long`."""
        entry = self.grid.study.models[cell.model]
        named = Checkpoint(entry.base, keywords=(("dtype", entry.dtype),) if entry.dtype else ())
        if key := self.trained.get((cell.model, cell.seed)):
            if (record := self.store.get(key)) is None:
                raise InputError(self.store.failures[key])
            epoch = cell.epoch or len(record["digests"])
            named = replace(named, name=str(self.store.folder.absolute() / folder_of(key) / f"epoch-{epoch}"))
            if not entry.dtype:
                return replace(named, digest=record["digests"][epoch - 1]), True, Task.long
        if named not in self._loaded:
            model = load(named.name, device="cpu", dtype=entry.dtype)
            decides = bool(model.head and model.head.decides)
            self._loaded[named] = replace(named, digest=model.digest()), decides, model.task.long
        return self._loaded[named]

    def _explanation_jobs(self) -> Iterator[ShardJob]:
        settings, planned = self.grid.settings, set[str]()
        for cell, work in self.work.items():
            if (shard := self.store.get(work.selected)) is None:
                self.failures[cell] = self.store.failures[work.selected]
                continue
            experiment = self.grid.study.experiments[cell.experiment]
            specs = self.grid.study.specs(experiment, cell.model)
            resolved = {label: settings.for_method(spec, 0).method for label, spec in specs.items()}
            for spec in experiment.metrics:
                metric = settings.metric(spec).with_defaults(work.examples, settings.unit)
                work.metrics[spec] = (
                    metrics.spec_of(metric) if type(metric) in metrics.METRICS.values() else spec
                )
            full = {
                label: [methods.spec_of(method), *settings.code_of(specs[label], methods.METHODS)]
                for label, method in resolved.items()
            }
            code = {spec: settings.code_of(spec, metrics.METRICS) for spec in experiment.metrics}
            chosen = [Choice(at, work.examples[at], *rest) for at, *rest in shard["instances"]]
            for choices in cut(chosen, lambda choice: len(choice.example.text), _CHARACTERS_IN_A_SHARD):
                work.chunks.append(chunk := _chunk(work, cell.seed, choices, full, code))
                by_stream: dict[str, dict[str, str]] = defaultdict(dict)
                for label, key in chunk.explained.items():
                    if key not in planned:
                        planned.add(key)
                        by_stream[methods.stream_of(resolved[label])][key] = specs[label]
                for name, by_key in by_stream.items():
                    due = self.store.due(by_key, len(choices))
                    wanted = [by_key[key] for key in due]
                    explain = partial(work.model.call, jobs.explain, settings, choices, wanted, cell.seed)
                    yield ShardJob(f"{name} on {cell},", due, explain)

    def _scoring_jobs(self) -> Iterator[ShardJob]:
        planned: set[str] = set()
        for cell, work in self.work.items():
            for choices, explained, scored in work.chunks:
                due = self.store.due([key for key in scored.values() if key not in planned], len(choices))
                planned.update(scored.values())
                wanted: dict[str, dict[str, str]] = defaultdict(dict)  # by the keys that are read and written
                for (label, name), key in scored.items():
                    if key in due:
                        wanted[explained[label]][key] = work.metrics[name]
                ready = [key for key in wanted if "records" in (self.store.get(key) or ())]
                specs = [list(wanted[key].values()) for key in ready]
                score = partial(work.model.call, jobs.score, self.grid.settings, choices, specs)
                yield ShardJob(
                    f"Scoring {cell},", [key for each in ready for key in wanted[each]], score, ready
                )


def folder_of(key: str) -> str:
    """Returns where a training's model is, within the study's folder."""
    return key.replace("train/", "models/")


def _chunk(
    work: CellWork, seed: int, choices: list[Choice], specs: dict[str, list[str]], code: dict[str, list[str]]
) -> Chunk:
    """`specs` describes each method and its code, and `code` that of each of the user's own metrics."""
    texts = [(c.example.id, *padded(c.example.texts), c.example.words, c.target) for c in choices]
    inputs = [work.model.digest, work.settings[1:], seed, texts]
    examples = [choice.example for choice in choices]
    if any(e.answer or e.focus for e in examples):
        inputs.append([(e.answer, e.focus, e.answer_span) for e in examples])
    truth = [work.settings, fingerprint_examples(examples), [c.label for c in choices]]
    explained = {label: f"explain/{fingerprint([inputs, *spec])}" for label, spec in specs.items()}
    # Release 0.1.0 scored a query's words, and joined the spans of a rationale that touch.
    queried = any(example.query_segment is not None for example in examples)
    scoring = {
        name: [spec, *code[name]] + [1] * (queried or "iou_f1:" in spec)
        for name, spec in work.metrics.items()
    }
    scored = {
        (label, name): f"score/{fingerprint([key, truth, *metric])}"
        for label, key in explained.items()
        for name, metric in scoring.items()
    }
    return Chunk(choices, explained, scored)
