"""Lists of documents and of messages: the prompt's very tokens, each segment's place in it, and refusals."""

import json
from functools import cache

import pytest
import zoo
from chat_templates import MESSAGES, RESULT, TEMPLATES, TOOLS, called, for_transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from refusals import refusal
from task_zoo import QUESTION, build, setups
from zoo import assert_close, scores

import whyword
from whyword.data.conversations import conversation_of

DOCUMENTS = ["the plot is thin", "", "it is not bad. the room was good."]


@cache
def chat_model(template, **options):
    model, tokens = build("gpt2", "ForCausalLM", max_position_embeddings=1024)
    tokens.chat_template, tokens.model_max_length = TEMPLATES.get(template, template), 1024
    return whyword.load(model, tokens, **options), tokens


def encoded(template, messages, unit=None, **keywords):
    example = whyword.Example(messages, **keywords)
    return example, chat_model(template)[0].task.encode(example, unit, None)


def text_of_each_unit(template, row):
    tokens, links = chat_model(template)[1], row.alignment
    return [tokens.decode(row.ids[links.token[links.unit == at]]).strip() for at in range(len(row.units))]


@pytest.mark.parametrize("template", ["json", "escaping"])
@pytest.mark.parametrize("turn", [2, 4, 6])
def test_a_conversation_has_the_very_tokens_of_its_template(template, turn):
    _, row = encoded(template, MESSAGES, tools=TOOLS, turn=turn)
    tokens, messages = chat_model(template)[1], for_transformers(MESSAGES)
    whole = tokens.apply_chat_template(messages[: turn + 1], tools=TOOLS)["input_ids"]
    prompt = tokens.apply_chat_template(messages[:turn], tools=TOOLS, add_generation_prompt=True)["input_ids"]
    assert row.ids[~row.answer].tolist() == prompt
    assert row.ids.tolist() + tokens("</s>\n", add_special_tokens=False)["input_ids"] == whole
    assert (row.warnings, row.alignment.seen.all()) == ((), True)


@pytest.mark.parametrize("template", TEMPLATES)
def test_each_unit_owns_the_tokens_of_its_own_text(template):
    example, row = encoded(template, MESSAGES, tools=TOOLS, turn=4)
    texts = [example.texts[segment][start:end] for segment, start, end in row.units]
    assert texts[:4] == ["Be brief.", "[user]", "the plot is thin.", "Be brief."]
    in_result = [at for at, unit in enumerate(row.units) if unit.segment == 3]
    assert [texts[at] for at in in_result] == [
        '{"room": "the café",',
        '"day": "not \\"bad\\"",',
        '"rooms": [7,',
        "8]}",
    ]
    read = text_of_each_unit(template, row)
    written = (lambda text: json.dumps(text)[1:-1]) if template == "escaping" else str
    assert read[:4] == texts[:4]
    for at in in_result:  # a token may join a field's last character to the template's first
        assert read[at].strip('"') == written(texts[at]).strip('"')
    assert [each.name for each in example.segments][3:] == ["message 3 (find)", "tool book"]


@pytest.mark.parametrize("template", TEMPLATES)
def test_each_argument_of_a_call_gets_a_verdict(template):
    model = chat_model(template)[0]
    found = whyword.explain(model, MESSAGES, tools=TOOLS, turn=4, method="random")
    values = {each.argument: found.answer[slice(*each.focus)] for each in found.sentences}
    assert values == {"room": "the café", "beds": "7", "days[0].day": "good"}
    one = whyword.explain(model, MESSAGES, tools=TOOLS, turn=4, focus="the café", method="random")
    (room,) = (each for each in found.sentences if each.argument == "room")
    assert [(s.argument, s.focus, s.score) for s in one.sentences] == [
        ("room", room.focus, pytest.approx(room.score))
    ]
    assert whyword.Explanation.from_dict(json.loads(json.dumps(found.to_dict()))).sentences == found.sentences


