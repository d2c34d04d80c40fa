"""The live page in Chromium, at the widths of a desktop and of a phone."""

import json

import pytest
import task_zoo
from live_page import FIRST, PHONE, WORDS, assert_shows, choose, focused, saved, scores_on, settled, visited
from live_server import PATIENCE, Held, by_words, served, until
from playwright.sync_api import expect

import whyword
from whyword.flips.fill import load_fill_model
from whyword.render.formatting import number


def test_typing_dropping_replacing_and_undoing(browser, films, model):
    typed = "🙂 <b>dull</b> and good"
    with visited(browser, films) as page:
        assert_shows(page, whyword.explain(model, FIRST))
        page.fill("#text", "")
        expect(page.locator("#prediction")).to_contain_text("Type a text")
        page.fill("#text", typed[:-4])
        page.keyboard.type("good")
        assert_shows(page, whyword.explain(model, typed))
        assert page.inner_text("#explanation .text") == typed
        choose(page, "good")
        page.fill("#replacement", "bad $&")
        page.keyboard.press("Enter")
        settled(page, "🙂 <b>dull</b> and bad $&")
        choose(page, "and")
        page.click("#drop")
        assert_shows(page, whyword.explain(model, "🙂 <b>dull</b> bad $&"))
        page.click("#undo")
        page.keyboard.press("Control+z")
        assert_shows(page, whyword.explain(model, typed))
        page.click("#redo")
        page.reload()
        settled(page, "🙂 <b>dull</b> and bad $&")


def test_the_keyboard_alone_edits_words(browser, films):
    with visited(browser, films) as page:
        page.focus("#pairs")
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.matches('.text .unit')"):
                break
        for key in ["ArrowRight"] * 3 + ["Delete"]:
            page.keyboard.press(key)
        settled(page, "The plot is, but the acting is superb.")
        for key in ("ArrowRight", "Enter", "Escape", "Enter"):  # the focus has stayed in place
            page.keyboard.press(key)
        page.keyboard.type("and\n")
        settled(page, "The plot is, and the acting is superb.")


def test_the_focus_stays_near_and_never_leaves_the_word_menu_open(browser, films):
    with visited(browser, films) as page:
        for keys in (["Shift+Tab"], ["Tab"] * 3, ["Tab", "Escape"]):
            page.locator(WORDS).first.press("Enter")
            for key in keys:
                page.keyboard.press(key)
            assert (focused(page), page.is_visible("#word-menu")) == ("The", False)
        page.press("#find-flips", "Enter")
        page.locator(".flip button").first.press("Enter")
        settled(page)
        assert focused(page) == "find-flips"
        for button, ends_on in {"undo": "undo", "pin": "pin", "unpin": "pin"}.items():
            page.press(f"#{button}", "Enter")
            settled(page, FIRST)
            assert focused(page) == ends_on


def test_pinning_flipping_and_saving(browser, films, model, tmp_path):
    before, flip = whyword.explain(model, FIRST), whyword.flip(model, FIRST)[0]
    after = whyword.explain(model, flip.text)
    with visited(browser, films, PHONE) as page:
        page.click("#pin")
        page.click("#find-flips")
        expect(page.locator(".flip del").first).to_have_text("superb")
        page.locator(".flip button").first.click()
        assert_shows(page, after)
        expect(page.locator("#flips-card")).to_be_hidden()
        assert page.inner_text("#pinned .text") == FIRST
        gain = after.probabilities["bad"] - before.probabilities["bad"]
        assert page.locator(".change").first.inner_text() == f"+{gain:.4f} from pinned"
        as_json, as_html = (saved(page, kind, tmp_path) for kind in ("json", "html"))
        page.click("#restore")
        assert_shows(page, before)
        page.fill("#text", "a b c d e f g h i j")
        page.click("#find-flips")
        page.click("#look-further")
        expect(page.locator("#flips")).to_contain_text("of 400 calls")
        assert "--max-calls" not in page.inner_text("#flips")
    assert len(json.loads(as_json.read_text())) == 2
    records = [(each.units, each.extra.get("pinned")) for each in whyword.read(as_json)]
    assert records == [(after.units, None), (before.units, True)]
    html = as_html.read_text()
    assert 0 < html.index(number(after.units[3].score)) < html.index(">pinned<") < html.rindex(">superb<")


def test_rows_are_searched_filtered_and_opened(browser, films, model):
    with visited(browser, films, PHONE) as page:
        expect(page.locator("#table-status")).to_have_text("25 rows, 1 error")
        page.click("#next")
        expect(page.locator("#position")).to_have_text("11 to 20 of 25")
        page.fill("#search", "DULL film 2")
        expect(page.locator("#rows mark")).to_have_text(["dull film 2"] * 4)
        page.check("#errors")
        expect(page.locator(".table-row")).to_have_count(1)
        page.click(".table-row")
        assert_shows(page, whyword.explain(model, "A dull film 20."))
        expect(page.locator("#text")).to_be_in_viewport()
        assert page.inner_text("#row-note") == "Row r20, true label good"


def test_the_most_confident_errors_come_first_with_figures_that_differ(browser, model, tmp_path):
    texts = ["superb " * 3, "good", "superb " * 4, "superb " * 2, "bad"]
    (path := tmp_path / "rows.csv").write_text("\n".join(["text,label", *(f"{text},bad" for text in texts)]))
    with served(model, path) as client, visited(browser, client) as page:
        expect(page.locator("#table-status")).to_have_text("5 rows, 4 errors")
        page.check("#errors")
        figures = ["2 · true bad · predicted good 0.99999627", "0.9999252", "0.99850", "0.9241"]
        expect(page.locator(".table-row")).to_contain_text(figures)
        page.select_option("#order", "least_confident")
        expect(page.locator(".table-row")).to_contain_text(figures[::-1])


