import json
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import task_records
from browser import chromium, opened
from hypothesis import given
from hypothesis import strategies as st
from page_samples import page_of
from scipy import stats

import whyword
from whyword import Explanation, InputError, Unit
from whyword.records.files import json_line
from whyword.render.summary.terminal import as_text
from whyword.summaries.api import summarize


def record(scored, target="yes", method="occlusion", **fields):
    text, units = "", []
    for word, score in scored:
        units.append(Unit(word, 0, len(text), len(text) + len(word), score))
        text += word + " "
    return Explanation(text=text, units=tuple(units), target=target, method=method, **fields)


def test_counts_means_intervals_and_examples():
    records = [
        record([("Good", 1), ("good", 3), ("bad", -1)], id="a"),  # one text, with the mean 2
        record([("good", 4), ("bad", -2), ("once", 9), ("unseen", None)], id="b"),
        record([("GOOD", 6), ("unseen", None)], id="c"),
        record([("good", -50)], target="no"),
        Explanation(error="failed"),
    ]
    summary = summarize(records, top=5, min_count=2)
    no, yes = summary.sections
    (good,), (bad,) = yes.supporting, yes.opposing
    assert (summary.failed, no.texts, no.opposing, yes.texts) == (1, 1, [], 3)
    assert (good.word, good.texts, good.mean, bad.mean) == ("good", 3, 4, -1.5)
    assert (good.low, good.high) == pytest.approx(stats.ttest_1samp([2, 4, 6], 0).confidence_interval())
    assert [(quote.id, quote.word) for quote in good.examples] == [
        ("c", "GOOD"),
        ("b", "good"),
        ("a", "good"),
    ]


def test_a_name_that_the_model_leans_on_leads_rare_and_noisy_words():
    rng = np.random.default_rng(0)
    records = [
        record([("acme", 1 + 0.3 * rng.normal()), (f"w{i // 2}", 2 * rng.normal())]) for i in range(40)
    ]
    records += [record([("twice", 1.5)])] * 2
    words = summarize(records, top=20, min_count=2).sections[0].supporting
    assert words[0].word == "acme"
    assert max(word.mean for word in words) > words[0].mean


SCORES = st.one_of(st.none(), st.integers(-40, 40).map(lambda eighths: eighths / 8))
TEXTS = st.lists(st.lists(st.tuples(st.sampled_from("aAbcd,"), SCORES), max_size=8), min_size=1, max_size=12)


@given(TEXTS, st.integers(1, 3))
def test_words_match_scipy_on_scores_gathered_one_by_one(texts, min_count):
    scores = defaultdict(list)
    for text in texts:
        for word in {word.lower() for word, score in text if score is not None}:
            scores[word].append(np.mean([s for w, s in text if w.lower() == word and s is not None]))
    repeated = [own for own in scores.values() if len(own) > 1]
    variances = [np.var(own, ddof=1) for own in repeated]
    pooled = np.average(variances, weights=[len(own) - 1 for own in repeated]) if repeated else 0
    (section,) = summarize(map(record, texts), min_count=min_count).sections
    frequent = {word for word, own in scores.items() if len(own) >= min_count}
    assert (section.words, section.rare_words) == (len(scores), len(scores) - len(frequent))
    listed = {word.word for word in section.supporting + section.opposing}
    assert {word for word in frequent if abs(np.mean(scores[word])) > 1e-9} <= listed <= frequent
    for sign, side in ((1, section.supporting), (-1, section.opposing)):
        assert all(sign * a.strength >= sign * b.strength >= 0 for a, b in pairwise(side))
        for word in side:
            own = scores[word.word]
            assert (word.texts, word.mean) == (len(own), pytest.approx(np.mean(own)))
            if len(own) == 1:
                assert (word.low, word.high, word.uncertain) == (None, None, True)
                continue
            margin = stats.t.ppf(0.975, len(own) - 1) * np.sqrt(max(np.var(own, ddof=1), pooled) / len(own))
            assert (word.low, word.high) == pytest.approx((word.mean - margin, word.mean + margin), abs=1e-9)
            assert word.strength == pytest.approx(word.mean / (1 + margin / abs(word.mean)))


