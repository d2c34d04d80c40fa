"""A language model is asked as its chat template, its tokenizer, `generate` and its pipeline would ask it."""

import json

import pytest
import torch
import transformers
from owner_zoo import (
    CLASSES,
    DECODER,
    SIZES,
    TEXT,
    by_label,
    byte_pieces,
    class_probabilities,
    explain,
    generated,
    llama,
    log_probability,
    random_model,
    saved,
    translation_log_probability,
    translator,
    whole_words,
    word_pieces,
)
from refusals import refusal
from transformers import AutoModelForCausalLM, pipeline
from zoo import assert_close, scores

import whyword

ASKED = f"<|user|>{TEXT}<|end|><|assistant|>"
CLOSED = "<think>\n\n</think>\n\n"


def template(turn="", prompt="", content="m.content"):
    """`turn` begins a finished turn of the assistant, and `prompt` ends the generation prompt."""
    return (
        "{% for m in messages %}<|{{ m.role }}|>{% if m.role == 'assistant' %}{{ "
        + repr(turn)
        + " }}{% endif %}"
        "{{ "
        + content
        + " }}<|end|>{% endfor %}{% if add_generation_prompt %}<|assistant|>"
        + prompt
        + "{% endif %}"
    )


def if_thinking(on, off):
    return "{{ " + f"{off!r} if enable_thinking is false else {on!r}" + " }}"


OPENINGS = {
    "no space": (template(), ""),
    "a space in a finished turn": (template(" "), " "),
    "a channel in a finished turn": (template("<|system|>final:"), "<|system|>final:"),
    "reasoning that a finished turn closes": (template(CLOSED, "<think>\n"), CLOSED),
    "reasoning that a switch closes": (template("", if_thinking("<think>\n", CLOSED)), CLOSED),
    "reasoning that the model would open": (template("", if_thinking("", CLOSED)), CLOSED),
    "closed reasoning that a finished turn drops": (template("", CLOSED), CLOSED),
}


@pytest.mark.parametrize("name", OPENINGS)
def test_a_class_and_an_answer_follow_the_prompt_as_the_template_writes_them(name):
    chat, opening = OPENINGS[name]
    model = llama(tokenizer := byte_pieces(chat))
    prompt, space = (ASKED + opening).rstrip(" "), " " * (opening == " ")
    logits = torch.tensor([log_probability(model, tokenizer, prompt, space + each) for each in CLASSES])
    ours = explain(model, tokenizer, load={"classes": CLASSES})
    assert list(ours.probabilities.values()) == pytest.approx(logits.softmax(0).tolist(), abs=1e-5)
    assert explain(model, tokenizer, answer="good").extra["score"] == pytest.approx(
        logits[0].item(), abs=1e-4
    )


def test_reasoning_that_nothing_closes_is_refused_unless_the_answer_closes_it():
    model = llama(tokenizer := byte_pieces(template("", "<think>\n")))
    assert "reasoning" in refusal(whyword.load, model, tokenizer, classes=CLASSES)
    assert "reasoning" in refusal(explain, model, tokenizer, answer="good")
    for answer, prompt in [("slow</think>good", f"{ASKED}<think>\n"), ("<think>\nslow</think>good", ASKED)]:
        expected = log_probability(model, tokenizer, prompt, answer)
        assert explain(model, tokenizer, answer=answer).extra["score"] == pytest.approx(expected, abs=1e-4)
    assert explain(model, tokenizer, load={"max_new_tokens": 3}, method=None).answer


def test_an_answer_is_trimmed_if_the_template_trims_it():
    model = llama(tokenizer := byte_pieces(template(content="m.content | trim")))
    ours = explain(model, tokenizer, answer=" good bad\n", focus="good")
    expected = log_probability(model, tokenizer, ASKED, "good")
    assert (ours.focus, ours.extra["score"]) == ((1, 5), pytest.approx(expected, abs=1e-4))


def test_classes_are_comparable_if_only_one_is_joined_to_the_prompts_end():
    model = llama(tokenizer := byte_pieces())
    ours = explain(model, tokenizer, load={"classes": ["good", "(bad)"], "prompt": "{text}\n\n"})
    ids = [tokenizer(f"{TEXT}\n\n{each}", return_tensors="pt")["input_ids"] for each in ("good", "(bad)")]
    totals = torch.tensor([-model(row, labels=row).loss.item() * (row.shape[1] - 1) for row in ids])
    assert torch.tensor(list(ours.probabilities.values())).log() == pytest.approx(
        totals.log_softmax(0), abs=1e-3
    )


@pytest.mark.parametrize(
    "guard", ["", "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"]
)
def test_a_system_prompt_without_a_place_opens_the_users_message(guard):
    model = llama(
        tokenizer := byte_pieces(guard + template().replace("messages", "messages if m.role != 'system'"))
    )
    ours = explain(model, tokenizer, load={"classes": CLASSES, "system": "Say good or bad."})
    expected = class_probabilities(model, tokenizer, ASKED.replace(TEXT, f"Say good or bad.\n\n{TEXT}"))
    assert ours.probabilities == pytest.approx(expected, abs=1e-5)
    assert "no place for a system prompt" in ours.warnings[0]
    assert "".join(unit.text for unit in ours.units) == TEXT.replace(" ", "")


