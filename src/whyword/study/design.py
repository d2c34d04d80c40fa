"""A study's TOML file, read and checked before any work."""

import csv
import sys
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, is_dataclass, replace
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import regex

from whyword import methods, metrics
from whyword.attribution.explainer import Settings
from whyword.data import sources
from whyword.errors import InputError, first_line, unknown
from whyword.evaluation.protocols import PROTOCOLS
from whyword.evaluation.verdict import RANDOM
from whyword.training.datasets import Part
from whyword.training.recipe import Recipe

_PLUGIN = regex.compile(r"([A-Za-z_][\w.]*):([A-Za-z_]\w*)")
_TYPE_NAMES = {int: "a whole number", float: "a number", str: "a string", bool: "true or false"}


@dataclass(frozen=True, kw_only=True)
class Model:
    """A `[models.NAME]` table. Without `train`, `base` is a classifier that is used as it is."""

    base: str
    train: str | None = None
    dev: str | None = None
    test: str | None = None
    recipe: Recipe = field(default_factory=Recipe)
    labels: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str | float] = field(default_factory=dict)  # for {names} in the methods' specs


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """An `[experiments.NAME]` table. Methods are specs, a table from labels to them, or a set's name."""

    models: list[str]
    data: str
    methods: str | list[str] | dict[str, str]
    metrics: list[str]
    limit: int | None = None
    seeds: list[int] | None = None
    epochs: list[int] | None = None
    sweep: bool = False
    texts_by_seed: bool = False


@dataclass(frozen=True, kw_only=True)
class Study:
    seeds: list[int] = field(default_factory=lambda: [0])
    protocol: str = "default"
    unit: str = "word"
    long: str = "truncate"
    published: str | None = None  # a CSV file of figures to show beside the study's own
    data: dict[str, Part]
    models: dict[str, Model]
    method_sets: dict[str, dict[str, str]] = field(default_factory=dict)
    experiments: dict[str, Experiment] = field(default_factory=dict)

    def specs(self, experiment: Experiment, model: str) -> dict[str, str]:
        """By label, with the model's settings filled in, and with random."""
        given, settings = experiment.methods, self.models[model].settings
        if isinstance(given, str):
            given = _named("method set", given, self.method_sets)
        labelled = given if isinstance(given, dict) else {spec: spec for spec in given}
        return {
            label: regex.sub(
                r"\{(\w+)\}", lambda found: str(_named(f"setting of {model}", found[1], settings)), spec
            )
            for label, spec in labelled.items()
        } | {RANDOM: RANDOM}


