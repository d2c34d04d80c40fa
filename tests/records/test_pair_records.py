"""The optional keys `against` and `interactions`, and their pictures."""

import csv
import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stored import without_kind
from task_records import record, similar, with_keys
from zoo import FIXTURES

import whyword
from whyword.render.explanation import spreadsheet
from whyword.render.explanation.groups import by_text
from whyword.render.explanation.view import View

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
    drawn = View(BOTH)
    assert drawn.title == "POSITIVE rather than NEUTRAL"
    assert (drawn.side(1), drawn.side(-1)) == ("for POSITIVE", "for NEUTRAL")
    assert View(PLAIN).side(-1) == "against POSITIVE"
    assert "NEUTRAL 0.1000" in drawn.prediction
    links = [(link.first.text, link.second.text, link.strength) for link in drawn.links]
    assert links == [("never", "dull", 1.0), ("Slow", "but", -0.25)]
    assert "more for POSITIVE together" in drawn.pairs_meaning
    assert "match" in View(similar()).pairs_meaning
    assert len(by_text([PLAIN, BOTH])) == 2


def test_the_terminal_lists_the_pairs_and_tells_repeated_words_apart():
    shown = str(BOTH)
    assert "Explaining  POSITIVE rather than NEUTRAL" in shown
    assert "For NEUTRAL" in shown
    assert "+4.00 never <-> dull\n-1.00 Slow <-> but" in "\n".join(map(str.rstrip, shown.splitlines()))
    two = record(
        "[b]so so", "\x1b", "yes", {}, {}, r"\[b]|\w+|.", interactions=[{"units": [0, 3], "score": 1}]
    )
    assert "[b] (first text) <-> so (2 of 2, first text)" in str(two)
    assert "\x1b" not in str(with_keys(two, interactions=[{"units": [0, 4], "score": 1}]))


def curves(explanation, folder):
    """Returns the ends of each curve in the SVG, whether it is dashed, and each text's horizontal middle."""
    whyword.save(explanation, folder / "pairs.svg", overwrite=True)
    elements = list(ElementTree.parse(folder / "pairs.svg").iter())
    paths = [(each.get("d").split(), each.get("style")) for each in elements if "C" in each.get("d", "")]
    middles = {each.text: float(each.get("x")) for each in elements if each.tag.endswith("text")}
    return [(float(d[1]), float(d[-2]), "dash" in style) for d, style in paths], middles


def test_a_figures_arcs_join_the_words_of_each_pair(tmp_path):
    (weak, strong), x = curves(BOTH, tmp_path)
    assert strong == pytest.approx((x["never"], x["dull"], False))
    assert weak == pytest.approx((x["Slow"], x["but"], True))
    assert {"Explaining POSITIVE rather than NEUTRAL", "for NEUTRAL"} <= set(x)
    (match,), x = curves(with_keys(similar(), interactions=[{"units": [1, 4], "score": 1}]), tmp_path)
    assert match == pytest.approx((x["cat"], x["Stocks"], False))


def test_a_figure_of_many_long_pairs_draws_the_strongest(tmp_path):
    pairs = [{"units": [i, i + 1], "score": 99 - i} for i in range(0, 40, 3)]
    text = " ".join(f"{'W' * 30}{i}" for i in range(42))
    found, texts = curves(record(text, None, "yes", {}, {}, interactions=pairs), tmp_path)
    assert (len(found), sorted(found, reverse=True)) == (8, found)
    assert any("Only the 8 strongest" in text for text in texts)


def test_tables_gain_columns_only_for_contrasts_and_pairs():
    own_cell = with_keys(PLAIN, columns={"against": "Spurs"})
    assert list(whyword.to_frame(own_cell).columns[-2:]) == ["error", "against"]
    frame = whyword.to_frame([own_cell, BOTH]).iloc[[3, 9]]
    assert frame["against"].dropna().tolist() == ["NEUTRAL"]
    assert frame["columns.against"].dropna().tolist() == ["Spurs"]
    partner = {"text": "dull", "segment": 0, "start": 16, "end": 20, "score": 4.0}
    assert frame["pairs"].tolist() == [None, [partner]]
    assert spreadsheet.table([PLAIN]).startswith(spreadsheet.head_for(False, False, False))
    lines = list(csv.DictReader(spreadsheet.table([PLAIN, BOTH]).splitlines()))
    assert (lines[3]["against"], lines[9]["against"], json.loads(lines[9]["pairs"])) == (
        "",
        "NEUTRAL",
        [partner],
    )


def test_the_stored_sample_opens_whole():
    path = FIXTURES / "format-1" / "pairs.jsonl"
    contrast, matches = whyword.read(path)
    assert [without_kind(each.to_dict()) for each in (contrast, matches)] == list(
        map(json.loads, path.read_text().splitlines())
    )
    assert (contrast.against, contrast.interactions[0].units) == ("NEGATIVE", (3, 4))
    assert "child <-> kid" in str(matches)
