"""A served model's answers, on servers whose model copies from its prompt."""

import itertools
import json
import math
import re

import pytest
from fake_server import ANSWER, DOCUMENTS, QUESTION, copying, librarian, split
from refusals import refusal

import whyword

SOURCE = "The library opened in 1911."
SERVERS = {
    "prompt_logprobs": ("chat", "logprobs", "prompt_logprobs"),
    "echo": ("chat", "logprobs", "echo", "apply-template"),
    "echo and text": ("chat", "echo"),
    "text": ("chat",),
}
TOOLS = [{"type": "function", "function": {"name": "cancel", "parameters": {"type": "object", "x": [1, 2]}}}]


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "1", "type": "function", "function": function}],
    }


MESSAGES = [
    {"role": "system", "content": "Help the traveller. Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Please cancel my flight."}], "name": "guest"},
    call("find", day="Monday", seats=2),
    {"role": "tool", "tool_call_id": "1", "content": '{"seat": "12A", "flight": "HAT136", "meal": "fish"}'},
    call("cancel", flight="HAT136"),
]


def agent(prompt):
    flight = re.search(r"HAT\d+", prompt)
    return call("cancel", flight=flight[0] if flight else "unknown") if "cancel" in prompt else "Hello."


def sources(explanation):
    return [[explanation.units[at].text for at in each.sources] for each in explanation.sentences]


@pytest.mark.parametrize("reads", SERVERS)
@pytest.mark.parametrize("answer", [None, ANSWER])
def test_a_copied_sentence_has_its_source_and_a_made_up_one_has_none(serve, reads, answer):
    model = whyword.load((fake := serve(*SERVERS[reads])).url)
    fake.requests.clear()
    found = whyword.explain(model, DOCUMENTS, text_pair=QUESTION, answer=answer)
    assert found.answer == ANSWER
    assert [each.verdict for each in found.sentences] == ["sourced", "unsourced"]
    assert sources(found) == [[SOURCE], []]
    assert found.sentences[0].support > found.sentences[1].support
    assert found.extra["served"] == {"model": "toy", "reads": reads, "noise": 0}
    assert (found.score is None) == ("text" in reads)
    assert found.cost.forward == len(fake.calls)
    assert whyword.Explanation.from_dict(json.loads(json.dumps(found.to_dict()))).sentences == found.sentences


@pytest.mark.parametrize("reads", ["prompt_logprobs", "echo"])
def test_scores_are_the_servers_own_for_retyped_prompts(serve, reads):
    def by_hand(context):
        tokens, prompt = split(ANSWER), f'""<system>Be brief.\n<user>{context} / {QUESTION}\n<assistant>'
        return sum(copying(prompt + "".join(tokens[:at]), token) for at, token in enumerate(tokens))

    model = whyword.load(serve(*SERVERS[reads]).url, prompt="{text} / {text_pair}", system="Be brief.")
    found = whyword.explain(model, "It was 1911", text_pair=QUESTION, answer=ANSWER, method="occlusion")
    assert found.score == pytest.approx(by_hand("It was 1911"))
    expected = [found.score - by_hand(each) for each in ("was 1911", "It 1911", "It was")]
    assert [unit.score for unit in found.units[:3]] == pytest.approx(expected)


def test_a_server_without_chat_continues_a_plain_prompt(serve):
    model = whyword.load((fake := serve("echo")).url)
    found = whyword.explain(model, "It was 1911", answer="1911", method="occlusion")
    assert found.score == pytest.approx(copying("It was 1911", " 1911"))
    assert fake.calls[-1]["prompt"].endswith(" 1911")
    assert "takes no messages" in refusal(whyword.explain, model, MESSAGES)


@pytest.mark.parametrize("listing", [["logprobs"], []])
def test_log_probabilities_that_are_off_by_one_are_not_used(serve, listing):
    model = whyword.load(serve("chat", "echo", "shifted", "apply-template", *listing).url)
    found = whyword.explain(model, DOCUMENTS, text_pair=QUESTION)
    assert found.extra["served"]["reads"] == "text"
    assert any("do not fit their tokens" in each for each in found.warnings)


@pytest.mark.parametrize("reads", ["prompt_logprobs", "text"])
def test_every_copy_of_a_source_is_found(serve, reads):
    model = whyword.load(serve(*SERVERS[reads]).url)
    found = whyword.explain(model, [*DOCUMENTS, SOURCE, f"Rain fell. {SOURCE}"], text_pair=QUESTION)
    assert sources(found)[0] == [SOURCE] * 3


