"""Addresses, keys, retries, outages and the commands."""

import json
import logging
import socket
import threading
import traceback

import pytest
from fake_server import DOCUMENTS, QUESTION
from refusals import refusal

import whyword
from whyword.runs.checkpoint import Checkpoint

KEY = "sk-test-0123456789/abcdef"
CLASSES = ["--class", "bad", "--class", "good"]


def critic(prompt):
    return "good" if "fine" in prompt else "bad"


def failing(status, message="Broken"):
    return status, {"error": {"message": message}}


def test_only_the_named_variable_reaches_the_server(serve, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: ambient\nAuthorization: Bearer ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", (other := serve("chat")).url)
    monkeypatch.setenv("HTTP_PROXY", other.url.removesuffix("/v1"))
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    for variable, header in [(None, None), ("MY_KEY", f"Bearer {KEY}")]:
        whyword.load((fake := serve("chat")).url, api_key_env=variable)
        assert {headers.get("Authorization") for _, headers, _ in fake.requests} == {header}
        assert "ambient" not in str(fake.requests)
    assert not other.requests


@pytest.mark.parametrize("status", [200, 400, 401, 500, 503])
def test_a_key_that_the_server_echoes_goes_nowhere(serve, monkeypatch, caplog, status):
    monkeypatch.setenv("MY_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    fake = serve("chat", model=lambda prompt: f"Your key is {KEY}.", models=[KEY])
    model = whyword.load(fake.url, api_key_env="MY_KEY", max_new_tokens=30)
    fake.trouble = lambda body: None if status == 200 else failing(status, f"{'x' * 290} {KEY} is wrong")
    try:
        shown = json.dumps(whyword.explain(model, ["Hello."]).to_dict())
    except whyword.InputError as error:
        shown = "".join(traceback.format_exception(error)) + repr(error.__context__)
    assert ("[key]" in shown) == (status != 401)
    assert KEY[:8] not in shown + caplog.text + repr(model) + repr(model.server)


@pytest.mark.parametrize(
    "form", ["http://me:{key}@{host}/v1", "http://{host}/v1?key={key}", "http://{host}/{key}/v1"]
)
def test_a_key_in_the_address_is_refused_without_being_shown(serve, monkeypatch, run, tmp_path, form):
    monkeypatch.setenv("MY_KEY", KEY)
    url = form.format(key=KEY, host=(fake := serve("chat")).url.split("/")[2])
    (data := tmp_path / "rows.csv").write_text("text,label\nfine,good\npoor,bad\n")
    flags = ["--model", url, "--api-key-env", "MY_KEY", "--output", tmp_path / "out.html"]
    for command in (["explain", "--input", data], ["audit", "--data", data, *CLASSES]):
        status, out, err = run(*command, *flags)
        assert (status, "Remove that" in err) == (2, True)
        assert KEY not in out + err + "".join(file.read_text() for file in tmp_path.iterdir())
    assert not fake.requests
    assert KEY not in refusal(whyword.load, fake.url, api_key_env=KEY)


def test_a_second_model_on_another_server_gets_no_key():
    first = Checkpoint(
        "http://127.0.0.1:1/v1", keywords=(("api_key_env", "K"), ("served_model", "a"), ("system", "s"))
    )
    assert dict(first.beside("http://127.0.0.1:1/v1#b").keywords) == {"api_key_env": "K", "system": "s"}
    assert dict(first.beside("http://127.0.0.1:2/v1").keywords) == {"system": "s"}
    assert dict(first.beside("folder").keywords) == {"system": "s"}


def test_a_redirect_is_not_followed(serve):
    fake = serve("chat", trouble=lambda body: failing(307))
    assert "redirects" in refusal(whyword.load, fake.url)
    assert not any("elsewhere" in path for path, _, _ in fake.requests)


def test_keywords_that_do_not_fit_are_refused_before_any_call(serve, tiny):
    fake = serve("chat", models=["small", "large"])
    others = {"tokenizer": "x", "task": "text-generation", "problem_type": "regression", "dtype": "auto"}
    others |= {"revision": "x", "subfolder": "x", "device": "cpu", "fast": False, "token_budget": 9}
    for name, value in others.items():
        assert f"no use for {name}" in refusal(whyword.load, fake.url, **{name: value})
    assert "{text} once" in refusal(whyword.load, fake.url, prompt="Hello")
    assert "one endpoint" in refusal(whyword.load, f"{fake.url}/chat/completions")
    assert "goes with a server's address" in refusal(whyword.load, "folder", stand_in="other")
    assert not fake.requests
    assert "served_model: small, large" in refusal(whyword.load, fake.url)
    assert "local language model" in refusal(whyword.load, fake.url, served_model="small", stand_in=tiny)
    model = whyword.load(f"{fake.url}#large")
    assert fake.calls[-1]["model"] == "large"
    for keywords in ({"unit": "token"}, {"long": "truncate"}, {"method": "gradient"}):
        assert refusal(whyword.explain, model, "Hello", **keywords)


def test_nothing_listening_is_told():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "Cannot reach" in refusal(whyword.load, f"http://127.0.0.1:{closed.getsockname()[1]}/v1")


def test_a_server_that_takes_neither_max_tokens_nor_a_temperature(serve):
    fake = serve("chat", trouble=lambda body: body.keys() & {"max_tokens", "temperature"} and failing(400))
    found = whyword.explain(whyword.load(fake.url), DOCUMENTS, text_pair=QUESTION)
    assert found.sentences[0].verdict == "sourced"
    assert any("temperature" in each for each in found.warnings)


def test_calls_overlap_are_retried_and_are_made_once(serve):
    model = whyword.load((fake := serve("chat", model=critic)).url, classes=["bad", "good"])
    together, statuses, lock = threading.Barrier(4, timeout=20), [429, 500, 502, 503], threading.Lock()

    def trouble(body):
        with lock:
            status = statuses and statuses.pop()
        return status and together.wait() >= 0 and failing(status)

    fake.trouble, before = trouble, len(fake.calls)
    found = whyword.predict(model, ["fine", "a", "b", "c"] * 3)
    assert [each["good"] > 0.5 for each in found] == [True, False, False, False] * 3
    assert len(fake.calls) - before == 4 + 4


@pytest.mark.parametrize("status", [400, 500])
def test_one_text_that_fails_costs_no_other(serve, status):
    fake = serve(
        "chat", model=critic, trouble=lambda body: "poison" in str(body) and failing(status, "Too long")
    )
    found = whyword.explain_many(whyword.load(fake.url, classes=["bad", "good"]), ["fine", "poison", "poor"])
    assert [each.error and "Too long" in each.error for each in found] == [None, True, None]


@pytest.mark.parametrize("status", [500, 503])
def test_an_outage_stops_a_run_which_then_resumes(serve, run, tmp_path, status):
    fake = serve("chat", model=critic)
    (data := tmp_path / "rows.txt").write_text("".join(f"{'long' * 30}{n} fine\n" for n in range(8)))
    command = [
        "explain",
        "--input",
        data,
        "--model",
        fake.url,
        *CLASSES,
        "--output",
        out := tmp_path / "out.jsonl",
    ]
    down = []
    fake.trouble = lambda body: (down or ("long6" in str(body) and not down.append(1))) and failing(status)
    assert run(*command)[0] == 2
    kept = out.read_text()
    assert 0 < kept.count("\n") <= 6
    fake.trouble, fake.requests = lambda body: None, []
    assert run(*command)[0] == 0
    assert out.read_text().startswith(kept)
    assert [each.target for each in whyword.read(out)] == ["good"] * 8
    assert "long0" not in str(fake.calls)


def test_the_commands_work(serve, run, tmp_path):
    flags = ["--model", serve("chat", model=critic).url, *CLASSES]
    rows = [
        f"{word} film {n},{label}" for n in range(6) for word, label in [("fine", "good"), ("poor", "bad")]
    ]
    (data := tmp_path / "rows.csv").write_text("\n".join(["text,label", *rows]))
    status, out, err = run("explain", "a fine film", *flags)
    assert (status, "good" in out, "Note: The served model 'toy' is asked for text." in err) == (
        0,
        True,
        True,
    )
    assert "a [-fine-] film" in run("flip", "a fine film", *flags)[1]
    assert run("audit", "--data", data, *flags, "--output", tmp_path / "audit.json")[0] == 0
    assert run("compare", "--data", data, "--limit", 3, *flags, "--output", tmp_path / "compare.json")[0] == 0
    assert whyword.read(tmp_path / "compare.json").examples == 3


def test_an_answer_that_ends_inside_a_character_is_asked_for_one_token_shorter(serve):
    def cut(body):
        return body.get("max_tokens") == 5 and failing(500, "Failed to parse input at pos 9: It opened")

    model = whyword.load((fake := serve("chat", trouble=cut)).url, max_new_tokens=5)
    fake.requests.clear()
    assert list(whyword.predict(model, [DOCUMENTS[1]])[0]) == ["It opened in 1911"]
    assert [body["max_tokens"] for body in fake.calls[:2]] == [5, 4]
