"""A word's score is reached by mouse, touch and keyboard, and the strongest words come first."""

import page_samples
import pytest
from page_samples import WITH_WORDS, review, single_page
from playwright.sync_api import expect
from task_records import record

show = page_samples.show
every_page = pytest.mark.parametrize("kind", WITH_WORDS)
LONG = "A film. " * 200 + "It is superb but dull. " + "The end. " * 100


def body(tab, kind):
    return tab.locator("section" if kind == "single" else "#list")


def tip(tab):
    return float(tab.inner_text("#tip")) if tab.is_visible("#tip") else None


@every_page
def test_the_keyboard_reaches_every_score(show, kind):
    with show(WITH_WORDS[kind]([review("superb yet dull")])) as tab:
        if kind != "single":
            tab.focus("#next")
        read = []
        for key in (
            "Tab",
            "ArrowRight",
            "ArrowRight",
            "ArrowRight",
            "Home",
            "End",
            "ArrowLeft",
            "Escape",
            "End",
        ):
            tab.keyboard.press(key)
            read.append(tip(tab))
        assert read == [2, 0, -1, -1, 2, -1, 0, None, -1]
        tab.keyboard.press("Shift+Tab")  # a text is one stop
        assert tip(tab) is None


def test_the_arrows_follow_right_to_left_text_and_words_that_are_added_later(show):
    later = single_page([record("טוב מאוד", None, "good", {}, {"טוב": 1.0, "מאוד": 3.0})])
    with show(single_page([review("dull")])) as tab:
        tab.hover(".unit")
        tab.locator("section").evaluate(
            "(node, html) => (node.innerHTML = html)", later.split("<section>")[1]
        )
        assert tip(tab) is None
        tab.keyboard.press("Tab")
        tab.keyboard.press("ArrowLeft")
        assert tip(tab) == 3


@every_page
def test_a_tapped_words_tooltip_fits_and_closes(show, kind):
    explanation = record("i " * 140, None, "good", {"good": 1.0}, {"i": None})
    with show(WITH_WORDS[kind]([explanation] * 3), 390, has_touch=True) as tab:
        words = body(tab, kind).locator("[data-score]")
        edges = words.evaluate_all("all => all.slice(0, 140).map(word => word.getBoundingClientRect().right)")
        for word in (words.first, words.nth(edges.index(max(edges)))):
            word.tap()
            box, own = tab.locator("#tip").bounding_box(), word.bounding_box()
            assert tab.inner_text("#tip") == "not seen by the model"
            assert 0 <= box["x"] <= own["x"] <= box["x"] + box["width"] <= 390
            assert box["y"] >= 0
        tab.evaluate("scrollBy(0, scrollY ? -30 : 30)")
        expect(tab.locator("#tip")).to_be_hidden()
        words.first.tap()
        expect(tab.locator("#tip")).to_be_visible()
        tab.touchscreen.tap(3, 400)
        expect(tab.locator("#tip")).to_be_hidden()


@every_page
def test_a_long_texts_strongest_words_stand_above_it_and_lead_to_their_places(show, kind):
    with show(WITH_WORDS[kind]([review(LONG)]), 390) as tab:
        links, words = body(tab, kind).locator(".top a"), body(tab, kind).locator("[data-score]")
        expect(links).to_have_text(["superb", "dull"])
        assert links.last.bounding_box()["y"] < words.first.bounding_box()["y"]
        address, word = tab.url, words.filter(has_text="dull")
        links.last.click()
        expect(word).to_be_in_viewport()
        expect(word).to_be_focused()
        assert (tip(tab), tab.url) == (-1, address)


def test_without_scripts_the_links_and_the_scores_still_work(show):
    with show(single_page([review(LONG)]), 390, java_script_enabled=False) as tab:
        tab.get_by_role("link", name="superb").click()
        word = tab.locator(".unit:target")
        expect(word).to_be_in_viewport()
        word.hover()
        assert word.evaluate("word => getComputedStyle(word, '::after').content") == '"+2.00"'


def test_a_notebook_lists_a_long_texts_strongest_words_first_and_has_every_score_as_text():
    html = review(LONG)._repr_html_()
    assert html.index("superb") < html.index("film") < html.index("<bdi>dull</bdi>&nbsp;-1.00")