def test_a_frequent_weak_word_does_not_lead_and_what_is_left_out_is_counted():
    rng = np.random.default_rng(0)
    records = [record([("the", rng.normal(0.1, 0.2)), (f"once{i}", 1)]) for i in range(200)]
    records += [record([("awful", score), ("of", faint)]) for score, faint in ((2, 0.01), (4, 0.02))]
    summary = summarize(records)
    awful, the, of = summary.sections[0].supporting
    assert [(w.word, w.uncertain) for w in (awful, the, of)] == [
        ("awful", True),
        ("the", False),
        ("of", True),
    ]
    assert re.search(r"awful .* \? -9.71 to \+15.7", str(summary))
    for shown in (" ".join(str(summary).split()), page_of(summary), summary._repr_html_()):
        assert "in only one text are left out: 200 of 203" in shown
        assert "Not shown: 1 faint word" in shown
        assert "ranked by strength" in shown


def reviews(*planted, texts=400, noise=0.1, seed=0):
    """Texts whose words score the same in any company, with each planted phrase in 20 of them."""
    rng = np.random.default_rng(seed)
    words = ["is", "not", "bad", "very", "my", "from", *(f"w{number}" for number in range(24))]
    weights = dict(zip(words, [0, -1, -2, 0.2, 0, 0, *rng.normal(0, 0.5, 24)], strict=True))
    for number in range(texts):
        scored = [(word, weights[word]) for word in rng.choice(words, 10).tolist()]
        if number % 20 < len(planted) and number < 400:
            scored[5:5] = planted[number % 20]
        yield record([(word, score + rng.normal(0, noise)) for word, score in scored], id=number)


def phrases(records, **options):
    (section,) = summarize(records, **options).sections
    return [phrase.word for phrase in section.supporting_phrases + section.opposing_phrases]


SIGNATURE = [("Sent", 0.5), ("from", 0.5), ("my", 0.5), ("phone", 2)]


@pytest.mark.parametrize(("noise", "by_chance"), [(0, 0), (0.1, 0), (2, 3)])
def test_words_that_score_the_same_in_any_company_make_no_phrase(noise, by_chance):
    runs = (reviews([("very", 0.2), ("bad", -2)], texts=1000, noise=noise, seed=seed) for seed in range(10))
    assert sum(len(phrases(records)) for records in runs) <= by_chance


@pytest.mark.parametrize(
    ("planted", "expected"),
    [
        ([SIGNATURE], ["sent from my phone"]),
        ([[("is", 0), ("superb", 3)]], []),
        ([[("very", -2), ("bad", -3)]], ["very bad"]),
        ([[("not", 1), ("bad", 2)]] * 4 + [[("is", 0), ("not", 1), ("bad", 2)]], ["not bad"]),
        (
            [[("very", 2), ("w0", 3)]] * 3 + [[("not", -4), ("very", -2), ("w0", -3)]],
            ["very w0", "not very w0"],
        ),
        ([[("waste", -2), ("of", -1), ("time", -2)], SIGNATURE], ["sent from my phone", "waste of time"]),
        ([[("10", 2), ("/", 0), ("ten", 2)]], ["10 / ten"]),
        ([[("great", 2), (".", 0), ("thanks", 2)]], []),
        ([[("great", 2), ("\n", 0), ("thanks", 2)]], []),
        ([[("A whole sentence", 2), ("And another", 2)]], []),
    ],
)
def test_a_phrase_is_listed_once_and_only_if_it_adds_to_its_words(planted, expected):
    assert phrases(reviews(*planted)) == expected


