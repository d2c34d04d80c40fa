"""`interactions=`: the pairs of units that matter most together."""

from itertools import combinations
from math import factorial

import numpy as np
import pytest
import task_zoo
import zoo
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from task_zoo import setups
from tests.attribution.test_file_runs import EXPLAIN, records, reviews, write_rows

import whyword
from whyword.methods.pair_fit import kernel_indices
from whyword.methods.pair_indices import every_coalition, exact_indices

pytestmark = pytest.mark.filterwarnings("ignore::whyword.ExplanationWarning")


def by_definition(value, players):
    """Returns each pair's index. `value` takes the sorted tuple of the players that are present."""
    n, indices = len(players), {}
    table = {frozenset(kept): value(kept) for size in range(n + 1) for kept in combinations(players, size)}
    for i, j in combinations(players, 2):
        indices[i, j] = sum(
            factorial(len(s))
            * factorial(n - len(s) - 2)
            / factorial(n - 1)
            * (table[s | {i, j}] - table[s | {i}] - table[s | {j}] + table[s])
            for s in table
            if not s & {i, j}
        )
    return indices


def text_of(n):
    return " ".join(f"w{i}" for i in range(n))


def as_model(value, calls=None, **options):
    """Returns a function of `text_of`'s words, whose log-odds are the value of the set of their numbers."""

    def function(texts):
        if calls is not None:
            calls.extend(texts)
        odds = np.array([value({int(word[1:]) for word in text.split()}) for text in texts], dtype=float)
        return np.stack([expit(-odds), expit(odds)], axis=1)

    return whyword.load(function, classes=["no", "yes"], **options)


def planted(present):
    """Two words that need each other, two that stand in for each other, and a phrase of three."""
    alone = sum(np.sin(word) / 10 for word in present)
    return alone + 3 * ({1, 10} <= present) + 2 * bool({3, 4} & present) + ({5, 6, 9} <= present)


PLANTED = {(1, 10): 3, (3, 4): -2, (5, 6): 0.5, (5, 9): 0.5, (6, 9): 0.5}


def pairs_of(model, text, count=5, **keywords):
    return whyword.explain(model, text, interactions=count, **{"target": 1, "method": "random"} | keywords)


@settings(max_examples=15)
@given(st.integers(2, 8), st.integers(0, 99))
def test_up_to_eight_units_the_indices_are_exact(n, seed):
    table = np.random.default_rng(seed).normal(size=1 << n)

    def value(present):
        return table[sum(1 << word for word in present)]

    found = pairs_of(as_model(value), text_of(n), 100)
    assert dict(found.interactions) == pytest.approx(by_definition(value, range(n)), abs=1e-9)
    sizes = [abs(pair["score"]) for pair in found.to_dict()["interactions"]]
    assert (sizes, found.cost.forward) == (sorted(sizes, reverse=True), 1 << n)


def test_the_fits_indices_are_those_of_its_function():
    rng = np.random.default_rng(0)
    signs, coefficients, rates = (
        rng.choice([-1.0, 1.0], (5, 9)),
        rng.normal(size=5),
        12 * rng.dirichlet([1] * 9),
    )
    values = np.cosh((2 * every_coalition(9) - 1) * rates @ signs.T) @ coefficients
    zoo.assert_close(kernel_indices(signs, coefficients, rates), exact_indices(values), 1e-9)


@pytest.mark.parametrize("n", [12, 24, 48])
def test_an_estimate_has_the_size_and_sign_of_the_index_at_a_linear_cost(n):
    calls = []
    model = as_model(planted, calls)
    calls.clear()
    found = pairs_of(model, text_of(n))
    assert dict(found.interactions) == pytest.approx(PLANTED, abs=0.1)
    assert (len(calls) <= found.cost.forward <= 24 * n, found.warnings) == (True, ())


