"""Chooses how a record shows itself in a terminal and in a notebook."""

from whyword.records.comparison import Comparison
from whyword.records.explanation import Explanation
from whyword.render.comparison import page as comparison_page
from whyword.render.comparison import terminal as comparison_terminal
from whyword.render.explanation import page, terminal


def as_text(record: Explanation | Comparison) -> str:
    return (
        comparison_terminal.as_text(record) if isinstance(record, Comparison) else terminal.as_text([record])
    )


def as_html(record: Explanation | Comparison) -> str:
    return comparison_page.fragment(record) if isinstance(record, Comparison) else page.fragment(record)
