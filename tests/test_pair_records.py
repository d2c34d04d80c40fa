"""The optional keys `against` and `interactions`, and their pictures."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from task_records import record, similar, with_keys

import whyword
from whyword.render.explanation.view import by_text, view

PROBABILITIES = {"POSITIVE": 0.5, "NEGATIVE": 0.2, "MIXED": 0.2, "NEUTRAL": 0.1}
PLAIN = record("Slow, but never dull.", None, "POSITIVE", PROBABILITIES, {"never": 2.0, "Slow": -1.0})
PAIRS = [{"units": [3, 4], "score": 4.0}, {"units": [0, 2], "score": -1.0}]
BOTH = with_keys(PLAIN, against="NEUTRAL", interactions=PAIRS)

JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 9) | st.floats(allow_nan=False) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["units", "score"]), inner),
)


def test_a_record_gives_its_contrast_and_its_pairs():
    assert (PLAIN.against, PLAIN.interactions) == (None, ())
    assert (BOTH.against, BOTH.interactions) == ("NEUTRAL", (((3, 4), 4.0), ((0, 2), -1.0)))
    assert (BOTH.interactions[0].units, BOTH.interactions[0].score) == ((3, 4), 4.0)


@pytest.mark.parametrize("value", ["Spurs", "POSITIVE", 3, ["NEUTRAL"], None])
def test_a_users_own_key_is_no_contrast(value):
    assert with_keys(PLAIN, against=value).against is None


@pytest.mark.parametrize(
    "entry",
    [7, {"units": [0, 6], "score": 1}, {"units": [1, 1], "score": 1}, {"units": [0, 1], "score": "1"}],
)
def test_a_users_own_list_is_no_pairs(entry):
    assert with_keys(PLAIN, interactions=[*PAIRS, entry]).interactions == ()


@given(JSON_VALUES, JSON_VALUES)
def test_any_value_of_the_keys_opens_and_is_written_back(against, interactions):
    stored = PLAIN.to_dict() | {"against": against, "interactions": interactions}
    explanation = whyword.Explanation.from_dict(stored)
    assert "For POSITIVE" in str(explanation)
    assert json.dumps(explanation.to_dict()) == json.dumps(stored)


def test_a_view_words_the_contrast_and_the_pairs():
    drawn = view(BOTH)
    assert drawn.title == "POSITIVE rather than NEUTRAL"
    assert (drawn.side(1), drawn.side(-1)) == ("for POSITIVE", "for NEUTRAL")
    assert view(PLAIN).side(-1) == "against POSITIVE"
    assert "NEUTRAL 0.1000" in drawn.prediction
    links = [(link.first.text, link.second.text, link.strength) for link in drawn.links]
    assert links == [("never", "dull", 1.0), ("Slow", "but", -0.25)]
    assert "more for POSITIVE rather than NEUTRAL" in drawn.pairs_meaning
    assert "match" in view(similar()).pairs_meaning
    assert len(by_text([PLAIN, BOTH])) == 2
