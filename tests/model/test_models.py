"""Architectures, heads, and the ways in which embeddings and padding go wrong."""

import re
import zipfile

import numpy as np
import pytest
import torch
import transformers
import zoo
from zoo import PAIR, TEXT, assert_close, scores

import whyword


def assert_stock_probabilities(model, tokens, texts):
    classifier = whyword.load(model, tokens)
    for explanation in whyword.explain_many(classifier, texts, method="gradient"):
        expected = zoo.stock_logits(model, tokens, explanation.text, explanation.text_pair).softmax(-1)
        assert list(explanation.probabilities.values()) == pytest.approx(expected.tolist(), abs=2e-6)
        assert explanation.target == classifier.labels[expected.argmax()]


@pytest.mark.parametrize("architecture", zoo.ARCHITECTURES)
def test_probabilities_equal_the_stock_models(architecture):
    assert_stock_probabilities(*zoo.build(architecture), [TEXT, TEXT[:-1], (TEXT, PAIR), (TEXT, ""), "Bad"])


@pytest.mark.parametrize("architecture", ["roberta", "xlm-roberta", "mpnet"])
def test_a_pad_id_inside_the_text_keeps_the_stock_positions(architecture):
    assert_stock_probabilities(*zoo.build(architecture), ["<pad> it is good", "it <pad> is bad at all"])


@pytest.mark.parametrize("architecture", ["gpt2", "llama"])
@pytest.mark.parametrize("pad_is_eos", [True, False])
def test_a_decoder_pools_the_stock_position_whatever_side_its_tokenizer_pads(architecture, pad_is_eos):
    model, tokens = zoo.build(architecture)
    tokens.padding_side = "left"
    if pad_is_eos:
        tokens.pad_token, model.config.pad_token_id = tokens.eos_token, tokens.eos_token_id
    assert_stock_probabilities(model, tokens, [TEXT + tokens.eos_token, TEXT, TEXT[:-1]])


@pytest.mark.parametrize("architecture", ["roberta", "gpt2"])
def test_the_pad_baseline_swaps_the_embedding_and_not_the_id(architecture):
    model, tokens = zoo.build(architecture, zoo.tokenizer("bpe") if architecture == "roberta" else None)
    if architecture == "gpt2":
        tokens.pad_token, model.config.pad_token_id = tokens.eos_token, tokens.eos_token_id
    text, word = " it is bad", " bad" if architecture == "gpt2" else " is"
    explanation = whyword.explain(
        whyword.load(model, tokens), text, method="occlusion:baseline=pad,output=logit", target=0
    )
    (score,) = [unit.score for unit in explanation.units if unit.text == word.strip()]
    whole = zoo.stock_logits(model, tokens, text)[0]
    with_pad_id = zoo.stock_logits(model, tokens, text.replace(word, tokens.pad_token))[0]
    table = model.get_input_embeddings().weight.data
    table[tokens.encode(word, add_special_tokens=False)] = table[tokens.pad_token_id].clone()
    assert score == pytest.approx(float(whole - zoo.stock_logits(model, tokens, text)[0]), abs=1e-5)
    assert score != pytest.approx(float(whole - with_pad_id), abs=1e-3)


@pytest.mark.parametrize("architecture", ["roberta", "gpt2", "llama"])
def test_delete_shortens_the_text_and_does_not_just_mask_it(architecture):
    model, tokens = zoo.build(architecture)
    lead = "" if architecture == "llama" else " "
    options = {"method": "occlusion:baseline=delete,output=logit", "target": 0}
    explanation = whyword.explain(whyword.load(model, tokens), lead + "it is bad", **options)
    whole, *less = (
        zoo.stock_logits(model, tokens, lead + t)[0] for t in ["it is bad", "is bad", "it bad", "it is"]
    )
    assert_close(scores(explanation), [float(whole - logit) for logit in less], 1e-4)


def test_deleting_everything_from_a_model_without_a_template_is_reported():
    explanation = whyword.explain(zoo.classifier("gpt2"), "Bad", method="shapley:baseline=delete")
    assert "start token" in explanation.warnings[0]
    assert np.isfinite(scores(explanation)).all()