def test_the_options_are_those_of_explain(browser, tiny):
    chosen = {"method": "occlusion", "unit": "token", "target": tiny.labels[0], "against": tiny.labels[1]}
    masked = load_fill_model(task_zoo.build("bert", "ForMaskedLM"))
    suggestion = masked.suggestions(FIRST, 4, 8)[1]
    expected = whyword.explain(
        tiny, FIRST.replace("plot", suggestion), text_pair="Not bad", interactions=5, **chosen
    )
    with served(tiny, fill_model=masked) as client, visited(browser, client, PHONE) as page:
        choose(page, "plot")
        page.locator("#suggestions button").nth(1).click()
        page.click("#add-second")
        page.keyboard.type("Not bad")
        for name, value in chosen.items():
            page.select_option(f"#{name}", value)
        page.check("#pairs")
        expect(page.locator("#explanation .pairing")).to_have_count(5)
        assert_shows(page, expected)
        shown = page.inner_text("#explanation")
        assert f"{chosen['target']} rather than {chosen['against']}" in shown
        assert all(number(pair.score) in shown for pair in expected.interactions)
        choose(page, "bad")
        page.click("#drop")
        expect(page.locator("#text_pair")).to_have_value("Not")
        page.select_option("#against", chosen["target"])
        expect(page.locator("#explanation-problem")).to_contain_text(chosen["target"])
        assert (page.locator(WORDS).count(), page.is_disabled("#save-json")) == (0, True)


# Holds back each reply about a text with "late" in it, and makes the request deaf to being aborted.
LATE_REPLIES = """
const realFetch = fetch;
window.late = [];
window.fetch = async (path, { signal, ...options } = {}) => {
  const reply = await (await realFetch(path, options)).json();
  if (options.body?.includes(`late ${path}`)) await new Promise((resolve) => late.push(resolve));
  return { ok: true, json: async () => reply };
};
"""


@pytest.mark.parametrize("route", ["page/predict", "page/explain"])
def test_a_stale_reply_never_replaces_a_newer_one(browser, films, model, route):
    with visited(browser, films, before=LATE_REPLIES) as page:
        page.fill("#text", f"bad late {route}")
        until(lambda: page.evaluate("late.length"))
        page.fill("#text", "good")
        settled(page)
        page.evaluate("new Promise((resolve) => { late.pop()(); realTimeout(resolve, 50); })")
        assert_shows(page, whyword.explain(model, "good"))


# Holds back each request for the default method, which has no name, until the test lets it go.
HELD_TESTS = """
const realFetch = fetch;
window.fetch = async (path, options) => {
  const isTested = path === "page/explain" && /dull/.test(options.body) && !/method/.test(options.body);
  if (isTested) await new Promise((resolve) => (window.goOn = resolve));
  return realFetch(path, options);
};
"""


def test_highlights_come_first_and_the_tested_effects_follow(browser, tiny):
    draft, tested = (whyword.explain(tiny, "Never dull.", method=each) for each in ("gates:passes=2", None))
    with served(tiny) as client, visited(browser, client, before=HELD_TESTS) as page:
        page.fill("#text", tested.text)
        until(lambda: page.evaluate("!!window.goOn"))
        assert scores_on(page) == [number(unit.score) for unit in draft.units]
        assert page.inner_text("#coming").startswith("These are first estimates")
        assert (page.is_disabled("#pin"), page.is_disabled("#save-json")) == (True, True)
        choose(page, "dull")
        place = page.locator("#explanation .text").bounding_box()
        page.evaluate("goOn()")
        assert_shows(page, tested)
        assert page.locator("#explanation .text").bounding_box() == place
        assert page.inner_text("#word-score") == f"Score: {number(tested.units[1].score)}"
        page.click("#drop")
        settled(page, "Never.")


# Keeps the typing from ever pausing, and notes the texts whose explanation is asked for.
NO_PAUSE = """
const shortTimeout = setTimeout, realFetch = fetch;
window.explained = [];
window.setTimeout = (action, milliseconds) => milliseconds === 250 || shortTimeout(action, milliseconds);
window.fetch = (path, options) => {
  if (path === "page/explain") explained.push(JSON.parse(options.body).text);
  return realFetch(path, options);
};
"""


def test_the_model_is_left_free_inside_a_word(browser, tiny):
    with served(tiny) as client, visited(browser, client, before=NO_PAUSE) as page:
        page.fill("#text", "")
        for key in "Bad.":
            page.keyboard.type(key)
            page.wait_for_selector("#prediction[aria-busy=false]")
        expect(page.locator("#explanation .text")).to_have_text("Bad.")
        assert page.evaluate("explained") == [FIRST, FIRST, "Bad."]


def test_a_new_key_stops_the_work_on_the_old_text(browser):
    function = Held()
    with served(whyword.load(function, classes=["bad", "good"])) as client, visited(browser, client) as page:
        submitted, submit = [], client.worker.submit
        client.worker.submit = lambda *job: submitted.append(submit(*job)) or submitted[-1]
        page.fill("#text", "hold")
        assert function.entered.wait(PATIENCE)
        page.fill("#text", "good")
        until(submitted[0].cancelled)
        function.release.set()
        settled(page)


def test_labels_stay_text(browser):
    labels = ["</script><img src=x>", '"><b>']
    with served(whyword.load(by_words, classes=labels)) as client, visited(browser, client) as page:
        page.select_option("#target", labels[0])
        settled(page)
        assert page.locator("#prediction .label").all_inner_texts() == labels
        assert labels[0] in page.inner_text("#explanation h2")
        assert json.loads(page.text_content("#settings"))["model"]["labels"] == labels
