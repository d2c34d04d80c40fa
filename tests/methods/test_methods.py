"""Methods on hand-made probes and games whose answers are known."""

from collections import Counter
from math import comb

import numpy as np
import pytest
import scipy.linalg
import torch
import zoo
from hypothesis import given
from hypothesis import strategies as st
from zoo import TEXT, scores

import whyword
from whyword.methods import resolve
from whyword.methods.baselines import baseline_embeddings
from whyword.methods.coalitions import kernel_sample, leverage_sample, regress
from whyword.model import scheduler
from whyword.model.encoding import Encoded
from whyword.model.head import Head
from whyword.model.network.engine import Engine
from whyword.model.vocabulary import Vocabulary
from whyword.probe.function import Probe
from whyword.text.alignment import Alignment
from whyword.text.units import Span


def finish(engine, steps):
    ((result, _),) = scheduler.run(engine, [steps])
    return result


def on_function(function, inputs, spec):
    """Explains `function` of (rows, tokens): each token is one number, a unit, and no part of a template."""
    n = len(inputs)
    table = torch.nn.Embedding.from_pretrained(torch.tensor(inputs, dtype=torch.float64)[:, None])
    alignment = Alignment.of([(i, i, 1.0) for i in range(n)], n, n)
    encoded = Encoded(
        torch.arange(n),
        None,
        tuple(Span(0, i, i + 1) for i in range(n)),
        alignment,
        Head(("y",), "regression"),
    )
    probe = Probe(encoded, Vocabulary(table, n, {}))
    engine = Engine(lambda batch: function(batch.embeddings[..., 0])[:, None], outputs=1, token_budget=4096)
    result = finish(engine, resolve(spec)(probe, np.random.default_rng(0)))
    return np.asarray(result.values), result.gap, probe


@pytest.mark.parametrize(
    "spec",
    [
        "gradient_x_input",
        "smoothgrad_x_input:samples=3,noise=0.5",
        "integrated_gradients:steps=2,baseline=zero",
        "integrated_gradients:steps=1,baseline=zero,rule=trapezoid",
        "shapley:samples=12,baseline=zero",
        "kernel_shap:samples=14,baseline=zero",
        "occlusion:baseline=zero",
    ],
)
def test_a_linear_function_gets_weight_times_input(spec):
    values, _, _ = on_function(lambda x: x @ torch.tensor([2.0, -1, 0, 3]).double() + 7, [1, 2, 3, -4], spec)
    np.testing.assert_allclose(values, [2, -2, 0, -12], atol=1e-9)


def test_the_trapezoid_rule_and_its_gap_on_paper():
    # The slope of x^3 from 0 to 2 is 0, 3 and 12 at the three points: 2 * (0/4 + 3/2 + 12/4) = 9, not 8.
    values, gap, probe = on_function(
        lambda x: x[:, 0] ** 3, [2], "integrated_gradients:steps=2,rule=trapezoid,baseline=zero"
    )
    assert (values[0], gap, probe.ledger.backward) == pytest.approx((9, 1 / 8, 3))


def test_auto_steps_refine_until_the_gap_closes_and_stop_at_the_cap():
    def cliff(steepness):
        return lambda x: torch.tanh(steepness * (x[:, 0] - 0.37))

    _, coarse, _ = on_function(cliff(60), [1], "integrated_gradients:steps=16,baseline=zero")
    _, refined, probe = on_function(cliff(60), [1], "integrated_gradients:steps=auto,baseline=zero")
    assert refined < 0.05 < coarse
    assert probe.ledger.backward < 512
    _, stuck, probe = on_function(cliff(1e6), [1], "integrated_gradients:steps=auto,baseline=zero")
    assert (stuck, probe.ledger.backward) == (pytest.approx(1), 16 + 32 + 64 + 128 + 256 + 512)


def test_smoothgrad_noise_is_a_share_of_the_embeddings_range():
    # The slope of x^3 averages 3 (x^2 + sigma^2), and sigma is 0.25 * (3 - -1) = 1.
    values, _, _ = on_function(lambda x: (x**3).sum(1), [-1, 0, 3], "smoothgrad:samples=4000,noise=0.25")
    np.testing.assert_allclose(values, [6, 3, 30], rtol=0.06)


def test_shapley_splits_an_interaction_evenly_and_occlusion_counts_it_twice():
    def function(x):
        return x[:, 0] * x[:, 1] + x[:, 2]

    np.testing.assert_allclose(on_function(function, [2, 3, 1], "shapley:baseline=zero")[0], [3, 3, 1])
    np.testing.assert_allclose(on_function(function, [2, 3, 1], "occlusion:baseline=zero")[0], [6, 6, 1])


@pytest.mark.parametrize(("method", "tolerance"), [("shapley", 0.03), ("kernel_shap", 0.1)])
def test_sampled_values_approach_the_known_ones(method, tolerance):
    def function(x):
        return 3 * x[:, :3].prod(1) + 4 * x[:, 3:7].prod(1)

    values, gap, _ = on_function(function, [1] * 16, f"{method}:samples=8000,baseline=zero")
    np.testing.assert_allclose(values, [1] * 7 + [0] * 9, atol=2 * tolerance)
    assert gap < 1e-9


@given(st.integers(1, 70), st.integers(0, 600), st.integers(0, 99))
def test_leverage_samples_are_distinct_paired_and_spread_evenly_over_sizes(n, rows, seed):
    coalitions, _ = leverage_sample(n, rows, np.random.default_rng(seed))
    drawn = set(map(tuple, coalitions))
    assert len(drawn) == len(coalitions) == min(rows - rows % 2, 2**n - 2)
    assert drawn == set(map(tuple, ~coalitions))
    counts = Counter(coalitions.sum(axis=1).tolist())
    assert set(counts) <= set(range(1, n))
    most = max(counts.values(), default=0)
    assert all(counts[size] == comb(n, size) or counts[size] >= most - 2 for size in range(1, n))