@pytest.mark.parametrize("n", [5, 20])
def test_words_that_only_add_up_have_no_interaction(n):
    found = pairs_of(as_model(lambda present: sum(np.sin(word) for word in present)), text_of(n), 3)
    assert [pair.score for pair in found.interactions] == [0, 0, 0]


def test_the_published_games_strongest_pair_is_among_the_first_three(data):
    hits = []
    for path in sorted((data / "games").glob("*.npz")):
        with np.load(path) as game:
            table = game["values"][np.argsort(game["coalitions"] @ (1 << np.arange(14)))]
        model = as_model(lambda present, table=table: table[sum(1 << word for word in present)])
        strongest = list(combinations(range(14), 2))[np.abs(exact_indices(table)).argmax()]
        hits.append(strongest in dict(pairs_of(model, text_of(14), 3).interactions))
    assert (len(hits), sum(hits) >= 12) == (15, True)


@pytest.mark.parametrize(
    "name", ["zero-shot", "question answering", "tagging", "similarity", "module", "function"]
)
def test_the_indices_are_those_of_retyped_texts(name):
    setup, words = setups()[name], ["plot", "is", "thin", "all"]
    keywords = {"text_pair": "good"} if "text_pair" in setup.example else {}
    found = setup.explain(" ".join(words), interactions=99, method="occlusion:output=logit", **keywords)
    target, stays = list(found.probabilities).index(found.target), {2} if found.focus else set()

    def value(kept):
        text = " ".join(word for i, word in enumerate(words) if i in {*kept, *stays})
        return float(setup.logits(text, "good" * (4 in kept) if keywords else None)[target])

    expected = by_definition(value, sorted(set(range(len(found.units))) - stays))
    if name == "similarity":
        expected = {pair: index for pair, index in expected.items() if pair[1] == 4}
    assert dict(found.interactions) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "name", [n for n in setups() if n == "chat" or {"generation", "prompted", "t5", "bart"} & {*n.split()}]
)
def test_where_a_word_takes_its_space_along_the_indices_are_those_of_deleted_tokens(name):
    table = {}

    def deleting(probe, rng):
        values = yield from probe.values(
            every_coalition(probe.unit_count), probe.players("unit"), None, "log_odds"
        )
        table.update(enumerate(values))
        return np.zeros(len(probe.template))

    found = setups()[name].explain("plot is thin", interactions=99, method=deleting)
    expected = by_definition(lambda kept: table[sum(1 << unit for unit in kept)], range(len(found.units)))
    assert dict(found.interactions) == pytest.approx(expected, abs=1e-6)


def test_the_pairs_change_no_score_and_do_not_depend_on_the_method_or_the_batch(tiny):
    text = "the plot is thin , but the acting is never dull"
    plain, both = (whyword.explain(tiny, text, interactions=count) for count in (0, 3))
    assert (both.units, "interactions" in plain.to_dict()) == (plain.units, False)
    assert both.cost.forward - plain.cost.forward == 24 * 11
    for method in "attention", "attnlrp", "lime":
        _, other = whyword.explain_many(tiny, ["so bad", text], interactions=3, method=method)
        assert dict(other.interactions) == pytest.approx(dict(both.interactions), abs=1e-3)


def test_pairs_of_sentences_follow_the_contrast():
    model, tokens = zoo.build("bert")
    sentences = "The plot is thin.", "It is good.", "Too bad."

    def value(kept):
        logits = zoo.stock_logits(model, tokens, " ".join(sentences[index] for index in kept))
        return float(logits[1] - logits[2])

    found = pairs_of(zoo.classifier("bert"), " ".join(sentences), unit="sentence", against=2, method=None)
    assert dict(found.interactions) == pytest.approx(by_definition(value, range(3)), abs=1e-5)


