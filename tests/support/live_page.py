"""Visits the live page in Chromium, and checks what it shows."""

from contextlib import contextmanager

from live_server import PATIENCE, until
from playwright.sync_api import expect

from whyword.render.formatting import number

DESKTOP, PHONE = 1200, 390
FIRST = "The plot is thin, but the acting is superb."
WORDS = "#explanation .text .unit"
# The page waits for a pause in the typing, before it stores its state, and between its looks for the server.
_SHORT_PAUSES = """
window.realTimeout = setTimeout;
window.setTimeout = (action, milliseconds = 0) => realTimeout(action, milliseconds / 10);
"""
_IS_SETTLED = "!!document.querySelector('#explanation[aria-busy=false] ~ #coming:empty')"
expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def visited(browser, client, width=DESKTOP, before=""):
    """The page with its first results. Fails on an error, an outside request or sideways scrolling."""
    context = browser.new_context(viewport={"width": width, "height": 900}, has_touch=width == PHONE)
    problems = []
    context.on("console", lambda entry: "Failed to load" not in entry.text and problems.append(entry.text))
    context.on("weberror", lambda error: problems.append(str(error.error)))
    context.on("request", lambda each: client.url not in each.url and problems.append(each.url))
    context.set_default_timeout(PATIENCE * 1000)
    context.add_init_script(_SHORT_PAUSES + before)
    try:
        yield new_tab(context, client)
        assert all(page.evaluate("document.documentElement.scrollWidth") <= width for page in context.pages)
    finally:
        context.close()
        assert not problems, problems


def new_tab(context, client):
    page = context.new_page()
    page.goto(client.url)
    settled(page)
    return page


def settled(page, text=None):
    """Waits until the page has all the results for its text."""
    if text is not None:
        expect(page.locator("#text")).to_have_value(text)
    # `expect` would look less and less often, and so notice the end late.
    until(lambda: page.evaluate(_IS_SETTLED))


def scores_on(page):
    return page.locator(WORDS).evaluate_all("(words) => words.map((word) => word.dataset.score)")


def assert_shows(page, explanation):
    """Asserts that the page has the text and the scores, and the probabilities of any labels."""
    settled(page, explanation.text)
    assert scores_on(page) == [number(unit.score) for unit in explanation.units]
    values = [f"{value:.4f}" for value in explanation.probabilities.values() if explanation.answer is None]
    assert page.locator("#prediction .value").all_inner_texts() == values


def choose(page, word):
    own = page.locator(WORDS).get_by_text(word, exact=True).first
    own.tap() if page.viewport_size["width"] == PHONE else own.click()
    box = page.locator("#word-menu").bounding_box()
    assert 0 <= box["x"] <= page.viewport_size["width"] - box["width"]


def fill(page, **fields):
    for name, value in fields.items():
        page.fill(f"#{name}", value)
    settled(page)


def focused(page):
    """Returns the id of the focused element, or else its text."""
    return page.evaluate(
        "((node) => (node.matches('.unit') ? '' : node.id) || node.textContent)(document.activeElement)"
    )


def saved(page, kind, folder):
    with page.expect_download() as download:
        page.click(f"#save-{kind}")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path
