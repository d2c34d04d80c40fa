"""Lays a study out as a grid of cells, and estimates their cost for a dry run."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from whyword.data.example import Dataset
from whyword.study.design import Study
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


class Grid:
    """Making one lists the cells and reads all the data, so that a mistake in it is found before any work."""

    def __init__(self, study: Study, folder: Path) -> None:
        self.study, self.settings = study, study.settings(folder)
        self.data: dict[str, Dataset] = {}
        for name, part in study.data.items():
            self.data[name] = part.read([e for other in part.exclude for e in self.data[other].examples])
        self.cells = [
            Cell(name, model, seed, epoch)
            for name, experiment in study.experiments.items()
            for model in experiment.models
            for seed in experiment.seeds or study.seeds
            for epoch in experiment.epochs or (None,)
        ]
        self.trainings: dict[tuple[str, int], TrainingJob] = {}  # by model and seed
        for name, model in study.models.items():
            used = [key for key in (model.train, model.dev, model.test) if key]
            prepared = labelled([self.data[key] for key in used], model.recipe.multi_label)
            for key, kept in zip(used, prepared, strict=True):  # the study tells what training left out
                self.data[key] = replace(self.data[key], notes=list(dict.fromkeys(kept.notes)))
            parts = [kept.examples for kept in prepared]
            seeds = {cell.seed for cell in self.cells if cell.model == name} or set(study.seeds)
            for seed in sorted(seeds) if parts else ():
                self.trainings[name, seed] = TrainingJob(model.base, model.recipe, seed, *parts)

    def tables(self) -> dict[tuple[str, str, int | None], list[Cell]]:
        """Returns the cells by experiment, model and epoch. Those of one table differ in their seeds."""
        tables = defaultdict(list)
        for cell in self.cells:
            tables[cell.experiment, cell.model, cell.epoch].append(cell)
        return tables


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
