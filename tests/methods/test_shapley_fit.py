"""The nonlinear fit of `shapley`: its closed form, its laws, its gain and its spec."""

from dataclasses import replace
from math import comb

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.stats import binom, multivariate_normal
from zoo import TEXT, scores

import whyword
from whyword.methods import resolve, spec_of
from whyword.methods.coalitions import leverage_sample, regress
from whyword.methods.gaussian_process import kernel_shapley_values, nonlinear_fit

seeds = st.integers(0, 2**32)
players = st.integers(1, 8)
budgets = st.integers(2, 100)
few_examples = settings(max_examples=20)


def every_coalition(n):
    return (np.arange(2**n)[:, None] >> np.arange(n)) & 1 == 1


def by_definition(table):
    """Returns the Shapley values of a game whose table is indexed by the bits of a coalition."""
    n = len(table).bit_length() - 1
    every = every_coalition(n)
    weights = np.array([1 / (n * comb(n - 1, size)) for size in range(n)])
    lacking = [np.flatnonzero(~column) for column in every.T]
    return np.array(
        [weights[every[rows].sum(1)] @ (table[rows + 2**i] - table[rows]) for i, rows in enumerate(lacking)]
    )


def both_fits(table, samples, seed):
    """Returns the linear scores, the nonlinear scores, and whether the sample determines the former."""
    n = len(table).bit_length() - 1
    coalitions, weights = leverage_sample(n, samples - 2, np.random.default_rng(seed))
    gains, total = table[coalitions @ 2 ** np.arange(n)] - table[0], table[-1] - table[0]
    linear, determined = regress(coalitions, weights, gains, total)
    return linear, nonlinear_fit(coalitions, gains, total, linear), determined


def random_game(n, seed):
    return np.random.default_rng([seed, n]).normal(size=2**n)


@few_examples
@given(players, seeds, st.floats(0.1, 6))
def test_the_closed_form_equals_enumeration(n, seed, rate):
    rng = np.random.default_rng(seed)
    signs, rates = rng.choice([-1.0, 1.0], size=(3, n)), rate * rng.dirichlet(np.ones(n))
    expected = [by_definition(np.sinh((2 * every_coalition(n) - 1) @ (rates * row))) for row in signs]
    np.testing.assert_allclose(kernel_shapley_values(signs, rates), expected, atol=1e-10)


