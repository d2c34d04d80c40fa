"""Laws that hold for every method."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import zoo
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from laws import REFUSED, SPECS, short_search, state
from zoo import PAIR, TEXT, assert_close, scores

import whyword
from whyword.methods import METHODS, resolve
from whyword.records.method_specs import is_signed

SAMPLING = "random", "smoothgrad", "kernel_shap", "shapley", "lime", "contextcite", "deepshap"

words = st.sampled_from(
    ["the", "plot", "isn't", "unwatchable", "superb", ",", "...", "Příběh", "[SEP]", "<pad>"]
)
texts = st.lists(words, min_size=1, max_size=6).map(" ".join)
# Hypothesis would spend the first of each law's few examples on the simplest input.
inputs = st.tuples(texts, st.none() | st.just("") | texts).filter(lambda pair: pair != ("the", None))
every_method = pytest.mark.parametrize("spec", SPECS)


def test_the_laws_cover_every_method():
    assert {spec.partition(":")[0] for spec in SPECS} == set(METHODS)


def assert_batched_equals_alone(classifier, pairs, spec, longer=()):
    """Any `longer` pairs join the batch, only so that the others are padded. Returns the batch's results."""
    together = list(whyword.explain_many(classifier, [*pairs, *longer], method=spec))[: len(pairs)]
    for (text, pair), batched in zip(pairs, together, strict=True):
        alone = whyword.explain(classifier, text, text_pair=pair, method=spec)
        assert_close(scores(batched), scores(alone), 1e-4)
        assert (batched.text, batched.target, batched.method) == (text, alone.target, alone.method)
        assert (batched.cost.forward, batched.cost.backward) == (alone.cost.forward, alone.cost.backward)
    return together


@every_method
@short_search
@settings(max_examples=3)
@given(st.sampled_from(list(zoo.ARCHITECTURES)), st.lists(inputs, min_size=2, max_size=3))
def test_a_text_alone_equals_the_text_in_a_batch(spec, architecture, pairs):
    assume((spec, architecture) not in REFUSED)
    assert_batched_equals_alone(zoo.classifier(architecture), pairs, spec)


@pytest.mark.parametrize(
    ("spec", "architecture"),
    [
        (spec, architecture)
        for spec in SPECS
        for architecture in zoo.ARCHITECTURES
        if "neutral" not in spec and "auto" not in spec and (spec, architecture) not in REFUSED
    ],
)
def test_a_method_runs_on_any_architecture_and_padding_changes_no_score(spec, architecture):
    classifier = zoo.classifier(architecture)
    assert classifier.engine.pads
    (padded,) = assert_batched_equals_alone(classifier, [(TEXT[:-1], PAIR)], spec, [(TEXT + " it", PAIR)])
    assert np.ptp(scores(padded))


@pytest.mark.parametrize("spec", ["gates", "attnlrp", "rollout"])
def test_padding_that_is_longer_than_a_local_attention_window(spec):
    pairs = [("the the", None), *[("the the the isn't", None)] * 5]
    assert_batched_equals_alone(zoo.classifier("modernbert"), pairs, spec)


@every_method
@short_search
@settings(max_examples=2)
@given(inputs, st.integers().filter(bool))
def test_the_recorded_method_and_seed_give_the_same_scores(spec, pair, seed):
    classifier = zoo.classifier("bert")
    first = whyword.explain(classifier, pair[0], text_pair=pair[1], method=spec, seed=seed)
    torch.rand(1)
    again = whyword.explain(classifier, pair[0], text_pair=pair[1], method=first.method, seed=first.seed)
    assert (again.units, again.method) == (first.units, first.method)


@pytest.mark.parametrize("spec", [s for s in SPECS if "auto" not in s and "neutral" not in s])
def test_the_declared_cost_and_requirements_are_the_measured_ones(spec):
    method, text = resolve(spec), "the plot is thin but it is not a bad film at all"
    cost = whyword.explain(zoo.classifier("bert"), text, method=spec).cost
    declared, measured = method.expected_passes(len(text.split())), cost.forward + cost.backward
    may_take_fewer = spec.startswith(("lime", "kernel_shap", "contextcite", "tested"))
    assert 0.7 * declared < measured <= declared if may_take_fewer else measured == declared
    assert ("gradients" in method.requirements) == (method.cost.backward > 0) == (cost.backward > 0)


@pytest.mark.parametrize("spec", [*SPECS, "gradient:reduce=mean"])
@short_search
def test_a_method_is_drawn_as_signed_if_it_gives_negative_scores(spec):
    each = [
        whyword.explain(zoo.classifier("bert"), TEXT, text_pair=PAIR, method=spec, target=t) for t in range(3)
    ]
    assert is_signed(each[0].method) == any((scores(explanation) < 0).any() for explanation in each)


@every_method
@short_search
def test_only_sampling_methods_depend_on_the_seed(spec):
    first, second = (whyword.explain(zoo.classifier("bert"), TEXT, method=spec, seed=seed) for seed in (1, 2))
    assert (first.units != second.units) == spec.startswith(SAMPLING)


