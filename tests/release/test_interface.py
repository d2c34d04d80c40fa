"""A program written against release 0.1.0 keeps working: its names, parameters, flags and options."""

import json

import numpy as np
import pytest
import torch
import zoo
from interface import interface

import whyword
from whyword import methods, metrics

RELEASED = json.loads((zoo.FIXTURES / "release-0.1.0" / "interface.json").read_text())
# The release's file lists every member of a probe and a case, but only those in the manual are promised.
DOCUMENTED = {
    "probe": ["embeddings", "template", "token_embedding", "warn", "value", "gradient", "weighted_gradient"],
    "case": ["example", "words", "marked", "places", "probabilities"],
}


@pytest.fixture(scope="module")
def current():
    return interface()


def assert_accepts_every_released_call(now, released):
    """Released parameters keep their kind, default and position. New ones are optional."""
    positional = [parameter for parameter in released if parameter["kind"] != "KEYWORD_ONLY"]
    assert now[: len(positional)] == positional
    assert [parameter for parameter in released if parameter not in now] == []
    assert [p["name"] for p in now if p not in released and p["default"] is None] == []


def test_public_names_remain(current):
    assert set(RELEASED["names"]) <= set(current["names"])
    assert issubclass(whyword.InputError, ValueError)
    assert issubclass(whyword.ExplanationWarning, UserWarning)


@pytest.mark.parametrize("name", RELEASED["callables"])
def test_functions_and_classes_keep_their_parameters(current, name):
    # The default method is whichever is best. A call without one keeps working, and its record names it.
    # The default of `long` is the task's, which for that release's classifiers is still "truncate".
    # That of `unit` is the input's, which for a text is still the word.
    chosen = {"long", "unit", "method"} if name.startswith("explain") else {"long", "unit"}
    if name == "Example":  # its `segments` can take the place of its text
        chosen = {"text"}
    released = [p | {"default": "None"} if p["name"] in chosen else p for p in RELEASED["callables"][name]]
    assert_accepts_every_released_call(current["callables"][name], released)


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_commands_keep_their_flags(current, command):
    now, released = current["commands"][command], dict(RELEASED["commands"][command])
    released |= {flag: released[flag] | {"default": None} for flag in released.keys() & {"--long", "--unit"}}
    assert {flag: now.get(flag) for flag in released} == released
    assert [flag for flag in now if flag not in released and now[flag]["required"]] == []


@pytest.mark.parametrize(
    ("kind", "name"), [(kind, name) for kind in ("methods", "metrics") for name in RELEASED[kind]]
)
def test_methods_and_metrics_keep_their_options(current, kind, name):
    resolve = {"methods": methods, "metrics": metrics}[kind].resolve
    for option, released in RELEASED[kind][name].items():
        assert current[kind][name][option]["default"] == released["default"]
        for value in released["values"]:  # each word, and both ends of a numeric range
            assert resolve(f"{name}:{option}={value}")
    assert resolve(name)


@pytest.mark.parametrize("argument", ["probe", "case"])
def test_a_users_method_and_metric_find_the_documented_members(current, argument):
    for name in DOCUMENTED[argument]:
        assert name in current[argument]
        if (released := RELEASED[argument].get(name)) is not None:
            assert_accepts_every_released_call(current[argument][name], released)


def test_a_classifier_keeps_its_attributes(tiny):
    assert isinstance(tiny, whyword.Classifier)
    found = tiny.name, tiny.labels, tiny.max_tokens, tiny.device, tiny.backend
    assert found == (zoo.TINY_BERT, ("negative", "positive"), 128, torch.device("cpu"), "fast")


def test_each_documented_call_of_a_probe_agrees_with_the_stock_model():
    model, tokens = zoo.build("bert")
    table, seen = model.get_input_embeddings().weight.detach(), {}
    ids = tokens("it is good", return_tensors="pt")["input_ids"][0]

    def stock(point):
        point = point.clone().requires_grad_()
        logit = model(inputs_embeds=point[None]).logits[0, 1]
        return logit.item(), torch.autograd.grad(logit, point)[0]

    def method(probe, rng):
        points = torch.stack([probe.embeddings / 2, probe.embeddings * 2])
        seen.update({name: probe.token_embedding(name) for name in ("mask", "pad", "unk", "mean")})
        seen.update(embeddings=probe.embeddings, template=probe.template)
        seen["value"] = yield from probe.value("logit")
        seen["value at half"] = yield from probe.value("logit", points[0])
        seen["gradient"] = yield from probe.gradient("logit")
        seen["weighted"] = yield from probe.weighted_gradient(lambda rows: points[rows], [3, -1], "logit")
        probe.warn("Mine.")
        assert isinstance(rng, np.random.Generator)
        return np.arange(len(probe.embeddings))

    explanation = whyword.explain(whyword.load(model, tokens), "it is good", method=method, target=1)
    at_text, at_half, at_double = (stock(table[ids] * factor) for factor in (1, 0.5, 2))
    expected = {
        **{name: table[getattr(tokens, f"{name}_token_id")] for name in ("mask", "pad", "unk")},
        "mean": table.mean(dim=0),
        "embeddings": table[ids],
        "template": torch.tensor([True, False, False, False, True]),
        "value": at_text[0],
        "value at half": at_half[0],
        "gradient": at_text[1],
        "weighted": 3 * at_half[1] - at_double[1],
    }
    torch.testing.assert_close(seen, expected, rtol=1e-4, atol=1e-5)
    assert (zoo.scores(explanation).tolist(), explanation.warnings) == ([1, 2, 3], ("Mine.",))
    assert (explanation.cost.forward, explanation.cost.backward) == (5, 3)


def test_each_documented_call_of_a_case_agrees_with_the_stock_model():
    model, tokens = zoo.build("bert")
    example, seen = whyword.Example("it is good", rationale=[(0, 6, 10)]), {}

    def last_first(probe, rng):
        return np.arange(len(probe.embeddings))

    def metric(case, scores):
        kept = case.places(scores) >= np.array([[0], [1]])
        probabilities = yield from case.probabilities(kept, "delete")
        if scores.tolist() == [1, 2, 3]:
            seen.update(text=case.example.text, words=case.words, marked=case.marked.tolist())
            seen.update(places=case.places(scores).tolist(), probabilities=probabilities.tolist())
        return scores[0]

    metric.kind, metric.higher_is_better = "ground_truth", False
    comparison = whyword.compare(
        whyword.load(model, tokens), [example], methods=[last_first], metrics=[metric]
    )
    whole, less = (zoo.stock_logits(model, tokens, text).softmax(0) for text in ("it is good", "it is"))
    assert seen == {
        "text": "it is good",
        "words": ["it", "is", "good"],
        "marked": [False, False, True],
        "places": [2, 1, 0],
        "probabilities": pytest.approx([whole.max().item(), less[whole.argmax()].item()], abs=1e-5),
    }
    assert comparison.verdict["ground_truth"]["ranking"][-1]["mean"] == -1
