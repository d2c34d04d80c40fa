"""The tables of a study's TOML file, as dataclasses."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import numpy as np
import regex
from pydantic import AfterValidator, ValidationInfo

from whyword.data import sources
from whyword.data.example import Dataset, Example
from whyword.data.tables.layout import Layout
from whyword.errors import InputError, first_line, unknown
from whyword.evaluation.protocols import PROTOCOLS
from whyword.evaluation.verdict import RANDOM
from whyword.study.settings import StudySettings
from whyword.training.datasets import sample
from whyword.training.recipe import Recipe

T = TypeVar("T")


def _absolute_source(text: str, info: ValidationInfo[Path]) -> str:
    kind, _, path = text.partition(":") if text.partition(":")[0] in sources.KINDS else ("", "", text)
    return ":".join(filter(None, [kind, path and str(info.context / Path(path).expanduser())]))


def _absolute_model(name: str, info: ValidationInfo[Path]) -> str:
    return str((info.context / name).resolve()) if (info.context / name).is_dir() else name


def _each_once(items: list[T]) -> list[T]:
    if not items or len(set(items)) < len(items):
        raise InputError("It must list one or more, each once.")
    return items


# A study's paths are relative to the folder of its file, which is the context of the validation.
Source = Annotated[str, AfterValidator(_absolute_source)]
ModelName = Annotated[str, AfterValidator(_absolute_model)]
Distinct = Annotated[list[T], AfterValidator(_each_once)]


@dataclass(frozen=True, kw_only=True)
class Part:
    """A `[data.NAME]` table of a study. Its steps apply in the order of its fields."""

    source: Source | None = None  # None is the bundled set
    split: str | None = None
    keywords: Source | None = None
    layout: Layout = field(default_factory=Layout)
    exclude: list[str] = field(default_factory=list)  # parts whose texts must not be here
    distinct: bool = False
    max_words: int | None = None
    limit: int | None = None

    def read(self, excluded: Sequence[Example]) -> Dataset:
        keywords = None if self.keywords is None else Path(self.keywords)
        data = sources.read(self.source, split=self.split, layout=self.layout, keywords=keywords)
        taken, seen, kept = {example.texts for example in excluded}, set(), []
        for example in data.examples:
            identity = example.texts, example.answer, example.focus
            is_repeat = self.distinct and identity in seen
            is_short = len(example.text.split()) <= (self.max_words or np.inf)
            if example.texts not in taken and is_short and not is_repeat:
                kept.append(example)
                seen.add(identity)
        if not kept:
            raise InputError(f"No example of {data.name} is left. Loosen exclude or max_words.")
        return replace(data, examples=sample(kept, self.limit))


@dataclass(frozen=True, kw_only=True)
class StudyModel:
    """A `[models.NAME]` table. Without `train`, `base` is a classifier that is used as it is."""

    base: ModelName
    train: str | None = None
    dev: str | None = None
    test: str | None = None
    recipe: Recipe = field(default_factory=Recipe)
    dtype: Literal["float32", "float64", "bfloat16"] | None = None  # in which it is explained
    labels: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str | int | float] = field(default_factory=dict)  # for {names} in the methods' specs


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """An `[experiments.NAME]` table. Methods are specs, a table from labels to them, or a set's name."""

    models: Distinct[str]
    data: str
    methods: str | list[str] | dict[str, str]
    metrics: Distinct[str]
    limit: int | None = None
    seeds: Distinct[int] | None = None
    epochs: Distinct[int] | None = None
    sweep: bool = False
    texts_by_seed: bool = False


@dataclass(frozen=True, kw_only=True)
class Study:
    seeds: Distinct[int] = field(default_factory=lambda: [0])
    protocol: str = "default"
    unit: str = "word"
    long: str | None = None
    published: Source | None = None  # a CSV file of figures to show beside the study's own
    data: dict[str, Part]
    models: dict[str, StudyModel]
    method_sets: dict[str, dict[str, str]] = field(default_factory=dict)
    experiments: dict[str, Experiment] = field(default_factory=dict)

    def specs(self, experiment: Experiment, model: str) -> dict[str, str]:
        """Returns the experiment's methods by label, with the model's settings filled in, and random."""
        given, settings = experiment.methods, self.models[model].settings
        if isinstance(given, str):
            given = look_up("method set", given, self.method_sets)
        labelled = given if isinstance(given, dict) else {spec: spec for spec in given}
        return {
            label: regex.sub(
                r"\{(\w+)\}", lambda found: str(look_up(f"setting of {model}", found[1], settings)), spec
            )
            for label, spec in labelled.items()
        } | {RANDOM: RANDOM}

    def settings(self, folder: Path) -> StudySettings:
        protocol = look_up("protocol", self.protocol, PROTOCOLS)
        return StudySettings(protocol.as_thesis, self.unit, self.long, folder)


def published(study: Study) -> dict[tuple[str, ...], dict[str, float | None]]:
    """Returns the published figures by experiment, model, epoch, method and metric."""
    if study.published is None:
        return {}
    try:
        with Path(study.published).open(encoding="utf-8-sig", newline="") as file:
            return {
                tuple(row[key] for key in ("experiment", "model", "epoch", "method", "metric")): {
                    "mean": float(row["mean"]),
                    "std": float(row["std"]) if row["std"] else None,
                }
                for row in csv.DictReader(file)
            }
    except (KeyError, OSError, TypeError, ValueError, csv.Error) as error:
        raise InputError(
            f"Cannot read the published figures in {study.published!r} ({first_line(error)}). Give a CSV "
            "with the columns experiment, model, epoch, method, metric, mean and std."
        ) from error


def look_up(kind: str, name: str, table: Mapping[str, T]) -> T:
    if name not in table:
        raise unknown(kind, name, table)
    return table[name]
