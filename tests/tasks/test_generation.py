"""Language models: prompts, answers, a focus, long contexts, reused prefixes, ContextCite and its metric."""

import numpy as np
import pytest
import torch
import transformers
import zoo
from hypothesis import given, settings
from hypothesis import strategies as st
from refusals import refusal
from sklearn.linear_model import Lasso
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from task_zoo import ANSWER, QUESTION, TEXT, build, setups, token_log_probabilities
from zoo import assert_close, scores

import whyword
from whyword.methods.perturbation import Game

GENERATING = ["generation", "chat", "t5 generation", "bart generation"]
LONG = "the plot is thin. it is not bad at all. the room was good. it was a superb day. the day was bad."
PROMPT = f"Context: {TEXT}\n\nQuestion: {QUESTION}"


def encoded(model, text=TEXT, **keywords):
    return model.task.encode(whyword.Example(text, **keywords), "word", "truncate")


@pytest.mark.parametrize(("architecture", "auto_class"), [("gpt2", "ForCausalLM"), ("t5", "ForSeq2SeqLM")])
def test_the_own_answer_is_the_greedy_one_though_the_checkpoint_samples(architecture, auto_class):
    model, tokens = build(architecture, auto_class, num_decoder_layers=2)
    model.generation_config.update(do_sample=True, temperature=9.0, num_return_sequences=2)
    prompt, made, total = tokens(PROMPT)["input_ids"], [], 0.0
    for _ in range(5):
        inputs = {"decoder_input_ids": torch.tensor([[1, *made]])} if architecture == "t5" else {}
        best = (
            model(torch.tensor([prompt + made * (not inputs)]), **inputs).logits[0, -1].log_softmax(0).max(0)
        )
        made, total = [*made, best.indices.item()], total + best.values.item()
    ours = whyword.explain(whyword.load(model, tokens, max_new_tokens=5), TEXT, text_pair=QUESTION)
    assert (ours.task, ours.answer) == ("text-generation", tokens.decode(made))
    assert ours.extra["score"] == pytest.approx(total, abs=1e-5)
    assert "stopped after 5 tokens" in ours.warnings[0]


def test_an_answer_ends_at_an_end_token_and_may_not_be_empty():
    model, tokens = build("gpt2", "ForCausalLM")
    model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.flip(0))  # if tied, it only repeats
    classifier = whyword.load(model, tokens, max_new_tokens=20)
    row = encoded(classifier)
    made = row.ids[row.answer].tolist()
    end = next(id_ for id_ in made if id_ != made[0])
    model.generation_config.eos_token_id = [tokens.eos_token_id, end]
    ended = whyword.explain(classifier, TEXT)
    assert (ended.answer, ended.warnings) == (tokens.decode(made[: made.index(end) + 1]), ())
    model.generation_config.sequence_bias = {(tokens.eos_token_id,): 99.0}
    assert "own answer is empty" in refusal(whyword.explain, classifier, TEXT)


@pytest.mark.parametrize("name", GENERATING)
def test_the_sentences_of_an_answer_add_up_to_it(name):
    setup, answer = setups()[name], "not bad. it is good."
    whole = setup.explain(answer=answer, by_sentence=True, method="occlusion:baseline=delete")
    first, second = whole.extra["sentences"]
    assert [answer[slice(*each["focus"])] for each in (first, second)] == ["not bad.", "it is good."]
    assert first["score"] + second["score"] == pytest.approx(whole.extra["score"], abs=1e-5)
    assert_close(np.add(first["scores"], second["scores"]), scores(whole), 1e-5)
    alone = setup.explain(answer=answer, focus="it is good.", method="occlusion:baseline=delete")
    assert (alone.target, alone.focus, scores(alone).tolist()) == ("it is good.", (9, 20), second["scores"])


@pytest.mark.parametrize("focus", ["bad", (4, 7), [3, 7], "4:7"])
def test_a_focus_is_the_log_probability_of_its_tokens_after_those_before(focus):
    setup = setups()["generation"]
    each = token_log_probabilities(*setup.parts, PROMPT, " not bad at all")
    ours = setup.explain(answer="not bad at all", focus=focus, method="random")
    assert (ours.focus, ours.extra["score"]) == ((4, 7), pytest.approx(each[1].item()))


def test_a_focus_that_is_absent_or_repeated():
    explain = setups()["generation"].explain
    assert "does not occur in the answer" in refusal(explain, focus="good")
    for span in [(5, 50), (3, 3), (3, 4), 7, ""]:
        assert "no part of the answer" in refusal(explain, focus=span)
    repeated = explain(answer="this is it, is it", focus="is")
    assert (repeated.focus, "such as 12:14" in repeated.warnings[0]) == ((5, 7), True)
    assert "answer is empty" in refusal(explain, answer=" ")