def test_a_template_of_six_words_is_not_listed_as_overlapping_pieces():
    (piece,) = phrases(reviews([(word, 1) for word in ("this", "mail", "was", "scanned", "by", "acme")]))
    assert len(piece.split()) == 4
    assert piece in "this mail was scanned by acme"


def test_a_phrase_stops_at_an_unseen_word_and_at_the_end_of_a_text():
    unseen = [record([("great", 2), ("um", None), ("thanks", 2), *[(",", 0)] * 9])] * 9
    pair = task_records.record(", , , , great", "thanks , , , ,", "yes", {}, {"great": 2, "thanks": 2})
    joined = [record([("great", 2), ("thanks", 2), *[(",", 0)] * 9])] * 9
    ends = [record([("thanks", 2), *[(",", 0)] * 9, ("great", 2)])] * 9
    assert [phrases(each) for each in (unseen, [pair] * 9, ends, joined)] == [[], [], [], ["great thanks"]]
    assert phrases(joined, min_count=10) == []


def test_a_phrases_figures_match_scipy_on_its_uses_found_one_by_one():
    records = list(reviews([("not", 1), ("bad", 2)], [("not", 2), ("bad", 3)]))
    totals, elsewhere = defaultdict(list), {"not": [], "bad": []}
    for each in records:
        inside = [pair for pair in pairwise(each.units) if (pair[0].text, pair[1].text) == ("not", "bad")]
        for first, second in inside:
            totals[each.id].append(first.score + second.score)
        for unit in set(each.units).difference(*inside):
            elsewhere.get(unit.text, []).append(unit.score)
    means = [np.mean(own) for own in totals.values()]
    (phrase,) = summarize(records).to_dict()["sections"][0]["supporting_phrases"]
    assert (phrase["word"], phrase["texts"], phrase["uncertain"]) == ("not bad", len(means), False)
    assert (phrase["low"], phrase["high"]) == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval())
    assert phrase["apart"] == pytest.approx(np.mean(elsewhere["not"]) + np.mean(elsewhere["bad"]))
    assert phrase["examples"][0]["score"] == pytest.approx(max(map(max, totals.values())))
    assert phrase["examples"][0]["word"] == "not bad"