def test_scaled_embeddings_are_read_through_their_module():
    model, tokens = zoo.build("gemma3_text", zoo.tokenizer("unigram"), head_dim=8, num_key_value_heads=1)
    table, ids = model.get_input_embeddings(), torch.tensor([7])
    assert not torch.allclose(table(ids), table.weight[ids])
    assert_stock_probabilities(model, tokens, [TEXT])


@pytest.mark.parametrize(
    ("architecture", "settings", "pads"),
    [
        ("fnet", {}, False),
        ("xlnet", {"d_inner": 24, "d_head": 8}, False),
        ("longformer", {"attention_window": 8}, True),
    ],
)
def test_models_that_pad_or_embed_in_ways_of_their_own(architecture, settings, pads):
    tokens = zoo.tokenizer("wordpiece")
    sizes = {"d_model": 16, "n_layer": 2, "n_head": 2} if architecture == "xlnet" else {}
    if sizes:
        model = zoo.randomised(transformers.XLNetConfig(vocab_size=len(tokens), **sizes, **settings))
    else:
        model, _ = zoo.build(architecture, tokens, **settings)
    assert whyword.load(model, tokens).engine.pads == pads
    assert_stock_probabilities(model, tokens, [TEXT, TEXT[:-1]])


@pytest.mark.parametrize("architecture", ["deberta-v2", "modernbert"])
def test_a_zero_baseline_without_absolute_positions_is_singular_and_warns(architecture):
    classifier, spec = (
        zoo.classifier(architecture),
        "integrated_gradients:steps=128,specials=replace,baseline=",
    )
    zero, mask = (whyword.explain(classifier, TEXT, method=spec + name) for name in ("zero", "mask"))
    assert mask.completeness_gap < 1e-3 < 0.05 < zero.completeness_gap
    assert (len(mask.warnings), len(zero.warnings)) == (0, 1)


@pytest.mark.parametrize("architecture", zoo.ARCHITECTURES)
def test_gradient_x_input_warns_where_a_norm_makes_it_zero(architecture):
    explanation = whyword.explain(zoo.classifier(architecture), TEXT, method="gradient_x_input")
    assert ("noise" in "".join(explanation.warnings)) == (architecture in ("deberta-v2", "modernbert"))


def test_a_model_without_a_mask_token_says_which_baseline_it_gets():
    classifier = zoo.classifier("gpt2")
    explanation = whyword.explain(classifier, TEXT, method="occlusion")
    assert explanation.method == "occlusion:baseline=unk,output=log_odds"
    assert explanation.warnings == ("This model has no mask token, so the baseline is unk.",)
    for baseline in ("mask", "pad"):
        with pytest.raises(
            whyword.InputError, match=f"no {baseline} token. Use baseline=unk or baseline=mean"
        ):
            whyword.explain(classifier, TEXT, method=f"occlusion:baseline={baseline}")


