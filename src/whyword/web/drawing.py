"""Draws the live page, and the parts of it that change, with the templates of the saved pages."""

from dataclasses import asdict
from typing import Any

from whyword import methods
from whyword.model.classifier import Classifier
from whyword.records.explanation import Explanation
from whyword.records.files import json_line
from whyword.records.flips import Flips
from whyword.records.method_specs import name_of
from whyword.render.explanation.view import DrawnUnit, View
from whyword.render.flips import view as flips_view
from whyword.render.formatting import script_json
from whyword.render.html import fill
from whyword.render.method_notes import PATENT_NOTICE
from whyword.text.segments import keys_of
from whyword.web import limits


def live_page(classifier: Classifier, description: dict[str, Any]) -> str:
    settings = {
        "model": description,
        "traits": asdict(classifier.traits),
        "first": keys_of(classifier.traits.demo),
        "mostCalls": limits.MOST_CALLS,
        "readsWholeTexts": "tokens" not in classifier.offers,
        "isScore": classifier.head is not None and classifier.head.kind == "regression",
    }
    return fill(
        "page/page.html", "web", model=description, traits=classifier.traits, settings=script_json(settings)
    )


def explained(explanation: Explanation) -> dict[str, Any]:
    """Returns an explanation's HTML, its record as a line of a file, and the place of each drawn unit."""
    shown, method = View(explanation), methods.METHODS[name_of(explanation.method)]
    return {
        "html": fill("page/explanation.html", "web", view=shown, method=method, patent_notice=PATENT_NOTICE),
        "record": json_line(explanation),
        "places": [_place(piece, explanation) for piece in shown.pieces],
    }


def flipped(flips: Flips) -> dict[str, Any]:
    """Returns the HTML of a search for flips, which has a button for each, and its record."""
    can_go_on = flips_view.can_go_on(flips) and flips.search.max_calls < limits.MOST_CALLS
    drawn = fill("page/flips.html", "web", view=flips_view, record=flips, can_go_on=can_go_on)
    return {"html": drawn, "record": flips.to_dict()}


def _place(piece: DrawnUnit, explanation: Explanation) -> dict[str, int] | None:
    """Returns None for characters that the tokenizer dropped, which are no unit."""
    if not (units := [explanation.units[index] for index in piece.units]):
        return None
    return {"segment": piece.segment, "start": min(u.start for u in units), "end": max(u.end for u in units)}
