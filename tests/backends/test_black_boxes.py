"""A function as the model: its calls, its budget and its failures. Also a user's own nn.Module."""

import json
import sys

import numpy as np
import pytest
import torch
import zoo
from hypothesis import given
from hypothesis import strategies as st
from refusals import refusal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from zoo import assert_close, scores

import whyword
from whyword.text.deletion import without
from whyword.text.units import words

TEXT = "a good cast, but a bad and very dull plot"
CLASSES = ["no", "yes"]


def counting(calls):
    def function(texts):
        calls.append(texts)
        return [[1 - (p := (1 + text.count("good")) / (2 + len(text.split()))), p] for text in texts]

    return function


def test_shapley_values_of_a_logistic_regression_are_its_weights():
    texts, labels = ["good cast", "very good plot", "bad plot", "dull and bad", "but a cast"], [1, 1, 0, 0, 1]
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, [CLASSES[i] for i in labels])
    weights = dict(zip(pipeline[0].get_feature_names_out(), pipeline[1].coef_[0], strict=True))
    for model in (whyword.load(pipeline), whyword.load(pipeline.predict_proba, classes=CLASSES)):
        ours = whyword.explain(model, TEXT, target="yes")
        assert_close(scores(ours), [weights.get(unit.text, 0) for unit in ours.units], 1e-9)
        assert list(ours.probabilities.values()) == pytest.approx(pipeline.predict_proba([TEXT])[0])
        assert (ours.method, ours.warnings) == (
            "shapley:samples=176,baseline=delete,players=unit,output=log_odds",
            (),
        )


def test_an_onnx_session_gives_its_own_outputs():
    import onnx.parser
    import onnxruntime

    graph = (
        """<ir_version: 8, opset_import: ["" : 17]> g (float[N, 2] x) => (float[N, 2] p) { p = Softmax(x) }"""
    )
    session = onnxruntime.InferenceSession(onnx.parser.parse_model(graph).SerializeToString())

    def function(texts):
        return session.run(None, {"x": np.float32([[t.count("bad"), 30 * t.count("good")] for t in texts])})[
            0
        ]

    ours = whyword.explain(
        whyword.load(function, classes=CLASSES), "bad bad good", method="occlusion", target="no"
    )
    assert_close(scores(ours)[:2], [1, 1], 1e-6)  # at a probability below 1e-12
    ours = whyword.explain(whyword.load(function, classes=CLASSES), "bad " * 10 + "good", method="occlusion")
    assert_close(scores(ours), [-1] * 10 + [30], 1e-6)  # although float32 rounds the likelier class to 1


def test_calls_are_batched_and_no_text_is_sent_twice():
    calls = []
    model = whyword.load(counting(calls), classes=CLASSES, token_budget=50)
    list(whyword.explain_many(model, [TEXT, "good good good", TEXT]))
    sent = [text for call in calls for text in call]
    assert (len(sent), max(map(len, calls))) == (len(set(sent)), 50)
    assert len(calls) <= len(sent) // 50 + 2
    calls.clear()
    comparison = whyword.compare(model, [TEXT, "good good good"])
    sent = [text for call in calls for text in call]
    assert (TEXT in sent, len(sent)) == (
        True,
        len(set(sent)),
    )  # a new call forgets, as the function may change
    assert not any("mask" in metric for metric in comparison.metrics)


@pytest.mark.parametrize("budget", [2, 25, 31])
def test_the_default_fits_the_budget_and_another_method_is_refused_before_it_spends(budget):
    calls = []
    model = whyword.load(counting(calls), classes=CLASSES, max_calls=budget)
    assert f"samples={budget}," in whyword.explain(model, TEXT).method
    assert budget - 4 <= sum(map(len, calls)) <= budget
    calls.clear()
    assert f"max_calls is {budget}" in refusal(whyword.explain, model, TEXT, method="lime")
    assert calls == [[TEXT]]


