"""Every picture shows the answer, the focus, the raw score and the two texts of every task's records."""

import csv
import re
from dataclasses import replace

import numpy as np
import pytest
from browser import opened
from matplotlib.image import imread
from task_records import (
    NASTY,
    PARAGRAPH,
    SENTENCE,
    csv_rows,
    extracted,
    generated,
    record,
    reranked,
    similar,
    svg_texts,
    tagged,
    with_keys,
    with_sentences,
)

import whyword
from whyword import Explanation, Unit
from whyword.render.colours import FOR
from whyword.render.explanation import batch, spreadsheet
from whyword.render.explanation.page import page as single_page

PLAIN = record("A fine film", None, "good", {"good": 0.75, "bad": 0.25}, {"fine": 1.0})


def batch_page(explanations):
    return batch.head() + batch.entry(explanations)


@pytest.fixture(params=[single_page, batch_page])
def show(request, browser, tmp_path):
    def show(*explanations, width=1200):
        (path := tmp_path / "page.html").write_text(request.param(explanations), encoding="utf-8")
        return opened(browser, path, width)

    return show


def paragraphs():
    first, second = "The tower stands in Paris. " * 20 + "End.", "It opened in 1889. " * 20 + "End."
    scores, keys = {first: 2.0, second: -1.0}, {"task": "text-generation", "answer": "Paris. " * 40}
    return record(f"{first}\n\n{second}", None, keys["answer"].strip(), {}, scores, PARAGRAPH, **keys)


@pytest.mark.parametrize("value", [None, True, "8.5", [8.5], 3, float("nan"), float("inf"), 10**400, -1e9])
def test_a_users_own_score_is_ignored(value):
    for explanation in (reranked(), generated(), similar(), PLAIN):
        assert with_keys(explanation, score=value).score is None
    assert str(with_keys(PLAIN, score=value)) == str(PLAIN)


def test_a_log_probability_is_shown_when_the_probability_underflows():
    explanation = replace(with_keys(generated("Yes"), score=-2000), probabilities={"Yes": 0.0})
    assert "log-probability -2000.000" in str(explanation)


@pytest.mark.parametrize(
    "damage",
    [
        lambda valid: 2,
        lambda valid: ["One.", "Two."],
        lambda valid: valid[::-1],
        lambda valid: [valid[0], {**valid[1], "focus": [20, 999]}],
        lambda valid: [valid[0], {**valid[1], "score": "low"}],
        lambda valid: [valid[0], {**valid[1], "scores": [1.0]}],
        lambda valid: [valid[0], {**valid[1], "scores": ["1"] * len(valid[1]["scores"])}],
    ],
)
def test_a_users_own_sentences_are_ignored(damage):
    valid = with_sentences()
    damaged = with_keys(valid, sentences=damage(valid.extra["sentences"]))
    assert (len(valid.sentences), damaged.sentences) == (2, [])
    assert single_page([damaged]) == single_page([generated()])
    assert "data-sentences" not in single_page([damaged])


def test_the_terminal_lists_the_context_apart_from_the_question():
    assert str(with_sentences()).splitlines()[:21] == [
        "Answer      Eiffel 🗼 built it.",
        "            That was in 1889.",
        "Explaining  the answer, log-probability -3.000",
        "",
        "Context     The tower stands in Paris. Gustave Eiffel built it.",
        "            It opened in 1889.",
        "Question    Who built it, and when?",
        "",
        "Context: for the answer    Context: against the answer",
        "+2.00 Eiffel               -0.500 Paris",
        "+1.00 1889",
        "",
        "Question: for the answer    Question: against the answer",
        "+40.0 Who                   none",
        "+20.0 when",
        "",
        "Strongest source of each sentence of the answer",
        "1. Eiffel 🗼 built it.",
        "   <- +3.00 Eiffel",
        "2. That was in 1889.",
        "   <- +1.50 1889",
    ]


@pytest.mark.parametrize(
    ("explanation", "expected"),
    [
        (generated(phrase="built"), ["🗼 [[built]] it.", "Eiffel built it.", "for the marked phrase"]),
        (generated(""), ["Answer      (empty)"]),
        (extracted(), ["Paris. [[Gustave Eiffel]] built", "Question    Who built it, and when?"]),
        (extracted(SENTENCE), ["Paris. [[Gustave Eiffel]] built", "+2.00 Gustave Eiffel built it."]),
        (tagged("New York"), ['"New York" as B-LOC', "to [[New York]]."]),
        (similar(), ["cosine similarity -0.1250", "First text  A cat", "-0.500 Stocks (second text)"]),
        (reranked(), ["raw score 8.5000 (LABEL_0 0.9998)", "+1.00 Where (first text)"]),
    ],
)
def test_the_terminal_shows_each_task(explanation, expected):
    assert [part for part in expected if part not in str(explanation)] == []


