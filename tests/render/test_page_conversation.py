"""The page of a conversation, alone and as a row of a file's page."""

from dataclasses import replace

import page_samples
import pytest
from cited_records import COSTS, DOCUMENTS, MADE_UP, OPENS, agent, cited, rag
from page_samples import LISTS, batch_page, both_widths, single_page
from playwright.sync_api import expect
from task_records import NASTY, with_keys, with_sentences

from whyword import Example

show = page_samples.show
both_pages = pytest.mark.parametrize("page", [single_page, batch_page])
FILLER = [f"Rule {number} is about shoes. They stay outside." for number in range(40)]


def coloured(tab):
    """Returns the texts of the units that have a background or a line below them."""
    return tab.locator(".unit").evaluate_all(
        """units => units.filter(unit => {
            const { backgroundColor, borderBottomWidth } = getComputedStyle(unit);
            return backgroundColor !== "rgba(0, 0, 0, 0)" || borderBottomWidth !== "0px";
        }).map(unit => unit.textContent)"""
    )


def unfolded(tab):
    return tab.locator("details[open] .speaker").all_text_contents()


@both_pages
@both_widths
def test_choosing_a_sentence_unfolds_its_sources_and_scrolls_to_them(show, page, width):
    with show(page([rag(documents=[*DOCUMENTS, *FILLER])]), width) as tab:
        sentence, source = (tab.locator(kind, has_text="four pounds").last for kind in (".sentence", ".unit"))
        assert (unfolded(tab), len(coloured(tab))) == ([], 3)
        expect(tab.locator(".from-user")).to_be_in_viewport()
        sentence.click()
        assert unfolded(tab) == ["Document 2", "Document 3"]
        assert coloured(tab) == ["A day ticket costs four pounds.", "A day ticket is four pounds."]
        expect(source).to_be_in_viewport(ratio=0.9)
        expect(sentence).to_be_in_viewport()
        assert "Without them, the log-probability falls from -2.0 to -9.5." in tab.inner_text(".showing")
        assert tab.locator(".citation:visible .small").all_inner_texts() == ["document 3", "document 2"]
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        sentence.click()
        assert (unfolded(tab), len(coloured(tab))) == ([], 3)
        tab.get_by_role("link", name="The pool opens at six.").click()
        expect(tab.locator(".unit").first).to_be_in_viewport()


def test_the_keyboard_chooses_an_argument(show):
    with show(single_page([agent()])) as tab:
        assert tab.locator("details .speaker").all_text_contents() == [
            "System message 0",
            "Tool message 3 (listLanes)",
            "Definition of tool book",
        ]
        for key in ("Tab", "Enter"):
            tab.keyboard.press(key)
        assert (unfolded(tab), coloured(tab)) == (["Tool message 3 (listLanes)"], ['"free": "L7",'])
        assert tab.inner_text(".showing").startswith("lane: It rests on 1 passage.")
        for key in ("Tab", "Space"):
            tab.keyboard.press(key)
        assert tab.inner_text(".showing").startswith("minutes: Unsourced")
        tab.keyboard.press("Escape")
        assert tab.inner_text(".showing") == "1 of 2 arguments is unsourced."


@both_pages
def test_an_unsourced_sentence_is_named_and_never_gets_a_highlight(show, page):
    record = cited(Example(DOCUMENTS[0], text_pair="When?", answer=f"{OPENS} {MADE_UP}"), {OPENS: ["When?"]})
    record = replace(record, units=tuple(replace(unit, effect=1.0) for unit in record.units))
    with show(page([record])) as tab:
        assert len(coloured(tab)) == 3  # a text starts with the scores of the whole answer
        assert tab.locator(".unsourced").all_text_contents() == [f"{MADE_UP}unsourced"]
        tab.click(".unsourced")
        for _ in range(2):
            assert coloured(tab) == []
            assert tab.locator(".citation:visible, .top:visible, .transcript .cite:visible").count() == 0
            tab.click(".every-score")
        assert tab.get_attribute(".unit", "data-score") == "not a source"
    with show(page([rag(MADE_UP)])) as tab:
        for _ in range(2):
            assert coloured(tab) == []
            tab.click(".sentence")


