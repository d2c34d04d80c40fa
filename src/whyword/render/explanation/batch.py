"""Draws many explanations as one searchable page, which can be read while it is still being written."""

from collections.abc import Sequence
from typing import Any

from whyword.records.explanation import Explanation
from whyword.render.explanation.view import View, by_text
from whyword.render.formatting import number, printable, script_json
from whyword.render.html import fill

OPENING = '<script type="application/json">'


def head() -> str:
    """Returns the page up to its entries. HTML needs no closing tags after them."""
    return fill("explanation/batch.html") + "\n"


def entry(explanations: Sequence[Explanation]) -> str:
    """Returns one input row as JSON. Keep its form: a resumed run appends it to an older version's page."""
    return OPENING + script_json([_group(views) for views in by_text(explanations)]) + "</script>\n"


def _group(views: list[View]) -> dict[str, Any]:
    first = views[0].explanation
    id_ = "" if first.id is None else printable(str(first.id))
    if first.error is not None:
        return {"id": id_, "error": printable(first.error)}
    return {
        "id": id_,
        "model": printable(first.model),
        "target": printable(first.target),
        "prediction": views[0].prediction,
        "methods": [
            {
                "spec": printable(view.explanation.method),
                "warnings": list(map(printable, view.explanation.warnings)),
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
