"""Draws explanations as a self-contained page, or as a fragment for a notebook or for another page."""

from collections.abc import Iterable

from whyword.records.explanation import Explanation
from whyword.render.explanation import answer
from whyword.render.explanation.groups import by_text
from whyword.render.explanation.view import View
from whyword.render.html import fill, macro, notebook


def page(explanations: Iterable[Explanation]) -> str:
    groups = by_text(explanations)
    views = [view for views in groups for view in views]
    scripts = ["explanation/sources.js"] * any(view.sentences and not view.is_cited for view in views)
    scripts += ["explanation/conversation.js"] * any(view.is_cited for view in views)
    scripts += ["explanation/chosen.js"] * bool(scripts)
    return fill("explanation/page.html", answers=answer, groups=groups, scripts=scripts)


def fragment(explanations: list[Explanation]) -> str:
    return "".join(notebook("explanation", answers=answer, view=View(each)) for each in explanations)


def conversation(view: View) -> str:
    """Returns the answer beside its input, for a page that has conversation.css and conversation.js."""
    return macro("explanation/conversation.html", "picture", view)
