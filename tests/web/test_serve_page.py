"""The live page in Chromium, at the widths of a desktop and of a phone."""

import json
from contextlib import contextmanager

import pytest
import task_zoo
from browser import chromium
from live_server import PATIENCE, Held, by_words, served, until
from playwright.sync_api import expect

import whyword
from whyword.flips.fill import load_fill_model
from whyword.render.formatting import number

DESKTOP, PHONE = 1200, 390
FIRST = "The plot is thin, but the acting is superb."
WORDS = "#explanation .text .unit"
# The page waits for a pause in the typing, and between its looks for a stopped server.
SHORT_PAUSES = """
window.realTimeout = setTimeout;
window.setTimeout = (action, milliseconds) => realTimeout(action, milliseconds / 10);
"""
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def model():
    return whyword.load(by_words, classes=["bad", "good"])


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    rows = [
        f"r{n},A {'good' if n % 2 else 'dull'} film {n}.,{'good' if n % 2 or n == 20 else 'bad'}"
        for n in range(25)
    ]
    (path := tmp_path_factory.mktemp("rows") / "films.csv").write_text("\n".join(["id,text,label", *rows]))
    with served(whyword.load(by_words, classes=["bad", "good"]), path) as client:
        yield client


@contextmanager
def visited(browser, client, width=DESKTOP, before=""):
    """The page with its first results. Fails on an error, an outside request or sideways scrolling."""
    page, problems = browser.new_page(viewport={"width": width, "height": 900}, has_touch=width == PHONE), []
    page.on("console", lambda entry: "Failed to load" not in entry.text and problems.append(entry.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda each: client.url not in each.url and problems.append(each.url))
    page.add_init_script(SHORT_PAUSES + before)
    try:
        page.goto(client.url)
        settled(page)
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    finally:
        page.close()
    assert not problems


def settled(page, text=None):
    if text is not None:
        expect(page.locator("#text")).to_have_value(text)
    # `expect` would look less and less often, and so notice the end late.
    until(lambda: page.evaluate("document.getElementById('explanation').ariaBusy") == "false")


def assert_shows(page, explanation):
    """Asserts that the page has the text and the scores, and the probabilities of any labels."""
    settled(page, explanation.text)
    scores = page.locator(WORDS).evaluate_all("(words) => words.map((word) => word.dataset.score)")
    assert scores == [number(unit.score) for unit in explanation.units]
    values = [f"{value:.4f}" for value in explanation.probabilities.values() if explanation.answer is None]
    assert page.locator("#prediction .value").all_inner_texts() == values


def choose(page, word):
    own = page.locator(WORDS).get_by_text(word, exact=True).first
    own.tap() if page.viewport_size["width"] == PHONE else own.click()
    box = page.locator("#word-menu").bounding_box()
    assert 0 <= box["x"] <= page.viewport_size["width"] - box["width"]


def test_typing_dropping_replacing_and_undoing(browser, client, model):
    typed = "🙂 <b>dull</b> and good"
    with visited(browser, client) as page:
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


def test_the_keyboard_alone_edits_words(browser, client):
    with visited(browser, client) as page:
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


def test_pinning_flipping_and_saving(browser, client, model, tmp_path):
    before, flip = whyword.explain(model, FIRST), whyword.flip(model, FIRST)[0]
    after = whyword.explain(model, flip.text)
    with visited(browser, client, PHONE) as page:
        page.click("#pin")
        page.click("#find-flips")
        expect(page.locator(".flip del").first).to_have_text("superb")
        page.locator(".flip button").first.click()
        assert_shows(page, after)
        expect(page.locator("#flips-card")).to_be_hidden()
        assert page.inner_text("#pinned .text") == FIRST
        gain = after.probabilities["bad"] - before.probabilities["bad"]
        assert page.locator(".change").first.inner_text() == f"+{gain:.4f} from pinned"
        for kind in ("json", "html"):
            with page.expect_download() as download:
                page.click(f"#save-{kind}")
            download.value.save_as(tmp_path / download.value.suggested_filename)
        page.click("#restore")
        assert_shows(page, before)
        page.fill("#text", "a b c d e f g h i j")
        page.click("#find-flips")
        page.click("#look-further")
        expect(page.locator("#flips")).to_contain_text("of 400 calls")
        assert "--max-calls" not in page.inner_text("#flips")
    assert whyword.read(tmp_path / "explanation.json")[0].units == after.units
    saved = (tmp_path / "explanation.html").read_text()
    assert 0 < saved.index(number(after.units[3].score)) < saved.rindex(">superb<")


def test_rows_are_searched_filtered_and_opened(browser, client, model):
    with visited(browser, client, PHONE) as page:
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


def test_the_options_are_those_of_explain(browser, tiny):
    chosen = {"method": "occlusion", "unit": "token", "target": tiny.labels[0], "against": tiny.labels[1]}
    fill = load_fill_model(task_zoo.build("bert", "ForMaskedLM"))
    suggestion = fill.suggestions(FIRST, 4, 8)[1]
    expected = whyword.explain(
        tiny, FIRST.replace("plot", suggestion), text_pair="Not bad", interactions=5, **chosen
    )
    with served(tiny, fill_model=fill) as client, visited(browser, client, PHONE) as page:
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


@pytest.mark.parametrize(
    ("name", "width"), [("generation", PHONE), ("question answering", DESKTOP), ("similarity", PHONE)]
)
def test_a_task_has_the_fields_that_it_needs(browser, name, width):
    setup = task_zoo.setups()[name]
    expected = setup.explain()
    with served(setup.classifier) as client, visited(browser, client, width) as page:
        for field, value in {"text": task_zoo.TEXT, **setup.example}.items():
            page.fill(f"#{field}", value)
        assert_shows(page, expected)
        assert (page.is_visible("#find-flips"), page.is_visible("#target")) == (name != "similarity", False)
        page.locator(WORDS).first.press("End")
        page.keyboard.press("Delete")
        settled(page, task_zoo.TEXT.removesuffix(" all"))
        assert page.evaluate("document.activeElement.textContent") == "at"  # and not a word of the other text
        assert (expected.answer or "cosine") in page.inner_text("#prediction")
        assert not set(page.locator("#method option").all_inner_texts()) & set(setup.refused)


def test_no_answer_is_shown_as_an_answer(browser):
    from tests.tasks.test_owners_of_other_tasks import QUESTION, TEXT, finding_no_answer

    with served(whyword.load(*finding_no_answer())) as client, visited(browser, client) as page:
        page.fill("#text", TEXT)
        page.fill("#text_pair", QUESTION)
        settled(page, TEXT)
        shown = page.inner_text("#prediction")
        assert (shown.startswith("no answer"), "probability 0.99" in shown, "Keep" in shown) == (
            True,
            True,
            False,
        )


def test_a_tagger_s_word_is_chosen_and_followed_through_edits(browser):
    classifier = task_zoo.setups()["tagging"].classifier
    with served(classifier) as client, visited(browser, client) as page:
        page.fill("#text", "bad day at all good day")
        settled(page)
        page.locator(WORDS).last.click()
        page.click("#explain-tag")
        settled(page)
        choose(page, "at")
        page.click("#drop")
        assert_shows(page, expected := whyword.explain(classifier, "bad day all good day", focus=(17, 20)))
        flips = whyword.flip(classifier, expected.text, focus=(17, 20))
        page.click("#find-flips")
        page.locator(".flip button").first.click()
        end = len(flips[0].text)
        assert_shows(page, whyword.explain(classifier, flips[0].text, focus=(end - 3, end)))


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


@pytest.mark.parametrize("route", ["api/predict", "page/explain"])
def test_a_stale_reply_never_replaces_a_newer_one(browser, client, model, route):
    with visited(browser, client, before=LATE_REPLIES) as page:
        page.fill("#text", f"bad late {route}")
        until(lambda: page.evaluate("late.length"))
        page.fill("#text", "good")
        settled(page)
        page.evaluate("new Promise((resolve) => { late.pop()(); realTimeout(resolve, 50); })")
        assert_shows(page, whyword.explain(model, "good"))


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


def test_a_stopped_server_is_reported_and_the_page_goes_on_when_it_is_back(browser, model):
    expected, first = whyword.explain(model, "A dull film."), served(model)
    with visited(browser, client := first.__enter__(), PHONE) as page:
        first.__exit__(None, None, None)
        page.fill("#text", expected.text)
        expect(page.get_by_text("The server has stopped")).to_be_in_viewport()
        with served(model, port=client.port):
            assert_shows(page, expected)
            expect(page.locator("#stopped")).to_be_hidden()


def test_labels_stay_text(browser):
    labels = ["</script><img src=x>", '"><b>']
    with served(whyword.load(by_words, classes=labels)) as client, visited(browser, client) as page:
        page.select_option("#target", labels[0])
        settled(page)
        assert page.locator("#prediction .label").all_inner_texts() == labels
        assert labels[0] in page.inner_text("#explanation h2")
        assert json.loads(page.text_content("#settings"))["model"]["labels"] == labels
