"""The live page of a model that answers, tags or compares."""

import pytest
import task_zoo
from live_page import DESKTOP, PHONE, WORDS, assert_shows, choose, fill, focused, settled, visited
from live_server import served
from playwright.sync_api import expect
from task_zoo import QUESTION, TEXT

import whyword


@pytest.fixture(scope="module")
def reader():
    return task_zoo.setups()["question answering"].classifier


@pytest.fixture(scope="module")
def tagger():
    return task_zoo.setups()["tagging"].classifier


@pytest.mark.parametrize(("name", "width"), [("question answering", DESKTOP), ("similarity", PHONE)])
def test_a_task_has_the_fields_that_it_needs(browser, name, width):
    setup = task_zoo.setups()[name]
    expected = setup.explain()
    with served(setup.classifier) as client, visited(browser, client, width) as page:
        for field, value in {"text": TEXT, **setup.example}.items():
            page.fill(f"#{field}", value)
        assert_shows(page, expected)
        assert (page.is_visible("#find-flips"), page.is_visible("#target")) == (name != "similarity", False)
        page.locator(WORDS).first.press("End")
        page.keyboard.press("Delete")
        settled(page, TEXT.removesuffix(" all"))
        assert page.evaluate("document.activeElement.textContent") == "at"  # and not a word of the other text
        assert (expected.answer or "cosine") in page.inner_text("#prediction")
        assert not set(page.locator("#method option").all_inner_texts()) & set(setup.refused)


def test_no_answer_is_shown_as_an_answer(browser):
    from tests.tasks import test_owners_of_other_tasks as owners

    with served(whyword.load(*owners.finding_no_answer())) as client, visited(browser, client) as page:
        fill(page, text=owners.TEXT, text_pair=owners.QUESTION)
        shown = page.inner_text("#prediction")
        assert (shown.startswith("no answer"), "probability 0.99" in shown, "Keep" in shown) == (
            True,
            True,
            False,
        )


def test_a_kept_answer_that_is_edited_away_gives_way_to_the_new_one(browser, reader):
    own = whyword.explain(reader, TEXT, text_pair=QUESTION)
    edited = whyword.explain(reader, TEXT.replace(own.answer, "very dull"), text_pair=QUESTION)
    with served(reader) as client, visited(browser, client) as page:
        fill(page, text=TEXT, text_pair=QUESTION)
        page.get_by_text("Keep this answer").press("Enter")
        settled(page)
        assert (page.input_value("#answer"), focused(page)) == (own.answer, "Let the model answer")
        page.fill("#text", edited.text)
        assert_shows(page, edited)
        assert page.inner_text("#prediction .answer") == edited.answer
        assert f'does not hold "{own.answer}"' in page.inner_text("#prediction .warning")
        assert page.locator(".error:visible").count() == 0


def test_a_flip_concerns_the_typed_answer_or_the_page_says_why_not(browser, reader):
    flips = whyword.flip(reader, TEXT, text_pair=QUESTION)
    other = next(word for word in TEXT.split() if word != flips.label)
    with served(reader) as client, visited(browser, client) as page:
        fill(page, text=TEXT, text_pair=QUESTION, answer=other)
        page.click("#find-flips")
        expect(page.locator("#flips")).to_contain_text(f'does not give yours. It answers "{flips.label}"')
        assert page.locator(".flip").count() == 0
        fill(page, answer=flips.label)
        page.click("#find-flips")
        page.locator(".flip button").first.click()
        assert_shows(page, whyword.explain(reader, flips[0].text, text_pair=flips[0].text_pair))
        assert page.inner_text("#prediction .answer") == flips[0].label != flips.label


@pytest.mark.parametrize("erasing", [[], ["Backspace"]])
def test_a_retyped_word_is_explained_whole_and_not_compared_with_the_pinned_one(browser, tagger, erasing):
    with served(tagger) as client, visited(browser, client) as page:
        fill(page, text=f"🙂 {TEXT}", focus="thin")
        page.click("#pin")
        fill(page, text=f"🙂 and {TEXT}")
        assert page.locator(".change").count() == len(tagger.labels)
        page.eval_on_selector("#text", "(field) => field.setSelectionRange(19, 23)")
        for key in erasing:
            page.keyboard.press(key)
        page.keyboard.type("Paris too")
        assert_shows(page, whyword.explain(tagger, "🙂 and the plot is Paris too at all", focus="Paris"))
        assert "The tag of Paris\n" in page.inner_text("#prediction")
        assert page.locator(".change").count() == 0
        entity = page.locator(".entity[aria-pressed=false]").filter(has_not_text="thin").first
        name = entity.inner_text()
        entity.press("Enter")
        settled(page)
        assert (focused(page), page.locator(".change, .pin").count()) == (name, 0)
        assert 'another word, "thin"' in page.inner_text("#prediction .warning")


def test_a_tagger_s_word_is_chosen_and_followed_through_edits(browser, tagger):
    with served(tagger) as client, visited(browser, client) as page:
        page.fill("#text", "bad day at all good day")
        settled(page)
        page.locator(WORDS).last.click()
        page.click("#explain-tag")
        settled(page)
        choose(page, "at")
        page.click("#drop")
        assert_shows(page, expected := whyword.explain(tagger, "bad day all good day", focus=(17, 20)))
        flips = whyword.flip(tagger, expected.text, focus=(17, 20))
        page.click("#find-flips")
        page.locator(".flip button").first.click()
        end = len(flips[0].text)
        assert_shows(page, whyword.explain(tagger, flips[0].text, focus=(end - 3, end)))
