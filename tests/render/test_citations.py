"""Verdicts in the pictures that need no browser: the terminal, notebooks, figures and tables."""

import json
import re
from dataclasses import replace

import pytest
from cited_records import COSTS, DOCUMENTS, MADE_UP, OPENS, agent, cited, rag
from task_records import csv_rows, svg_texts, with_keys

import whyword
from whyword import Example, Explanation, InputError
from whyword.render.explanation import batch
from whyword.render.explanation.citations import Citations
from whyword.render.explanation.view import View
from whyword.text.units import words


def with_each_sentence(explanation, **keys):
    return with_keys(explanation, sentences=[each | keys for each in explanation.extra["sentences"]])


def test_the_terminal_prints_short_citations():
    assert str(rag()).splitlines()[:14] == [
        "Question    When does it open, and at what price?",
        "",
        "1. It opens at six.",
        "   <- document 1: The pool opens at six.",
        "      Without it, the log-probability falls from -2.0 to -9.5.",
        "2. A ticket costs four pounds.",
        "   <- document 3: A day ticket is four pounds.",
        "   <- document 2: A day ticket costs four pounds.",
        "      Without them, the log-probability falls from -2.0 to -9.5.",
        "3. Towels are free.",
        "   UNSOURCED: no passage was found that it rests on.",
        "",
        "1 of 3 sentences is unsourced.",
        "A verdict says what a sentence rests on, not whether it is true.",
    ]


def test_the_terminal_names_each_argument_and_its_message():
    lines = str(agent()).splitlines()
    assert lines[0] == "User        Book one for me."
    assert lines[3:5] == ["1. lane = L7", '   <- tool message 3 (listLanes): "free": "L7",']
    assert "1 of 2 arguments is unsourced." in lines


def test_a_pair_with_one_sentence_is_cited_and_neighbouring_words_are_one_passage():
    example = Example(DOCUMENTS[0], text_pair="When?", answer=OPENS)
    lines = str(cited(example, {OPENS: ["six", "pool", "at"]}, words)).splitlines()
    assert lines[2:4] == [f"1. {OPENS}", "   <- context: at six | pool"]


def test_a_marked_phrase_keeps_its_own_list():
    assert "For the marked phrase" in str(rag(focus="four"))
    assert "For the marked phrase" not in str(rag(focus=COSTS))


def test_sources_past_the_alphabet_keep_labels_of_their_own():
    documents = [f"Lane {number} is free." for number in range(28)]
    record = cited(Example(documents, answer=OPENS), {OPENS: documents})
    assert [each.label for each in Citations(View(record)).sources][24:] == ["Y", "Z", "AA", "AB"]


@pytest.mark.parametrize(
    "record",
    [
        rag(MADE_UP),
        rag(focus="Towels", answer=f"{MADE_UP} Dogs swim too."),
        cited(Example(" ".join(DOCUMENTS), text_pair="When?", answer=MADE_UP), {}),
        with_each_sentence(rag(OPENS), verdict="unsourced"),  # which still lists a source
    ],
)
def test_no_picture_gives_an_unsourced_answer_a_source_or_a_colour(record, tmp_path):
    record = replace(record, units=tuple(replace(unit, effect=1.0) for unit in record.units))
    for picture in (str(record), " ".join(svg_texts(record, tmp_path))):
        assert "UNSOURCED" in picture
        assert "pool" not in picture
    units = re.findall(r'<span class="(unit[^"]*)" style="([^"]*)"', record._repr_html_())
    assert len(units) == len(record.units)
    assert {(name, "background" in style) for name, style in units} == {("unit", False)}
    assert {row["source_of"] for row in csv_rows(record, tmp_path)} == {""}


def test_a_served_model_that_only_writes_names_its_stand_in_and_what_is_untested(tmp_path):
    record = with_each_sentence(rag(stand_in="small", score=None, served={}), score=None, effect=None)
    record = replace(record, probabilities={record.target: 1.0})
    first, second, third = record.extra["sentences"]
    record = with_keys(record, sentences=[first, second | {"verdict": None}, third])
    for picture in (str(record), record._repr_html_(), " ".join(svg_texts(record, tmp_path))):
        assert "the stand-in small." in picture
        assert picture.count("Asked again without it, the model no longer says this.") == 1
        assert "1 of 3 sentences is unsourced. 1 of 3 sentences is untested." in picture
        assert not re.search("None|probability|document 3", picture)
    assert "Explaining  the answer\n" in str(with_keys(record, sentences=[]))


def test_a_list_without_verdicts_shows_its_scores():
    record = with_each_sentence(rag(), verdict=None, sources=[])
    assert "Document 2  Members pay nothing." in str(record)
    assert "<- +3.00 The pool opens at six." in str(record)
    assert "sourced" not in str(record) + re.sub("<[^>]*>", "", record._repr_html_())


def test_a_notebook_unfolds_only_what_holds_a_source():
    notebook = rag(OPENS)._repr_html_()
    assert [" open" in tag for tag in re.findall("<details[^>]*>", notebook)] == [True, False, False]
    assert "falls from -2.0 to -9.5" in notebook


def test_a_figure_lists_the_citations(tmp_path):
    texts = svg_texts(rag(), tmp_path)
    assert texts[1:4] == [f"1. {OPENS}", "\u2190 document 1:", "The pool opens at six."]
    assert texts[texts.index(f"3. {MADE_UP}") + 1] == "UNSOURCED:"


def test_tables_hold_the_verdicts(tmp_path):
    rows, frame = csv_rows(rag(), tmp_path), whyword.to_frame(rag())
    sources = [[OPENS], None, None, [COSTS], None, [COSTS], None]
    assert [json.loads(row["source_of"] or "null") for row in rows] == list(frame.source_of) == sources
    assert [row["role"] for row in rows] == list(frame.role) == ["document"] * 6 + ["question"]
    assert json.loads(rows[0]["verdicts"]) == frame.verdicts[0]
    assert [each["verdict"] for each in frame.verdicts[0]] == ["sourced", "sourced", "unsourced"]
    assert {row["verdicts"] for row in rows[1:]} == {""}


def test_a_frame_by_sentence_has_a_row_for_each_verdict_and_each_failure():
    frame = whyword.to_frame(
        [with_keys(agent(), columns={"day": 3}), Explanation(error="No.")], by_sentence=True
    )
    assert frame[["argument", "text", "verdict", "sources", "day"]][:2].to_numpy().tolist() == [
        ["lane", "L7", "sourced", ['"free": "L7",'], 3],
        ["minutes", "45", "unsourced", [], 3],
    ]
    assert list(frame.error[2:]) == ["No."]
    with pytest.raises(InputError, match="has no verdicts"):
        whyword.to_frame(with_keys(rag(), sentences=[]), by_sentence=True)


def test_a_summary_has_a_section_for_each_role():
    parts = [section.part for section in whyword.summarize([rag(), rag(OPENS), agent()]).sections]
    messages = [f"{role} messages" for role in ("assistant", "system", "tool", "user")]
    assert parts == sorted(["documents", "question", "tool definitions", *messages])


def test_rows_name_their_models_only_if_they_differ(tmp_path):
    records = [replace(rag(), id=1), replace(rag(), id=2, model="other")]
    printed = "\n".join(batch.passages(batch.rows_of(records)))
    assert re.findall("(?m)^Model +(.*)", printed) == ["tiny", "other"]
    assert {"tiny", "other"} <= set(svg_texts(records, tmp_path))
    assert "Model" not in str(rag())
