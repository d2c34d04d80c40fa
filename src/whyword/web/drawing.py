"""Draws the live page, and the parts of it that change, with the templates of the saved pages."""

from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader

from whyword import defaults, methods
from whyword.records.explanation import Explanation
from whyword.records.files import json_line
from whyword.records.flips import Flips
from whyword.render import html
from whyword.render.explanation.view import Piece, view
from whyword.render.flips import view as flips_view
from whyword.render.formatting import script_json
from whyword.render.method_notes import PATENT_NOTICE
from whyword.web import limits
from whyword.web.model import Model

_CONTEXT = "The library opened in 1911. Its roof was replaced after a storm. It holds 40,000 books."
_QUESTION = {"text": _CONTEXT, "text_pair": "How many books does the library hold?"}
_FIRST_TEXTS = {
    **dict.fromkeys(defaults.ANSWERING_TASKS, _QUESTION),
    "token-classification": {"text": "The night train from Berlin reaches Vienna at seven."},
    "sentence-similarity": {"text": "The film was never dull.", "text_pair": "It is an exciting movie."},
}


def live_page(model: Model, has_rows: bool) -> str:
    description, task = model.description | {"rows": has_rows}, model.classifier.task
    settings = {
        "model": description,
        "first": _FIRST_TEXTS.get(task.name, {"text": "The plot is thin, but the acting is superb."}),
        "mostCalls": limits.MOST_CALLS,
        "isFunction": "tokens" not in model.classifier.offers,
        "isScore": model.classifier.head is not None and model.classifier.head.kind == "regression",
    }
    return _fill(
        "page/page.html",
        model=description,
        settings=script_json(settings),
        answers=task.name in defaults.ANSWERING_TASKS,
    )


def explained(explanation: Explanation) -> dict[str, Any]:
    """Returns an explanation's HTML, its record as a line of a file, and the place of each drawn unit."""
    shown, method = view(explanation), methods.METHODS[explanation.method.partition(":")[0]]
    return {
        "html": _fill("page/explanation.html", view=shown, method=method, patent_notice=PATENT_NOTICE),
        "record": json_line(explanation),
        "places": [_place(piece, explanation) for piece in shown.pieces],
    }


def flipped(flips: Flips) -> dict[str, Any]:
    """Returns the HTML of a search for flips, which has a button for each, and its record."""
    can_go_on = flips_view.can_go_on(flips) and flips.search.max_calls < limits.MOST_CALLS
    drawn = _fill("page/flips.html", view=flips_view, record=flips, can_go_on=can_go_on)
    return {"html": drawn, "record": flips.to_dict()}


def _place(piece: Piece, explanation: Explanation) -> dict[str, int] | None:
    """Returns None for characters that the tokenizer dropped, which are no unit."""
    if not (units := [explanation.units[index] for index in piece.units]):
        return None
    return {"segment": piece.segment, "start": min(u.start for u in units), "end": max(u.end for u in units)}


def _fill(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    loaders = [PackageLoader("whyword", folder) for folder in ("web", "render")]
    return html._environment().overlay(loader=ChoiceLoader(loaders))
