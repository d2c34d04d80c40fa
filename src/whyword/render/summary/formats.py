"""Writes a summary as a self-contained page, or as JSON."""

from whyword.records.files import json_line as as_json
from whyword.render.pictures import PICTURES

as_html = PICTURES["summary"].files[".html"]
__all__ = ["as_html", "as_json"]
