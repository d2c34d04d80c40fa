"""Checks each backward rule against a slow, literal version of its formula, and on whole models."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product

import numpy as np
import pytest
import torch
import zoo
from torch.nn import functional
from transformers.activations import ACT2FN
from zoo import PAIR, TEXT, assert_close, scores

import whyword
from whyword.model.network.borrowing import frozen
from whyword.rules.chefer import CheferRules
from whyword.rules.deeplift import Tape
from whyword.rules.interception import applied
from whyword.rules.lrp import EpsilonRules, RuledGradient, attention_aware, conservative

seeds = pytest.mark.parametrize("seed", range(3))


def draw(seed, *shapes):
    rng = np.random.default_rng(seed)
    return [torch.from_numpy(rng.normal(size=shape)) for shape in shapes]


def run(rules, function, *inputs):
    leaves = [x.clone().requires_grad_() for x in inputs]
    with applied(rules, function if isinstance(function, torch.nn.Module) else torch.nn.Module()):
        return function(*leaves), leaves


def lrp(rules, function, relevance, *inputs):
    """Returns the inputs' relevance. As a gradient, relevance is divided by the activation."""
    output, leaves = run(rules, function, *inputs)
    gradients = torch.autograd.grad(output, leaves, relevance / output.detach(), materialize_grads=True)
    return [x * gradient for x, gradient in zip(inputs, gradients, strict=True)]


def chefer(function, relevance, *inputs):
    rules = CheferRules(torch.float64)
    output, leaves = run(rules, function, *inputs)
    rules.carries_relevance = True
    return torch.autograd.grad(output, leaves, relevance)


def deeplift(function, gradient, inputs, references):
    tape = Tape()
    run(tape.record, function, *references)
    output, leaves = run(tape.compare, function, *inputs)
    return torch.autograd.grad(output, leaves, gradient)


def equal(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-9)


def halves(a, b, relevance):
    """Each term of a matrix product gives half of its share to each of its factors."""
    left, right = torch.zeros_like(a), torch.zeros_like(b)
    for i, j, k in product(range(len(a)), range(len(b)), range(b.shape[1])):
        share = a[i, j] * b[j, k] / (a[i] @ b[:, k]) * relevance[i, k]
        left[i, j] += share / 2
        right[j, k] += share / 2
    return left, right


@seeds
@pytest.mark.parametrize("epsilon", [0, 0.3])
def test_the_epsilon_rule(seed, epsilon):
    x, weight, bias, relevance = draw(seed, 4, (3, 4), 3, 3)
    z = weight @ x + bias
    expected = [
        sum(x[i] * weight[j, i] / (z[j] + epsilon * z[j].sign()) * relevance[j] for j in range(3))
        for i in range(4)
    ]
    equal(lrp(EpsilonRules(epsilon), lambda x: functional.linear(x, weight, bias), relevance, x)[0], expected)


@pytest.mark.parametrize("rules", [EpsilonRules(0.1), attention_aware, conservative])
@pytest.mark.parametrize("activation", [torch.tanh, functional.silu, ACT2FN["gelu"], ACT2FN["gelu_new"]])
def test_an_activation_passes_relevance_on_unchanged(rules, activation):
    x, relevance = draw(0, 5, 5)
    equal(lrp(rules, activation, relevance, x)[0], relevance)


@seeds
def test_attnlrp_halves_products(seed):
    a, b, relevance = draw(seed, (2, 3), (3, 2), (2, 2))
    for actual, expected in zip(
        lrp(attention_aware, torch.matmul, relevance, a, b), halves(a, b, relevance), strict=True
    ):
        equal(actual, expected)
    equal(lrp(attention_aware, torch.mul, b, a.T, 2 + b), [b / 2, b / 2])


@seeds
def test_attnlrp_through_a_softmax(seed):
    x, relevance = draw(seed, 5, 5)
    expected = [x[i] * (relevance[i] - x.softmax(0)[i] * relevance.sum()) for i in range(5)]
    equal(lrp(attention_aware, lambda x: x.softmax(-1), relevance, x)[0], expected)