@pytest.mark.parametrize(
    ("prompt", "answer", "whole"),
    [
        ("{text}:", "bad", ": bad"),
        ("{text}: ", "bad", ": bad"),
        ("{text}:", " bad", ": bad"),
        ("{text}:\n", "bad", ":\nbad"),
        ('{"a": {b}} {text}', ", bad", ", bad"),
    ],
)
def test_an_answer_is_tokenized_as_it_would_be_written_after_the_prompt(prompt, answer, whole):
    model, tokens = build("gpt2", "ForCausalLM")
    row = encoded(whyword.load(model, tokens, prompt=prompt), answer=answer)
    assert row.ids.tolist() == tokens(prompt.partition("{text}")[0] + TEXT + whole)["input_ids"]
    assert tokens.decode(row.ids[row.answer]).strip() == answer.strip()


texts = st.lists(
    st.sampled_from(["the", " ", "\n", "{text_pair}", "{text}", "{0}", "</s>", "<s>", "é", "."]), max_size=3
)


@settings(max_examples=40)
@given(st.sampled_from(["chat", "bart generation"]), texts.map("".join).filter(str.strip), texts.map("".join))
def test_the_users_text_stays_text_in_a_prompt(name, text, answer):
    classifier = setups()[name].classifier
    row, plain = (
        encoded(classifier, t, text_pair="why", answer=a) for t, a in [(text, f"a{answer}"), ("a", "a")]
    )
    assert all(row.ids.tolist().count(id_) == plain.ids.tolist().count(id_) for id_ in (0, 2))  # <s> and </s>
    assert "".join(text[start:end] for segment, start, end in row.units if not segment) == "".join(
        text.split()
    )
    assert row.alignment.seen.all() or row.truncated


def test_prompts_and_classes_that_cannot_work():
    parts = build("gpt2", "ForCausalLM")
    for prompt in ["Review: {review}", "{text} {text}"]:
        assert "must have {text} once" in refusal(whyword.load, *parts, prompt=prompt)
    with_question, without = (whyword.load(*parts, prompt=p) for p in ("{text} {text_pair}", "{text}"))
    assert "there is no second text" in refusal(whyword.explain, with_question, TEXT)
    assert "no {text_pair}" in refusal(whyword.explain, without, TEXT, text_pair=QUESTION)
    assert "two classes or more" in refusal(whyword.load, *parts, classes=["good"])
    assert "list of different names" in refusal(whyword.load, *parts, classes="good,bad")
    assert "cannot tell the class" in refusal(whyword.load, *parts, classes=["good", " good"])
    assert "no use for answer" in refusal(setups()["prompted"].explain, answer="good")
    assert "no use for system" in refusal(whyword.load, zoo.TINY_BERT, system="Be brief.")


def test_a_masked_language_model_cannot_answer():
    assert "reads the tokens that it is to predict" in refusal(whyword.load, *build("bert", "ForCausalLM"))


def test_a_long_context_is_cut_and_the_question_and_the_answer_are_not():
    setup, text = setups()["generation"], "the plot is thin " * 40
    ours = setup.explain(text, method="random", long="truncate")
    seen = " ".join(unit.text for unit in ours.units if unit.score is not None and not unit.segment)
    assert ours.extra["score"] == pytest.approx(setup.logits(seen).item())
    assert ("truncated" in ours.warnings[0], ours.units[-1].score is None) == (True, False)
    for long in (None, "window", "error"):
        assert "set long to truncate" in refusal(setup.explain, text, long=long)
    assert "leaves the text no room" in refusal(setup.explain, answer=text, long="truncate")


def test_deleting_the_whole_of_a_bare_prompt_leaves_the_start_token():
    model, tokens = build("gpt2", "ForCausalLM")
    ours = whyword.explain(whyword.load(model, tokens), TEXT, answer=ANSWER, method="shapley")
    whole, empty = (
        token_log_probabilities(model, tokens, t, f" {ANSWER}").sum() for t in (TEXT, tokens.bos_token)
    )
    assert scores(ours).sum() == pytest.approx((whole - empty).item())


@pytest.mark.parametrize("architecture", ["gpt2", "llama", "mistral"])
@pytest.mark.parametrize("method", ["occlusion", "occlusion:baseline=mean", "contextcite:alpha=0.0001"])
@pytest.mark.parametrize("prompt", ["Read this first: {text}", "Read this first: {text}\nIt is"])
def test_a_reused_prefix_saves_tokens_and_changes_no_score(architecture, method, prompt):
    found = {}
    for fast in (True, False):
        model, tokens = build(architecture, "ForCausalLM")
        classifier, run, predicted = whyword.load(model, tokens, prompt=prompt, fast=fast), [], []
        model.get_input_embeddings().register_forward_hook(
            lambda _, ids, __, run=run: run.append(ids[0].numel() * (ids[0].ndim == 2))
        )
        model.lm_head.register_forward_hook(
            lambda _, __, out, own=predicted: own.append(out.shape[:-1].numel())
        )
        explanation = whyword.explain(classifier, LONG, answer=ANSWER, method=method)
        found[fast] = scores(explanation), sum(run)
        assert sum(predicted) == 2 * (explanation.cost.forward + 1)  # only the answer's two tokens get logits
    assert_close(found[True][0], found[False][0], 1e-4)
    assert found[True][1] < 0.8 * found[False][1]


