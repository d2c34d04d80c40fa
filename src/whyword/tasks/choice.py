"""Chooses the task for a model, from its class and from the keywords of `load`."""

from collections.abc import Sequence
from typing import Any

from whyword import defaults
from whyword.errors import unknown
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


def choose(own: type[Task] | None, config: Any, name: str | None, options: Options) -> type[Task]:
    """Returns the task that is named, or else the one that the model's own task and the options imply."""
    if own is Generation and (
        name == defaults.TASK or (options.classes and name in (None, Generation.name, ZeroShot.name))
    ):
        return Prompted
    if name is not None:
        return _BY_NAME[name]
    if own is TextClassification and options.classes:
        return ZeroShot if options.prompt is not None or entailment_index(config) is not None else own
    return own or TextClassification
