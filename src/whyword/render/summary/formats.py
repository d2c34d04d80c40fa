"""Writes a summary as a self-contained page or as JSON."""

import json
from dataclasses import asdict

from whyword.defaults import FORMAT
from whyword.records.word_summary import Summary
from whyword.render.html import fill
from whyword.render.summary import view


def as_html(summary: Summary) -> str:
    return fill("summary/page.html", view=view, summary=summary)


def as_json(summary: Summary) -> str:
    record = asdict(summary)
    for section in record["sections"]:
        for word in section["supporting"] + section["opposing"]:
            word["examples"] = [quote._asdict() for quote in word["examples"]]
    return json.dumps({"format": FORMAT, **record}, allow_nan=False)