FAULTS = {
    "raised KeyError": lambda texts: {}["down"],
    "shape": lambda texts: [[0.2, 0.3, 0.5]] * len(texts),
    "NaN": lambda texts: [[0.5, np.nan]] * len(texts),
    "returned 2.5": lambda texts: [[2.5, -1]] * len(texts),
    "returned ['yes'": lambda texts: ["yes"] * len(texts),
    "shape ()": lambda texts: None,
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_text_on_which_the_function_fails_gets_an_error_and_the_rest_go_on(message):
    good = counting([])
    model = whyword.load(lambda ts: (FAULTS[message] if "poison" in ts else good)(ts), classes=CLASSES)
    first, failed, last = whyword.explain_many(model, [TEXT, "good poison", "good day"])
    assert (message in failed.error, "\n" in failed.error) == (True, False)
    for ours in (first, last):
        assert ours.units == whyword.explain(whyword.load(good, classes=CLASSES), ours.text).units


SERVICE = """
import os
def predict(texts):
    if os.path.exists("down") and any(int(w) > 8 for text in texts for w in text.split() if w.isdigit()):
        raise ConnectionError("no route")
    return [[0.9, 0.1] if "bad" in text else [0.2, 0.8] for text in texts]
"""


@pytest.mark.parametrize("name", ["service:predict", "service.py:predict"])
def test_an_outage_stops_a_file_run_which_then_resumes_without_a_gap(run, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "service", raising=False)
    for file, content in {
        "service.py": SERVICE,
        "down": "",
        "a.txt": "".join(f"bad day {n}\n" for n in range(40)),
    }.items():
        (tmp_path / file).write_text(content)
    command = [
        "explain",
        "--input",
        "a.txt",
        "--model",
        name,
        "--class",
        "no",
        "--class",
        "yes",
        "--output",
        "o.jsonl",
    ]
    status, _, err = run(*command)
    assert (
        status,
        "ConnectionError (no route)" in err,
        len((tmp_path / "o.jsonl").read_text().splitlines()),
    ) == (2, True, 9)
    (tmp_path / "down").unlink()
    assert run(*command)[0] == 0
    records = [json.loads(line) for line in (tmp_path / "o.jsonl").read_text().splitlines()]
    assert [(record["text"], record["model"]) for record in records] == [
        (f"bad day {n}", name) for n in range(40)
    ]
    assert "Cannot import 'service:absent'" in run("explain", "a", "--model", "service:absent")[2]


def test_independent_probabilities_and_pairs_are_kept_as_they_are():
    def function(pairs):
        return [
            [0.9 if "good" in first else 0.1, 0.7 if "cast" in second else 0.1, 0.3]
            for first, second in pairs
        ]

    model = whyword.load(function, classes=["a", "b", "c"])
    ours = whyword.explain(
        model, "a good plot", text_pair="the cast", target="b", method="shapley:output=probability"
    )
    assert ours.probabilities == pytest.approx({"a": 0.9, "b": 0.7, "c": 0.3})
    assert_close(scores(ours), [0, 0, 0, 0, 0.6], 1e-9)
    assert [each["target"] for each in whyword.compare(model, [("a good plot", "the cast")]).details] == [
        "a",
        "b",
    ]


def test_what_a_function_cannot_do():
    model = whyword.load(counting([]), classes=CLASSES)
    assert "needs the names of its outputs" in refusal(whyword.load, counting([]))
    assert "baseline=delete" in refusal(whyword.explain, model, TEXT, method="occlusion:baseline=mask")
    assert "no use for max_calls" in refusal(whyword.load, zoo.TINY_BERT, max_calls=5)
    assert "is no model" in refusal(whyword.load, 7)
    assert "no weights to shuffle" in refusal(
        whyword.compare, model, [TEXT], metrics=["weight_randomization"]
    )


@given(st.text("ab1,(. \n", min_size=1), st.data())
def test_deleting_words_leaves_the_other_words(text, data):
    places = list(words(text))
    kept = data.draw(st.lists(st.booleans(), min_size=len(places), max_size=len(places)))
    left = without(text, places, kept)
    expected = [text[slice(*place)] for place, keeps in zip(places, kept, strict=True) if keeps]
    assert "".join(left.split()) == "".join(expected)
    if "1" not in text:  # a number may gain a decimal point
        assert [left[slice(*place)] for place in words(left)] == expected
    assert (left == text) == all(kept)


class BagOfWords(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.table = torch.nn.Embedding.from_pretrained(
            torch.randn(size, 2, generator=torch.Generator().manual_seed(0))
        )

    def forward(self, x, padding_mask=None):
        embeddings = self.table(x) if padding_mask is None else self.table(x) * (1 - padding_mask[..., None])
        return {"logits": embeddings.sum(dim=1)}


def test_a_module_without_attention_gets_true_gradients():
    tokens = zoo.tokenizer("wordpiece")
    module, texts = BagOfWords(len(tokens)), ["it is good", "the plot is not good at all"]
    ours = list(
        whyword.explain_many(
            whyword.load(module, tokens, classes=CLASSES), texts, target=1, method="gradient_x_input"
        )
    )
    for explanation, text in zip(ours, texts, strict=True):
        table = module.table.weight[tokens(text)["input_ids"]]
        assert_close(scores(explanation), (table[:, 1] - table[:, 0])[1:-1], 1e-6)
        assert list(explanation.probabilities.values()) == pytest.approx(
            table.sum(0).softmax(0).tolist(), abs=1e-6
        )
    assert whyword.explain(whyword.load(module, tokens, classes=CLASSES), "good").method.startswith(
        "smoothgrad_x_input"
    )
    assert "needs the names of its outputs" in refusal(whyword.load, module, tokens)
    assert "no nn.Embedding" in refusal(whyword.load, torch.nn.Linear(1, 2), tokens, classes=CLASSES)


def test_a_module_that_cuts_its_encoders_gradient_off_gets_shapley_values():
    class Frozen(torch.nn.Module):
        def __init__(self, encoder):
            super().__init__()
            self.encoder = encoder

        def forward(self, **inputs):
            with torch.no_grad():
                return self.encoder(**inputs).logits

    model, tokens = zoo.build("bert")
    classifier = whyword.load(Frozen(model.double()), tokens, classes=["a", "b", "c"])
    ours = whyword.explain(classifier, "it is", text_pair="good")
    assert_close(
        scores(ours),
        scores(whyword.explain(zoo.classifier("bert"), "it is", text_pair="good", method="shapley")),
        1e-9,
    )
    assert "Use random, kernel_shap" in refusal(whyword.explain, classifier, "good", method="gradient")
