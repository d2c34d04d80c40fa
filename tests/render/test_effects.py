"""Tested scores in every picture and table, and the colour of weak evidence."""

import csv
import math
import re
from dataclasses import replace

import page_samples
import pytest
import task_records
from page_samples import WITH_WORDS, review
from playwright.sync_api import expect
from task_records import with_keys
from zoo import FIXTURES

import whyword
from whyword.records.files import json_lines
from whyword.render.explanation import spreadsheet
from whyword.render.explanation.view import View
from whyword.render.pictures import content

show = page_samples.show


def with_effects(explanation, output, effects, *conflicts):
    units = tuple(replace(unit, effect=effects.get(unit.text)) for unit in explanation.units)
    deletions = {"output": output, "conflicts": list(conflicts)}
    return with_keys(replace(explanation, units=units, method="tested"), deletions=deletions)


def superb(repeats=1):
    """Deleting "superb" takes the probability from 3/4 to 1/4. "dull" was not deleted."""
    return with_effects(
        review("A superb, dull film" + " and so on" * repeats), math.log(3), {"superb": math.log(9)}
    )


@pytest.mark.parametrize(
    ("explanation", "line", "meaning"),
    [
        (superb(), "+2.00 superb  without it: 0.7500 → 0.2500", "the probability of good"),
        (with_keys(superb(), against="bad"), "without it: 1.099 → -1.099", "the lead of good over bad"),
        (replace(superb(), method="tested:output=logit"), "1.099 → -1.099", "the logit of good"),
        (with_effects(task_records.reranked(), 8.5, {"Paris": 3.6}), "8.500 → 4.900", "the raw score"),
        (with_effects(task_records.similar(), -0.125, {"cat": 0.25}), "-0.1250 → -0.3750", "the cosine"),
        (
            with_effects(task_records.extracted(), -0.25, {"Who": 2}),
            "-0.250 → -2.250",
            "the log-probability",
        ),
        (replace(superb(), extra={}), "without it: -2.2", "the change in the output"),
    ],
)
def test_the_terminal_gives_an_effect_in_the_models_own_terms(explanation, line, meaning):
    text = str(explanation)
    assert line in text
    assert f"The figures beside it give {meaning}" in text
    assert text.count("without it") == 1


def test_only_deleted_units_are_listed_and_a_focus_says_why_it_is_not():
    assert re.search(r"Against good\s+none", str(superb()))
    tagged = with_effects(task_records.tagged("flew"), math.log(9), {"She": -1})
    assert View(tagged).notes == ["The marked text scores +1.00. It is not listed, as it cannot be deleted."]


def test_records_tables_and_figures_hold_the_effect():
    ours, plain = superb(), review("A superb film")
    assert whyword.Explanation.from_dict(ours.to_dict()) == ours
    assert ["effect" in unit for unit in ours.to_dict()["units"][:3]] == [False, True, False]
    lines = list(csv.DictReader(spreadsheet.table([ours]).splitlines()))
    assert [line["effect"] for line in lines[:2]] == ["", str(math.log(9))]
    assert whyword.to_frame(ours)["effect"].dropna().to_dict() == {1: math.log(9)}
    assert "effect" not in spreadsheet.table([plain]) + "".join(whyword.to_frame(plain))
    for picture in (ours._repr_html_(), content(ours.kind, [ours], ".svg").decode()):
        assert "without it: 0.7500 → 0.2500" in picture
        assert "tested by deleting it" in picture


def test_a_users_own_key_named_deletions_is_ignored():
    conflict = {"units": [99], "sign": 1}
    for value in ("two", {"output": 1, "conflicts": [conflict]}):
        assert with_keys(review("A superb film"), deletions=value).deletions is None


@pytest.mark.parametrize("kind", ["single", "batch"])
def test_a_page_marks_the_tested_units_and_lists_only_them(show, kind):
    with show(WITH_WORDS[kind]([superb(20)])) as tab:
        expect(tab.locator(".text .tested")).to_have_text(["superb"])
        expect(tab.locator(".listed")).to_have_text(["superb +2.00 (without it: 0.7500 → 0.2500)", "none"])
        expect(tab.locator(".legend .tested")).to_be_visible()
        tab.hover(".text .tested")
        expect(tab.locator("#tip")).to_have_text("+2.00\nwithout it: 0.7500 → 0.2500")


def weak(explanation, method="occlusion"):
    units = tuple(replace(unit, score=unit.score * 2e-4) for unit in explanation.units)
    return replace(explanation, units=units, method=method)


@pytest.mark.parametrize(
    ("explanation", "strength"),
    [
        (weak(review("superb")), 0.0004 / 0.2),
        (weak(review("superb"), "shapley:output=probability"), 0.0004 / 0.05),
        (weak(task_records.similar()), 0.0001 / (0.125 / 20)),
        (weak(review("superb"), "attention"), 1),  # its scores have no unit
        (review("superb"), 1),
    ],
)
def test_weak_evidence_is_drawn_faint_and_called_weak(explanation, strength):
    assert max(abs(piece.strength) for piece in View(explanation).pieces) == pytest.approx(strength)
    assert ("The evidence is weak" in str(explanation)) == (strength < 1)


@pytest.mark.parametrize("kind", WITH_WORDS)
def test_no_page_paints_a_tiny_score_in_full_colour(show, kind):
    with show(WITH_WORDS[kind]([weak(review("A superb film"))])) as tab:
        expect(tab.locator("[data-score]", has_text="superb").first).to_have_css(
            "background-color", re.compile(r"rgb\(25\d, 25\d, 255\)")
        )


def test_the_stored_sample_opens_whole():
    path = FIXTURES / "format-1" / "tested.jsonl"
    first, redundant, _ = stored = whyword.read(path)
    assert json_lines(stored) == path.read_text(encoding="utf-8")
    assert "superb  without it: 0.9997 → 0.0055" in str(first)
    assert "stand in for each other" in str(redundant)
