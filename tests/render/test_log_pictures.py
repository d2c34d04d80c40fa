"""The pictures of a log's audit, drawn from its stored sample."""

import json

import pytest
import zoo
from browser import opened
from refusals import refusal

import whyword

SAMPLE = zoo.FIXTURES / "format-1" / "audit-of-a-log.json"
MARKUP = "<img src=x onerror=alert(1)>\x1b[2J"


@pytest.fixture
def record():
    return json.loads(SAMPLE.read_text())


def page_of(record, tmp_path):
    whyword.save(whyword.Audit.from_dict(record), tmp_path / "audit.html")
    return tmp_path / "audit.html"


def test_the_sample_reads_back_whole(record):
    assert whyword.read(SAMPLE).to_dict() == record


@pytest.mark.parametrize("width", [390, 1200])
def test_the_first_screen_has_the_finding_and_its_remedy(browser, record, tmp_path, width):
    with opened(browser, page_of(record, tmp_path), width) as page:
        first = page.locator(".finding").first
        assert record["steering"][0]["text"] in first.inner_text()
        remedy = first.locator("> b")
        assert remedy.inner_text() == record["findings"][0]["advice"]
        assert remedy.bounding_box()["y"] < 800
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        for link in page.locator("a[href^='#']").all():
            assert page.locator(link.get_attribute("href")).count() == 1


def test_the_evidence_shows_each_sentence_with_its_verdict(browser, record, tmp_path):
    worst = record["log"]["answers"][record["log"]["evidence"]["unsourced"][0]]
    with opened(browser, page_of(record, tmp_path)) as page:
        row = page.locator("#unsourced article").first
        assert row.locator(".said > .mark").all_inner_texts() == [
            each["verdict"] for each in worst["sentences"]
        ]
        assert row.locator(".cited").all_inner_texts() == ["document 1: Shelf25 holds item25."]
        row.locator("summary").click()
        assert row.locator(".given mark").all_inner_texts() == ["Shelf25 holds item25."]


def test_no_picture_calls_a_sentence_false(record, tmp_path):
    audit = whyword.Audit.from_dict(record)
    text = page_of(record, tmp_path).read_text().partition("<body")[2] + str(audit) + audit._repr_html_()
    assert "may still be true" in text
    assert not any(word in text.lower() for word in ("false", "hallucinat", "wrong answer"))


def test_a_logs_text_stays_text(record, tmp_path):
    record["steering"][0] |= {"text": MARKUP, "ids": [MARKUP], "words": [MARKUP]}
    record["slices"][0]["value"] = MARKUP
    for row in record["steering"][0]["inserted"]:
        row |= dict.fromkeys(row, MARKUP)
    for row in record["log"]["answers"]:
        row |= {"id": MARKUP, "question": MARKUP, "answer": MARKUP * 3, "columns": {"topic": MARKUP}}
        row["segments"] = [{"name": MARKUP, "role": MARKUP, "text": MARKUP} for _ in row["segments"]]
    audit = whyword.Audit.from_dict(record)
    for html in (page_of(record, tmp_path).read_text(), audit._repr_html_()):
        assert "&lt;img" in html
        assert "<img" not in html
    assert "\x1b" not in str(audit)


def test_evidence_that_points_nowhere_is_refused(record):
    record["log"]["answers"].clear()
    assert "'log' has no answer 0" in refusal(whyword.Audit.from_dict, record)
