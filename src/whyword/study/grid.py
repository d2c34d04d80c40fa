"""Lays a study out as a grid of cells, and estimates their cost for a dry run."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from whyword.data.example import Dataset
from whyword.study.design import Study
from whyword.study.settings import StudySettings
from whyword.training.datasets import labelled
from whyword.training.recipe import TrainingJob


@dataclass(frozen=True)
class Cell:
    """One model in one experiment."""

    experiment: str
    model: str
    seed: int
    epoch: int | None  # None means the last

    def __str__(self) -> str:
        return f"{self.model}, seed {self.seed}" + (f", epoch {self.epoch}" if self.epoch else "")


@dataclass(frozen=True)
class Grid:
    study: Study
    settings: StudySettings
    data: dict[str, Dataset]
    cells: list[Cell]
    trainings: dict[tuple[str, int], TrainingJob]  # by model and seed

    def tables(self) -> dict[tuple[str, str, int | None], list[Cell]]:
        """Returns the cells by experiment, model and epoch. Those of one table differ in their seeds."""
        tables = defaultdict(list)
        for cell in self.cells:
            tables[cell.experiment, cell.model, cell.epoch].append(cell)
        return tables


def lay_out(study: Study, folder: Path) -> Grid:
    """Lists the cells and reads all the data, so that a mistake in it is found before any work."""
    data: dict[str, Dataset] = {}
    for name, part in study.data.items():
        data[name] = part.read([example for other in part.exclude for example in data[other].examples])
    cells = [
        Cell(name, model, seed, epoch)
        for name, experiment in study.experiments.items()
        for model in experiment.models
        for seed in experiment.seeds or study.seeds
        for epoch in experiment.epochs or (None,)
    ]
    trainings = {}
    for name, model in study.models.items():
        used = [part for part in (model.train, model.dev, model.test) if part]
        prepared = labelled([data[part] for part in used], model.recipe.multi_label)
        for key, kept in zip(used, prepared, strict=True):  # so that the study tells what training left out
            data[key] = replace(data[key], notes=list(dict.fromkeys(kept.notes)))
        parts = [part.examples for part in prepared]
        for seed in sorted({c.seed for c in cells if c.model == name} or study.seeds) if parts else ():
            trainings[name, seed] = TrainingJob(model.base, model.recipe, seed, *parts)
    return Grid(study, study.settings(folder), data, cells, trainings)


def dry_run(grid: Grid) -> Iterator[str]:
    """Yields lines with the passes of each job, assuming that every text qualifies and nothing is shared."""
    total = 0
    for (name, seed), job in grid.trainings.items():
        passes = 2 * len(job.train) * job.recipe.epochs * (job.recipe.folds or 1)
        size = f"{job.recipe.epochs} epochs of {len(job.train):,} texts"
        yield f"train {name}, seed {seed}: {size}, {passes:,} passes"
        total += passes
    for (title, name), models in Counter((cell.experiment, cell.model) for cell in grid.cells).items():
        experiment = grid.study.experiments[title]
        examples = grid.data[experiment.data].examples
        texts, words = len(examples[: experiment.limit]), fmean(len(e.text.split()) for e in examples)
        methods = [grid.settings.for_method(s, 0).method for s in grid.study.specs(experiment, name).values()]
        passes = round(models * texts * sum(method.expected_passes(words) for method in methods))
        yield (
            f"{title}, {name}: {models} models x {texts:,} texts x {len(methods)} methods x "
            f"{len(experiment.metrics)} metrics, about {passes:,} passes"
        )
        total += passes
    yield f"In all about {total:,} passes, forward plus backward. Metrics and your own methods add theirs."
