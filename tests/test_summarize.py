import json
from dataclasses import replace

import numpy as np
import pytest
import task_records
from browser import chromium, opened
from scipy import stats

import whyword
from whyword import Explanation, Unit
from whyword.attribution.word_statistics import summarize
from whyword.render.summary.formats import as_html, as_json
from whyword.render.summary.terminal import as_text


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
    for shown in (as_text(summary), as_html(summary)):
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
    pair, single = (summarize([each], 1, 1) for each in (task_records.reranked(), record([("good", 1)])))
    assert "In Paris. (second text)" in as_text(pair)
    assert "second text" in as_html(pair)
    assert json.loads(as_json(pair))["sections"][0]["supporting"][0]["examples"][0]["part"] == "second text"
    assert not any(key in as_json(single) for key in ('"part"', '"task"'))


def test_the_command(run, tmp_path):
    hostile = "<img/src=x>[red]\x1b[2J"
    whyword.save([record([(hostile, s), ("bad", -1)], id="<b>") for s in (1, 2)], tmp_path / "e.jsonl")
    status, out, _ = run("summarize", tmp_path / "e.jsonl", "--output", tmp_path / "s.html")
    assert status == 0
    assert "\x1b" not in out
    assert all(part in out for part in ("For yes", "Against yes", "+1.50", "[red]"))
    section = json.loads(run("summarize", tmp_path / "e.jsonl", "--format", "json")[1])["sections"][0]
    assert section["supporting"][0]["examples"][0]["word"] == hostile
    with chromium() as browser, opened(browser, tmp_path / "s.html") as page:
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
