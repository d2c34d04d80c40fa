"""Reads a study's TOML file, and checks it before any work starts."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from whyword.data.tables.layout import Layout
from whyword.errors import (
    InputError,
    first_line,
    naming_in_errors,
    reporting_os_errors,
    require_at_least,
    unknown,
)
from whyword.evaluation.verdict import RANDOM
from whyword.records.schemas import problems
from whyword.study.design import Experiment, Part, Study, StudyModel, look_up, published
from whyword.study.settings import StudySettings
from whyword.training.recipe import Recipe

_TABLES: dict[str, Any] = {each.__name__.lower(): each for each in (Study, Recipe, Layout)}
_TABLES |= {"data": Part, "models": StudyModel, "experiments": Experiment}
_TYPES = {"int": "a whole number", "float": "a number", "bool": "true or false"}
_TYPES |= {"string": "a string", "list": "a list"}


def read(path: Path, locations: Sequence[str] = ()) -> Study:
    """Returns the checked study. A location is NAME=SOURCE for one part, or KIND:PATH for a public set."""
    folder = path.absolute().parent
    with reporting_os_errors("read", path, "Check the path."):
        content = path.read_bytes()
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
    except (RecursionError, ValueError) as error:
        raise InputError(f"{str(path)!r} is not TOML in UTF-8 ({first_line(error)}). Correct it.") from error
    study = _with_locations(_validated(table, path.name, folder), locations)
    _check(study, folder)
    return study


def _validated(table: dict[str, Any], name: str, folder: Path) -> Study:
    """Checks the keys and types. Going through JSON lets pydantic be strict with values, not with tables."""
    text = json.dumps(table, default=str)
    try:
        return TypeAdapter(Study).validate_json(text, strict=True, extra="forbid", context=folder)
    except ValidationError as error:
        found = problems(error, table)
    # A misspelt key is also a missing one, and a union gives one finding for each of its members.
    kind, path, value, message = max(found, key=lambda p: (p.kind != "missing", len(p.path)))
    where, parent = ".".join([name, *path]), ".".join([name, *path[:-1]])
    if kind == "missing":
        raise InputError(f"{parent} lacks the key {path[-1]}. Add it.")
    if kind == "value_error":
        raise InputError(f"{where}: {message}")
    if kind in ("extra_forbidden", "unexpected_keyword_argument"):
        owner = _TABLES[{1: "study", 3: path[0]}.get(len(path), path[-2:][0])]
        raise unknown(f"key in {parent},", path[-1], [field.name for field in fields(owner)])
    types = dict.fromkeys(_TYPES.get(p.kind.partition("_")[0], "a table") for p in found if p.path == path)
    raise InputError(f"{where} must be {' or '.join(types)}, not {value!r:.60}.")


def _with_locations(study: Study, locations: Sequence[str]) -> Study:
    data = dict(study.data)
    for location in locations:
        name, equals, source = location.partition("=")
        if equals and ":" not in name:
            data[name] = replace(look_up("part of the data", name, data), source=source)
        elif names := [n for n, part in data.items() if part.source == location.partition(":")[0]]:
            data |= {name: replace(data[name], source=location) for name in names}
        else:
            raise InputError(f"The study has no use for --data {location!r}. Write KIND:PATH or NAME=SOURCE.")
    return replace(study, data=data)


def _check(study: Study, folder: Path) -> None:
    settings = study.settings(folder)
    settings.for_method(RANDOM, 0)  # checks `unit` and `long`
    published(study)
    for index, (name, part) in enumerate(study.data.items()):
        with naming_in_errors(f"data.{name}"):
            require_at_least(1, limit=part.limit, max_words=part.max_words)
            for other in part.exclude:
                look_up("earlier part of the data", other, dict.fromkeys(list(study.data)[:index]))
    for name, model in study.models.items():
        with naming_in_errors(f"models.{name}"):
            has_other_keys = model.test or model.recipe != Recipe()
            if (model.train is None) != (model.dev is None) or (has_other_keys and not model.train):
                raise InputError("A training needs both train and dev. Name both, or drop its other keys.")
            for used in filter(None, [model.train, model.dev, model.test]):
                look_up("part of the data", used, study.data)
    for name, experiment in study.experiments.items():
        with naming_in_errors(f"experiments.{name}"):
            _check_experiment(study, experiment, settings)


def _check_experiment(study: Study, experiment: Experiment, settings: StudySettings) -> None:
    look_up("part of the data", experiment.data, study.data)
    require_at_least(1, limit=experiment.limit)
    for spec in experiment.metrics:
        if settings.metric(spec).variation:
            raise InputError(f"{spec} runs methods again, which a study cannot do. Use whyword compare.")
    for name in experiment.models:
        model = look_up("model", name, study.models)
        if not all(model.train and 1 <= epoch <= model.recipe.epochs for epoch in experiment.epochs or ()):
            raise InputError(f"{name} is not trained for the epochs {experiment.epochs}. List others.")
        for spec in study.specs(experiment, name).values():
            settings.for_method(spec, 0)