def settings_that_change_the_answer(model, tokenizer):
    first, second, _, fourth, *_ = tokenizer(generated(model, tokenizer))["input_ids"]
    return {
        "stop_strings": [tokenizer.decode([fourth]).strip()],
        "eos_token_id": [fourth],
        "suppress_tokens": [second],
        "begin_suppress_tokens": [first],
        "bad_words_ids": [[first, second]],
        "sequence_bias": [[[first], -9.0]],
        "repetition_penalty": 3.0,
        "no_repeat_ngram_size": 1,
        "num_beams": 3,
        "guidance_scale": 4.0,
    }


SETTINGS = list(settings_that_change_the_answer(llama(whole_words()), whole_words()))


@pytest.mark.parametrize("name", SETTINGS)
def test_the_own_answer_follows_each_setting_of_the_checkpoint_and_the_pipeline(name, tmp_path):
    model = llama(tokenizer := whole_words())
    plain, setting = (
        generated(model, tokenizer),
        {name: settings_that_change_the_answer(model, tokenizer)[name]},
    )
    own = {"stop_sequence": setting[name]} if name == "stop_strings" else setting
    pipe = pipeline("text-generation", model=model, tokenizer=tokenizer, max_new_tokens=10, **own)
    expected = pipe(TEXT, do_sample=False, return_full_text=False)[0]["generated_text"].strip()
    assert explain(pipe).answer.strip() == expected != plain
    model.generation_config.update(do_sample=True, **setting)
    ours = explain(saved(model, tokenizer, tmp_path), load={"max_new_tokens": 10})
    assert ours.answer.strip() == generated(model, tokenizer) == expected
    assert ours.extra["score"] == pytest.approx(log_probability(model, tokenizer, TEXT, expected), abs=1e-4)


@pytest.mark.parametrize(
    "settings",
    [
        {"prefix": "we saw it twice and then went home ", "max_new_tokens": 6},
        {"prefix": "we saw it ", "max_length": 16},
        {"max_length": 15},
        {"generation_config": transformers.GenerationConfig(max_new_tokens=5, repetition_penalty=3.0)},
    ],
)
def test_a_pipelines_prefix_and_lengths(settings):
    model = llama(tokenizer := whole_words())
    pipe = pipeline("text-generation", model=model, tokenizer=tokenizer, **settings)
    expected = pipe(TEXT, do_sample=False, return_full_text=False)[0]["generated_text"].strip()
    assert explain(pipe).answer.strip() == expected
    given = log_probability(model, tokenizer, settings.get("prefix", "") + TEXT, "good")
    assert explain(pipe, answer="good").extra["score"] == pytest.approx(given, abs=1e-4)


@pytest.mark.parametrize(
    "settings", [{"documents": [{"text": "warm"}]}, {"tokenizer_encode_kwargs": {"note": "warm"}}]
)
def test_a_pipelines_keywords_reach_the_chat_template(settings):
    model = llama(tokenizer := byte_pieces("{{ documents[0].text if documents else note }}" + template()))
    ours = explain(pipeline("text-generation", model=model, tokenizer=tokenizer, **settings), answer="good")
    assert ours.extra["score"] == pytest.approx(
        log_probability(model, tokenizer, f"warm{ASKED}", "good"), abs=1e-4
    )


def test_an_end_token_that_the_tokenizer_adds_stays_in_the_prompt_as_for_generate():
    model = llama(tokenizer := word_pieces())
    inputs = tokenizer(TEXT, return_tensors="pt", return_token_type_ids=False)
    expected = model(**inputs).logits[0, -1].log_softmax(0)
    assert explain(model, tokenizer, load={"max_new_tokens": 1}).extra["score"] == pytest.approx(
        expected.max().item(), abs=1e-4
    )
    good = expected[tokenizer.convert_tokens_to_ids("good")].item()
    assert explain(model, tokenizer, answer="good").extra["score"] == pytest.approx(good, abs=1e-4)


def with_longrope(auto, tokenizer):
    rope = {"rope_type": "longrope", "rope_theta": 1e4, "short_factor": [1.0] * 8, "long_factor": [6.0] * 8}
    lengths = {
        "original_max_position_embeddings": len(tokenizer(TEXT)["input_ids"]),
        "max_position_embeddings": 128,
    }
    return random_model(auto, "phi3", tokenizer, **DECODER, **lengths, rope_parameters=rope)


def test_longrope_gives_each_row_the_frequencies_of_its_own_length():
    model = with_longrope(transformers.AutoModelForSequenceClassification, tokenizer := word_pieces())
    pipe, texts = pipeline("text-classification", model=model, tokenizer=tokenizer), [TEXT, f"{TEXT} Good."]
    for ours, text in zip(whyword.predict(whyword.load(model, tokenizer), texts), texts, strict=True):
        assert ours == pytest.approx(by_label(pipe, text), abs=1e-5)
    model, words = (
        with_longrope(AutoModelForCausalLM, tokenizer := whole_words()),
        f"{TEXT} we saw it".split(),
    )
    ours = explain(
        model, tokenizer, " ".join(words), method="occlusion:baseline=delete", answer="good", unit="token"
    )
    whole, *less = (
        log_probability(model, tokenizer, " ".join(w for i, w in enumerate(words) if i != gone), "good")
        for gone in range(-1, len(words))
    )
    assert_close(scores(ours), [whole - each for each in less], 1e-4)


