"""Chooses the task for a model, from its class and from the keywords of `load`."""

from collections.abc import Sequence
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any, cast

from whyword.data.spellings import label_key
from whyword.errors import unknown
from whyword.model.head import in_own_order
from whyword.model.task import Options, Task
from whyword.tasks.classification import TextClassification
from whyword.tasks.language_models.classification import Prompted
from whyword.tasks.language_models.generation import Generation
from whyword.tasks.zero_shot import ZeroShot, entailment_index
from whyword.traits import CLASSIFICATION, TASKS


def check_name(name: object) -> None:
    if name is not None and name not in list(TASKS):
        raise unknown("task", name, TASKS)


def task_named(name: str) -> type[Task]:
    return cast(type[Task], resolve_name(TASKS[name].implementation))


def task_of_class(class_names: Sequence[str]) -> type[Task] | None:
    """Returns the task for which a model's head was made, if one of its class names tells."""
    found = (task for name in class_names for task in TASKS.values() if name.endswith(task.architectures))
    return next((task_named(task.name) for task in found), None)


def fitted_options(task: type[Task], config: Any, options: Options) -> Options:
    """Refuses the options that the task has no use for. A classifier's own labels keep their outputs."""
    task.require_use_for(**options.given())
    if not (options.classes and issubclass(task, TextClassification) and getattr(config, "id2label", None)):
        return options
    stored = [label for _, label in sorted(config.id2label.items())]
    return replace(options, classes=in_own_order(options.classes, stored))


def choose(trained_for: type[Task] | None, config: Any, name: str | None, options: Options) -> type[Task]:
    """Returns the task that is named, or else the one that the model's own task and the options imply."""
    if trained_for is Generation and (
        name == CLASSIFICATION.name or (options.classes and name in (None, Generation.name, ZeroShot.name))
    ):
        return Prompted
    if name is not None:
        return task_named(name)
    if trained_for is TextClassification and options.classes:
        names = (getattr(config, "id2label", None) or {}).values()
        are_its_own = sorted(map(label_key, options.classes)) == sorted(label_key(str(n)) for n in names)
        judges_entailment = entailment_index(config) is not None and not are_its_own
        return ZeroShot if options.prompt is not None or judges_entailment else trained_for
    return trained_for or TextClassification
