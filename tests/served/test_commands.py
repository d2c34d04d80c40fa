"""`compare` and the live page on a served model's answers."""

import json

import pytest
from fake_server import ANSWER, DOCUMENTS, QUESTION
from live_server import served

import whyword

EXAMPLES = [whyword.Example([*DOCUMENTS[1:], f"Day {n}."], text_pair=QUESTION) for n in range(3)]


@pytest.mark.parametrize("offers", [["chat"], ["chat", "prompt_logprobs"]])
def test_compare_judges_a_stand_ins_methods_by_the_served_model(serve, stand_in, offers):
    model = whyword.load((fake := serve(*offers)).url, stand_in=stand_in)
    fake.requests.clear()
    found = whyword.compare(model, EXAMPLES, methods=["gradient"])
    assert (found.examples, found.model) == (3, fake.url)
    assert len(fake.calls) > 2 * len(EXAMPLES)
    assert any("cannot score" in each for each in found.warnings) == (offers == ["chat"])


def test_compare_keeps_no_failure_from_an_outage(serve, run, tmp_path):
    fake = serve("chat", "prompt_logprobs")
    rows = [{"documents": list(each.texts[:-1]), "question": QUESTION} for each in EXAMPLES]
    (data := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = "compare", "--data", data, "--model", fake.url, "--method", "occlusion"
    fake.trouble = lambda body: len(fake.calls) > 20 and (503, {})
    status, _, err = run(*command, "--output", out := tmp_path / "out.json")
    assert (status, "status 503" in err) == (2, True)
    fake.trouble = lambda body: None
    assert run(*command, "--output", out)[0] == 0
    assert whyword.read(out).examples == 3


@pytest.mark.parametrize("has_stand_in", [False, True])
def test_the_live_page_predicts_explains_and_flips(serve, stand_in, has_stand_in):
    model = whyword.load(serve("chat").url, stand_in=stand_in if has_stand_in else None)
    body = {"text": "It was 1911.", "text_pair": QUESTION}
    with served(model) as ask:
        assert ("gradient" in ask("/api/model")["methods"]) == has_stand_in
        assert ask("/api/predict", body)["answer"] == ANSWER
        assert ask("/api/explain", body | {"by_sentence": True})["sentences"][0]["sources"] == [2]
        assert ask("/api/flip", body)["flips"][0]["label"] == "I cannot say."


def test_an_interruption_ends_the_wait_for_calls(serve):
    class Stop(BaseException):
        pass

    def check():
        if len(fake.calls) > 12:
            raise Stop

    model = whyword.load((fake := serve("chat")).url)
    with model.interruptible(check), pytest.raises(Stop):
        whyword.explain(model, "It was 1911. " + " ".join(f"w{n}" for n in range(400)), text_pair=QUESTION)
    assert len(fake.calls) < 200
