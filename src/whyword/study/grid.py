"""The cells of a study, and what a dry run says of them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from whyword.data.example import Dataset
from whyword.evaluation.protocols import PROTOCOLS
from whyword.methods.base import Method
from whyword.study.design import Study
from whyword.study.jobs import Manner
from whyword.training.recipe import Task


@dataclass(frozen=True)
class Cell:
    """One model in one experiment."""

    experiment: str
    model: str
    seed: int
    epoch: int | None  # None is the last

    def __str__(self) -> str:
        return f"{self.model}, seed {self.seed}" + (f", epoch {self.epoch}" if self.epoch else "")


@dataclass(frozen=True)
class Grid:
    study: Study
    manner: Manner
    data: dict[str, Dataset]
    cells: list[Cell]
    tasks: dict[tuple[str, int], Task]  # by model and seed


def lay_out(study: Study, folder: Path) -> Grid:
    """Reads all the data, so that a mistake there is met before any work too."""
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
    tasks = {}
    for name, model in study.models.items():
        parts = [data[part].examples for part in (model.train, model.dev, model.test) if part]
        for seed in (
            sorted({cell.seed for cell in cells if cell.model == name} or study.seeds) if parts else ()
        ):
            tasks[name, seed] = Task(model.base, model.recipe, seed, *parts)
    manner = Manner(PROTOCOLS[study.protocol].as_thesis, study.unit, study.long, folder)
    return Grid(study, manner, data, cells, tasks)


def dry_run(grid: Grid) -> Iterator[str]:
    """The passes of the explanations, if every text qualifies once and no pass is shared."""
    total = 0
    for (name, seed), task in grid.tasks.items():
        passes = 2 * len(task.train) * task.recipe.epochs * (task.recipe.folds or 1)
        size = f"{task.recipe.epochs} epochs of {len(task.train):,} texts"
        yield f"train {name}, seed {seed}: {size}, {passes:,} passes"
        total += passes
    for (title, name), models in Counter((cell.experiment, cell.model) for cell in grid.cells).items():
        experiment = grid.study.experiments[title]
        examples = grid.data[experiment.data].examples
        texts, words = (
            min(len(examples), experiment.limit or len(examples)),
            fmean(len(e.text.split()) for e in examples),
        )
        specs = grid.study.specs(experiment, name).values()
        passes = round(
            models * texts * sum(_passes(grid.manner.settings(spec, 0).method, words) for spec in specs)
        )
        yield (
            f"{title}, {name}: {models} models x {texts:,} texts x {len(specs)} methods x "
            f"{len(experiment.metrics)} metrics, about {passes:,} passes"
        )
        total += passes
    yield f"In all about {total:,} passes, forward plus backward, and those of faithfulness metrics."


def _passes(method: Method, words: float) -> float:
    """For one text. `auto` is taken at its usual size."""
    if "unit, and 1 more" in method.cost:
        return words + 1
    count = getattr(method, "samples", getattr(method, "steps", method.cost != "no pass"))
    if count == "auto":
        count = 16 * words if hasattr(method, "samples") else 60
    return float(count) * (2 if "backward" in method.cost else 1)
