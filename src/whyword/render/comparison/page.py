"""Draws a comparison as a self-contained report, or as a fragment for a notebook."""

from typing import Any

from whyword.records.comparison import Comparison
from whyword.render.captions import SEPARATE_SCALES
from whyword.render.comparison import charts, view
from whyword.render.comparison.advice import advice
from whyword.render.comparison.building import build_report
from whyword.render.comparison.examples import examples_json
from whyword.render.glossary import VERDICT_TERMS
from whyword.render.html import fill, inline_styles


def page(comparison: Comparison) -> str:
    report = build_report(comparison)
    values = {"data": examples_json(report), "SEPARATE_SCALES": SEPARATE_SCALES}
    return fill("comparison/page.html", **_values(report), **values)


def fragment(comparison: Comparison) -> str:
    html = fill("comparison/notebook.html", **_values(build_report(comparison)))
    return inline_styles(html, "comparison")


def _values(report: view.Report) -> dict[str, Any]:
    return {
        "charts": charts,
        "view": view,
        "report": report,
        "advice": advice(report),
        "TERMS": VERDICT_TERMS,
    }
