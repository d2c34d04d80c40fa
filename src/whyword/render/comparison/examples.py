"""The data behind the report's browser of examples."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import regex

from whyword.render.comparison.view import Method, Report, finite
from whyword.render.explanation.view import AGAINST, FOR, UNSIGNED, safe

TRUTH = (92, 196, 160)
_SPACE = regex.compile(r"\s+")


def embedded(shown: Report) -> str:
    """JSON that can stand inside a script element: without "<", nothing in it can end the element."""
    methods = shown.in_order
    metrics = [metric.key for metric in shown.metrics]
    data = {
        "colours": {"for": FOR, "against": AGAINST, "unsigned": UNSIGNED, "truth": TRUTH},
        "methods": [{"label": m.label, "spec": m.spec, "signed": m.signed} for m in methods],
        "examples": [_example(detail, methods, metrics) for detail in shown.comparison.details],
    }
    return json.dumps(data, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c")


def _example(detail: Mapping[str, Any], methods: list[Method], metrics: list[str]) -> dict[str, Any]:
    scores, values = detail.get("scores", {}), detail.get("metrics", {})
    texts = [text for text in (detail.get("text", ""), detail.get("text_pair")) if text is not None]
    return {
        "id": None if detail.get("id") is None else safe(str(detail["id"])),
        "target": safe(str(detail.get("target", ""))),
        "probability": finite(detail.get("probability")),
        "disagreement": finite(detail.get("disagreement")),
        "segments": [_pieces(text, segment, detail.get("units", ())) for segment, text in enumerate(texts)],
        "truth": _rounded(detail.get("truth")),
        "scores": [_rounded(scores.get(method.key)) for method in methods],
        "metrics": [_rounded([values.get(m.key, {}).get(metric) for metric in metrics]) for m in methods],
    }


def _pieces(text: str, segment: int, units: Sequence[Sequence[int]]) -> list[str | tuple[str, int]]:
    """Each unit's text with its index, and what lies between. Cut here, as JavaScript counts in UTF-16."""
    pieces: list[str | tuple[str, int]] = []
    position = 0
    for start, end, index in sorted((s, e, i) for i, (own, s, e) in enumerate(units) if own == segment):
        if start > position:
            pieces.append(_plain(text[position:start]))
        pieces.append((_plain(text[max(start, position) : end]), index))
        position = max(position, end)
    return [*pieces, _plain(text[position:])]


def _plain(text: str) -> str:
    return safe(_SPACE.sub(" ", text))


def _rounded(values: Sequence[float | None] | None) -> list[float | None] | None:
    """To the three digits that are shown, which makes a large report a third of the size."""
    return None if values is None else [None if v is None else finite(float(f"{v:.3g}")) for v in values]
