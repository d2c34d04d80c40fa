"""Draws explanations as a self-contained page, or as a fragment for a notebook."""

from collections.abc import Iterable

from whyword.records.explanation import Explanation
from whyword.render.explanation import answer
from whyword.render.explanation.view import View, by_text
from whyword.render.html import fill, notebook


def page(explanations: Iterable[Explanation]) -> str:
    groups = by_text(explanations)
    scripts = ["explanation/sources.js"] if any(each.sentences for views in groups for each in views) else []
    return fill("explanation/page.html", answers=answer, groups=groups, scripts=scripts)


def fragment(explanations: list[Explanation]) -> str:
    return "".join(notebook("explanation", answers=answer, view=View(each)) for each in explanations)
