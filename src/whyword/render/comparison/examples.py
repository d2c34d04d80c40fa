"""Prepares the data that the report's script draws as examples."""

from collections.abc import Mapping, Sequence
from typing import Any

from whyword.render.colours import AGAINST, FOR, UNSIGNED
from whyword.render.comparison.view import Method, Report, finite
from whyword.render.formatting import one_line, printable, script_json

TRUTH = (92, 196, 160)


def examples_json(report: Report) -> str:
    methods = report.in_order
    metrics = [metric.key for metric in report.metrics]
    data = {
        "colours": {"for": FOR, "against": AGAINST, "unsigned": UNSIGNED, "truth": TRUTH},
        "methods": [{"label": m.label, "spec": m.spec, "signed": m.signed} for m in methods],
        "examples": [_example(detail, methods, metrics) for detail in report.comparison.details],
    }
    return script_json(data, ensure_ascii=False)


def _example(detail: Mapping[str, Any], methods: list[Method], metrics: list[str]) -> dict[str, Any]:
    scores, values = detail.get("scores", {}), detail.get("metrics", {})
    texts = [text for text in (detail.get("text", ""), detail.get("text_pair")) if text is not None]
    return {
        "id": None if detail.get("id") is None else printable(str(detail["id"])),
        "target": printable(str(detail.get("target", ""))),
        "probability": finite(detail.get("probability")),
        "disagreement": finite(detail.get("disagreement")),
        "segments": [_pieces(text, segment, detail.get("units", ())) for segment, text in enumerate(texts)],
        "truth": _rounded(detail.get("truth")),
        "scores": [_rounded(scores.get(method.key)) for method in methods],
        "metrics": [_rounded([values.get(m.key, {}).get(metric) for metric in metrics]) for m in methods],
    }


def _pieces(text: str, segment: int, units: Sequence[Sequence[int]]) -> list[str | tuple[str, int]]:
    """Cuts the text into (unit, index) pairs and the gaps between. JavaScript would count in UTF-16."""
    pieces: list[str | tuple[str, int]] = []
    position = 0
    for start, end, index in sorted((s, e, i) for i, (own, s, e) in enumerate(units) if own == segment):
        if start > position:
            pieces.append(one_line(text[position:start]))
        pieces.append((one_line(text[max(start, position) : end]), index))
        position = max(position, end)
    return [*pieces, one_line(text[position:])]


def _rounded(values: Sequence[float | None] | None) -> list[float | None] | None:
    """Rounds to the three digits that are shown, which shrinks a large report to a third."""
    return None if values is None else [None if v is None else finite(float(f"{v:.3g}")) for v in values]
