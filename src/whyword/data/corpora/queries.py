"""Defines the example of a document that is read together with a query."""

from dataclasses import dataclass
from typing import Any

from whyword.data.example import Example


@dataclass(frozen=True, init=False)
class ExampleWithQuery(Example):
    """A document and a query. People marked only the document, so the rationale metrics skip the query.

    Attributes:
        answer_span: The (start, end) of the answer in the document, where the same words may occur again.
            It is no `focus`, because a language model's focus is a part of the answer.
    """

    query_segment: int
    answer_span: tuple[int, int] | None

    def __init__(
        self, *, query_segment: int, answer_span: tuple[int, int] | None = None, **rest: Any
    ) -> None:
        super().__init__(**rest)
        vars(self).update(query_segment=query_segment, answer_span=answer_span)
