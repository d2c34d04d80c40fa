"""Writes a summary as a self-contained page, as a fragment for a notebook, or as JSON."""

import json

from whyword.records.word_summary import Summary
from whyword.render.html import fill, inline_styles
from whyword.render.summary import view


def as_html(summary: Summary) -> str:
    return fill("summary/page.html", view=view, summary=summary)


def fragment(summary: Summary) -> str:
    return inline_styles(fill("summary/notebook.html", view=view, summary=summary), "summary")


def as_json(summary: Summary) -> str:
    return json.dumps(summary.to_dict(), allow_nan=False)
