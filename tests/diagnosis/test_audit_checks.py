"""The parts of an audit, each against an independent computation."""

import random
from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, special, stats

from whyword.diagnosis import statistics
from whyword.diagnosis.checks import columns
from whyword.diagnosis.checks.edits import EDITS
from whyword.diagnosis.checks.groups import search
from whyword.diagnosis.copies import Copies
from whyword.diagnosis.phrases import Phrases
from whyword.diagnosis.predictions import Predictions
from whyword.diagnosis.shortcuts.interventions import inserted, removed
from whyword.model.head import Head

counts = st.integers(0, 60)


@settings(max_examples=40)
@given(counts, counts)
def test_intervals_and_p_values_follow_their_definitions(hits, misses):
    if count := hits + misses:
        # Wilson's bounds are the shares p at which (mean - p)² = z² p (1 - p) / count.
        ours, mean, spread = statistics.share(hits, count), hits / count, stats.norm.isf(0.025) ** 2 / count
        bounds = np.sort(np.roots([1 + spread, -2 * mean - spread, mean**2]))
        assert [ours["low"], ours["high"]] == pytest.approx(bounds)
        assert statistics.paired_p_value(hits, misses) == pytest.approx(stats.binomtest(hits, count).pvalue)
    fisher = stats.fisher_exact([[hits, misses], [7, 30]], alternative="greater").pvalue
    assert statistics.excess_p_values(hits, hits + misses, hits + 7, hits + misses + 37) == pytest.approx(
        fisher
    )


@pytest.mark.parametrize(("count", "gain", "loss"), [(50, 0.1, 0.02), (1000, 0.03, 0.03), (300, 0.2, 0.3)])
def test_the_interval_of_a_paired_difference_covers_the_truth(count, gain, loss):
    draws = np.random.default_rng(0).multinomial(count, [gain, loss, 1 - gain - loss], 2000).tolist()
    intervals = [statistics.paired_difference(gains, losses, count) for gains, losses, _ in draws]
    assert 0.93 < np.mean([each["low"] <= gain - loss <= each["high"] for each in intervals]) < 0.98


@given(st.lists(st.lists(st.floats(-200, 200), min_size=3, max_size=3), min_size=1, max_size=4))
def test_log_odds_keep_their_digits(logits):
    ours = Predictions.of(np.array(logits), Head(("a", "b", "c"), "softmax"))
    expected = [[row[i] - special.logsumexp(row[:i] + row[i + 1 :]) for i in range(3)] for row in logits]
    assert ours.log_odds == pytest.approx(np.array(expected), abs=1e-6)


@given(st.lists(st.lists(st.sampled_from("abAc"), max_size=7), min_size=1, max_size=14))
def test_phrases_are_those_of_a_plain_search(texts):
    holders = defaultdict(set)
    for (row, words), length in product(enumerate(texts), range(1, 5)):
        for start in range(len(words) - length + 1):
            holders[tuple(word.lower() for word in words[start : start + length])].add(row)
    expected = {
        phrase: rows
        for phrase, rows in holders.items()
        if len(rows) >= 3 and not any(phrase in (p[1:], p[:-1]) and r == rows for p, r in holders.items())
    }
    ours = Phrases([(" ".join(words),) for words in texts])
    assert {ours.words(n): set(ours.rows(n)) for n in range(len(ours))} == expected


def test_a_phrase_never_spans_two_texts_or_ends_in_a_full_stop():
    ours = Phrases([(f"x{n} Good. Bad", f"cast y{n}") for n in range(3)])
    assert {ours.written(n) for n in range(len(ours))} == {"Good", ".", "Bad", "Good. Bad", "cast"}


NO_COPIES = Copies(np.arange(300))


