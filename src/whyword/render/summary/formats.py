"""Writes a summary as a self-contained page or as JSON."""

import json
from dataclasses import asdict
from typing import Any

from whyword.defaults import FORMAT, TASK
from whyword.records.word_summary import Summary
from whyword.render.html import fill
from whyword.render.summary import view


def as_html(summary: Summary) -> str:
    return fill("summary/page.html", view=view, summary=summary)


def as_json(summary: Summary) -> str:
    record = asdict(summary)
    for section in record["sections"]:
        for word in section["supporting"] + section["opposing"]:
            word["examples"] = [_without_defaults(quote._asdict()) for quote in word["examples"]]
    record["sections"] = list(map(_without_defaults, record["sections"]))
    return json.dumps({"format": FORMAT, **record}, allow_nan=False)


def _without_defaults(entry: dict[str, Any]) -> dict[str, Any]:
    """Leaves out the optional keys that a classifier of single texts does not need."""
    return {key: value for key, value in entry.items() if (key, value) not in (("task", TASK), ("part", ""))}