# Random scores, and players that are words, belong to the units by definition.
@pytest.mark.parametrize(
    "spec",
    [
        s
        for s in SPECS
        if not s.startswith(
            ("random", "shapley", "occlusion", "lime", "context", "masked", "gates", "tested")
        )
    ],
)
@short_search
@settings(max_examples=3)
@given(st.sampled_from(["bert", "roberta", "xlm-roberta", "gpt2"]), inputs)
def test_words_and_sentences_sum_their_tokens(spec, architecture, pair):
    tokens, *larger = (
        whyword.explain(zoo.classifier(architecture), pair[0], text_pair=pair[1], method=spec, unit=unit)
        for unit in ("token", "word", "sentence")
    )
    for explanation in larger:
        assert scores(explanation).sum() == pytest.approx(scores(tokens).sum(), rel=1e-9, abs=1e-12)
    if architecture == "bert" and "<" not in "".join(filter(None, pair)) and "[" not in repr(pair):
        for word in larger[0].units:
            inside = [
                t.score
                for t in tokens.units
                if t.segment == word.segment and word.start <= t.start < word.end
            ]
            assert word.score == pytest.approx(sum(inside), rel=1e-9, abs=1e-12)


@settings(max_examples=15)
@given(st.sampled_from(list(zoo.ARCHITECTURES)), inputs)
def test_shapley_values_have_one_total_whatever_the_unit(architecture, pair):
    classifier, options = zoo.classifier(architecture), {"text_pair": pair[1], "method": "shapley:samples=20"}
    totals = [
        scores(whyword.explain(classifier, pair[0], unit=u, **options)).sum() for u in ("token", "word")
    ]
    assert totals[0] == pytest.approx(totals[1], abs=1e-5)


@every_method
@short_search
@settings(max_examples=3)
@given(st.sampled_from(zoo.BERT_FAMILY), st.lists(inputs, min_size=1, max_size=3))
def test_fast_equals_stock(spec, architecture, pairs):
    fast, stock = zoo.classifier(architecture), zoo.classifier(architecture, fast=False)
    assert (fast.backend, stock.backend) == ("fast", "stock")
    for ours, theirs in zip(
        *(whyword.explain_many(c, pairs, method=spec) for c in (fast, stock)), strict=True
    ):
        assert_close(scores(ours), scores(theirs), 1e-6)


def test_the_state_shows_a_draw_from_each_global_generator():
    model, tokens = zoo.build("bert")
    for draw in (np.random.random, np.random.normal, np.random.normal, random.random, lambda: torch.rand(1)):
        before = state(model, tokens)
        draw()
        assert state(model, tokens) != before


def in_the_middle_of_training(architecture):
    model, tokens = zoo.build(architecture)
    model.train()
    model.get_input_embeddings().eval().requires_grad_(False)
    model(torch.tensor([[5, 6, 7]])).logits.sum().backward()
    tokens.backend_tokenizer.enable_truncation(7)
    return model, tokens


@pytest.fixture(scope="module", params=["bert", "gpt2"])
def borrowed(request):
    """An architecture, a model of it in the middle of training, its tokenizer, and the loaded classifier."""
    model, tokens = in_the_middle_of_training(request.param)
    before = state(model, tokens)
    classifier = whyword.load(model, tokens)
    assert state(model, tokens) == before
    return request.param, model, tokens, classifier


@every_method
@short_search
def test_the_model_comes_back_unchanged_also_after_an_exception(spec, borrowed, monkeypatch):
    architecture, model, tokens, classifier = borrowed
    before = state(model, tokens)
    results = whyword.explain_many(classifier, [TEXT, PAIR], method=spec)
    explanation = next(results)
    assert state(model, tokens) == before  # even while the generator is open
    assert_close(
        scores(explanation), scores(whyword.explain(zoo.classifier(architecture), TEXT, method=spec)), 1e-2
    )
    results.close()

    head, forward = getattr(model, "score", None) or model.classifier, torch.nn.Linear.forward
    # A pass that only predicts goes through, so that the method's own fails.
    passes_allowed = iter(range(spec != "random" and not resolve(spec).predicts))

    def interrupted(module, hidden):
        if module is head and next(passes_allowed, None) is None:
            raise KeyboardInterrupt
        return forward(module, hidden)

    monkeypatch.setattr(torch.nn.Linear, "forward", interrupted)
    with pytest.raises(KeyboardInterrupt):
        whyword.explain(classifier, TEXT, method=spec)
    assert state(model, tokens) == before


@pytest.fixture(scope="module")
def in_no_mode(tiny):
    with short_search:
        return {spec: whyword.explain(tiny, PAIR, method=spec).units for spec in SPECS}


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu")])
def test_the_callers_mode_changes_nothing(mode, in_no_mode):
    with mode(), short_search:
        classifier = whyword.load(zoo.TINY_BERT, device="cpu")
        inside = {spec: whyword.explain(classifier, PAIR, method=spec).units for spec in SPECS}
    assert inside == in_no_mode


def test_a_model_that_was_made_under_inference_mode():
    with torch.inference_mode():
        explanation = whyword.explain(whyword.load(*zoo.build("bert")), TEXT)
    assert_close(scores(explanation), scores(whyword.explain(zoo.classifier("bert"), TEXT)), 1e-4)


def test_threads_can_share_a_classifier():
    model, tokens = in_the_middle_of_training("gpt2")
    classifier, before = whyword.load(model, tokens), state(model, tokens)
    many = [f"it is {number} " * (1 + 9 * (number % 4)) for number in range(12)]  # some are truncated
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda text: whyword.explain(classifier, text, method="gradient"), many))
    assert state(model, tokens) == before
    for text, result in zip(many, results, strict=True):
        assert_close(scores(result), scores(whyword.explain(classifier, text, method="gradient")), 1e-5)