@seeds
def test_attnlrp_treats_a_norms_divisor_as_a_constant(seed):
    x, weight, bias, relevance = draw(seed, 4, 4, 4, 4)
    norm = partial(functional.layer_norm, normalized_shape=(4,), weight=weight, bias=bias, eps=0.1)
    sigma = (x.var(correction=0) + 0.1).sqrt()
    expected = [
        sum(x[i] * ((i == j) - 1 / 4) * weight[j] / sigma / norm(x)[j] * relevance[j] for j in range(4))
        for i in range(4)
    ]
    equal(lrp(attention_aware, norm, relevance, x)[0], expected)

    def rms_norm(x):
        return weight * (x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 0.1))

    equal(lrp(attention_aware, rms_norm, relevance, x)[0], relevance)


@seeds
def test_cplrp_gives_all_relevance_to_the_attention_values(seed):
    logits, values, relevance = draw(seed, (2, 3), (3, 2), (2, 2))
    to_logits, to_values = lrp(conservative, lambda a, v: a.softmax(-1) @ v, relevance, logits, values)
    assert not to_logits.any()
    equal(to_values, 2 * halves(logits.softmax(-1), values, relevance)[1])


@seeds
@pytest.mark.parametrize("reached", [slice(None), slice(1)])
def test_chefers_linear_rule(seed, reached):
    x, weight, bias, given = draw(seed, (3, 6), (2, 6), 2, (3, 2))
    relevance, expected = torch.zeros_like(given), torch.zeros_like(x)
    relevance[reached] = given[reached]
    for token, j in product(range(3), range(2)):
        terms = (x[token] * weight[j]).relu()  # x+ W+ + x- W-
        if terms.any():
            expected[token] += terms / terms.sum() * relevance[token, j]
    equal(chefer(lambda x: functional.linear(x, weight, bias), relevance, x)[0], expected)
    equal(chefer(lambda x: torch.addmm(bias, x, weight.T), relevance, x)[0], expected)


@seeds
def test_chefers_product_rule(seed):
    a, b, relevance = draw(seed, (2, 3), (3, 2), (2, 2))
    for actual, expected in zip(chefer(torch.matmul, relevance, a, b), halves(a, b, relevance), strict=True):
        equal(actual, expected)


@seeds
def test_chefers_residual_rule_keeps_each_texts_totals_apart(seed):
    u, v, relevance = draw(seed, *[(2, 3, 4)] * 3)
    actual = chefer(torch.add, relevance, u, v)
    for text in range(2):
        parts = [x[text] * relevance[text] / (u + v)[text] for x in (u, v)]
        for part, ours in zip(parts, actual, strict=True):
            share = abs(part.sum()) / (abs(parts[0].sum()) + abs(parts[1].sum()))
            equal(ours[text], part / part.sum() * share * relevance[text].sum())


@pytest.mark.parametrize(
    "function",
    [torch.tanh, lambda x: x.softmax(-1), lambda x: x / 8 + 3, lambda x: functional.layer_norm(x, (5,))],
)
def test_chefer_passes_relevance_on_unchanged_and_sums_it_over_branches(function):
    x, relevance = draw(0, 5, (2, 5))
    equal(chefer(lambda x: torch.stack([function(x), x]), relevance, x)[0], relevance.sum(0))


@seeds
def test_deeplifts_rescale_and_midpoint_rules(seed):
    x, r, y, s, gradient = draw(seed, *[4] * 5)
    r[0] = x[0]
    slopes = (x.tanh() - r.tanh()) / (x - r)
    slopes[0] = 1 - x[0].tanh() ** 2
    equal(deeplift(torch.tanh, gradient, [x], [r])[0], gradient * slopes)
    equal(deeplift(torch.mul, gradient, [x, y], [r, s]), [gradient * (y + s) / 2, gradient * (x + r) / 2])


def ratio(function, x, r):
    return (function(x) - function(r)) / (x - r)


@seeds
def test_deeplift_through_a_softmax(seed):
    x, r, gradient = draw(seed, 4, 4, 4)
    log = ratio(torch.log, x.exp().sum(), r.exp().sum())
    outer = ratio(torch.exp, x.log_softmax(0), r.log_softmax(0))
    expected = [
        sum(gradient[j] * outer[j] * (float(i == j) - log * ratio(torch.exp, x, r)[i]) for j in range(4))
        for i in range(4)
    ]
    equal(deeplift(lambda x: x.softmax(-1), gradient, [x], [r])[0], expected)


@seeds
def test_deeplift_through_a_layer_norm_equals_its_parts(seed):
    x, r, weight, gradient = draw(seed, *[4] * 4)

    def in_parts(x):
        centred = x - x.mean(-1, keepdim=True)
        return centred * ((centred * centred).mean(-1, keepdim=True) + 0.1).rsqrt() * weight

    whole = partial(functional.layer_norm, normalized_shape=(4,), weight=weight, eps=0.1)
    equal(deeplift(whole, gradient, [x], [r]), deeplift(in_parts, gradient, [x], [r]))


