"""A comparison as HTML: a report that needs no other file, and a fragment for a notebook."""

import base64
import hashlib
from importlib.resources import files

from whyword.comparison.record import Comparison
from whyword.render import charts, comparison_view
from whyword.render.comparison_examples import TRUTH, embedded
from whyword.render.comparison_view import report
from whyword.render.html import TEMPLATES

_HELPERS = {"charts": charts, "words": comparison_view}


def page(comparison: Comparison) -> str:
    shown = report(comparison)
    script = files("whyword.render").joinpath("templates/comparison.js").read_text(encoding="utf-8")
    return TEMPLATES.get_template("comparison.html").render(
        _HELPERS,
        report=shown,
        examples=embedded(shown),
        truth_colour="#{:02x}{:02x}{:02x}".format(*TRUTH),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def fragment(comparison: Comparison) -> str:
    """The verdict and the tables, without scripts."""
    return TEMPLATES.get_template("comparison_notebook.html").render(_HELPERS, report=report(comparison))
