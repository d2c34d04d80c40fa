"""Runs the jobs whose shards a study's folder lacks: training, selection, explanations and scores.

A shard's key is a digest of its inputs. Stored studies depend on these digests, so they must not change.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from whyword import methods, metrics
from whyword.data import shortcuts
from whyword.data.corpora.queries import ExampleWithQuery
from whyword.data.example import Example
from whyword.errors import InputError
from whyword.evaluation.selection import Choice
from whyword.model.task import Task
from whyword.model.tokens import Long
from whyword.runs.checkpoint import Checkpoint
from whyword.study import jobs
from whyword.study.grid import Cell, Grid
from whyword.study.shards import Job, Store
from whyword.tasks.loading.api import load
from whyword.training.recipe import digest

_CHARACTERS_IN_A_SHARD = 3000
_EXAMPLE_FIELDS = "text", "text_pair", "id", "labels", "rationale", "words", "word_values", "planted"


@dataclass
class Chunk:
    """Instances that are explained and scored together, with the keys of their shards."""

    choices: list[Choice]
    explained: dict[str, str]  # by the method's label
    scored: dict[tuple[str, str], str]  # by the method's label and the metric


@dataclass
class Work:
    """Where one cell's results are, or why it has none."""

    model: Checkpoint | None = None
    settings: list[object] = field(default_factory=list)  # the protocol, the unit and `long`
    selected: str = ""  # the key of the shard that lists its instances
    examples: list[Example] = field(default_factory=list)
    metrics: dict[str, str] = field(default_factory=dict)  # each one's full spec
    chunks: list[Chunk] = field(default_factory=list)
    failure: str | None = None