@pytest.mark.parametrize("reads", ["prompt_logprobs", "text"])
def test_the_served_model_has_the_last_word_over_its_stand_in(serve, stand_in, reads):
    model = whyword.load((fake := serve(*SERVERS[reads])).url, stand_in=stand_in)
    fake.requests.clear()
    found = whyword.explain(model, DOCUMENTS, text_pair=QUESTION)
    own = whyword.explain(stand_in, DOCUMENTS, text_pair=QUESTION, answer=ANSWER)
    assert (found.stand_in, found.model, found.method) == (stand_in.name, fake.url, own.method)
    assert found.sentences[0].scores == pytest.approx(own.sentences[0].scores)
    assert sources(found) == [[SOURCE], []]
    assert len(fake.calls) == found.cost.forward <= 20
    assert not found.warnings


def test_a_stand_in_gives_a_text_its_verdicts_too(serve, stand_in):
    model = whyword.load(serve("chat").url, stand_in=stand_in)
    found = whyword.explain(model, DOCUMENTS[1], text_pair=QUESTION)
    assert "1911" in sources(found)[0]
    assert "another value for system" in refusal(whyword.load, model.name, stand_in=stand_in, system="Hi.")


def test_a_sentence_that_the_model_does_not_repeat_has_no_verdict(serve):
    model = whyword.load(serve("chat").url)
    found = whyword.explain(model, DOCUMENTS, text_pair=QUESTION, answer="Its roof was replaced.")
    assert [(each.verdict, each.sources, each.support) for each in found.sentences] == [(None, (), None)]
    assert any("no verdict" in each for each in found.warnings)


def test_a_change_that_equal_calls_show_too_is_no_effect(serve):
    """The model ignores its prompt, and leaves words out of two answers in three."""
    answers = itertools.cycle(["Ships waited outside the harbour.", "Ships waited.", "Ships waited outside."])
    fake = serve("chat")
    model = whyword.load(fake.url)

    def drifting(body):
        return 200, {"choices": [{"message": {"content": next(answers)}}]}

    fake.trouble = drifting
    found = whyword.explain(model, DOCUMENTS[:1], answer="Ships waited outside the harbour.", method="random")
    assert found.extra["served"]["noise"] == 0.5
    assert found.sentences[0].verdict == "unsourced"


def test_an_answer_that_any_edit_changes_has_no_verdict(serve):
    def brittle(prompt):
        return librarian(prompt) if all(each in prompt for each in DOCUMENTS) else "Hello."

    found = whyword.explain(whyword.load(serve("chat", model=brittle).url), DOCUMENTS, text_pair=QUESTION)
    assert [each.verdict for each in found.sentences] == [None, "unsourced"]


@pytest.mark.parametrize("reads", ["prompt_logprobs", "text"])
def test_an_argument_is_traced_to_the_field_of_a_tool_result(serve, reads):
    model = whyword.load((fake := serve(*SERVERS[reads], model=agent)).url)
    fake.requests.clear()
    found = whyword.explain(model, MESSAGES, tools=TOOLS)
    assert [each.argument for each in found.sentences] == ["flight"]
    assert '"flight": "HAT136",' in sources(found)[0]
    assert (fake.calls[0]["messages"][:4], fake.calls[0]["tools"]) == (MESSAGES[:4], TOOLS)
    for body in fake.calls:  # no deletion breaks a definition or a call
        assert body.get("tools", TOOLS) == TOOLS
        assert body["messages"][2]["tool_calls"][0]["function"]["arguments"] in (
            "{}",
            '{"day": "Monday", "seats": 2}',
        )


@pytest.mark.parametrize("reads", SERVERS)
@pytest.mark.parametrize("most", [2, 9, 24])
def test_max_calls_bounds_the_calls(serve, reads, most):
    model = whyword.load((fake := serve(*SERVERS[reads])).url, max_calls=most)
    fake.requests.clear()
    (found,) = whyword.explain_many(model, [whyword.Example(DOCUMENTS, text_pair=QUESTION)])
    assert len(fake.calls) <= most
    if found.error:
        assert most < 24
        assert "max_calls" in found.error
    elif any(each.verdict is None for each in found.sentences):
        assert any("max_calls ran out" in each for each in found.warnings)


def test_a_focus_and_a_short_limit(serve):
    model = whyword.load(serve(*SERVERS["echo"]).url, max_new_tokens=4)
    found = whyword.explain(model, DOCUMENTS, text_pair=QUESTION, focus="1911")
    assert (found.answer, found.target, sources(found)) == ("It opened in 1911", "1911", [[SOURCE]])
    assert any("stopped after 4 tokens" in each for each in found.warnings)
    expected = sum(copying("opened in 1911", token) for token in split("It opened in 1911"))
    assert whyword.predict(model, [SOURCE]) == [{"It opened in 1911": pytest.approx(math.exp(expected))}]
