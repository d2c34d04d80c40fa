"""A real `llama-server`, against the same tiny random model in transformers."""

import math
import shutil

import pytest
import torch
import transformers
import zoo
from llama_server import llama_server, write_gguf
from refusals import refusal

import whyword

pytestmark = pytest.mark.skipif(shutil.which("llama-server") is None, reason="needs llama-server on the path")

KEY = "sk-test-0123456789"
TEMPLATE = (
    "{% for m in messages %}[{{ m.role }}]\n{{ m.content }}\n{% endfor %}"
    "{% if add_generation_prompt %}[assistant]\n{% endif %}"
)
DOCUMENTS = ["The plot is thin. The film is long.", "The acting is superb."]


@pytest.fixture(scope="module")
def parts():
    """The model writes only letters, and the classes "a" and "b" are always among its likeliest tokens."""
    tokenizer = zoo.tokenizer("bare_bpe")
    tokenizer.chat_template = TEMPLATE
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer), initializer_range=0.1, eos_token_id=0, **sizes
    )
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        model = transformers.LlamaForCausalLM(config).eval()
        model.model.embed_tokens.weight[:, 0] = 3
        model.lm_head.weight[:, 0] = 0
        model.lm_head.weight[tokenizer.convert_tokens_to_ids(list("abcdef")), 0] = 2
        model.lm_head.weight[tokenizer.convert_tokens_to_ids("a"), 1:] *= 5
    return model, tokenizer


@pytest.fixture(scope="module")
def url(parts, tmp_path_factory):
    write_gguf(path := tmp_path_factory.mktemp("llama") / "tiny.gguf", *parts)
    with llama_server(path, "-c", 512, "--api-key", KEY, "-ctk", "f32", "-ctv", "f32") as address:
        yield address


@pytest.fixture
def load(url, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    return lambda **keywords: whyword.load(url, api_key_env="MY_KEY", **keywords)


def test_classes_have_the_probabilities_of_the_local_model(parts, load):
    asked, texts = (
        {"classes": ["a", "b"], "prompt": "Review: {text}", "system": "Be brief."},
        [*DOCUMENTS, "No"],
    )
    served, local = (whyword.predict(each, texts) for each in (load(**asked), whyword.load(*parts, **asked)))
    theirs, ours = ([math.log(each["a"] / each["b"]) for each in found] for found in (served, local))
    assert theirs == pytest.approx(ours, abs=0.02)
    assert max(ours) - min(ours) > 0.1


def test_a_stand_in_explains_the_servers_own_answer(parts, load):
    local = whyword.load(*parts, max_new_tokens=6)
    found = whyword.explain(load(stand_in=local, max_new_tokens=6), DOCUMENTS, text_pair="Is it good?")
    assert found.answer == whyword.explain(local, DOCUMENTS, text_pair="Is it good?").answer
    assert (found.stand_in, found.extra["served"]["reads"]) == (local.name, "text")
    assert found.sentences[0].verdict in ("sourced", "unsourced")


def test_a_conversation_with_tools_is_accepted_after_every_deletion(load):
    function = {"name": "find", "arguments": '{"day": "Monday"}'}
    messages = [
        {"role": "user", "content": "Find it. Be quick."},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "1", "type": "function", "function": function}],
        },
        {"role": "tool", "tool_call_id": "1", "content": '{"seat": "12A", "meal": "fish"}'},
    ]
    tools = [
        {"type": "function", "function": {"name": "find", "parameters": {"type": "object", "properties": {}}}}
    ]
    found = whyword.explain(load(max_new_tokens=4), messages, tools=tools)
    assert len(found.units) == 6
    assert found.cost.forward > 6


def test_its_refusals_are_passed_on(url, load):
    assert "denies access" in refusal(whyword.load, url)
    assert "context size" in refusal(whyword.predict, load(classes=["a", "b"]), ["zq " * 600])