def test_what_a_template_has_no_place_for_is_written_as_text_with_a_note():
    _, row = encoded("bare", MESSAGES, tools=TOOLS, turn=4)
    assert chat_model("bare")[1].decode(row.ids) == (
        f"<s>[user]\nTools:\n{json.dumps(TOOLS[0])}\n\n Be brief. [user]\n\n\n"
        "the plot is thin. Be brief.</s>\n"
        f'[assistant]\n{{"name": "find", "arguments": {{"what": "room"}}}}</s>\n'
        f"[user]\n{RESULT}</s>\n[assistant]\n"
        '{"name": "book", "arguments": {"room": "the café", "beds": 7, "days": [{"day": "good"}]}}'
    )
    lacking = {
        warning.removeprefix("The chat template has no place for ").split(",")[0] for warning in row.warnings
    }
    assert lacking == {"tools", "tool calls", "the role tool", "a system prompt"}


def test_what_a_template_leaves_out_is_named():
    thought = {"role": "assistant", "content": "<think>the room was very bad.</think> it is good."}
    _, row = encoded("json", [MESSAGES[1], thought, MESSAGES[1], MESSAGES[-1]], "word")
    unseen = [unit for unit, is_seen in zip(row.units, row.alignment.seen, strict=True) if not is_seen]
    assert (
        "".join(thought["content"][start:end] for _, start, end in unseen)
        == "<think>theroomwasverybad.</think>"
    )
    assert row.warnings == ("The chat template leaves out a part of message 1, which has no scores.",)
    only_last = "{{ messages[-1].content }}"
    assert "leaves out message 0" in refusal(encoded, only_last, [MESSAGES[1], MESSAGES[-1], MESSAGES[1]])


END = zoo.tokenizer("bare_bpe").eos_token
pieces = st.sampled_from(["the", " ", "\n", "[user]\n", END, '"', "\\", "é", ". ", "{}"])


@settings(max_examples=40)
@given(
    st.sampled_from(list(TEMPLATES)),
    st.lists(st.lists(pieces, max_size=4).map("".join), min_size=2, max_size=2),
)
def test_every_word_of_any_message_is_found(template, texts):
    messages = [
        {"role": "user", "content": f"a{texts[0]}"},
        called("f"),
        {"role": "tool", "content": texts[1]},
    ]
    _, row = encoded(template, messages, "word", answer="it is")
    assert row.alignment.seen[[unit.segment != 1 for unit in row.units]].all()
    assert any(END in each for each in row.warnings) == any(END in text for text in texts)


def test_a_special_token_that_the_tokenizer_would_sanitize_is_refused(monkeypatch):
    monkeypatch.setattr(chat_model("json")[0].task.encoder.tokenizer, "sanitize_control_tokens", True)
    assert "message 0 are not known" in refusal(
        encoded, "json", [{"role": "user", "content": END}], answer="a"
    )


def test_the_objects_of_openais_client_are_messages():
    from openai.types.chat import ChatCompletionMessage

    logged = whyword.Example([*MESSAGES[:2], ChatCompletionMessage(**MESSAGES[2])])
    assert logged.answer == '{"name": "find", "arguments": {"what": "room"}}'


def test_segments_give_their_messages_back_also_after_an_edit():
    parts = {"role": "user", "content": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]}
    example = whyword.Example([*MESSAGES[:6], parts], tools=TOOLS)
    assert conversation_of(example.segments) == ([*for_transformers(MESSAGES[:6]), parts], TOOLS)
    texts = [*example.texts[:2], "", "", example.texts[4].replace("7", "9"), "done", "c", ""]
    messages, tools = conversation_of(example.with_texts(texts).segments)
    arguments = [message["tool_calls"][0]["function"]["arguments"] for message in messages[2:5:2]]
    assert (arguments[0], arguments[1]["beds"], messages[-1]["content"], tools) == ({}, 9, "c", [])


