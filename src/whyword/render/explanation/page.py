"""Draws explanations as a self-contained page, or as a fragment for a notebook."""

from collections.abc import Iterable

from whyword.records.explanation import Explanation
from whyword.render.explanation.view import by_text, view
from whyword.render.html import fill, inline_styles


def page(explanations: Iterable[Explanation]) -> str:
    return fill("explanation/page.html", groups=by_text(explanations))


def fragment(explanation: Explanation) -> str:
    return inline_styles(fill("explanation/notebook.html", view=view(explanation)), "explanation")