def test_the_quadrature_suffices_for_hundreds_of_players():
    """With equal rates the game depends only on two counts, so the definition can be summed over those."""
    n, agreeing, rate = 300, 270, 6 / 300
    nodes, weights = np.polynomial.legendre.leggauss(n // 2)
    ups, downs = np.arange(agreeing), np.arange(n - agreeing + 1)
    others = (2 * ups[:, None] - (agreeing - 1)) - (2 * downs - (n - agreeing))
    effects = np.sinh(rate * (others + 1)) - np.sinh(rate * (others - 1))
    expected = sum(
        weight / 2 * binom.pmf(ups, ups[-1], p) @ effects @ binom.pmf(downs, downs[-1], p)
        for p, weight in zip((nodes + 1) / 2, weights, strict=True)
    )
    signs = np.where(np.arange(n) < agreeing, 1.0, -1.0)
    assert kernel_shapley_values(signs[None], np.full(n, rate))[0, 0] == pytest.approx(expected, rel=1e-10)


def test_the_scores_are_the_shapley_values_of_the_fitted_function():
    n, samples = 7, 40
    signs = 2.0 * every_coalition(n) - 1
    table = np.tanh(signs @ np.random.default_rng(0).normal(size=n) / 2 + 0.5)
    linear, nonlinear, _ = both_fits(table, samples, seed=1)

    coalitions, _ = leverage_sample(n, samples - 2, np.random.default_rng(1))
    seen = np.append(coalitions[: len(coalitions) // 2] @ 2 ** np.arange(n), 2**n - 1)
    odd = (table - table[::-1])[seen] / 2
    relevance = np.abs(linear) + 0.3 * np.abs(linear).mean()
    functions, likelihoods = [], []
    for rate in 1.5, 3, 6:
        interactions = np.sinh(rate * (signs * relevance / relevance.sum()) @ signs[seen].T) / np.sinh(rate)
        for variance in 0, 1, 30, 1000:
            kernel = interactions + variance * signs @ signs[seen].T / n
            coefficients = np.linalg.solve(kernel[seen], odd)
            functions.append(kernel @ coefficients)
            likelihoods.append(multivariate_normal.pdf(odd, cov=kernel[seen] * np.mean(coefficients * odd)))
    fitted = np.average(functions, axis=0, weights=likelihoods)
    np.testing.assert_allclose(nonlinear, by_definition(fitted), atol=1e-5)
    assert np.abs(nonlinear - linear).max() > 1e-3


@few_examples
@given(players, budgets, seeds)
def test_the_scores_add_up(n, samples, seed):
    table = random_game(n, seed)
    assert both_fits(table, samples, seed)[1].sum() == pytest.approx(table[-1] - table[0], abs=1e-12)


@few_examples
@given(st.lists(st.integers(-9, 9), min_size=1, max_size=8), budgets, seeds)
def test_an_additive_game_is_exact(effects, samples, seed):
    _, nonlinear, determined = both_fits(every_coalition(len(effects)) @ effects + 0.7, samples, seed)
    assume(determined)
    np.testing.assert_allclose(nonlinear, effects, atol=1e-9)


@few_examples
@given(players, budgets, seeds, st.sampled_from([-3, 1e-100, 1e100]), st.floats(-100, 100))
def test_the_scale_and_offset_of_the_output_do_not_matter(n, samples, seed, scale, offset):
    table = random_game(n, seed)
    moved = both_fits(scale * (table + offset), samples, seed)[1]
    np.testing.assert_allclose(moved / scale, both_fits(table, samples, seed)[1], atol=1e-7)


@few_examples
@given(players, budgets, seeds)
def test_a_game_without_an_odd_part_scores_zero(n, samples, seed):
    table = random_game(n, seed)
    np.testing.assert_allclose(both_fits(table + table[::-1], samples, seed)[1], 0, atol=1e-9)


@pytest.mark.parametrize(("calls", "repeats", "most"), [(71, 4, 0.7), (154, 1, 1), (336, 1, 1), (731, 1, 1)])
def test_the_error_falls_on_the_games_of_fumagalli_et_al(data, calls, repeats, most):
    errors = np.zeros(2)
    for number in range(1, 16):
        with np.load(data / "games" / f"{number}.npz") as game:
            table = game["values"][np.argsort(game["coalitions"] @ 2 ** np.arange(14))]
        exact = by_definition(table)
        for repeat in range(repeats):
            errors += np.sum((both_fits(table, calls, [number, repeat])[:2] - exact) ** 2, axis=1)
    assert errors[1] <= most * errors[0]


def test_a_budget_that_covers_every_coalition_is_exact(tiny):
    """Such a budget needs no fit, so the fit's limit does not apply. Other tests check the linear scores."""
    linear, nonlinear = (
        scores(whyword.explain(tiny, "slow but never dull", method=f"shapley:samples=10000,fit={fit}"))
        for fit in ("linear", "nonlinear")
    )
    assert nonlinear.tolist() == linear.tolist()


def test_a_seed_gives_the_same_scores_from_the_same_passes(tiny):
    linear = whyword.explain(tiny, TEXT, method="shapley:samples=40", seed=1)
    first, again, other = (
        whyword.explain(tiny, TEXT, method="shapley:samples=40,fit=nonlinear", seed=seed)
        for seed in (1, 1, 2)
    )
    assert scores(first).tolist() == scores(again).tolist()
    assert scores(first).tolist() not in (scores(other).tolist(), scores(linear).tolist())
    assert (first.method, first.cost.forward) == (f"{linear.method},fit=nonlinear", linear.cost.forward)
    assert first.completeness_gap < 1e-9


def test_the_default_fit_leaves_the_record_as_it_was(tiny):
    plain, named = (whyword.explain(tiny, TEXT, method=spec) for spec in ("shapley", "shapley:fit=linear"))
    assert replace(named, cost=plain.cost) == plain
    assert plain.method == "shapley:samples=144,baseline=mask,players=unit,output=log_odds"


@pytest.mark.parametrize("spec", ["shapley:fit=linear", "shapley:fit=nonlinear", "kernel_shap"])
def test_a_written_spec_names_the_same_method(spec):
    assert resolve(spec_of(resolve(spec))) == resolve(spec)


def test_only_shapley_has_the_option(run):
    assert run("methods")[1].count("fit=linear") == 1
    with pytest.raises(whyword.InputError, match="kernel_shap option"):
        resolve("kernel_shap:fit=linear")


@pytest.mark.parametrize(("words", "samples"), [(14, 8193), (513, "auto")])
def test_too_many_samples_are_refused_before_the_model_runs(tiny, monkeypatch, words, samples):
    monkeypatch.setattr("whyword.probe.function.Probe.predict", lambda _: pytest.fail("The model ran."))
    with pytest.raises(whyword.InputError, match=r"at most 8,192 samples.*Use samples=8192, fit=linear"):
        whyword.explain(tiny, "it " * words, method=f"shapley:samples={samples},fit=nonlinear", long="window")