@pytest.mark.parametrize("name", ["generation", "chat", "t5 generation"])
def test_documents_are_the_joined_context_and_no_unit_crosses_one(name):
    setup = setups()[name]
    found, joined = (setup.explain(text, method="random") for text in (DOCUMENTS, "\n\n".join(DOCUMENTS)))
    assert found.score == pytest.approx(joined.score)
    assert [(unit.segment, unit.text) for unit in found.units] == [
        (0, "the plot is thin"), (2, "it is not bad."), (2, "the room was good."), (3, QUESTION)
    ]  # fmt: skip
    assert found.to_dict()["segments"][2:] == [
        {"name": "document 3", "role": "document", "text": DOCUMENTS[2]},
        {"name": "question", "role": "question", "text": QUESTION},
    ]
    by_word, whole = (
        setup.explain(DOCUMENTS, unit=unit, method="gradient_x_input") for unit in ("word", "segment")
    )
    assert_close(
        scores(whole), [sum(u.score for u in by_word.units if u.segment == s) for s in (0, 2, 3)], 1e-9
    )


def test_the_model_answers_a_last_message_that_is_not_its_own():
    model, tokens = chat_model("json", max_new_tokens=3)
    prompt = tokens.apply_chat_template(MESSAGES[:2], add_generation_prompt=True, return_tensors="pt")
    made = model.task.model.generate(**prompt, max_new_tokens=3, do_sample=False)[0, -3:]
    assert whyword.explain(model, MESSAGES[:2]).answer == tokens.decode(made)


def test_a_prompted_classifier_reads_messages():
    model = chat_model("json", classes=("good", "bad"))[0]
    assert whyword.predict(model, [[MESSAGES[1]]]) == whyword.predict(model, [MESSAGES[1]["content"]])


IMAGE = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}


@pytest.mark.parametrize(
    ("given", "keywords", "cause"),
    [
        ([], {}, "list is empty"),
        (["", " "], {}, "only empty texts"),
        (["a"] * 1001, {}, "limit is 1,000"),
        (["a", MESSAGES[0]], {}, "only documents"),
        ([{"title": "a", "text": "b"}], {}, "only documents"),
        ([IMAGE], {}, "Message 0: It has a part of the type 'image_url'"),
        ([{"role": "user", "content": "a", "audio": {"id": "x"}}], {}, "It has audio"),
        ([{"role": "usr", "content": "a"}], {}, "Did you mean 'user'"),
        ([{"role": "user", "text": "a"}], {}, "no content"),
        (MESSAGES, {"turn": 3}, "those are 2, 4, 6"),
        (MESSAGES, {"turn": 7}, "those are 2, 4, 6"),
        (MESSAGES, {"answer": "a"}, "is message 6 already"),
        (MESSAGES, {"text_pair": "a"}, "their own question"),
        (MESSAGES, {"tools": TOOLS[0]}, "must be a list"),
        (DOCUMENTS, {"turn": 1}, "go with a list of messages"),
        ("a", {"tools": TOOLS}, "go with a list of messages"),
        (["the plot is thin. " * 300], {"long": "truncate"}, "never truncated"),
    ],
)
def test_a_list_that_cannot_be_explained(given, keywords, cause):
    assert cause in refusal(whyword.explain, chat_model("json")[0], given, **keywords)


def test_a_later_message_is_not_read():
    assert whyword.Example([*MESSAGES[:3], IMAGE], turn=2) == whyword.Example(MESSAGES[:3])


def test_a_model_that_cannot_take_the_list():
    assert "reads no list" in refusal(whyword.explain, whyword.load(zoo.TINY_BERT), DOCUMENTS)
    assert "need a chat template" in refusal(whyword.explain, setups()["generation"].classifier, MESSAGES)
    assert "no use for prompt" in refusal(whyword.explain, chat_model("json", prompt="{text}?")[0], MESSAGES)
    with_system, tokens = chat_model("json", system="Be good.")
    assert "their own system prompt" in refusal(whyword.explain, with_system, MESSAGES)
    row = with_system.task.encode(whyword.Example(MESSAGES[1:]), None, None)
    assert tokens.decode(row.ids).startswith("<s>[system]\nBe good.</s>")
