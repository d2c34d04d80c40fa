"""Prepares the data that the report's script draws as examples."""

from collections.abc import Mapping, Sequence
from typing import Any

from whyword.defaults import ANSWERING_TASKS
from whyword.records.explanation import Explanation
from whyword.records.optional_keys import raw_score
from whyword.records.text_names import text_name
from whyword.render import captions
from whyword.render.comparison.view import Method, Report, finite
from whyword.render.formatting import one_line, printable, script_json
from whyword.render.marks import Cut, Span, answer_cuts, cut, text_focus


def examples_json(report: Report) -> str:
    methods = report.in_order
    metrics = [metric.key for metric in report.metrics]
    data = {
        "methods": [{"label": m.label, "spec": m.spec, "signed": m.signed} for m in methods],
        "examples": [_example(detail, methods, metrics) for detail in report.comparison.details],
    }
    return script_json(data, ensure_ascii=False)


def _example(detail: Mapping[str, Any], methods: list[Method], metrics: list[str]) -> dict[str, Any]:
    scores, values = detail.get("scores", {}), detail.get("metrics", {})
    head, units = _without_units(detail), detail.get("units", ())
    texts = [text for text in (head.text, head.text_pair) if text is not None]
    return {
        "id": None if detail.get("id") is None else printable(str(detail["id"])),
        "title": captions.title(head),
        "prediction": _prediction(head),
        "answer": answer_cuts(head)[0][1] if head.task in ANSWERING_TASKS else None,
        "disagreement": finite(detail.get("disagreement")),
        "names": [text_name(head, segment).capitalize() for segment in range(len(texts))],
        "segments": [_pieces(text, s, units, text_focus(head, s)) for s, text in enumerate(texts)],
        "truth": _rounded(detail.get("truth")),
        "scores": [_rounded(scores.get(method.key)) for method in methods],
        "metrics": [_rounded([values.get(m.key, {}).get(metric) for metric in metrics]) for m in methods],
    }


def _without_units(detail: Mapping[str, Any]) -> Explanation:
    """Returns the example as an explanation, so that its optional keys are read in the same way."""
    target, probability = str(detail.get("target", "")), finite(detail.get("probability"))
    return Explanation(
        text=detail.get("text", ""),
        text_pair=detail.get("text_pair"),
        target=target,
        probabilities={} if probability is None else {target: probability},
        extra=detail,
    )


def _prediction(head: Explanation) -> str:
    if not head.probabilities:
        return ""
    if head.task in (*ANSWERING_TASKS, "sentence-similarity"):
        return captions.prediction(head)
    probability, score = f"probability {head.probabilities[head.target]:.3f}", raw_score(head)
    return probability if score is None else f"raw score {score:z.3f}, {probability}"


def _pieces(
    text: str, segment: int, units: Sequence[Sequence[int]], focus: Span | None
) -> list[str | tuple[str, int] | tuple[str, int, Cut]]:
    """Cuts the text into (unit, index) pairs and the gaps between. JavaScript would count in UTF-16.

    A unit that holds some of the focus also has its cut.
    """
    pieces: list[str | tuple[str, int] | tuple[str, int, Cut]] = []
    position = 0
    for start, end, index in sorted((s, e, i) for i, (own, s, e) in enumerate(units) if own == segment):
        if start > position:
            pieces.append(one_line(text[position:start]))
        parts = cut(text, (max(start, position), end), focus, one_line)
        pieces.append(("".join(parts), index, parts) if parts.marked else (parts.before, index))
        position = max(position, end)
    return [*pieces, one_line(text[position:])]


def _rounded(values: Sequence[float | None] | None) -> list[float | None] | None:
    """Rounds to the three digits that are shown, which shrinks a large report to a third."""
    return None if values is None else [None if v is None else finite(float(f"{v:.3g}")) for v in values]