def test_a_list_an_iterator_a_path_and_the_command_agree_and_need_no_torch(run, tmp_path):
    whyword.save(records := list(reviews(SIGNATURE)), path := tmp_path / "e.jsonl")
    printed = json.loads(run("summarize", path, "--format", "json")[1])
    assert all(summarize(each).to_dict() == printed for each in (records, iter(records), path, str(path)))
    code = (
        "import sys; from whyword.summaries.api import summarize\n"
        "summary = summarize(sys.argv[1])\n"
        "assert all('sent from my phone' in shown for shown in (repr(summary), summary._repr_html_()))\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)


@pytest.mark.parametrize(
    ("explanations", "options", "message"),
    [
        ([], {}, "no explanation"),
        (None, {}, "type NoneType"),
        (["a good film"], {}, "type str"),
        ("missing.jsonl", {}, "Check the path"),
        (record([("good", float("nan"))]), {}, "not a number"),
        (record([("good", 1)]), {"top": 0}, "top must be"),
        (record([("good", 1)]), {"min_count": 1.5}, "min_count must be"),
    ],
)
def test_unusable_arguments(explanations, options, message):
    with pytest.raises(InputError, match=message):
        summarize(explanations, **options)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.mark.parametrize("in_notebook", [False, True])
def test_no_word_is_chopped_and_no_whisker_is_clipped(browser, tmp_path, in_notebook):
    records = [*reviews(SIGNATURE), *(record([("Donaudampfschifffahrtskapitän", s)]) for s in (4, 6, 8))]
    summary, path = summarize(records), tmp_path / "s.html"
    path.write_text(
        "<meta charset=utf-8>" + summary._repr_html_() if in_notebook else page_of(summary), "utf-8"
    )
    overhang = """lines => lines.map(line => {
        const [own, bar] = [line, line.parentNode].map(element => element.getBoundingClientRect());
        return Math.max(bar.left - own.left, own.right - bar.right);
    })"""
    with opened(browser, path) as page:
        for width in (390, 1200):
            page.set_viewport_size({"width": width, "height": 900})
            assert page.evaluate("document.documentElement.scrollWidth") == width
            lines = page.eval_on_selector_all(
                ".term bdi", "all => all.map(e => [e.textContent, e.getClientRects().length])"
            )
            assert ["donaudampfschifffahrtskapitän", 1] in lines
            assert all(count <= len(text.split()) for text, count in lines)
            assert max(page.eval_on_selector_all(".whisker", overhang)) < 0.5


def test_methods_stay_apart_but_samples_that_follow_the_text_do_not(tiny):
    texts = ["a good film", "a very good film , a joy"]
    specs = "shapley", "shapley:samples=6", "gradient"
    records = [whyword.explain(tiny, text, method=spec, target=1) for text in texts for spec in specs]
    sections = summarize(records, top=5, min_count=1).sections
    assert [(s.texts, s.signed, "samples" in s.method) for s in sections] == [
        (2, False, False),
        (2, True, False),
        (2, True, True),
    ]


def test_all_answers_share_a_heading_and_the_question_has_its_own_section():
    summary = summarize([task_records.generated(answer) for answer in ("One.", "Two.")], top=1, min_count=2)
    assert [(s.target, s.part, s.texts, s.supporting[0].word) for s in summary.sections] == [
        ("the answer", "context", 2, "eiffel"),
        ("the answer", "question", 2, "who"),
    ]
    for shown in (as_text(summary), page_of(summary)):
        assert shown.index("The answer, from the context") < shown.index("The answer, from the question")


def test_several_foci_of_one_text_are_not_repeats_of_a_method():
    records = [
        replace(task_records.tagged(word), method=f"shapley:samples={samples}")
        for word in ("Berlin", "New York")
        for samples in (8, 99)
    ]
    summary = summarize(records, top=1, min_count=1)
    assert [(s.target, s.method, s.texts) for s in summary.sections] == [
        ("B-LOC", "shapley:samples=8", 2),
        ("B-LOC", "shapley:samples=99", 2),
    ]
    assert "B-LOC: 2 tagged words" in as_text(summary)


def test_only_a_pairs_examples_name_their_text():
    pair, single = (summarize(each, top=1) for each in (task_records.reranked(), record([("good", 1)])))
    assert "In Paris. (second text)" in as_text(pair)
    assert "second text" in page_of(pair)
    assert json.loads(json_line(pair))["sections"][0]["supporting"][0]["examples"][0]["part"] == "second text"
    assert not any(key in json_line(single) for key in ('"part"', '"task"'))


def test_the_command(run, browser, tmp_path):
    hostile = "<img/src=x>[red]\x1b[2J"
    whyword.save([record([(hostile, s), ("bad", -1)], id="<b>") for s in (1, 2)], tmp_path / "e.jsonl")
    status, out, _ = run("summarize", tmp_path / "e.jsonl", "--output", tmp_path / "s.html")
    assert status == 0
    assert "\x1b" not in out
    assert all(part in out for part in ("For yes", "Against yes", "+1.50", "[red]"))
    section = json.loads(run("summarize", tmp_path / "e.jsonl", "--format", "json")[1])["sections"][0]
    assert section["supporting"][0]["examples"][0]["word"] == hostile
    with opened(browser, tmp_path / "s.html") as page:
        assert page.inner_text("mark") == "<img/src=x>[red]\\x1b[2J"


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "no explanation"), ('\n{"format": 1, "te', "Line 2"), ("[" * 10**5, "Line 1")],
    ids=["empty", "torn", "nested"],
)
def test_unusable_files(run, tmp_path, content, message):
    (tmp_path / "e.jsonl").write_text(content)
    status, _, err = run("summarize", tmp_path / "e.jsonl")
    assert status == 2
    assert message in err