@pytest.mark.parametrize(
    ("spec", "levels"), [("gates", [0.06]), ("gates:passes=2", [0.3 / 5**0.5, 0.06 / 5**0.5])]
)
def test_gates_on_an_answer_are_its_slopes_in_a_faint_prompt(spec, levels):
    setup = setups()["generation"]
    (model, tokens), row = setup.parts, encoded(setup.classifier, **setup.example)
    owners, count, expected = torch.from_numpy(row.alignment.groups()), len(tokens(f" {ANSWER}").input_ids), 0
    for level in levels:
        logs = torch.tensor([level] * 9, dtype=torch.float64).log().requires_grad_()
        by_token = logs[owners].where(owners >= 0, 0.0)
        mask = by_token + torch.full((len(owners),) * 2, -1e9).triu(1)
        hidden = model.transformer(row.ids[None], attention_mask=mask[None, None])[0][0]
        states = [hidden[0]]
        for state, gate in zip(hidden[1:], by_token[1:].exp(), strict=True):
            states.append(gate * state + (1 - gate) * states[-1])
        each = (
            model.lm_head(torch.stack(states[-count - 1 : -1]))
            .log_softmax(-1)
            .gather(1, row.ids[-count:, None])
        )
        expected += torch.autograd.grad(each.sum(), logs)[0] / len(levels)
    ours = setup.explain(method=spec)
    assert_close(scores(ours), expected, 1e-6)
    assert (ours.method, ours.cost.backward) == (f"gates:passes={len(levels)},output=log_odds", len(levels))


def test_occlusion_is_captums_ablation():
    from captum.attr import FeatureAblation

    setup = setups()["generation"]
    (model, tokens), row = setup.parts, encoded(setup.classifier, **setup.example)
    count, owners = int(row.answer.sum()), torch.from_numpy(row.alignment.groups())

    def log_probability(ids):
        return (
            model(ids)
            .logits[:, -count - 1 : -1]
            .log_softmax(-1)
            .gather(2, ids[:, -count:, None])
            .sum(dim=(1, 2))
        )

    baseline = row.ids.where(owners < 0, tokens.unk_token_id)
    theirs = FeatureAblation(log_probability).attribute(
        row.ids[None], baseline[None], feature_mask=owners[None] + 1
    )
    expected = [theirs[0, owners == unit][0].item() for unit in range(len(row.units))]
    assert_close(scores(setup.explain(method="occlusion:baseline=unk")), expected, 1e-5)


def test_contextcite_is_the_papers_lasso(monkeypatch):
    setup, drawn, values = setups()["generation"], [], Game.values
    monkeypatch.setattr(Game, "values", lambda game, rows: drawn.append(rows) or values(game, rows))
    ours = setup.explain(LONG, method="contextcite", unit="sentence")
    masks, sentences = drawn[0][:, :5], [f"{each.strip('. ')}." for each in LONG.split(". ")]
    assert (masks.shape, drawn[0][:, 5].all(), 0.4 < masks.mean() < 0.6) == ((64, 5), True, True)
    contexts = ["".join(f" {sentence}" for sentence in np.compress(row, sentences)) for row in masks]
    prompts = [f"Context:{context}\n\nQuestion: {QUESTION}" for context in contexts]
    logits = np.array(
        [token_log_probabilities(*setup.parts, p, f" {ANSWER}").sum().exp().logit() for p in prompts]
    )
    scaler, lasso = make_pipeline(StandardScaler(), Lasso(0.01, tol=1e-9)).fit(
        masks.astype(float), logits / 2
    )
    assert_close(scores(ours), [*(2 * lasso.coef_ / scaler.scale_), 0], 1e-4)
    assert np.count_nonzero(scores(ours)) > 1


@pytest.mark.parametrize(
    ("texts", "text", "pair"), [("first", "the plot is thin", QUESTION), ("both", TEXT, "is")]
)
def test_the_drop_is_the_fall_in_log_probability_for_each_token(texts, text, pair):
    def last_first(probe, rng):
        return np.arange(len(probe.embeddings))

    setup, metric = setups()["generation"], f"log_probability_drop:k=2,texts={texts}"
    comparison = whyword.compare(
        setup.classifier, [whyword.Example(TEXT, **setup.example)], methods=[last_first], metrics=[metric]
    )
    assert comparison.rows[0]["mean"] == pytest.approx((setup.logits() - setup.logits(text, pair)).item() / 2)


def test_a_language_model_loads_in_float32_on_a_cpu_unless_told_otherwise(tmp_path):
    model, tokens = build("llama", "ForCausalLM", chat=True)
    for part in (model.bfloat16(), tokens):
        part.save_pretrained(tmp_path)
    kinds = [whyword.load(tmp_path, device="cpu", dtype=dtype)._model.dtype for dtype in (None, "auto")]
    assert kinds == [torch.float32, torch.bfloat16]
    pipeline = transformers.pipeline("text-generation", str(tmp_path), device="cpu", max_new_tokens=3)
    assert "stopped after 3 tokens" in whyword.explain(whyword.load(pipeline), TEXT).warnings[0]