def test_kernel_samples_follow_the_shapley_kernel():
    coalitions, _ = kernel_sample(5, 10000, np.random.default_rng(0))
    np.testing.assert_allclose(
        np.bincount(coalitions.sum(axis=1)) / 10000, [0, 0.3, 0.2, 0.2, 0.3], atol=0.015
    )
    np.testing.assert_allclose(coalitions.mean(axis=0), 0.5, atol=0.015)


def test_an_underdetermined_fit_is_the_nearest_to_an_equal_split():
    values, determined = regress(np.array([[True, False, False]]), np.ones(1), np.array([4.0]), total=6)
    np.testing.assert_allclose(values, [4, 1, 1])
    assert not determined


# On some CPUs, NumPy's least squares does not converge on the samples of these seeds.
@pytest.mark.parametrize("seed", [4, 25, 358])
def test_fewer_samples_than_players_give_the_fit_of_smallest_norm(seed):
    rng = np.random.default_rng(seed)
    coalitions, weights = kernel_sample(269, 198, rng)
    worth = rng.normal(size=269)
    values, determined = regress(coalitions, weights, coalitions @ worth, worth.sum())
    # The sample of an additive game reveals only the part of the worths that lies in the span of its rows.
    span = scipy.linalg.orth(np.vstack([coalitions, np.ones(269)]).T)
    np.testing.assert_allclose(values, span @ (span.T @ worth), atol=1e-9)
    assert not determined


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("shapley:samples=12", "12 samples are too few for 9 units"),
        ("kernel_shap:samples=6", "6 samples are too few for 9 units"),
        ("shapley:samples=2", "too few"),
        ("integrated_gradients:steps=1,baseline=zero", "completeness gap"),
        ("gradient:reduce=mean", "rounding noise"),
        ("smoothgrad:reduce=mean", "rounding noise"),
    ],
)
def test_untrustworthy_settings_warn(tiny, spec, expected):
    with pytest.warns(whyword.ExplanationWarning, match=expected):
        explanation = whyword.explain(tiny, TEXT, method=spec)
    assert expected in explanation.warnings[0]


@pytest.mark.parametrize("method", ["smoothgrad_x_input", "shapley", "kernel_shap", "integrated_gradients"])
@pytest.mark.parametrize("text", [TEXT, "Dreadful", "not bad", "[MASK]"])
def test_defaults_do_not_warn(tiny, method, text):
    assert whyword.explain(tiny, text, method=method).warnings == ()


@pytest.mark.parametrize(
    ("settings", "is_neutral"),
    [
        ({"num_labels": 2}, lambda logits: (logits.softmax(-1) - 1 / 2).abs().max() <= 0.025),
        ({"num_labels": 3}, lambda logits: (logits.softmax(-1) - 1 / 3).abs().max() <= 0.025),
        ({"num_labels": 1}, lambda logits: abs(logits.sigmoid() - 0.5) <= 0.025),
        ({"problem_type": "multi_label_classification"}, lambda logits: logits.sigmoid().max() < 0.01),
    ],
)
def test_the_neutral_baseline_leaves_the_stock_model_undecided(settings, is_neutral):
    model, tokens = zoo.build("bert", **settings)
    model.classifier.weight.data *= 4
    model.classifier.bias.data -= 3 * ("problem_type" in settings)
    classifier = whyword.load(model, tokens)
    probe = Probe(classifier.task.encode(whyword.Example(TEXT), "word", "error"), classifier.vocabulary())
    start = finish(classifier.engine, baseline_embeddings(probe, "neutral"))
    assert is_neutral(model(inputs_embeds=start[None]).logits[0])
    assert torch.equal(start[[0, -1]], probe.embeddings[[0, -1]])
    assert probe.ledger.backward > 1
    assert not probe.ledger.warnings


def test_a_model_that_is_never_undecided_warns_within_a_bounded_search():
    model, tokens = zoo.build("bert")
    model.classifier.bias.data[0] = 100
    explanation = whyword.explain(whyword.load(model, tokens), TEXT, method="occlusion:baseline=neutral")
    assert "No neutral baseline" in explanation.warnings[0]
    assert explanation.cost.backward <= 200


def test_random_does_not_favour_words_of_many_tokens(tiny):
    texts = [f"a unwatchablenesses {number}" for number in range(200)]
    drawn = np.array([scores(e)[:2] for e in whyword.explain_many(tiny, texts, method="random")])
    assert drawn.min() >= 0
    assert drawn.max() < 1
    np.testing.assert_allclose(drawn.mean(axis=0), 0.5, atol=0.07)


def own_gradient_x_input(probe, rng):
    gradient = yield from probe.gradient("log_odds")
    return (gradient * probe.embeddings).sum(dim=-1)


def test_a_method_of_the_users_own(tiny):
    explanation = whyword.explain(tiny, TEXT, method=own_gradient_x_input)
    assert explanation.method == f"{__name__}:own_gradient_x_input"
    assert explanation.units == whyword.explain(tiny, TEXT, method="gradient_x_input").units


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (lambda probe, rng: [1.0], "one for each of the"),
        (lambda probe, rng: None, "a number for each token"),
        (lambda probe, rng: probe.embeddings.sum(-1) / 0, "not finite"),
        (7, "must be a spec"),
    ],
)
def test_a_users_method_of_the_wrong_shape_is_refused(tiny, method, message):
    with pytest.raises(whyword.InputError, match=message):
        whyword.explain(tiny, TEXT, method=method)
