"""Explanations as a pandas frame and as shap's values."""

import re
import sys
from dataclasses import replace

import pandas as pd
import pytest
import shap
import task_records
from hypothesis import given, settings
from hypothesis import strategies as st

import whyword
from whyword import Example, Explanation, InputError, Unit


def test_a_frame_has_a_row_for_each_unit_and_each_failure(tiny):
    cells = {"source": "app", "score": 5, "columns.score": 6}
    texts = [Example("good film", labels="positive", columns=cells), "", ("Is it?", "No")]
    explanations = list(whyword.explain_many(tiny, texts, ids=[7, 8, 9], method="gradient"))
    frame = whyword.to_frame(iter(explanations))
    assert frame["id"].tolist() == [7, 7, 8, 9, 9, 9, 9]
    units = frame[frame["error"].isna()][["text", "segment", "start", "end", "score"]]
    assert [Unit(*row) for row in units.itertuples(index=False)] == [u for e in explanations for u in e.units]
    first = frame.loc[0, ["label", "source", "columns.columns.score", "columns.score", "probability"]]
    assert first.tolist() == ["positive", "app", 5, 6, max(explanations[0].probabilities.values())]
    assert (frame["start"].dtype, frame["score"].dtype) == (pd.Int64Dtype(), float)
    assert "empty" in frame.loc[2, "error"]


def test_a_frame_tells_two_tags_of_one_text_apart():
    frame = whyword.to_frame([task_records.tagged("Berlin"), task_records.tagged("New York")])
    assert (frame["focus_start"].unique().tolist(), "answer" in frame) == ([14, 24], False)


def test_a_frame_of_one_explanation_or_of_none_has_the_same_columns():
    one, none = whyword.to_frame(task_records.similar()), whyword.to_frame([])
    assert (list(one), len(one), len(none)) == (list(none), 7, 0)
    with pytest.raises(InputError, match="not a dict"):
        whyword.to_frame([task_records.similar().to_dict()])


def drawn(explanation):
    """Returns the texts of the tokens that shap draws, and its whole HTML."""
    page = shap.plots.text(explanation.to_shap(), display=False)
    return re.findall(r">([^<>]*)</div></div>", page.partition(">inputs</div>")[2]), page


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["good"], ["good"]),
        ([" It isn't  good. "], [" It ", "isn't  ", "good", ". "]),
        (["Is it?", "No"], ["Is ", "it", "? || ", "No"]),
    ],
)
def test_shap_draws_each_unit_with_its_score(tiny, texts, expected):
    (explanation,) = whyword.explain_many(tiny, [(*texts, None)[:2]], method="occlusion")
    tokens, page = drawn(explanation)
    assert tokens == expected
    assert explanation.to_shap().values.tolist() == [unit.score for unit in explanation.units]
    assert all(f">{round(unit.score, 3)}</div" in page for unit in explanation.units)
    assert explanation.target in page


def test_shap_draws_unseen_units_as_zero_and_a_warning_says_so(tiny):
    explanation = whyword.explain(tiny, "good " * 130, method="gradient")
    with pytest.warns(whyword.ExplanationWarning, match="never saw 4 of the units") as caught:
        tokens, page = drawn(explanation)
    assert ("".join(tokens), caught[0].filename) == (explanation.text, __file__)
    assert not re.search(r"\bnan\b", page)


def test_markup_stays_text_in_shap_s_picture():
    text = "<img src=x> good"
    units = Unit(text[:11], 0, 0, 11, 1.0), Unit("good", 0, 12, 16, -1.0)
    _, page = drawn(Explanation(text=text, target="<img src=y>", units=units))
    assert ("<img" in page, "&lt;img src=y&gt;" in page) == (False, True)


@settings(max_examples=15)
@given(text=st.text().map("a {}".format), unit=st.sampled_from(["word", "token", "sentence"]))
def test_shap_s_pieces_spell_the_text(tiny, text, unit):
    values = whyword.explain(tiny, text, method="random", unit=unit).to_shap()
    assert ("".join(values.data), len(values.data)) == (text, len(values.values))


def test_a_failure_has_nothing_for_shap():
    with pytest.raises(InputError, match=r"no scores to convert\. It is empty"):
        replace(task_records.similar(), error="It is empty.").to_shap()


@pytest.mark.parametrize(
    ("library", "convert"), [("pandas", whyword.to_frame), ("shap", Explanation.to_shap)]
)
def test_a_missing_library_is_named(monkeypatch, library, convert):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match=f"pip install {library}$"):
        convert(task_records.similar())
