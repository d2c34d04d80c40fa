"""What the audit's page shows behind each finding, with audits that were really run."""

import csv
import re
from dataclasses import replace

import audit_records as records
import pytest
from audit_world import PHRASE, chosen, merit, misled, model, probabilities, reviews
from browser import opened
from playwright.sync_api import expect

import whyword
from whyword.diagnosis import rows as audited_rows
from whyword.diagnosis.checks import brittleness
from whyword.diagnosis.report import details
from whyword.records.audit import Audit

# The first 60 rows hold the phrase. The label of every second row of the shop "corner" is wrong.
ROWS = [
    row | {"shop": "corner" if n % 3 == 0 else "mall", "weekday": "Mon"}
    | ({"label": {"bad": "good", "good": "bad"}[row["label"]]} if n % 6 == 0 and n >= 60 else {})
    for n, row in enumerate(reviews(360, planted=60, noise=0))
]  # fmt: skip


def frail(texts):
    return misled([text.replace("  ", " awful ") for text in texts])


def second(texts):
    """Has no shortcut, but misreads "slow"."""
    return probabilities(merit(text) + 0.1 + 3 * ("slow" in text) for text in texts)


def saved(audit, folder):
    whyword.save(audit, folder / "audit.html")
    return folder / "audit.html"


@pytest.fixture(scope="module")
def report():
    """The record holds only some of the rows, as that of a large table does."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(details, "ALL_ROWS_UP_TO", 0)
        patch.setattr(details, "RANDOM_ROWS", 0)
        patch.setattr(audited_rows, "_LEAST_SHOWN", 30)
        patch.setattr(brittleness, "MOST_ROWS", 40)
        return whyword.audit(model(frail), ROWS, versus=model(second), keep_columns="weekday")


@pytest.fixture(scope="module")
def path(report, tmp_path_factory):
    return saved(report, tmp_path_factory.mktemp("page"))


def finding(page, text):
    return page.locator(".finding", has_text=text).last


def table(page, button):
    with page.expect_download() as download:
        page.click(button)
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_link_beside_the_advice_shows_the_broken_rows_of_the_named_model(browser, report, path):
    texts = [row["text"] for row in ROWS]
    pairs = zip(ROWS, chosen(frail, texts), chosen(second, texts), strict=True)
    broken = {row["id"] for row, before, after in pairs if before == row["label"] != after}
    with opened(browser, path) as page:
        first = page.locator(".finding").first
        expect(first).to_contain_text(f"The second model, {report.versus['model']},")
        expect(first).to_be_in_viewport()
        first.get_by_text("Broken rows").click()
        expect(page.locator("#showing")).to_have_text(
            f"Finding 1: rows that the second model broke: {len(broken)} rows."
        )
        assert set() < set(page.locator("#list .id").all_text_contents()) <= broken
        expect(finding(page, "Inserting it").locator(".status").first).to_have_text("gone")


def test_a_slice_shows_all_that_the_page_holds_and_exports_every_id(browser, report, path):
    members = {row["id"] for row in ROWS if row["shop"] == "corner"}
    held = sum(each["id"] in members for each in report.details)
    assert 20 < held < len(members) == 120
    with opened(browser, path) as page:
        finding(page, "whose shop is").get_by_text("Examples").click()
        expect(page.locator("#showing")).to_contain_text(
            f"the slice by shop: corner: showing {held} of the 120"
        )
        expect(page.locator("#rest")).to_have_text(f"The other {120 - held} did not fit into this page.")
        assert sorted(row["id"] for row in table(page, "#download-ids")) == sorted(members)


def test_a_search_matches_a_kept_cell_but_not_its_columns_name(browser, path):
    with opened(browser, path) as page:
        expect(page.locator("#list .cells").first).to_have_text("weekday: Mon")
        page.fill("#search", "day")
        expect(page.locator("#position")).to_have_text("Nothing matches")
        page.fill("#search", "mon")
        expect(page.locator("#list .cells mark").first).to_have_text("Mon")
    assert "mall" not in re.findall(r"\w+", path.read_text())  # the cell of a column that was not named


def test_a_brittleness_finding_lists_its_edits_under_its_own_name(browser, report, path):
    (edit,) = (each for each in report.brittleness if each["edit"] == "spacing")
    with opened(browser, path) as page:
        label = page.locator("#show option", has_text='the edit "spacing"').inner_text()
        page.select_option("#show", label=label)
        expect(page.locator("#showing")).to_have_text(f"{label}: {edit['changed']} rows.")
        first = page.locator("#list article").first
        expect(first.locator(".pair .outcome")).to_have_text(
            [
                re.compile(r"Before the edit, the model predicts good"),
                re.compile(r"After the edit, it predicts bad"),
            ]
        )
        expect(first.locator("mark").first).to_have_text("\u2423")


def test_each_sentence_agrees_with_its_evidence(browser, report, tmp_path):
    tried = report.tried | {"phrase": {"tested": 900, "passed": report.tried["phrase"]["passed"] + 2}}
    shortcut, passed = (
        report.shortcuts[0],
        sum(tried[kind]["passed"] for kind in ("columns", "length", "phrase")),
    )
    with opened(browser, saved(replace(report, tried=tried), tmp_path)) as page:
        listed = page.locator("#slices tr").count() - 1
        expect(page.locator("#slices")).to_contain_text(
            f"{passed} passed a test corrected for their number. The list has the {listed} strongest"
        )
        assert shortcut["text"].lower() in PHRASE
        expect(finding(page, "Inserting it")).to_contain_text(
            f"repairs {shortcut['repairs']} errors and breaks {shortcut['breaks']} right answer"
        )
        expect(finding(page, "may be wrong")).to_contain_text(
            "mean probability that this label gets in the rows"
        )
    for each in report.suspects:
        rows = [row["text"] for row in ROWS if [row["label"]] == each["suggested"]]
        shares = [row[each["suggested"] == ["good"]] for row in frail(rows)]
        assert each["confidence"] >= sum(shares) / len(shares) - 1e-6


def test_back_from_the_examples_returns_the_focus_and_a_phone_has_a_pager_at_the_end(browser, path):
    with opened(browser, path, width=390) as page:
        link = finding(page, "whose shop is").get_by_text("Examples")
        link.press("Enter")
        expect(page.locator("#next-below")).to_be_visible()
        page.go_back()
        expect(link).to_be_focused()


NASTY = '</div><img src=x onerror="alert(1)">{{7*7}}\x1b[31m'


def prompt_audit():
    row = {
        "id": NASTY,
        "texts": [NASTY],
        "labels": [NASTY],
        "before": NASTY,
        "after": None,
        "outcome": "fixed",
    }
    effect = {"rows": 100, "changed": 30, "fixes": 30, "breaks": 0, "p_value": 1e-6, "evidence": [row]}
    effect["difference"] = records.interval(0.3)
    harmful = {"text": NASTY, "source": "system", "start": 0, "end": 9, "verdict": "harmful", **effect}
    offer = {"system": f"Be kind.\n\t{NASTY}", "prompt": None, "deleted": [0], "verdict": "better", **effect}
    offer["accuracy"] = records.interval(0.9)
    return {
        "instructions": [harmful],
        "prompt": {"system": NASTY, "prompt": None, "margin": 0.03, "noise": None, "offer": offer},
        "findings": [
            records.finding("instruction", 0, NASTY, []),
            records.finding("prompt", None, "Short.", []),
        ],
    }


@pytest.mark.parametrize("has_classes", [False, True])
def test_a_prompts_findings_lead_to_its_evidence_and_its_text_stays_text(browser, tmp_path, has_classes):
    named = {"model": "m", "data": "d", "method": "", "seed": 0, "examples": 100}
    audit = replace(records.audit() if has_classes else Audit.of_answers(**named), **prompt_audit())
    assert Audit.from_dict(audit.to_dict()) == audit
    assert ("\x1b[31m" in str(audit), "<img" in audit._repr_html_(), "Be kind." in str(audit)) == (
        False,
        False,
        True,
    )
    with opened(browser, saved(audit, tmp_path), width=390) as page:
        assert (page.evaluate("document.documentElement.scrollWidth"), page.locator("img").count()) == (
            390,
            0,
        )
        page.locator(".finding").first.get_by_text("Evidence").click()
        expect(page.locator("#instruction-0 .quote")).to_be_in_viewport()
        page.get_by_role("link", name="The shorter prompt").click()
        expect(page.locator(".prompt-text")).to_be_in_viewport()
        assert page.locator(".prompt-text").text_content().startswith("Be kind.\n\t</div>")


def test_an_error_opens_to_its_training_rows_and_all_suspects_are_exported(browser, tmp_path):
    rows = [
        {"id": f"t{n}", "text": f"={n} {NASTY}", "text_pair": None, "labels": ["good"]} for n in range(30)
    ]
    audit = records.audit()
    audit.details[0]["taught_by"] = [rows[7] | {"score": 0.5}]
    suspects = [row | {"suggested": ["bad"], "harm": 1.5, "errors": 2} for row in rows]
    with opened(
        browser, saved(replace(audit, training={"rows": 300, "suspects": suspects}), tmp_path)
    ) as page:
        page.locator("#errors .teachers summary").click()
        expect(page.locator("#errors .teachers .quote")).to_contain_text("training row t7: labelled good")
        expect(page.locator("#training .quote")).to_have_count(20)
        exported = table(page, "#download-training")
    assert [(row["id"], row["text"][:2], row["new_label"]) for row in exported] == [
        (f"t{n}", "'=", "") for n in range(30)
    ]
