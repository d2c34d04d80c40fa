"""Writes flips as a self-contained page, or as a fragment for a notebook."""

from whyword.records.flips import Flips
from whyword.render.flips import view
from whyword.render.html import fill, inline_styles


def page(record: Flips) -> str:
    return fill("flips/page.html", view=view, record=record)


def fragment(record: Flips) -> str:
    return inline_styles(fill("flips/notebook.html", view=view, record=record), "flips")
