"""Chooses the task for a model, from its class and from the keywords of `load`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from whyword import defaults
from whyword.data.spellings import label_key
from whyword.errors import unknown
from whyword.model.head import in_own_order
from whyword.model.task import Options, Task
from whyword.tasks.classification import TextClassification
from whyword.tasks.generation import Generation
from whyword.tasks.prompted import Prompted
from whyword.tasks.question_answering import QuestionAnswering
from whyword.tasks.similarity import Similarity
from whyword.tasks.tagging import Tagging
from whyword.tasks.zero_shot import ZeroShot, entailment_index

_BY_NAME = {
    t.name: t for t in (TextClassification, ZeroShot, Generation, QuestionAnswering, Tagging, Similarity)
}
_BY_CLASS_ENDING: dict[str, type[Task]] = {
    "ForSequenceClassification": TextClassification,
    "ForTokenClassification": Tagging,
    "ForQuestionAnswering": QuestionAnswering,
    "ForQuestionAnsweringSimple": QuestionAnswering,
    "ForCausalLM": Generation,
    "LMHeadModel": Generation,
    "ForConditionalGeneration": Generation,
}


def check_name(name: object) -> None:
    if name is not None and name not in defaults.TASKS:
        raise unknown("task", name, defaults.TASKS)


def task_of_class(class_names: Sequence[str]) -> type[Task] | None:
    """Returns the task for which a model's head was made, if one of its class names tells."""
    found = (
        task for name in class_names for ending, task in _BY_CLASS_ENDING.items() if name.endswith(ending)
    )
    return next(found, None)


def fitted_options(task: type[Task], config: Any, options: Options) -> Options:
    """Refuses the options that the task has no use for. A classifier's own labels keep their outputs."""
    task.require_use_for(**options.given())
    if not (options.classes and issubclass(task, TextClassification) and getattr(config, "id2label", None)):
        return options
    own = [label for _, label in sorted(config.id2label.items())]
    return replace(options, classes=in_own_order(options.classes, own))


def choose(own: type[Task] | None, config: Any, name: str | None, options: Options) -> type[Task]:
    """Returns the task that is named, or else the one that the model's own task and the options imply."""
    if own is Generation and (
        name == defaults.TASK or (options.classes and name in (None, Generation.name, ZeroShot.name))
    ):
        return Prompted
    if name is not None:
        return _BY_NAME[name]
    if own is TextClassification and options.classes:
        names = (getattr(config, "id2label", None) or {}).values()
        are_its_own = sorted(map(label_key, options.classes)) == sorted(label_key(str(n)) for n in names)
        judges_entailment = entailment_index(config) is not None and not are_its_own
        return ZeroShot if options.prompt is not None or judges_entailment else own
    return own or TextClassification
