"""Chooses how a record shows itself in a terminal and in a notebook."""

from whyword.records.comparison import Comparison
from whyword.records.explanation import Explanation
from whyword.render.comparison import page, terminal
from whyword.render.explanation.page import fragment
from whyword.render.explanation.terminal import as_text as explanations_as_text


def as_text(record: Explanation | Comparison) -> str:
    return terminal.as_text(record) if isinstance(record, Comparison) else explanations_as_text([record])


def as_html(record: Explanation | Comparison) -> str:
    return page.fragment(record) if isinstance(record, Comparison) else fragment(record)
