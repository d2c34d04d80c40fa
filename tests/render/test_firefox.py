"""Each kind of page works in Firefox too. The pages rely on recent CSS and regular expressions."""

from dataclasses import replace

import log_world
import pytest
from cited_records import agent, rag
from fake_server import serving
from firefox import firefox, page_errors
from live_server import by_words, served, until
from page_samples import EVERY_PAGE, LISTS, batch_page, page_of, reviews, single_page
from zoo import FIXTURES

import whyword
from whyword.render.pictures import content

CSS = "css selector"
TEXTS = ["A superb film, I don\u2019t mind", "A dull film", "So superb, so dull"]


def stored(kind, name):
    return content(kind, whyword.read(FIXTURES / "format-1" / name), ".html").decode()


def audited(data, title, system=None):
    with serving("chat", model=log_world.reader) as fake:
        page = page_of(whyword.audit(whyword.load(fake.url, system=system), data))
    assert title in page
    return page


def log_page(_):
    rows = log_world.log(6, odd={0: 1})
    examples = [whyword.Example(r["documents"], text_pair=r["question"], answer=r["answer"]) for r in rows]
    return audited(examples, "What these answers rest on")


PAGES = EVERY_PAGE | {
    "flips": lambda _: stored("flips", "flips.json"),
    "influence": lambda _: stored("influence", "influence.jsonl"),
    "log": log_page,
    "prompt": lambda _: audited(TEXTS, "audit of the prompt", "Be brief. Be kind."),
}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("firefox") / "console.log"


@pytest.fixture(scope="module")
def running(log):
    with firefox(log) as driver:
        yield driver


@pytest.fixture
def driver(running, log):
    earlier = page_errors(log)
    yield running
    assert running.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    assert page_errors(log) == earlier


def show(driver, html, folder):
    (path := folder / "page.html").write_text(html, encoding="utf-8")
    driver.get(path.as_uri())


def texts(driver, selector):
    return [each.text for each in driver.find_elements(CSS, selector)]


def test_a_scripts_error_is_noticed(running, log, tmp_path):
    show(running, "<script>new RegExp('(')</script>", tmp_path)
    until(lambda: page_errors(log))
    assert "SyntaxError" in page_errors(log)[-1]


@pytest.mark.parametrize("kind", PAGES)
def test_a_page_runs_its_script_and_has_its_colours(driver, tmp_path, kind):
    show(driver, PAGES[kind](reviews(TEXTS)), tmp_path)
    assert driver.find_element(CSS, "#tip").get_attribute("role") == "tooltip"
    assert driver.find_element(CSS, "h1").value_of_css_property("color") == "rgb(20, 23, 28)"
    if kind in LISTS:
        driver.find_element(CSS, "#search").send_keys("don't")
        assert (texts(driver, "#list .id"), "".join(texts(driver, "#list .found"))) == (["r0"], "don\u2019t")


@pytest.mark.parametrize("page", [single_page, batch_page])
def test_a_chosen_argument_shows_its_source_also_after_a_reload(driver, tmp_path, page):
    show(driver, page([replace(agent(), id=1), replace(rag(), id=2)]), tmp_path)
    driver.find_element(CSS, ".sentence").click()
    for _ in range(2):
        assert texts(driver, "[open] .source") == ['"free": "L7",']
        transcript, reply = (driver.find_element(CSS, name).rect for name in (".transcript", ".reply"))
        assert transcript["x"] + transcript["width"] < reply["x"]
        driver.refresh()


def test_the_live_page_explains_what_is_typed(driver):
    with served(whyword.load(by_words, classes=["bad", "good"])) as client:
        driver.get(client.url)
        driver.find_element(CSS, "#explanation .unit")
        driver.find_element(CSS, "#text").send_keys(" Dull")
        until(lambda: "Dull" in driver.find_element(CSS, "#explanation").text)
        driver.get("about:blank")
