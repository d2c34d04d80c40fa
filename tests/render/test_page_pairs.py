"""Pairs of words and contrasts, on the single page, on the batch page and in notebooks."""

import page_samples
import pytest
from page_samples import batch_page, single_page
from playwright.sync_api import expect
from task_records import record, similar, with_keys, with_pairs, with_sentences

from whyword.render.colours import AGAINST, FOR

show = page_samples.show
both_pages = pytest.mark.parametrize("draw", [single_page, batch_page])
TEXT = "😍 Slow, but never, in all of its three hours of talk about the weather, dull."
PAIRED = with_pairs(
    record(TEXT, None, "good", {"good": 0.9, "bad": 0.1}, {"never": 1.0}),
    ("but", "never", -0.5),
    ("never", "dull", 2.0),
)
# Each number in the text: the word that it follows, what it shows, and its colour.
NUMBERS = """all => all.map((tag) => {
    let word = tag;
    while (!word.matches(".unit")) word = word.previousElementSibling;
    const shown = tag.textContent || JSON.parse(getComputedStyle(tag, "::after").content);
    return [word.textContent, shown, getComputedStyle(tag).backgroundColor];
})"""


def notebook(explanations):
    return '<meta charset="utf-8">' + explanations[0]._repr_html_()


def lines(tab):
    return [" ".join(line.split()) for line in tab.locator(".pairing").all_inner_texts()]


@pytest.mark.parametrize(("draw", "scripts"), [(single_page, False), (batch_page, True), (notebook, False)])
def test_a_pairs_number_and_sign_follow_both_of_its_words(show, draw, scripts):
    with show(draw([PAIRED]), 390, java_script_enabled=scripts) as tab:
        assert tab.locator(".text .tag").evaluate_all(NUMBERS) == [
            ["but", "2", f"rgb{AGAINST}"],
            ["never", "1", f"rgb{FOR}"],
            ["never", "2", f"rgb{AGAINST}"],
            ["dull", "1", f"rgb{FOR}"],
        ]
        assert [line.lstrip("12 ") for line in lines(tab)] == ["never ↔ dull +2.00", "but ↔ never -0.500"]
        first, second = (bar.bounding_box()["width"] for bar in tab.locator(".pair-bar").all())
        assert first == pytest.approx(4 * second)
        assert draw is notebook or tab.text_content(".text").strip() == TEXT


@both_pages
def test_mouse_touch_and_keyboard_light_up_a_pair_in_its_own_text(show, draw):
    with show(draw([PAIRED, with_keys(PAIRED, against="bad")]), 390, has_touch=True) as tab:
        lit, pairs = tab.locator(".unit.paired"), tab.locator(".pairing")
        pairs.first.hover()
        expect(lit).to_have_text(["never", "dull"])
        pairs.nth(1).locator(".nowrap").tap()
        expect(lit).to_have_text(["but", "never"])
        pairs.first.get_by_role("link", name="never").focus()
        expect(lit).to_have_text(["never", "dull"])
        tab.keyboard.press("Enter")
        expect(lit.first).to_be_focused()
        assert tab.inner_text("#tip") == '+1.00\nPair 1, with "dull": +2.00\nPair 2, with "but": -0.500'
        tab.keyboard.press("ArrowLeft")
        expect(lit).to_have_text(["but", "never"])
        tab.keyboard.press("Home")
        expect(lit).to_have_count(0)


@both_pages
def test_a_match_has_a_word_under_each_texts_name(show, draw):
    matched = with_pairs(similar(), ("cat", "Stocks", -0.25), ("naps", "fell", 0.125))
    with show(draw([matched, with_pairs(with_keys(similar(), task=None), ("cat", "naps", 1.0))])) as tab:
        assert lines(tab) == [
            "First text Second text",
            "cat ↔ Stocks -0.250",
            "naps ↔ fell +0.125",
            "cat (first text) ↔ naps (first text) +1.00",
        ]
        heading, word = tab.locator(".pairing span", has_text="Second text"), tab.locator(".pairing a").nth(1)
        assert heading.bounding_box()["x"] == word.bounding_box()["x"]


@both_pages
def test_the_whole_answers_pairs_are_not_shown_for_one_sentence(show, draw):
    with show(draw([with_pairs(with_sentences(), ("Gustave", "Eiffel", 1.0))])) as tab:
        expect(tab.locator(".tag:visible")).to_have_count(3)
        tab.locator("span.choice").first.click()
        expect(tab.locator(".tag:visible")).to_have_count(0)
        tab.locator(".unit", has_text="Eiffel").hover()
        assert tab.inner_text("#tip") == "+3.00"


@pytest.mark.parametrize("draw", [single_page, batch_page, notebook])
def test_a_contrast_names_both_labels_and_they_stay_text(show, draw):
    other, word = '<img src=x>"', '"><img>'
    scores, probabilities = {"match": 1.0, word: -2.0}, {"sport": 0.5, "art": 0.3, other: 0.2}
    contrast = record(
        f"match {word}" + " so" * 50, None, "sport", probabilities, scores, r"\S+", against=other
    )
    with show(draw([with_pairs(contrast, ("match", word, 1.0))])) as tab:
        assert f"sport rather than {other}" in tab.inner_text("body")
        tops = [" ".join(top.split()) for top in tab.locator(".top").all_inner_texts()]
        assert tops == ["For sport match +1.00", f"For {other} {word} -2.00"]
        assert "against" not in tab.inner_text("body").lower()
        assert tab.locator("img").count() == 0