def test_a_terminal_wraps_paragraphs_and_the_question_leaves_the_context_its_colours(monkeypatch):
    for name, value in {"FORCE_COLOR": "1", "COLORTERM": "truecolor", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    assert "48;2;{};{};{}mEiffel".format(*FOR) in str(generated())
    lines = re.sub(r"\x1b\[.*?m", "", str(paragraphs())).splitlines()
    assert max(map(len, lines)) <= 80
    assert lines[1].startswith(" " * 12 + "Paris.")
    assert sum(line.endswith("…") for line in lines) == 2


def shown(tab):
    """Returns the tooltips and colours of two words, the top lists, and which choices are pressed."""
    words = [tab.locator(".unit", has_text=word).first for word in ("Eiffel", "1889")]
    return (
        [word.get_attribute("data-score") for word in words],
        [word.evaluate("word => getComputedStyle(word).backgroundColor") for word in words],
        ["".join(text.split()) for text in tab.locator(".top").all_inner_texts()[:4]],
        tab.locator('.choice[aria-pressed="true"]').first.inner_text(),
        tab.locator(".showing").first.inner_text(),
    )


def test_choosing_a_sentence_shows_its_sources_and_choosing_it_again_goes_back(show):
    with show(with_sentences()) as tab:
        whole, second = shown(tab), tab.get_by_role("button", name="That was in 1889.")
        assert (whole[0], whole[1][0], whole[3]) == (["+2.00", "+1.00"], f"rgb{FOR}", "Whole answer")
        second.click()
        assert shown(tab) == (
            ["-0.750", "+1.50"],
            ["rgb(250, 201, 152)", f"rgb{FOR}"],
            [
                "Context:for+1.501889",
                "Context:against-0.750Eiffel",
                "Question:for+25.0when",
                "Question:againstnone",
            ],
            "That was in 1889.",
            "Explaining sentence 2, log-probability -2.000.",
        )
        assert tab.locator(".unit.unseen").all_inner_texts() == ["Paris"]
        if tab.locator("details").count():  # only the single page has a table of every score
            assert tab.locator("td:first-child").nth(7).text_content() == "-0.750"
        second.click()
        assert (shown(tab), tab.locator(".unit.unseen").count()) == (whole, 0)
        second.press("Shift+Tab")
        tab.keyboard.press("Enter")
        assert shown(tab)[0] == ["+3.00", "+0.00"]
        second.press("Space")
        assert shown(tab)[0] == ["-0.750", "+1.50"]
        tab.get_by_role("button", name="Whole answer").click()
        assert shown(tab) == whole


def test_a_choice_changes_only_its_own_answer_and_the_methods_that_can_follow(show):
    others = replace(generated(), method="contextcite"), replace(with_sentences(), method="gradient")
    with show(with_sentences(), *others, replace(with_sentences(), id="other")) as tab:
        tab.locator("span.choice").first.click()
        words = tab.locator(".unit", has_text="Eiffel")
        assert [word.get_attribute("data-score") for word in words.all()] == ["+3.00", "+2.00"] * 2
        assert words.nth(2).evaluate("word => getComputedStyle(word).backgroundColor") == "rgb(160, 160, 160)"
        assert tab.locator(".unchanged").count() == 1
        assert "contextcite" in tab.inner_text(".unchanged")


def test_scores_for_sentences_follow_units_that_overlap_or_are_empty(show):
    units = (
        Unit("😍", 0, 0, 1, 1.0),
        Unit("😍", 0, 0, 1, 1.0),
        Unit("", 0, 1, 1, 0.5),
        Unit("b", 0, 2, 3, 1.0),
    )
    sentences = [
        {"focus": [0, 3], "score": -1, "scores": [1, 2, None, 4]},
        {"focus": [3, 7], "score": -1, "scores": [0, 0, 0, 0]},
    ]
    explanation = with_keys(generated(" A. B. "), sentences=sentences)
    with show(replace(explanation, text="😍 b", text_pair=None, units=units)) as tab:
        tab.locator("span.choice").first.click()
        scores = [unit.get_attribute("data-score") for unit in tab.locator(".unit").all()]
        assert (scores, tab.inner_text(".answer")) == (["+3.00", "not seen by the model", "+4.00"], "A. B.")


def test_pages_mark_each_focus_name_the_texts_and_fit_a_phone(show):
    records = tagged("Berlin"), tagged("New York"), extracted(SENTENCE), similar(), reranked(), paragraphs()
    with show(*records, generated(phrase="built"), width=390) as tab:
        assert tab.locator("mark").all_inner_texts() == ["Berlin", "New", "York", "Gustave Eiffel", "built"]
        assert tab.locator("section, article").count() == 7
        names = tab.locator(".row .part").all_inner_texts()
        assert names[:7] == ["Context", "Question", *["First text", "Second text"] * 2, "Context"]
        text = tab.inner_text("body")
        assert all(part in text for part in ('"Berlin" as B-LOC', "raw score 8.5000", "similarity -0.1250"))
        assert [len(each) <= 90 for each in tab.locator(".top bdi", has_text="…").all_inner_texts()] == [
            True
        ] * 2
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_batch_page_filters_by_repeated_answers_and_searches_the_others(browser, tmp_path):
    rows = [[generated(answer)] for answer in ("Yes", "Unique", " Yes", "Other")] + [
        [Explanation(error="No.")]
    ]
    (path := tmp_path / "run.html").write_text(batch.head() + "".join(map(batch.entry, rows)))
    with opened(browser, path) as tab:
        options = tab.locator("option").all_inner_texts()
        assert options == ["Every row", "2 rows answer: Yes", "With warnings", "Not explained"]
        tab.fill("#search", "unique")
        assert tab.locator(".answer").all_inner_texts() == ["Unique"]
        tab.fill("#search", "")
        tab.select_option("#filter", index=1)
        assert tab.locator(".answer").all_inner_texts() == ["Yes", "Yes"]


def hostile():
    explanation = generated(f"{NASTY} {NASTY}")
    spans, scores = ([0, len(NASTY)], [len(NASTY) + 1, 2 * len(NASTY) + 1]), [1] * len(explanation.units)
    sentences = [{"focus": span, "score": -1, "scores": scores} for span in spans]
    return with_keys(explanation, sentences=sentences, focus=spans[0])


def test_an_answer_stays_text_in_pages(show):
    with show(hostile()) as tab:
        tab.locator("span.choice").first.click()
        assert (tab.locator("img").count(), tab.inner_text("button.choice")) == (0, "Marked phrase")
        assert tab.inner_text("mark") == NASTY.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")


def test_an_answer_stays_text_everywhere_else(tmp_path):
    notebook, figure = hostile()._repr_html_(), " ".join(svg_texts(hostile(), tmp_path))
    assert not re.search("<img|<script|<button", notebook)
    for picture in (str(hostile()), notebook, figure):
        assert "[bold]$\\frac{$" in picture
        assert not re.search("[\x1b\u202e]", picture)
    first = csv_rows(hostile(), tmp_path)[0]
    assert [first[column][:2] for column in ("target", "focus", "answer")] == ["'="] * 3


def test_a_notebook_lists_each_sentences_source_and_styles_the_focus_inline():
    assert re.search(r"<li><bdi>That was in 1889\..*\+1\.50.*1889", with_sentences()._repr_html_())
    assert re.search(
        r'<mark class="focus" style="[^"]*underline[^"]*">Berlin', tagged("Berlin")._repr_html_()
    )


def test_a_figure_names_the_texts_and_shortens_only_in_lists(tmp_path):
    texts = svg_texts([with_sentences(), tagged("Berlin"), reranked(), paragraphs()], tmp_path)
    expected = {"Answer", "That was in 1889.", "Context", "Question", "← +1.50 1889", "Second text"}
    assert expected | {
        'Explaining "Berlin" as B-LOC',
        "Prediction: raw score 8.5000 (LABEL_0 0.9998)",
    } <= set(texts)
    assert paragraphs().units[0].text in " ".join(texts)


def test_a_png_underlines_the_focus(tmp_path):
    def pixels(explanation):
        whyword.save(explanation, tmp_path / "figure.png")
        return np.round(imread(tmp_path / "figure.png")[..., :3] * 255)

    marked, unmarked = pixels(extracted(SENTENCE)), pixels(with_keys(extracted(SENTENCE), focus=None))
    rows, columns = np.nonzero((marked != unmarked).any(axis=-1))
    sentence = np.nonzero((marked[rows.min() - 2] == FOR).all(axis=-1))[0]
    assert np.ptp(rows) < 10
    assert (columns[[columns.argmin(), columns.argmax()]] - sentence.min()) / np.ptp(
        sentence
    ) == pytest.approx([0, 0.63], abs=0.04)


def test_a_csv_gains_columns_only_for_records_that_need_them(tmp_path):
    usual = spreadsheet.head_for(False, False, False).strip("\ufeff\r\n").split(",")
    assert list(csv_rows(PLAIN, tmp_path)[0]) == usual
    rows = csv_rows([extracted(SENTENCE), tagged("Berlin"), reranked(), Explanation(error="No.")], tmp_path)
    assert list(rows[0])[: len(usual)] == usual
    assert [list(rows[index].values())[len(usual) - 1 :] for index in (0, 3, 4, -2, -1)] == [
        ["", "context", "question-answering", "-0.25", "Gustave Eiffel", "27", "41", "Gustave Eiffel"],
        ["", "question", "question-answering", "-0.25", "Gustave Eiffel", "27", "41", ""],
        ["", "", "token-classification", "", "Berlin", "14", "20", ""],
        ["", "second text", "text-classification", "8.5", "", "", "", ""],
        ["No.", *[""] * 7],
    ]


def test_a_pair_can_still_be_added_to_a_csv_with_the_usual_columns():
    lines = spreadsheet.head_for(False, False, False) + spreadsheet.lines(
        [reranked(), Explanation(error="No.")], spreadsheet.head_for(False, False, False)
    )
    assert {len(row) for row in csv.reader(lines.splitlines())} == {11}
