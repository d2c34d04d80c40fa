"""Prepares the data that the report's script draws as examples."""

from collections.abc import Mapping, Sequence
from typing import Any

from whyword.records.explanation import Explanation
from whyword.render.colours import least_full_score
from whyword.render.comparison.view import ComparedMethod, Report, finite
from whyword.render.explanation.captions import Captions
from whyword.render.formatting import one_line, printable, script_json
from whyword.render.marks import Cut, Span, answer_cuts, cut, text_focus
from whyword.text.segments import in_context, input_keys, segments_in


def examples_json(report: Report) -> str:
    methods = report.in_order
    metrics = [metric.key for metric in report.metrics]
    data = {
        "methods": [{"label": m.label, "spec": m.spec, "signed": m.signed} for m in methods],
        "examples": [_example(detail, methods, metrics) for detail in report.comparison.details],
    }
    return script_json(data, ensure_ascii=False)


def _example(detail: Mapping[str, Any], methods: list[ComparedMethod], metrics: list[str]) -> dict[str, Any]:
    scores, values = detail.get("scores", {}), detail.get("metrics", {})
    head, units = _without_units(detail), detail.get("units", ())
    return {
        "id": None if detail.get("id") is None else printable(str(detail["id"])),
        "title": Captions(head).title,
        "prediction": _prediction(head),
        "answer": answer_cuts(head)[0][1] if head.traits.answers else None,
        "disagreement": finite(detail.get("disagreement")),
        "names": list(map(Captions(head).heading, range(len(head.texts)))),
        "inContext": in_context(head.segments),
        "segments": [_pieces(text, s, units, text_focus(head, s)) for s, text in enumerate(head.texts)],
        "truth": _rounded(detail.get("truth")),
        "scores": [_rounded(scores.get(method.key)) for method in methods],
        "leastFull": [least_full_score(method.spec, head) for method in methods],
        "metrics": [_rounded([values.get(m.key, {}).get(metric) for metric in metrics]) for m in methods],
    }


def _without_units(detail: Mapping[str, Any]) -> Explanation:
    """Returns the example as an explanation, so that its optional keys are read in the same way."""
    target, probability = str(detail.get("target", "")), finite(detail.get("probability"))
    probabilities = {} if probability is None else {target: probability}
    texts = input_keys(segments_in({"text": "", **detail}))
    texts.pop("segments", None)  # which `extra` holds
    return Explanation(**texts, target=target, probabilities=probabilities, extra=detail)


def _prediction(head: Explanation) -> str:
    if not head.probabilities:
        return ""
    if head.traits.answers or head.traits.compares:
        return Captions(head).prediction
    probability, score = f"probability {head.probabilities[head.target]:.3f}", head.score
    return probability if score is None else f"raw score {score:z.3f}, {probability}"


def _pieces(
    text: str, segment: int, units: Sequence[Sequence[int]], focus: Span | None
) -> list[str | tuple[str, int] | tuple[str, int, Cut]]:
    """Cuts the text into (unit, index) pairs and the gaps between. JavaScript would count in UTF-16.

    A unit that holds some of the focus also has its cut.
    """
    pieces: list[str | tuple[str, int] | tuple[str, int, Cut]] = []
    position = 0
    for start, end, index in sorted((s, e, i) for i, (part, s, e) in enumerate(units) if part == segment):
        if start > position:
            pieces.append(one_line(text[position:start]))
        parts = cut(text, (max(start, position), end), focus, one_line)
        pieces.append(("".join(parts), index, parts) if parts.marked else (parts.before, index))
        position = max(position, end)
    return [*pieces, one_line(text[position:])]


def _rounded(values: Sequence[float | None] | None) -> list[float | None] | None:
    """Rounds to the three digits that are shown, which shrinks a large report to a third."""
    return None if values is None else [None if v is None else finite(float(f"{v:.3g}")) for v in values]
