"""Defines the example of a document that is read together with a query."""

from dataclasses import dataclass

from whyword.data.example import Example


@dataclass(frozen=True, kw_only=True)
class ExampleWithQuery(Example):
    """A document and a query. People marked only the document, so the rationale metrics skip the query."""

    query_segment: int
