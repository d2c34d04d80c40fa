"""Draws the explanations of many rows, as text or as one searchable page. Both can be read as they grow."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, groupby
from typing import Any

from whyword.data.spellings import label_key
from whyword.records.explanation import Explanation
from whyword.records.probabilities import are_exclusive
from whyword.render.colours import tint
from whyword.render.explanation.answer import ShownAnswer
from whyword.render.explanation.groups import by_text, several_models
from whyword.render.explanation.page import conversation
from whyword.render.explanation.pairs import PairList
from whyword.render.explanation.terminal import as_text
from whyword.render.explanation.view import DrawnUnit, View
from whyword.render.formatting import number, one_line, printable, script_json
from whyword.render.html import fill

OPENING = '<script type="application/json">'


def rows_of(explanations: list[Explanation]) -> list[list[Explanation]]:
    """Groups the consecutive explanations of one row of input, which may have several methods or targets."""
    return [list(row) for _, row in groupby(explanations, key=lambda e: (e.id, e.texts))]


def passages(rows: list[list[Explanation]]) -> Iterator[str]:
    """Yields what a terminal shows, row by row, so that a long file starts to print at once."""
    models = several_models(chain(*rows))
    for row in rows:
        heading = "" if row[0].id is None else f"id {str(row[0].id)!r}\n"
        yield heading + as_text(row, models=models) + "\n" * (row is not rows[-1])


def page(rows: list[list[Explanation]]) -> str:
    return "".join([head(), *map(entry, rows)])


def head() -> str:
    """Returns the page up to its entries. HTML needs no closing tags after them."""
    return fill("explanation/batch.html") + "\n"


def entry(explanations: Sequence[Explanation]) -> str:
    """Returns one input row as JSON."""
    return OPENING + script_json([_group(views) for views in by_text(explanations)]) + "</script>\n"


def _group(views: list[View]) -> dict[str, Any]:
    first = views[0].explanation
    id_ = "" if first.id is None else printable(str(first.id))
    if first.error is not None:
        return {"id": id_, "error": printable(first.error)}
    group: dict[str, Any] = {
        "id": id_,
        "model": printable(first.model),
        "target": printable(first.target),
        "prediction": views[0].prediction,
    }
    if views[0].is_cited:
        return group | _conversation(views[0])
    group["methods"] = [_method(view) for view in views]
    if views[0].answers:
        answer = vars(ShownAnswer(views))
        return group | {"target": one_line(first.target), "answer": answer, "scales": views[0].scales}
    if views[0].true_label:
        group["label"] = views[0].true_label
    if len(first.probabilities) > 1:
        group["predicted"] = list(map(printable, _predicted(first.probabilities)))
        if views[0].true_label:
            group["wrong"] = _is_wrong(first)
    if first.against is not None:
        group["sides"] = [views[0].subject, printable(first.against)]
    return group | ({"title": views[0].title} if first.focus else {})


def _conversation(view: View) -> dict[str, Any]:
    e = view.explanation
    return {
        "target": one_line(e.target),
        "conversation": conversation(view),
        "texts": [one_line(text) for text in (e.answer or "", *e.texts)],
        "unsourced": any(each.verdict == "unsourced" for each in view.sentences)
        if view.has_verdicts
        else None,
        "methods": [
            {"spec": printable(e.method), "segments": [], "warnings": list(map(printable, e.warnings))}
        ],
    }


def _is_wrong(e: Explanation) -> bool | None:
    """Returns None if a true label is none of the model's in any spelling, where "3" matches "LABEL_3"."""

    def key(label: str) -> str:
        return label if label in e.probabilities else known.get(label_key(label), "")

    known = {
        label_key(each).removeprefix(prefix): each for prefix in ("label_", "") for each in e.probabilities
    }
    true = set(map(key, [e.label] if isinstance(e.label, str) else e.label or ()))
    return None if "" in true else true != set(_predicted(e.probabilities))


def _predicted(probabilities: Mapping[str, float]) -> list[str]:
    """Returns the most probable label, or each that reaches a half if the labels are independent."""
    if are_exclusive(list(probabilities.values())):
        return [max(probabilities, key=probabilities.__getitem__)]
    return [label for label, probability in probabilities.items() if probability >= 0.5]


def _method(view: View) -> dict[str, Any]:
    method: dict[str, Any] = {
        "spec": printable(view.explanation.method),
        "signed": view.signed,
        "leastFull": view.least_full,
        "notes": view.notes + [view.stand_in] * bool(view.stand_in),
        "warnings": list(map(printable, view.explanation.warnings)),
        "segments": [[_piece(view, piece) for piece in segment] for segment in view.segments],
    }
    if any(names := [view.heading(segment[0].segment) for segment in view.segments]):
        method["names"] = names
    if view.is_tested:
        method["effects"] = [list(map(view.without, segment)) for segment in view.segments]
    if view.sentences:
        method["sentences"] = [list(map(view.sentence_scores, segment)) for segment in view.segments]
    if view.links:
        method["pairs"] = vars(PairList(view))
    return method


def _piece(view: View, piece: DrawnUnit) -> list[object]:
    colour = None if piece.score is None else tint(piece.strength, view.signed)
    gap = ["", " ", "\n"].index(piece.gap)
    return [piece.text, gap, number(piece.score), colour, *([piece.cut] if piece.cut.marked else [])]
