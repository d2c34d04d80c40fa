"""Explanations as HTML: a fragment for a notebook, and a page that needs no other file."""

from collections.abc import Iterable

from whyword.records.explanation import Explanation
from whyword.render.explanation.view import by_text
from whyword.render.html import TEMPLATES


def page(explanations: Iterable[Explanation]) -> str:
    return TEMPLATES.get_template("page.html").render(groups=by_text(explanations))


def fragment(explanation: Explanation) -> str:
    return TEMPLATES.get_template("notebook.html").render(view=by_text([explanation])[0][0])