class Run:
    def __init__(self, grid: Grid, store: Store) -> None:
        self.grid, self.store = grid, store
        self.trained = {pair: f"train/{digest(job.described())}" for pair, job in grid.trainings.items()}
        self.work = {cell: Work() for cell in grid.cells}
        self._untrained: dict[str, tuple[Checkpoint, bool, Long]] = {}

    def complete(self) -> None:
        self.store.complete("Training", self._training_jobs())
        self.store.complete("Predicting", self._selection_jobs())
        self.store.complete("Explaining", self._explanation_jobs())
        self.store.complete("Scoring", self._scoring_jobs())

    def folder_of(self, key: str) -> str:
        return key.replace("train/", "models/")

    def _training_jobs(self) -> Iterator[Job]:
        for (name, seed), key in self.trained.items():
            out = self.store.folder.absolute() / self.folder_of(key)
            self.store.discard_if_damaged(key, self.grid.trainings[name, seed].recipe.epochs)
            make = partial(jobs.Train, key, self.grid.trainings[name, seed], out)
            yield Job(f"Training {name}, seed {seed},", [key], make)

    def _selection_jobs(self) -> Iterator[Job]:
        for cell, work in self._by_model():
            experiment = self.grid.study.experiments[cell.experiment]
            model = self.grid.study.models[cell.model]
            try:
                work.model, decides, long = self._checkpoint(cell)
            except InputError as error:
                work.failure = str(error)
                continue
            settings = self.grid.settings
            work.settings = [settings.as_thesis, settings.unit, settings.long or long]
            work.examples = list(self.grid.data[experiment.data].examples)
            if kind := model.recipe.shortcut:
                labels = self.grid.trainings[cell.model, cell.seed].labels
                work.examples = shortcuts.planted(work.examples, labels, kind, 0)
            choice = model.labels, experiment.limit, cell.seed if experiment.texts_by_seed else 0
            inputs = [work.model.digest, work.settings, _digest_of(work.examples), *choice]
            by_keywords = any(e.keywords for e in work.examples) and not any(e.labels for e in work.examples)
            if (model.labels and not decides) or by_keywords:
                inputs.append("matched")  # release 0.1.0 stored these without matching the labels
            work.selected = f"predict/{digest(inputs)}"
            self.store.discard_if_damaged(work.selected, len(work.examples))
            make = partial(jobs.Select, work.selected, work.model, self.grid.settings, work.examples, *choice)
            yield Job(f"Predicting with {cell},", [work.selected], make)

    def _checkpoint(self, cell: Cell) -> tuple[Checkpoint, bool, Long]:
        """Returns the cell's model, whether it decides between labels, and its task's default for `long`."""
        if key := self.trained.get((cell.model, cell.seed)):
            if (record := self.store.get(key)) is None:
                raise InputError(self.store.failures[key])
            epoch = cell.epoch or len(record["digests"])
            folder = self.store.folder.absolute() / self.folder_of(key) / f"epoch-{epoch}"
            return Checkpoint(str(folder), record["digests"][epoch - 1]), True, Task.long
        if (base := self.grid.study.models[cell.model].base) not in self._untrained:
            model = load(base, device="cpu")
            decides = bool(model.head and model.head.decides)
            self._untrained[base] = Checkpoint(base, model.digest()), decides, model.task.long
        return self._untrained[base]

    def _explanation_jobs(self) -> Iterator[Job]:
        settings, planned = self.grid.settings, set[str]()
        for cell, work in self._by_model():
            if work.model is None or (shard := self.store.get(work.selected)) is None:
                work.failure = work.failure or self.store.failures[work.selected]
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
            for choices in _chunks([Choice(d, work.examples[d], *rest) for d, *rest in shard["instances"]]):
                work.chunks.append(chunk := self._chunk(work, cell.seed, choices, full, code))
                for key in (*chunk.explained.values(), *chunk.scored.values()):
                    self.store.discard_if_damaged(key, len(choices))
                by_stream: dict[str, dict[str, str]] = defaultdict(dict)
                for label, key in chunk.explained.items():
                    if key not in planned:
                        planned.add(key)
                        by_stream[methods.stream_of(resolved[label])][key] = specs[label]
                for name, own in by_stream.items():
                    if due := self.store.due(own):
                        wanted = {key: spec for key, spec in own.items() if key in due}
                        make = partial(jobs.Explain, work.model, settings, choices, wanted, cell.seed)
                        yield Job(f"{name} on {cell},", list(wanted), make)

    def _chunk(
        self,
        work: Work,
        seed: int,
        choices: list[Choice],
        specs: dict[str, list[str]],
        code: dict[str, list[str]],
    ) -> Chunk:
        """`specs` describes each method and its code, and `code` that of each of the user's own metrics."""
        assert work.model is not None
        texts = [(e.id, e.text, e.text_pair, e.words, c.target) for c in choices for e in [c.example]]
        inputs = [work.model.digest, work.settings[1:], seed, texts]
        examples = [choice.example for choice in choices]
        if any(e.answer or e.focus for e in examples):
            inputs.append([(e.answer, e.focus, getattr(e, "answer_span", None)) for e in examples])
        truth = [work.settings, _digest_of(examples), [c.label for c in choices]]
        explained = {label: f"explain/{digest([inputs, *spec])}" for label, spec in specs.items()}
        # Release 0.1.0 scored a query's words, and joined the spans of a rationale that touch.
        queried = any(isinstance(choice.example, ExampleWithQuery) for choice in choices)
        scored = {
            (
                label,
                name,
            ): f"score/{digest([key, truth, spec, *code[name]] + [1] * (queried or 'iou_f1:' in spec))}"
            for label, key in explained.items()
            for name, spec in work.metrics.items()
        }
        return Chunk(choices, explained, scored)

    def _scoring_jobs(self) -> Iterator[Job]:
        planned: set[str] = set()
        for cell, work in self._by_model():
            for chunk in work.chunks:
                due = self.store.due(set(chunk.scored.values()) - planned)
                planned.update(chunk.scored.values())
                missing = {pair: key for pair, key in chunk.scored.items() if key in due}
                labels = {label for label, _ in missing}
                ready = {own for own in labels if "records" in (self.store.get(chunk.explained[own]) or ())}
                if wanted := {
                    key: (chunk.explained[label], work.metrics[name])
                    for (label, name), key in missing.items()
                    if label in ready
                }:
                    yield Job(f"Scoring {cell},", list(wanted), partial(self._score_job, work, chunk, wanted))

    def _score_job(self, work: Work, chunk: Chunk, wanted: dict[str, tuple[str, str]]) -> jobs.Score:
        assert work.model is not None
        records = {key: (self.store.get(key) or {})["records"] for key in {key for key, _ in wanted.values()}}
        inputs = {key: (records[explained], metric) for key, (explained, metric) in wanted.items()}
        return jobs.Score(work.model, self.grid.settings, chunk.choices, inputs)

    def _by_model(self) -> list[tuple[Cell, Work]]:
        """Returns the cells sorted by model, so that a worker seldom has to load another one."""
        return sorted(self.work.items(), key=lambda pair: (pair[0].model, pair[0].seed, pair[0].epoch or 0))


def _chunks(choices: list[Choice]) -> Iterator[list[Choice]]:
    chunk, size = [], 0
    for choice in choices:
        chunk.append(choice)
        if (size := size + len(choice.example.text)) >= _CHARACTERS_IN_A_SHARD:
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
    return digest(
        [
            [*(getattr(e, name) for name in _EXAMPLE_FIELDS), e.keywords and keywords[e.keywords]]
            + ([] if (e.answer, e.focus) == (None, None) else [e.answer, e.focus])
            for e in examples
        ]
    )
