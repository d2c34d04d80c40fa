"""A sample of each kind of page, and the fixtures that open one in a browser."""

import json
from dataclasses import replace

import audit_records
import pytest
import zoo
from browser import chromium, opened
from cited_records import agent, rag
from task_records import detail, record

import whyword
from whyword.render import study
from whyword.render.explanation import batch
from whyword.render.explanation.page import page as single_page
from whyword.render.pictures import content

RELEASE = zoo.FIXTURES / "release-0.1.0"
SCORES = {"superb": 2.0, "dull": -1.0}
both_widths = pytest.mark.parametrize("width", [390, 1200])


def review(text, number=0, target="good", good=0.75):
    return replace(record(text, None, target, {"good": good, "bad": 1 - good}, SCORES), id=f"r{number}")


def reviews(texts):
    return [review(text, number) for number, text in enumerate(texts)]


def page_of(record):
    return content(record.kind, record, ".html").decode()


def batch_page(explanations):
    return batch.head() + "".join(batch.entry([each]) for each in explanations)


def comparison_of(explanations):
    details = [detail(each, ["occlusion"]) | {"disagreement": n / 100} for n, each in enumerate(explanations)]
    for each in details:
        each["metrics"] = {}
    return replace(whyword.read(RELEASE / "comparison.json"), details=details)


def audit_of(explanations):
    rows = [audit_records.detail(each.id, each.text, ["bad"], ["good"]) for each in explanations]
    for row, each in zip(rows, explanations, strict=True):
        units = [[unit.segment, unit.start, unit.end, unit.score] for unit in each.units]
        row["explanation"] = {"target": "good", "against": "bad", "units": units}
    return audit_records.of_rows(rows, ["bad", "good"])


def stored_study(folder=RELEASE / "study"):
    return json.loads((folder / "study.json").read_text())


# Each draws explanations. The lists have a search and pages.
LISTS = {
    "batch": batch_page,
    "compare": lambda explanations: page_of(comparison_of(explanations)),
    "audit": lambda explanations: page_of(audit_of(explanations)),
}
WITH_WORDS = {"single": single_page, **LISTS}
EVERY_PAGE = WITH_WORDS | {
    "summary": lambda explanations: page_of(whyword.summarize(explanations)),
    "conversation": lambda _: single_page([rag(focus="four"), agent()]),
    "study": lambda _: study.as_html(stored_study()),
}


@pytest.fixture(scope="module")
def show(tmp_path_factory):
    """Opens HTML in Chromium."""
    path = tmp_path_factory.mktemp("pages") / "page.html"
    with chromium() as browser:

        def show(html, width=1200, **options):
            path.write_text(html, encoding="utf-8")
            return opened(browser, path, width, **options)

        yield show
