"""Draws a comparison as a self-contained report, or as a fragment for a notebook."""

from whyword.records.comparison import Comparison
from whyword.render.comparison import charts, view
from whyword.render.comparison.advice import advice
from whyword.render.comparison.building import build_report
from whyword.render.comparison.examples import examples_json
from whyword.render.explanation.captions import SEPARATE_SCALES
from whyword.render.glossary import VERDICT_TERMS
from whyword.render.html import fill, notebook

_SHARED = {"charts": charts, "view": view, "TERMS": VERDICT_TERMS, "SEPARATE_SCALES": SEPARATE_SCALES}


def page(comparison: Comparison) -> str:
    report = build_report(comparison)
    data = examples_json(report)
    return fill("comparison/page.html", report=report, advice=advice(report), data=data, **_SHARED)


def fragment(comparison: Comparison) -> str:
    report = build_report(comparison)
    return notebook("comparison", report=report, advice=advice(report), **_SHARED)
