"""A comparison as HTML: a report that needs no other file, and a fragment for a notebook."""

from whyword.records.comparison import Comparison
from whyword.render.comparison import charts
from whyword.render.comparison import view as comparison_view
from whyword.render.comparison.examples import TRUTH, embedded
from whyword.render.comparison.view import report
from whyword.render.html import TEMPLATES, script

_HELPERS = {"charts": charts, "words": comparison_view}


def page(comparison: Comparison) -> str:
    shown = report(comparison)
    return TEMPLATES.get_template("comparison.html").render(
        _HELPERS,
        report=shown,
        examples=embedded(shown),
        truth_colour="#{:02x}{:02x}{:02x}".format(*TRUTH),
        **script("comparison.js"),
    )


def fragment(comparison: Comparison) -> str:
    """The verdict and the tables, without scripts."""
    return TEMPLATES.get_template("comparison_notebook.html").render(_HELPERS, report=report(comparison))