@pytest.mark.parametrize(
    ("architecture", "limit"), [("bert", 96), ("roberta", 94), ("mpnet", 94), ("gpt2", 96)]
)
def test_the_limit_is_what_the_positions_allow(architecture, limit):
    model, tokens = zoo.build(architecture)
    tokens.model_max_length = int(1e30)
    classifier = whyword.load(model, tokens)
    assert classifier.max_tokens == limit
    explanation = whyword.explain(classifier, "it is " * 100, method="gradient")
    expected = zoo.stock_logits(model, tokens, explanation.text, truncation=True, max_length=limit).softmax(
        -1
    )
    assert list(explanation.probabilities.values()) == pytest.approx(expected.tolist(), abs=2e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"problem_type": "multi_label_classification"},
        {"num_labels": 1},
        {"num_labels": 1, "problem_type": "regression"},
        {"problem_type": "regression"},
    ],
)
def test_every_head_reports_what_the_pipeline_does(settings):
    pipeline = transformers.pipeline(
        "text-classification",
        *zoo.build("bert", **settings)[:1],
        tokenizer=zoo.tokenizer("wordpiece"),
        device="cpu",
    )
    expected = {entry["label"]: entry["score"] for entry in pipeline(TEXT, top_k=None)}
    assert whyword.explain(whyword.load(pipeline), TEXT).probabilities == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize(
    ("settings", "output", "function"),
    [
        ({}, "log_odds", lambda logits: logits.softmax(-1)[0].logit()),
        ({}, "probability", lambda logits: logits.softmax(-1)[0]),
        ({}, "logit", lambda logits: logits[0]),
        ({"problem_type": "multi_label_classification"}, "log_odds", lambda logits: logits[0]),
        ({"problem_type": "multi_label_classification"}, "probability", lambda logits: logits[0].sigmoid()),
        ({"num_labels": 1}, "log_odds", lambda logits: logits[0]),
        ({"num_labels": 1}, "probability", lambda logits: logits[0].sigmoid()),
    ],
)
def test_what_is_explained_for_each_head(settings, output, function):
    model, tokens = zoo.build("bert", **settings)
    whole, masked = (function(zoo.stock_logits(model.double(), tokens, text)) for text in ("bad", "[MASK]"))
    for method in ("occlusion", "integrated_gradients"):
        explanation = whyword.explain(
            whyword.load(model, tokens), "bad", method=f"{method}:output={output}", target=0
        )
        assert scores(explanation)[0] == pytest.approx(float(whole - masked), rel=1e-3)


def test_a_regression_has_no_probability_to_explain():
    classifier = whyword.load(*zoo.build("bert", num_labels=1, problem_type="regression"))
    with pytest.raises(whyword.InputError, match="no probability"):
        whyword.explain(classifier, TEXT, method="gradient:output=probability")


def test_a_pair_on_a_model_with_one_token_type_is_refused():
    with pytest.raises(whyword.InputError, match="no token type for a second text"):
        whyword.explain(whyword.load(*zoo.build("bert", type_vocab_size=1)), TEXT, text_pair=PAIR)


@pytest.mark.hub
def test_the_real_distilbert(distilbert):
    text = "The plot is thin, but the acting is superb."
    explanation = whyword.explain(distilbert, text)
    stock = transformers.pipeline("text-classification", zoo.DISTILBERT, device="cpu")
    assert explanation.probabilities == pytest.approx(
        {e["label"]: e["score"] for e in stock(text, top_k=None)}, abs=1e-6
    )
    ranked = [unit.text for unit in sorted(explanation.units, key=lambda unit: unit.score)]
    assert (distilbert.backend, explanation.target, ranked[0], ranked[-1]) == (
        "fast",
        "POSITIVE",
        "thin",
        "superb",
    )


@pytest.mark.hub
def test_the_real_cross_encoder_is_explained_on_its_one_output():
    name, query, passage = (
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        "Capital of Peru?",
        "Lima is the capital of Peru.",
    )
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    tokens = transformers.AutoTokenizer.from_pretrained(name)
    classifier = whyword.load(name)
    explanation = whyword.explain(classifier, query, text_pair=passage, method="shapley")
    whole = zoo.stock_logits(model, tokens, query, passage)[0]
    masked = zoo.stock_logits(model, tokens, "[MASK]" * 4, "[MASK]" * 7)[0]
    assert explanation.probabilities == pytest.approx({"LABEL_0": float(whole.sigmoid())}, abs=1e-6)
    assert scores(explanation).sum() == pytest.approx(float(whole - masked), abs=1e-3)
    assert [unit.segment for unit in explanation.units] == [0] * 4 + [1] * 7
    assert classifier.backend == "fast"


def test_real_sentences_get_the_stock_probabilities(data):
    with zipfile.ZipFile(data / "sst" / "trainDevTestTrees_PTB.zip") as archive:
        trees = archive.read("trees/dev.txt").decode().splitlines()[:300]
    model = transformers.AutoModelForSequenceClassification.from_pretrained(zoo.TINY_BERT)
    texts = [" ".join(re.findall(r"\(\d ([^()]+)\)", tree)) for tree in trees]
    assert_stock_probabilities(model, zoo.tokenizer("wordpiece"), texts)