def test_a_sentence_in_focus_starts_as_the_chosen_one(show):
    with show(single_page([rag(focus=OPENS)])) as tab:
        assert (unfolded(tab), coloured(tab)) == (["Document 1"], ["The pool opens at six."])


def test_every_score_can_be_coloured(show):
    with show(single_page([rag()])) as tab:
        tab.check(".every-score")
        tab.locator(".sentence").first.click()
        assert len(coloured(tab)) == 7
        assert [unit.get_attribute("data-score") for unit in tab.locator(".unit").all()[:2]] == [
            "+3.00",
            "+0.500",
        ]


def test_a_sentence_without_a_verdict_leads_to_its_strongest_unit(show):
    older = [{key: each[key] for key in ("focus", "score", "scores")} for each in rag().extra["sentences"]]
    with show(single_page([with_keys(rag(), sentences=older)])) as tab:
        tab.locator(".sentence").first.click()
        assert (unfolded(tab), tab.locator(".source, .verdict").count()) == (["Document 1"], 0)


@both_pages
def test_users_text_stays_text(show, page):
    call = {"function": {"name": NASTY, "arguments": {NASTY: "L7"}}}
    messages = [
        {"role": "tool", "name": NASTY, "content": NASTY},
        {"role": "assistant", "tool_calls": [call]},
    ]
    record = cited(Example(messages), {"L7": [NASTY]}, lambda text: [(0, len(text))], stand_in=NASTY)
    with show(page([replace(record, model=NASTY, warnings=(NASTY,))]), 390) as tab:
        tab.click(".sentence")
        assert (tab.locator("img").count(), tab.evaluate("document.documentElement.scrollWidth")) == (0, 390)
        assert "<img src=x" in tab.inner_text(".showing")
        assert not {"\x1b", "\u202e"} & set(tab.text_content(".conversation") + str(record))


@both_pages
@pytest.mark.parametrize("record", [rag(), with_sentences()])
def test_a_reload_keeps_the_chosen_sentence(show, page, record):
    with show(page([replace(record, id=1), replace(record, id=2)])) as tab:
        sentences = tab.locator(".answer").last.locator("[role=button]")
        sentences.nth(1).click()
        before = tab.locator(".showing").all_inner_texts(), coloured(tab)
        tab.reload()
        assert (tab.locator(".showing").all_inner_texts(), coloured(tab)) == before
        assert before[0][0] != before[0][1]
        sentences.nth(1).click()
        tab.reload()
        assert tab.locator("span[aria-pressed=true]").count() == 0


def test_a_files_page_filters_by_verdict_and_unfolds_what_the_search_finds(show):
    with show(batch_page([replace(rag(COSTS), id="a"), replace(agent(), id="b")])) as tab:
        tab.fill("#search", "members pay")
        assert (tab.locator(".id").all_inner_texts(), unfolded(tab)) == (["a"], ["Document 2"])
        tab.fill("#search", "")
        tab.select_option("#filter", "With something unsourced")
        assert tab.locator(".id").all_inner_texts() == ["b"]


def test_a_comparison_names_a_lists_segments_and_gives_them_one_scale(show):
    record = agent()
    units = [replace(unit, score=2.0 if "L7" in unit.text else 0.5) for unit in record.units]
    with show(LISTS["compare"]([replace(record, units=tuple(units))])) as tab:
        assert "Tool message 3 (listLanes)" in tab.locator("#list .part").all_inner_texts()
        colours = tab.locator("#list .unit").evaluate_all("units => units.map(unit => unit.style.background)")
        assert (len(colours), len(set(colours))) == (len(units), 2)


def test_a_pinned_version_is_marked_and_stands_alone(show):
    with show(single_page([with_keys(with_sentences(), pinned=True), with_sentences()])) as tab:
        assert [each.locator(".mark").count() for each in tab.locator("h1").all()] == [1, 0]
