"""The tasks, by their Hugging Face names."""

from whyword.model.task import Task
from whyword.tasks.classification import TextClassification

TASKS: dict[str, type[Task]] = {"text-classification": TextClassification}