every_architecture = pytest.mark.parametrize("architecture", zoo.ARCHITECTURES)


@every_architecture
def test_deeplift_adds_up_in_float32(architecture):
    classifier = whyword.load(*zoo.build(architecture))
    for spec in ("deeplift", "deeplift:output=probability,specials=replace", "deepshap"):
        assert whyword.explain(classifier, TEXT, text_pair=PAIR, method=spec).completeness_gap < 1e-3


@pytest.mark.parametrize("settings", [{}, {"problem_type": "multi_label_classification"}])
def test_deeplift_adds_up_to_the_difference_from_a_retyped_text(settings):
    model, tokens = zoo.build("bert", **settings)
    options = {"method": "deeplift:output=logit", "target": 1}
    explanation = whyword.explain(whyword.load(model, tokens), "it is bad", **options)
    difference = zoo.stock_logits(model, tokens, "it is bad") - zoo.stock_logits(model, tokens, "[MASK]" * 3)
    assert scores(explanation).sum() == pytest.approx(float(difference[1]), rel=1e-3)


def under_rules(classifier, rules):
    """Returns the logits, and the gradient and embedding of every token, the template's included."""
    found = []

    def method(probe, rng):
        logits, gradient = yield from probe.run(RuledGradient(rules), probe.objective("logit"))
        found.extend([logits[0], gradient, probe.embeddings, (yield from probe.gradient("logit"))])
        return gradient.sum(-1)

    whyword.explain(classifier, TEXT, text_pair=PAIR, method=method, target=1)
    return found


@every_architecture
def test_cplrp_adds_up_to_the_logit_without_biases(architecture):
    model, tokens = zoo.build(architecture)
    for name, parameter in model.double().named_parameters():
        if any(part in name for part in ("bias", "position_embeddings", "token_type", "wpe")):
            parameter.data.zero_()
    logits, gradient, embeddings, plain = under_rules(whyword.load(model, tokens), conservative)
    assert float((gradient * embeddings).sum()) == pytest.approx(float(logits[1]), rel=1e-4)
    assert float((plain * embeddings).sum()) != pytest.approx(float(logits[1]), rel=1e-2)


@every_architecture
def test_without_rules_the_gradient_is_autograds(architecture):
    _, gradient, _, plain = under_rules(zoo.classifier(architecture), lambda operation: operation.output)
    assert_close(gradient.numpy(), plain.numpy(), 1e-5)


@pytest.mark.parametrize("architecture", [*zoo.BERT_FAMILY, "albert", "mpnet", "gpt2"])
def test_no_rule_changes_the_logits(architecture):
    model, tokens = zoo.build(architecture, attn_implementation="eager")
    ids, tape = tokens(TEXT, return_tensors="pt")["input_ids"], Tape()
    embeddings = model.get_input_embeddings()(ids).detach().requires_grad_()
    every = (
        EpsilonRules(0.5),
        attention_aware,
        conservative,
        CheferRules(torch.float32),
        tape.record,
        tape.compare,
    )
    with frozen(model):
        expected = model(inputs_embeds=embeddings).logits
        for rules in every:
            with applied(rules, model):
                logits = model(inputs_embeds=embeddings).logits
            assert torch.equal(logits, expected)


def ordinary_gradient(model):
    embeddings = model.get_input_embeddings()(torch.tensor([[5, 6, 7]])).detach().requires_grad_()
    return torch.autograd.grad(model(inputs_embeds=embeddings).logits[0, 0], embeddings)[0]


@pytest.mark.parametrize("spec", ["attnlrp", "chefer", "deeplift", "rollout"])
def test_rules_affect_no_other_model_and_are_removed_afterwards(spec):
    (model, tokens), (other, _) = zoo.build("bert"), zoo.build("bert")
    classifier, expected, meanwhile = whyword.load(model, tokens), ordinary_gradient(model), []

    def look(*_):
        with ThreadPoolExecutor(1) as pool:
            meanwhile.append(pool.submit(ordinary_gradient, other).result())

    with model.classifier.register_forward_hook(look):
        whyword.explain(classifier, TEXT, method=spec)
    assert len(meanwhile) >= 2
    assert all(torch.equal(g, expected) for g in [*meanwhile, *map(ordinary_gradient, (model, other))])
