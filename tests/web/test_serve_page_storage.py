"""What the live page keeps through a reload, a new tab and a restart of the server."""

from contextlib import ExitStack

import zoo
from live_page import FIRST, PHONE, assert_shows, fill, focused, new_tab, settled, visited
from live_server import by_words, served, until
from playwright.sync_api import expect

import whyword
from whyword.web.model import LiveModel

CARDS = "#prediction, #explanation .text, #pinned, #row-note, #position, .table-row[aria-current=true]"
CONTROLS = "#editor textarea, select, #search"
STORED = "JSON.stringify([{ ...localStorage }, { ...sessionStorage }])"


def state_of(page):
    settled(page)
    expect(page.locator(".table-row").first).to_be_visible()
    values = page.locator(CONTROLS).evaluate_all("(controls) => controls.map((each) => each.value)")
    return page.locator(CARDS).all_inner_texts(), values


def test_a_reload_and_a_new_tab_show_the_same_page_until_it_is_cleared(browser, films):
    with visited(browser, films) as page:
        films.finished_rows()
        page.reload()
        fresh = state_of(page)
        fill(page, text="A secret, dull draft.")
        page.click("#pin")
        page.select_option("#method", "occlusion")
        page.fill("#search", "film")
        page.click("#next")
        page.click(".table-row[data-key=r12]")
        fill(page, text="A superb film 12.")
        left = state_of(page)
        assert "Edited from row r12, true label bad" in left[0]
        page.reload()
        assert state_of(page) == left
        context = page.context
        page.close()
        page, other = new_tab(context, films), new_tab(context, films)
        assert state_of(page) == left
        for text in ("A dull film 12.", "A secret, dull draft."):
            page.click("#undo")
            settled(page, text)
        page.click("#clear")
        page.keyboard.press("Enter")  # the first button keeps the work
        settled(page, "A secret, dull draft.")
        page.click("#clear")
        page.click("#clear-this")
        for tab in (page, other):
            settled(tab, FIRST)
            assert (state_of(tab), tab.is_disabled("#undo")) == (fresh, True)
            assert "secret" not in tab.evaluate(STORED)


def test_a_browser_that_stores_nothing_says_so(browser, films, model):
    blocked = "for (const k of ['local', 'session']) window.__defineGetter__(`${k}Storage`, () => unknown);"
    with visited(browser, films, before=blocked) as page:
        page.fill("#text", "good")
        assert_shows(page, whyword.explain(model, "good"))
        expect(page.locator("#storage-problem")).to_contain_text("a reload would lose your work")


def test_a_restarted_server_computes_the_pin_again(browser):
    """A function's code may have changed, which nothing but its outputs shows."""
    old, new = (
        whyword.load(each, classes=["bad", "good"]) for each in (by_words, lambda t: [[0.2, 0.8]] * len(t))
    )
    new.name = old.name
    with (
        ExitStack() as running,
        visited(browser, client := running.enter_context(served(old)), PHONE) as page,
    ):
        page.click("#pin")
        running.close()
        page.fill("#text", "A dull film.")
        expect(page.get_by_text("The server has stopped")).to_be_in_viewport()
        running.enter_context(served(new, port=client.port))
        expect(page.locator("#pinned-note")).to_contain_text("computed again")
        assert_shows(page, whyword.explain(new, "A dull film."))
        assert page.inner_text("#pinned-prediction") == "good 0.8000"
        assert page.locator(".change").all_inner_texts() == ["+0.0000 from pinned"] * 2
        assert (focused(page), page.locator(".box:visible").count()) == ("text", 0)


def test_another_model_has_a_page_of_its_own_and_gets_a_text_only_when_asked(browser, model):
    asked = []
    other = whyword.load(lambda texts: asked.extend(texts) or by_words(texts), classes=["bad", "good"])
    with ExitStack() as running, visited(browser, client := running.enter_context(served(model))) as page:

        def restart(classifier):
            running.close()
            running.enter_context(served(classifier, port=client.port))
            expect(page.locator("header .small")).to_contain_text(classifier.name)  # though nobody types

        fill(page, text="A secret draft.")
        page.click("#pin")
        restart(other)
        assert_shows(page, whyword.explain(other, FIRST))
        assert f"Before, it ran {model.name}" in page.inner_text("#other-model")
        assert "secret" not in page.content() + "".join(asked)
        page.click("#bring-text")
        settled(page, "A secret draft.")
        assert (page.is_visible("#pinned-card"), page.locator(".change").count()) == (False, 0)
        fill(page, text="Another draft.")
        restart(model)
        settled(page, "A secret draft.")
        expect(page.locator("#pinned .text")).to_have_text("A secret draft.")
        page.click("#clear")
        with page.expect_navigation():
            page.click("#clear-all")
        until(lambda: "draft" not in page.evaluate(STORED))


def test_a_request_from_the_page_of_an_earlier_run_is_refused(films):
    headers = {"Whyword-Run": films("/page/run")["run"]}
    assert films.call("/page/predict", {"text": "a"}, headers)[0] == 200
    assert films.call("/page/predict", {"text": "a"}, {"Whyword-Run": "earlier"})[0] == 409


def test_a_model_s_identity_follows_its_weights_and_a_function_s_its_folder(model, monkeypatch, tmp_path):
    tiny = whyword.load(zoo.TINY_BERT, device="cpu")
    before = [LiveModel(each).identity for each in (tiny, model)]
    monkeypatch.chdir(tmp_path)
    assert (LiveModel(tiny).identity, LiveModel(model).identity != before[1]) == (before[0], True)
    next(tiny.task.model.parameters()).data[0, 0] += 1
    assert LiveModel(tiny).identity != before[0]
