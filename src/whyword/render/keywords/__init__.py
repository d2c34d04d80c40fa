"""Draws the keywords of each class."""

from whyword.render.keywords.figure import draw
from whyword.render.keywords.terminal import as_text

__all__ = ["as_text", "draw"]
