"""Many explanations as one paged, searchable page, which can be read while it is still being written."""

import json
from collections.abc import Sequence
from typing import Any

from whyword.records.explanation import Explanation
from whyword.render.explanation.view import View, by_text, number, safe
from whyword.render.html import TEMPLATES, script

OPENING = '<script type="application/json">'


def head() -> str:
    """The whole page but its entries, which follow it. HTML needs no closing tags after them."""
    return TEMPLATES.get_template("pages.html").render(script("pages.js")) + "\n"


def entry(explanations: Sequence[Explanation]) -> str:
    """One row of the input. Without "<", nothing in it can end the element."""
    data = json.dumps([_group(views) for views in by_text(explanations)], separators=(",", ":"))
    return OPENING + data.replace("<", "\\u003c") + "</script>\n"


def _group(views: list[View]) -> dict[str, Any]:
    first = views[0].explanation
    id_ = "" if first.id is None else safe(str(first.id))
    if first.error is not None:
        return {"id": id_, "error": safe(first.error)}
    return {
        "id": id_,
        "model": safe(first.model),
        "target": safe(first.target),
        "prediction": views[0].prediction,
        "methods": [
            {
                "spec": safe(view.explanation.method),
                "warnings": list(map(safe, view.explanation.warnings)),
                "segments": [
                    [
                        [p.text, int(p.spaced), number(p.score), None if p.score is None else view.colour(p)]
                        for p in segment
                    ]
                    for segment in view.segments
                ],
            }
            for view in views
        ],
    }
