"""Intervals and verdicts, on simulated scores whose truth is known."""

import numpy as np
import pytest
from scipy import stats

from whyword.evaluation.intervals import beats, intervals
from whyword.evaluation.verdict import judge

SHAPES = {  # each with its mean
    "normal": (lambda rng, size: rng.normal(size=size), 0),
    "rare hits": (lambda rng, size: 1.0 * (rng.random(size) < 0.07), 0.07),
    "thirds": (lambda rng, size: rng.binomial(3, 0.2, size) / 3, 0.2),
    "U-shaped": (lambda rng, size: rng.beta(0.3, 0.6, size), 1 / 3),
}
every_shape = pytest.mark.parametrize("shape", SHAPES)


@every_shape
@pytest.mark.parametrize(("n", "least"), [(20, 0.92), (100, 0.935)])
def test_intervals_cover_at_their_stated_rate(shape, n, least):
    draw, mean = SHAPES[shape]
    low, high = intervals(draw(np.random.default_rng(0), (n, 2500)), np.arange(n), 0)
    assert least <= np.mean((low <= mean) & (mean <= high)) <= 0.98


def test_an_interval_is_scipys_in_a_large_sample():
    values = np.random.default_rng(0).exponential(size=1000)
    expected = stats.bootstrap([values], np.mean, method="percentile").confidence_interval
    assert intervals(values[:, None], np.arange(1000), 0)[:, 0] == pytest.approx(expected, abs=0.006)


def test_the_labels_of_one_document_count_as_one_draw():
    values = np.random.default_rng(0).normal(size=(30, 2))
    thrice = intervals(values.repeat(3, axis=0), np.arange(30).repeat(3), 0)
    np.testing.assert_allclose(thrice, intervals(values, np.arange(30), 0))


@every_shape
@pytest.mark.parametrize(("n", "methods"), [(20, 2), (40, 6)])
def test_equal_methods_are_called_different_at_most_one_time_in_twenty(shape, n, methods):
    rng = np.random.default_rng(0)
    called = [beats(SHAPES[shape][0](rng, (n, methods)), np.arange(n), seed).any() for seed in range(500)]
    assert np.mean(called) <= 0.05


def verdict(n, **methods):
    """Each method is (its true mean, its passes). Examples differ far more than the methods do."""
    rng = np.random.default_rng(0)
    means = np.array([mean for mean, _ in methods.values()])
    values = 5 * rng.normal(size=(n, 1)) + means + 0.2 * rng.normal(size=(n, len(means)))
    return judge({name: passes for name, (_, passes) in methods.items()}, values, np.arange(n), 0)


def test_a_verdict_names_the_best_its_ties_the_cheapest_and_the_useless():
    found = verdict(
        100, dear=(1.03, 200), cheap=(1, 2), saved=(1, None), weak=(0.5, 1), noise=(0, 1), random=(0, 0)
    )
    assert {found["best"], *found["tied"]} == {"dear", "cheap", "saved"}
    assert found["best"] == found["ranking"][0]["method"]
    assert (found["cheapest"], found["no_better_than_random"]) == ("cheap", ["noise"])
    assert "cheapest of these is cheap" in found["summary"]


def test_no_method_is_recommended_when_none_beats_random():
    found = verdict(100, noise=(0, 1), worse=(-1, 1), random=(0, 0))
    assert (found["best"], found["no_better_than_random"]) == (None, ["noise", "worse"])


def test_too_few_examples_give_no_verdict():
    found = verdict(19, clear=(10, 1), random=(0, 0))
    assert (found["best"], found["no_better_than_random"]) == (None, [])
    assert "Cannot tell" in found["summary"]