def test_units_in_no_common_window_do_not_interact_and_unseen_ones_are_in_no_pair():
    model, text = zoo.classifier("bert"), ("It is " + "good " * 37 + "too. ") * 6
    keywords = {"unit": "sentence", "method": "gradient:output=logit"}
    windowed = dict(pairs_of(model, text, 99, long="window", **keywords).interactions)
    assert (len(windowed), windowed[0, 5], windowed[4, 5] != 0) == (15, 0, True)
    assert set(dict(pairs_of(model, text, 99, **keywords).interactions)) == {(0, 1), (0, 2), (1, 2)}


def test_a_long_text_is_cut_to_a_shortlist_and_says_so():
    found = pairs_of(as_model(lambda present: planted({word - 80 for word in present})), text_of(200), 2)
    assert dict(found.interactions) == pytest.approx({(81, 90): 3, (83, 84): -2}, abs=0.1)
    assert found.cost.forward <= 2 * 200 + 2 + 24 * 24
    assert "has 200 units, so pairs were sought among the 24 strongest" in found.warnings[0]


def test_two_long_texts_each_keep_a_part_of_the_shortlist():
    found = setups()["similarity"].explain("the plot is thin " * 18, text_pair="is it", interactions=99)
    assert len(found.interactions) == 22 * 2
    assert {tuple(found.units[i].segment for i in pair.units) for pair in found.interactions} == {(0, 1)}


def test_too_long_a_text_is_refused_before_any_call():
    calls = []
    model = as_model(len, calls)
    calls.clear()
    with pytest.raises(whyword.InputError, match=r"at most 2,000 units.* Use sentences"):
        pairs_of(model, text_of(2001), method=None)
    assert calls == []


@pytest.mark.parametrize(("most", "is_short"), [(160, True), (300, True), (400, True), (600, False)])
def test_the_method_and_the_pairs_share_max_calls(most, is_short):
    calls = []
    model = as_model(planted, calls, max_calls=most)
    calls.clear()
    found = pairs_of(model, text_of(12), 1, method=None)
    assert len(calls) <= found.cost.forward <= most
    assert found.interactions[0].units == (1, 10)
    assert any("max_calls leaves the pairs" in message for message in found.warnings) == is_short


def test_too_few_calls_are_refused():
    with pytest.raises(whyword.InputError, match=r"pairs need at least 72 calls.* max_calls is 50"):
        pairs_of(as_model(planted, max_calls=50), text_of(12), method=None)


def test_one_word_has_no_pairs(tiny):
    found = pairs_of(tiny, "superb")
    assert (found.to_dict()["interactions"], "no pairs" in found.warnings[0]) == ([], True)


def test_the_sentences_of_an_answer_add_no_search():
    def passes(**keywords):
        asked = {"answer": "It is bad. It is thin.", "text_pair": "is it", "by_sentence": True}
        return setups()["generation"].explain(task_zoo.TEXT, **asked, **keywords).cost.forward

    assert passes(interactions=1) - passes() == 2**8


@pytest.mark.parametrize("count", [-1, 1.5, True, "3"])
def test_a_wrong_count_is_refused(tiny, count):
    with pytest.raises(whyword.InputError, match="number of interactions must be a whole number"):
        pairs_of(tiny, "not bad", count)


def test_workers_find_the_same_pairs_for_the_same_contrast(run, tmp_path):
    table = write_rows(tmp_path / "in.csv", reviews(2))
    command = *EXPLAIN, "--input", table, "--interactions", "2", "--against", "0", "--output"
    assert (
        run(*command, tmp_path / "here.jsonl")[0]
        == run(*command, tmp_path / "o.jsonl", "--workers", 1)[0]
        == 0
    )
    for ours, theirs in zip(records(tmp_path / "here.jsonl"), records(tmp_path / "o.jsonl"), strict=True):
        first, second = map(whyword.Explanation.from_dict, (ours, theirs))
        assert (second.against, len(second.interactions)) == ("negative", 2)
        assert dict(second.interactions) == pytest.approx(dict(first.interactions), abs=1e-4)