def read(path: Path, locations: Sequence[str] = ()) -> Study:
    """`locations` are NAME=SOURCE for one part of the data, or KIND:PATH in place of a download."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{str(path)!r} is not TOML in UTF-8 ({first_line(error)}). Correct it.") from error
    study: Study = _typed(table, Study, path.name)
    study = _located(_beside(study, path.absolute().parent), locations)
    _check(study, path.absolute().parent)
    return study


def plugin(spec: str, registry: Any, folder: Path) -> Any:
    """What `module:Name` names, looked for beside the study too. Any other spec stays as it is."""
    found = _PLUGIN.fullmatch(spec)
    if not found or found[1] in registry:
        return spec
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    try:
        named = getattr(import_module(found[1]), found[2])
        return named() if isinstance(named, type) else named
    except Exception as error:  # the user's own code
        raise InputError(
            f"Cannot load {spec!r} ({first_line(error)}). Put its module beside the study."
        ) from error


def published(study: Study) -> dict[tuple[str, ...], dict[str, float | None]]:
    """By experiment, model, epoch, method and metric."""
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


def _typed(value: Any, hint: Any, where: str) -> Any:
    options = [o for o in (get_args(hint) if get_origin(hint) is UnionType else [hint]) if o is not NoneType]
    for option in options:
        if isinstance(option, type) and is_dataclass(option) and isinstance(value, dict):
            hints = get_type_hints(option)
            own = {
                key: _typed(item, _named(f"key in {where},", key, hints), f"{where}.{key}")
                for key, item in value.items()
            }
            if missing := [
                f.name for f in fields(option) if f.name not in own and f.default is f.default_factory
            ]:
                raise InputError(f"{where} lacks the key {missing[0]}. Add it.")
            with _within(where):
                return option(**own)
        if get_origin(option) is list and isinstance(value, list):
            return [_typed(item, get_args(option)[0], where) for item in value]
        if get_origin(option) is dict and isinstance(value, dict):
            return {key: _typed(item, get_args(option)[1], f"{where}.{key}") for key, item in value.items()}
        if type(value) is option or (option is float and type(value) is int):
            return value
    kinds = (_TYPE_NAMES.get(o, "a list" if get_origin(o) is list else "a table") for o in options)
    raise InputError(f"{where} must be {' or '.join(kinds)}, not {value!r:.60}.")


def _beside(study: Study, folder: Path) -> Study:
    """Paths in the file are relative to it."""

    def source(text: str) -> str:
        kind, _, path = text.partition(":") if text.partition(":")[0] in sources.KINDS else ("", "", text)
        return ":".join(filter(None, [kind, path and str(folder / Path(path).expanduser())]))

    return replace(
        study,
        published=study.published and source(study.published),
        data={
            name: replace(
                part,
                source=part.source and source(part.source),
                keywords=part.keywords and source(part.keywords),
            )
            for name, part in study.data.items()
        },
        models={
            name: replace(model, base=str((folder / model.base).resolve()))
            if (folder / model.base).is_dir()
            else model
            for name, model in study.models.items()
        },
    )


def _located(study: Study, locations: Sequence[str]) -> Study:
    data = dict(study.data)
    for location in locations:
        name, equals, source = location.partition("=")
        if equals and ":" not in name:
            data[name] = replace(_named("part of the data", name, data), source=source)
        elif names := [n for n, part in data.items() if part.source == location.partition(":")[0]]:
            data |= {name: replace(data[name], source=location) for name in names}
        else:
            raise InputError(
                f"The study has no use for --data {location!r}. Write KIND:PATH, or NAME=[KIND:]PATH."
            )
    return replace(study, data=data)


def _check(study: Study, folder: Path) -> None:
    _named("protocol", study.protocol, PROTOCOLS)
    Settings.of(RANDOM, None, study.unit, study.long, 0)
    published(study)
    for index, (name, part) in enumerate(study.data.items()):
        with _within(f"data.{name}"):
            _require_positive(limit=part.limit, max_words=part.max_words)
            for other in part.exclude:
                _named("earlier part of the data", other, dict.fromkeys(list(study.data)[:index]))
    for name, model in study.models.items():
        with _within(f"models.{name}"):
            if (model.train is None) != (model.dev is None) or (
                not model.train and (model.test or model.recipe != Recipe())
            ):
                raise InputError("A training needs both train and dev. Name both, or drop its other keys.")
            for own in filter(None, [model.train, model.dev, model.test]):
                _named("part of the data", own, study.data)
    for name, experiment in study.experiments.items():
        with _within(f"experiments.{name}"):
            _check_experiment(study, experiment, folder)


def _check_experiment(study: Study, experiment: Experiment, folder: Path) -> None:
    _named("part of the data", experiment.data, study.data)
    _require_positive(limit=experiment.limit)
    seeds = study.seeds if experiment.seeds is None else experiment.seeds
    lists: dict[str, list[Any] | None] = {
        "models": experiment.models,
        "metrics": experiment.metrics,
        "seeds": seeds,
        "epochs": experiment.epochs,
    }
    for key, items in lists.items():
        if items is not None and (not items or len(set(items)) < len(items)):
            raise InputError(f"{key} must list one or more, each once.")
    for spec in experiment.metrics:
        if metrics.resolve(plugin(spec, metrics.METRICS, folder)).variation:
            raise InputError(
                f"{spec} runs methods again, and a study explains each text once. Use whyword compare."
            )
    for name in experiment.models:
        model: Model = _named("model", name, study.models)
        if not all(model.train and 1 <= epoch <= model.recipe.epochs for epoch in experiment.epochs or ()):
            raise InputError(
                f"{name} is not trained for the epochs {experiment.epochs}. Change one or the other."
            )
        for spec in study.specs(experiment, name).values():
            methods.resolve(plugin(spec, methods.METHODS, folder))


def _require_positive(**values: int | None) -> None:
    for key, value in values.items():
        if value is not None and value < 1:
            raise InputError(f"{key} must be at least 1, not {value}.")


def _named(kind: str, name: str, table: Any) -> Any:
    if name not in table:
        raise unknown(kind, name, table)
    return table[name]


@contextmanager
def _within(where: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
