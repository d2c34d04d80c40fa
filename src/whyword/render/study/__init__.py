"""Draws the results of a study."""

from whyword.render.study.formats import as_csv, as_latex, as_markdown, as_text
from whyword.render.study.page import as_html, metric_curves

__all__ = ["as_csv", "as_html", "as_latex", "as_markdown", "as_text", "metric_curves"]
