"""Draws a summary of the strongest words in many explanations."""

from whyword.render.summary.formats import as_html, as_json
from whyword.render.summary.terminal import as_text

__all__ = ["as_html", "as_json", "as_text"]