def test_a_multimodal_folder_is_asked_about_text(tmp_path):
    tokenizer = byte_pieces()
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}
    text = DECODER | {"vocab_size": len(tokenizer), "pad_token_id": 0, "rope_parameters": rope}
    vision = {"depth": 1, "embed_dim": 16, "hidden_size": 32, "num_heads": 2}
    config = transformers.AutoConfig.for_model("qwen2_vl", text_config=text, vision_config=vision)
    torch.manual_seed(0)
    model = transformers.AutoModelForImageTextToText.from_config(config).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(saved(model, tokenizer, tmp_path))
    ours = explain(tmp_path, answer="good", method="occlusion")
    assert ours.extra["score"] == pytest.approx(log_probability(model, tokenizer, TEXT, " good"), abs=1e-4)
    assert explain(tmp_path, load={"max_new_tokens": 2}, method="occlusion").answer
    (tmp_path / "chat_template.json").write_text(json.dumps({"chat_template": template()}))
    expected = log_probability(model, tokenizer, ASKED, "good")
    assert explain(tmp_path, answer="good").extra["score"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("named", "forced"), [("fra_Latn", None), (None, "fra_Latn"), ("eng_Latn", "fra_Latn")]
)
def test_a_translation_is_scored_in_its_target_language(named, forced):
    model, tokenizer = translator(src_lang="eng_Latn", tgt_lang=named)
    model.generation_config.forced_bos_token_id = forced and tokenizer.convert_tokens_to_ids(forced)
    ours = explain(model, tokenizer, answer="Un film").extra["score"]
    assert ours == pytest.approx(translation_log_probability("Un film"), abs=1e-4)


def test_a_translation_without_a_target_language_is_refused():
    model, tokenizer = translator(src_lang="eng_Latn")
    model.generation_config.suppress_tokens = tokenizer.all_special_ids  # so that it says something
    classifier = whyword.load(model, tokenizer, max_new_tokens=3)
    assert "no target language" in refusal(whyword.explain, classifier, TEXT, answer="Un film")
    assert whyword.explain(classifier, TEXT).answer


def test_an_activated_lora_is_refused_live_and_saved(tmp_path):
    import peft

    model = AutoModelForCausalLM.from_pretrained(
        saved(llama(tokenizer := byte_pieces()), tokenizer, tmp_path / "base")
    )
    settings = peft.LoraConfig(
        task_type="CAUSAL_LM", alora_invocation_tokens=tokenizer(" Verdict:")["input_ids"]
    )
    adapted = peft.get_peft_model(model, settings)
    assert "aLoRA" in refusal(whyword.load, adapted, tokenizer)
    assert "aLoRA" in refusal(whyword.load, saved(adapted, tokenizer, tmp_path / "adapter"))


@pytest.mark.parametrize("settings", [{"task_type": "CAUSAL_LM"}, {"use_dora": True}, {"use_rslora": True}])
def test_an_adapter_of_a_language_model_gives_pefts_numbers(settings, tmp_path):
    import peft

    model = AutoModelForCausalLM.from_pretrained(
        saved(llama(tokenizer := byte_pieces()), tokenizer, tmp_path / "base")
    )
    adapted = peft.get_peft_model(model, peft.LoraConfig(init_lora_weights=False, **settings)).eval()
    expected = log_probability(adapted, tokenizer, TEXT, " good")
    for source in (adapted, saved(adapted, tokenizer, tmp_path / "adapter")):
        assert explain(source, tokenizer, answer="good").extra["score"] == pytest.approx(expected, abs=1e-4)


def test_a_context_past_the_limit_is_refused_and_truncating_keeps_the_end_of_a_text_to_continue():
    tokenizer, text = whole_words(), f"{' '.join([TEXT] * 3)} we saw it twice and then"
    tokenizer.model_max_length = 24
    model = random_model(
        AutoModelForCausalLM, "gpt2", tokenizer, **SIZES, n_positions=24, bos_token_id=1, eos_token_id=1
    )
    pipe = pipeline("text-generation", model=model, tokenizer=tokenizer, do_sample=False, max_new_tokens=4)
    assert "at most 24. Shorten it, or set long to truncate" in refusal(explain, pipe, text=text)
    expected = pipe(text, handle_long_generation="hole", return_full_text=False)[0]["generated_text"]
    assert explain(pipe, text=text, long="truncate").answer.strip() == expected.strip()
    within = explain(model, tokenizer)  # the context fits, though 64 more tokens would not
    assert (None not in [unit.score for unit in within.units], "stopped after 13" in within.warnings[0]) == (
        True,
        True,
    )
