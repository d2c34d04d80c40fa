"""Defines the example of a document that is read together with a query."""

from dataclasses import dataclass

from whyword.data.example import Example


@dataclass(frozen=True, kw_only=True)
class ExampleWithQuery(Example):
    """A document and a query. People marked only the document, so the rationale metrics skip the query.

    Attributes:
        answer_span: The (start, end) of the answer in the document, where the same words may occur again.
            It is no `focus`, because a language model's focus is a part of the answer.
    """

    query_segment: int
    answer_span: tuple[int, int] | None = None
