"""Draws the live page, and the parts of it that change, with the templates of the saved pages."""

from dataclasses import asdict
from importlib.resources import files
from typing import Any

from whyword import methods
from whyword.records.explanation import Explanation
from whyword.records.flips import Flips
from whyword.records.method_specs import name_of
from whyword.render.explanation.view import DrawnUnit, View
from whyword.render.flips import view as flips_view
from whyword.render.formatting import script_json
from whyword.render.html import fill
from whyword.render.method_notes import PATENT_NOTICE
from whyword.text.segments import keys_of
from whyword.web import limits
from whyword.web.model import LiveModel

_DRAFT_METHOD = "gates:passes=2"  # both passes fit in one batch, and the tested scores need several


def scripts() -> dict[str, str]:
    """Returns the page's JavaScript modules, by the names under which they import each other."""
    own = (files("whyword.web") / "page" / "scripts").iterdir()
    modules = {each.name: each.read_text("utf-8") for each in own if each.name.endswith(".js")}
    return modules | {"shared.js": fill("page/shared.js", "web")}


def live_page(model: LiveModel, description: dict[str, Any], run: str) -> str:
    classifier, traits = model.classifier, model.classifier.traits
    settings = {
        "model": description,
        "traits": asdict(traits),
        "identity": model.identity,  # names what the browser stores
        "run": run,  # differs at each start of the server
        "example": keys_of(traits.demo),
        # Its highlights are shown while the default method tests its own.
        "draftMethod": _DRAFT_METHOD if description["default_method"] == "tested" else None,
        "readsLists": classifier.task.reads_lists,
        "readsWholeTexts": "tokens"
        not in classifier.offers,  # its calls cannot be stopped, and may cost money
        "isScore": classifier.head is not None and classifier.head.kind == "regression",
        "mostCalls": limits.MOST_CALLS,
    }
    values = {"model": description, "traits": traits, "reads_lists": classifier.task.reads_lists}
    return fill("page/page.html", "web", **values, scripts=scripts(), settings=script_json(settings))


def explained(explanation: Explanation) -> dict[str, Any]:
    """Returns an explanation's HTML, its record, and the place of each drawn unit."""
    shown, method = View(explanation), methods.METHODS.get(name_of(explanation.method))
    return {
        "html": fill("page/explanation.html", "web", view=shown, method=method, patent_notice=PATENT_NOTICE),
        "record": explanation.to_dict(),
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
