"""Refuses lists of documents or messages where a classifier's texts are needed."""

from whyword.data.example import Dataset
from whyword.errors import InputError


def require_texts(data: Dataset) -> None:
    if any(example.is_list for example in data.examples):
        raise InputError(
            f"{data.name} holds lists of documents or messages, and a classifier is trained on texts. Name "
            "one text of each row with --text-column, which may be a path such as messages.0.content."
        )
