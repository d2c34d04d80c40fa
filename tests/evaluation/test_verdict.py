"""Intervals and verdicts, on simulated scores whose truth is known."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

import whyword
from whyword.evaluation import intervals as statistics
from whyword.evaluation.intervals import beats, intervals
from whyword.evaluation.score_table import ScoreTable
from whyword.evaluation.verdict import judge
from whyword.metrics import resolve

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
    low, high = intervals(draw(np.random.default_rng(0), (n, 2500)), np.arange(n), 0, shape != "normal")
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
def test_equal_methods_are_called_different_at_most_one_time_in_twenty(shape, n, methods, monkeypatch):
    # Drawing the resamples is the slow part, so ten sets of them take turns.
    draw, rng = statistics._weights, np.random.default_rng(0)
    monkeypatch.setattr(statistics, "_weights", cache(lambda *key: [np.concatenate(list(draw(*key)))]))
    called = [beats(SHAPES[shape][0](rng, (n, methods)), np.arange(n), i % 10).any() for i in range(500)]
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


def wilson(hits, count):
    return tuple(stats.binomtest(hits, count).proportion_ci(method="wilson"))


def bounds(values, seeds=1):
    """Returns the first metric's interval and the ranking's, for one method whose texts run once a seed."""
    metrics = {name: resolve(name) for name in values}
    columns = {name: {"own": np.tile(np.array(own, dtype=float), seeds)} for name, own in values.items()}
    table = ScoreTable(metrics, columns, np.tile(np.arange(24), seeds), np.arange(seeds).repeat(24), 0)
    verdict = table.verdict(next(iter(metrics.values())).kind, {"own": 1})
    return [(rows[0]["low"], rows[0]["high"]) for rows in (verdict["rows"], verdict["ranking"])]


@pytest.mark.parametrize("seeds", [1, 3])
@pytest.mark.parametrize("hits", [0, 2, 24])
def test_a_share_gets_wilsons_interval_and_its_negation_the_negated_one(hits, seeds):
    values, (low, high) = np.arange(24) < hits, wilson(hits, 24)
    assert np.allclose(bounds({"faithfulness_violation": values}, seeds), [(low, high), (-high, -low)])
    assert np.allclose(bounds({"top_k_overlap:k=1": values}, seeds), [(low, high)] * 2)


@pytest.mark.parametrize("value", [0, 1])
@pytest.mark.parametrize(
    ("name", "sign"), [("comprehensiveness", 1), ("loo_correlation", 1), ("sufficiency", -1)]
)
def test_a_difference_or_a_correlation_that_is_all_0_or_1_is_no_share(name, sign, value):
    assert bounds({name: [value] * 24}) == [(value, value), (sign * value, sign * value)]


def test_a_mean_of_metrics_is_a_share_only_if_each_of_them_is():
    zeros = [0] * 24
    assert bounds({"faithfulness_violation": zeros, "auc_tp": zeros})[1] == pytest.approx(
        (-wilson(0, 24)[1], 0)
    )
    assert bounds({"faithfulness_violation": zeros, "comprehensiveness": zeros})[1] == (0, 0)


def test_the_interval_of_a_share_stays_between_0_and_1():
    own, negated = bounds({"auc_tp": [0.5] + [0] * 23})
    assert own[0] == negated[1] == 0


def test_compare_negates_the_interval_of_violations_and_asks_an_own_metric_if_it_is_a_share():
    def share(case, scores):
        return 0

    def difference(case, scores):
        return 0

    share.is_share = True
    model = whyword.load(
        lambda texts: [[0.1, 0.9] if "warm" in t else [0.5, 0.5] for t in texts], classes=["a", "b"]
    )
    texts = [f"Film {number} is warm." for number in range(24)]
    metrics = ["faithfulness_violation", share, difference]
    found = whyword.compare(model, texts, methods=["occlusion"], metrics=metrics)
    ranking = found.verdict["faithfulness"]["ranking"]
    rows = [(row["low"], row["high"]) for row in (*found.rows, *ranking) if row["method"] == "occlusion"]
    high = wilson(0, 24)[1]
    assert np.allclose(rows, [(0, high), (0, high), (0, 0), (-high, 0)])

    def too_large(case, scores):
        return 2

    too_large.is_share = True
    with pytest.raises(whyword.InputError, match="Return 0 to 1"):
        whyword.compare(model, texts[:1], methods=["occlusion"], metrics=[too_large])
