"""The live page of a language model: the sources of its sentences, documents and conversations."""

import json
from dataclasses import replace

import fake_server
import pytest
import task_zoo
from cited_records import COSTS, DOCUMENTS, MADE_UP, MESSAGES, OPENS, TOOLS, cited
from live_page import PHONE, choose, fill, focused, saved, settled, visited
from live_server import served
from playwright.sync_api import expect
from task_zoo import QUESTION, TEXT

import whyword
from whyword.web.model import LiveModel

SENTENCES, CHOSEN = "#explanation .sentence", "#explanation .sentence[aria-pressed=true]"
SOURCES = "#explanation .unit.source"


@pytest.fixture(scope="module")
def writer():
    parts = task_zoo.build("llama", "ForCausalLM", chat=True, max_position_embeddings=1024)
    parts[1].model_max_length = 1024
    return whyword.load(*parts, max_new_tokens=4)


@pytest.fixture(scope="module")
def client(writer, tmp_path_factory):
    lines = [{"id": "lanes", "messages": MESSAGES, "tools": TOOLS}, {"id": "short", "messages": MESSAGES[:2]}]
    (path := tmp_path_factory.mktemp("log") / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with served(writer, path) as client:
        yield client


def assert_saves(page, expected, folder):
    """Asserts that the page's record is the library's, but for the time that it took."""
    settled(page)
    (found,) = whyword.read(saved(page, "json", folder))
    assert (found.segments, found.answer, found.units) == (expected.segments, expected.answer, expected.units)
    assert found.sentences == expected.sentences != []


def paste(page, value):
    page.click("#paste")
    page.fill("#pasted", value if isinstance(value, str) else json.dumps(value, indent=1))
    page.click("#open-pasted")


def test_a_sentence_shows_its_sources_through_edits_and_a_reload(browser, client, monkeypatch):
    """A random model rests on nothing, so here a sentence's sources are those with its last word."""

    def with_known_sources(_model, body):
        example = body.example()
        units = [unit for text in example.texts for unit in text.replace(". ", ".\n").splitlines()]
        sources = {each: [u for u in units if u.endswith(each.split()[-1])] for each in (OPENS, COSTS)}
        return cited(example, sources)

    with visited(browser, client) as page:
        monkeypatch.setattr(LiveModel, "explain", with_known_sources)
        paste(
            page,
            {
                "user_input": "When?",
                "retrieved_contexts": DOCUMENTS,
                "response": f"{OPENS} {COSTS} {MADE_UP}",
            },
        )
        expect(page.locator(SENTENCES)).to_have_count(3)
        page.click("#pin")
        page.locator("#prediction .to-sentence").nth(1).click()
        prices = ["A day ticket costs four pounds.", "A day ticket is four pounds."]
        expect(page.locator(SOURCES)).to_have_text(prices)
        choose(page, prices[0])
        page.keyboard.type("Lockers cost two pounds.\n")
        expect(page.locator(SOURCES)).to_have_text(["Lockers cost two pounds.", prices[1]])
        page.reload()
        expect(page.locator(CHOSEN)).to_contain_text(COSTS)
        page.locator(SENTENCES).first.press("Enter")
        expect(page.locator(SOURCES)).to_have_text(["The pool opens at six."])


def test_an_edited_source_gives_the_new_answer_and_no_error(browser, client, writer, tmp_path):
    old, new = (
        whyword.explain(writer, each, text_pair=QUESTION, by_sentence=True) for each in (TEXT, "not bad")
    )
    assert old.answer.strip() not in new.answer
    with visited(browser, client, PHONE) as page:
        fill(page, text=TEXT, text_pair=QUESTION)
        page.locator(SENTENCES).first.tap()
        fill(page, focus=old.answer.strip(), text=new.text)
        assert_saves(page, new, tmp_path)
        assert (page.locator(CHOSEN).count(), page.locator(".error:visible").count()) == (1, 0)
        assert page.inner_text("#prediction .warning").endswith("so all of it is explained.")


def test_a_logged_conversation_is_opened_and_edited(browser, client, writer, tmp_path):
    with visited(browser, client) as page:
        page.fill("#search", "depth")
        expect(page.locator(".table-row")).to_have_text(
            ['Which lanes are free?{"busy": "L2", "free": "L7", "depth": 2}lanes']
        )
        page.click(".table-row")
        assert_saves(page, whyword.explain(writer, MESSAGES, tools=TOOLS), tmp_path)
        page.locator(SENTENCES).filter(has_text="L7").click()
        page.click("#segments summary:has-text('message 4')")
        page.get_by_label("message 4: user").fill("Book it.")
        page.fill("#answer", page.input_value("#answer").replace("45", "30"))
        edited = json.loads(json.dumps(MESSAGES).replace("45", "30").replace("Book one for me", "Book it"))
        assert_saves(page, whyword.explain(writer, edited, tools=TOOLS), tmp_path)
        assert "L7" in page.inner_text(CHOSEN)
        page.click("#find-flips")
        expect(page.locator("#flips")).to_contain_text("not for documents or messages")
        page.click("#segments summary:has-text('message 2')")
        page.get_by_label("message 2: assistant").fill('{"name": "listLanes"')
        expect(page.locator("#prediction .warning")).to_contain_text("A tool call in message 2")
        page.get_by_label("message 2: assistant").fill('{"name": "listLanes", "arguments": {}}')
        page.get_by_text("Explain this message").press("Enter")
        assert focused(page) == "editor"
        assert_saves(page, whyword.explain(writer, MESSAGES, tools=TOOLS, turn=2), tmp_path)


def test_documents_are_added_removed_and_pasted(browser, client, writer, tmp_path):
    with visited(browser, client, PHONE) as page:
        fill(page, text=TEXT, text_pair=QUESTION, answer="not bad")
        page.click("#add-segment")
        page.keyboard.type("it is dull")
        asked = {"text_pair": QUESTION, "answer": "not bad"}
        assert_saves(page, whyword.explain(writer, [TEXT, "it is dull"], **asked), tmp_path)
        page.get_by_text("Remove", exact=True).last.click()
        assert_saves(page, whyword.explain(writer, [TEXT], **asked), tmp_path)
        paste(page, '["a", ')
        expect(page.locator("#paste-problem")).to_contain_text("not one JSON value")
        page.keyboard.press("Escape")
        paste(page, ["good", "bad"])
        expect(page.locator("#pasting")).to_be_hidden()
        assert_saves(page, whyword.explain(writer, ["good", "bad"]), tmp_path)
        page.click("#leave-list")
        settled(page, writer.traits.demo[0])


@pytest.mark.parametrize("offers", [{"chat"}, {"chat", "prompt_logprobs"}], ids=["only text", "scores"])
def test_a_served_model_gives_the_new_answer_for_an_edited_source(browser, offers):
    with (
        fake_server.serving(*offers) as fake,
        served(whyword.load(fake.url)) as client,
        visited(browser, client) as page,
    ):
        paste(page, {"retrieved_contexts": fake_server.DOCUMENTS, "user_input": fake_server.QUESTION})
        expect(page.locator("#pasting")).to_be_hidden()
        settled(page)
        page.click("#pin")
        assert page.inner_text(".change") == "+0.0000 from pinned"
        assert ("Log-probability" in page.inner_text("#prediction")) == ("prompt_logprobs" in offers)
        page.locator(SENTENCES).first.click()
        expect(page.locator(SOURCES)).to_have_text(["The library opened in 1911."])
        page.get_by_label("document 2").fill("It was built in 1850.")
        expect(page.locator(CHOSEN)).to_contain_text("It opened in 1850.")
        expect(page.locator(SOURCES)).to_have_text(["It was built in 1850."])


def test_a_stand_in_proposes_the_sources_as_it_does_in_the_library(writer):
    with (
        fake_server.serving("chat") as fake,
        served(model := whyword.load(fake.url, stand_in=writer)) as client,
    ):
        found = client("/api/explain", {"text": fake_server.DOCUMENTS, "text_pair": fake_server.QUESTION})
        expected = whyword.explain(model, fake_server.DOCUMENTS, text_pair=fake_server.QUESTION)
    assert whyword.Explanation.from_dict(found).sentences == expected.sentences != []


def test_the_routes_take_lists_as_the_library_does_and_as_a_row_has_them(client, writer):
    expected = whyword.explain(writer, MESSAGES, tools=TOOLS)
    row = client.finished_rows()["rows"][0]
    of_row = {key: row[key] for key in ("segments", "reply", "answer")}
    for body in ({"text": [*MESSAGES, MESSAGES[1]], "tools": TOOLS, "turn": 5}, of_row):
        found = whyword.Explanation.from_dict(client("/api/explain", body))
        assert replace(found, cost=expected.cost).to_dict() == json.loads(json.dumps(expected.to_dict()))


_IMAGE = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "a.png"}}]}
_SEGMENT = {"name": "a", "role": "user", "text": "a"}


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/api/predict", {"text": ["a", "b" * 50_001]}, 413, "50,001 characters"),
        ("/api/predict", {"text": "a", "turn": 1}, 422, "list of messages"),
        ("/api/predict", {"text": "a", "segments": [_SEGMENT]}, 422, "take the place of text"),
        ("/api/predict", {"segments": [_SEGMENT | {"rest": "[1]"}]}, 422, "as a row has them"),
        ("/api/flip", {"text": ["a", "b"]}, 422, "valid string"),
        ("/page/paste", {"content": "[]"}, 422, "No single list"),
        ("/page/paste", {"content": "7"}, 422, "No single list"),
        ("/page/paste", {"content": '{"a": 1}'}, 422, "No single list"),
        ("/page/paste", {"content": json.dumps([_IMAGE])}, 422, "image_url"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_unusable_list_is_refused_with_its_cause(client, path, body, status, cause):
    found, reply = client.call(path, body)
    assert (found, cause in reply["error"]) == (status, True), reply