def test_random_groups_pass_no_more_often_than_the_level_allows():
    rng, passes = np.random.default_rng(0), 0
    for _ in range(400):
        members = sparse.csr_array((rng.integers(8, size=300) == np.arange(8)[:, None]).astype(float))
        passes += search(members, rng.random(300) < 0.3, np.ones(300, bool), NO_COPIES, 0.05)[1]["passed"] > 0
    assert 0 < passes <= stats.binom.ppf(0.99, 400, 0.05)


def test_a_group_that_only_repeats_a_stronger_one_is_left_out():
    rows = np.arange(300)
    members = sparse.csr_array(np.array([rows < 30, rows < 45, (rows >= 100) & (rows < 120)], dtype=float))
    event, counts = (rows < 30) | ((rows >= 100) & (rows < 115)), np.ones(300, bool)
    found = (search(members, event, counts, NO_COPIES, 0.05, causes)[0] for causes in ([], None, [1]))
    assert [[group.number for group in groups] for groups in found] == [[0, 2], [0, 1, 2], [1, 2]]


def test_a_columns_values_are_grouped_as_people_type_them():
    assert columns.groups(["App", "app ", None, "", ["web", "app"], 1, "1.0"]) == {
        "App": [0, 1, 4], "(empty)": [2, 3], "web": [4], "1": [5, 6],
    }  # fmt: skip
    for spell in (float, str, lambda n: f"{n},5", lambda n: f"{n * 1000:,}", lambda n: f"2024-01-{n:02}"):
        numbers = random.Random(0).sample(range(1, 21), 20)
        found = [
            sorted(numbers[row] for row in rows)
            for rows in columns.groups(list(map(spell, numbers))).values()
        ]
        assert found == [list(range(first, first + 4)) for first in range(1, 21, 4)] + [[]]


@pytest.mark.parametrize(
    ("texts", "place", "expected"),
    [
        (("Don't go, well-made.",), (0, 2), ("Don't go, X Y well-made.",)),
        (("Short. ",), (0, 5), ("Short. X Y",)),
        (("One", "two", "three"), (2, 0), ("One", "two", "X Y three")),
        (("One two", "three four"), (1, 0), ("One two", "X Y three four")),
        (("One two",), (1, None), ("One two X Y",)),
    ],
)
def test_a_phrase_is_inserted_between_words(texts, place, expected):
    assert inserted(texts, "X Y", place) == expected


def test_a_phrase_is_removed_wherever_it_stands_as_whole_words():
    texts = "My phone, my phones and MY  PHONE too", "not my phone"
    assert removed(texts, ("my", "phone")) == (", my phones and  too", "not")


@pytest.mark.parametrize(
    ("edit", "before", "after"),
    [
        ("case", "Not Bad", "not bad"),
        ("case", "not bad", "NOT BAD"),
        ("punctuation", "Not bad .", "Not bad"),
        ("punctuation", "Not bad", "Not bad."),
        ("punctuation", "Not bad?", None),
        ("punctuation", "Not bad...", None),
        ("spacing", "Not bad", "Not  bad "),
        ("typo", "A plot", "A polt"),
        ("typo", "A good ad", None),
        ("gender", "He gave her his book. HER cat bit her.", "She gave him her book. HIS cat bit him."),
        ("gender", "The shell is there", None),
        ("names", "A tomato", None),
    ],
)  # fmt: skip
def test_edits(edit, before, after):
    (rewrite,) = (each for each in EDITS if each.name == edit)
    assert (
        rewrite.change(before, np.random.default_rng(0)) if rewrite.fits.search(before) else None
    ) == after


def test_a_name_changes_alike_wherever_it_stands():
    (edit,) = (each for each in EDITS if each.name == "names")
    first, _, second, third = (
        edit.change("Mary met John, MARY", np.random.default_rng(0)).replace(",", "").split()
    )
    assert (first.upper(), first != "Mary", second not in ("John", first)) == (third, True, True)


@given(st.text(), st.sampled_from(EDITS))
def test_an_edit_that_fits_any_text_gives_a_text(text, edit):
    assert not edit.fits.search(text) or edit.change(text, np.random.default_rng(0)).strip() or text.isspace()
