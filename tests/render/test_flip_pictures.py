"""The command `flip`, and the files and pictures of its result."""

import json
from dataclasses import replace

import browser
import pytest
from stored import without_kind
from tests.flips.test_flip import Counting, sentiment
from zoo import FIXTURES, TINY_BERT

import whyword
from whyword import Flips, InputError
from whyword.records.flips import Edit

SAMPLE = FIXTURES / "format-1" / "flips.json"
TEXT = "a warm and funny film with great acting"


def function(texts):
    return [sentiment(text) for text in texts]


def said(flips):
    return " ".join(str(flips).split())


def test_the_command_prints_and_saves_what_the_library_returns(run, tiny, tmp_path):
    expected = whyword.flip(tiny, TEXT, target="negative", max_calls=60, top=2)
    flags = "flip", TEXT, "--model", TINY_BERT, "--target", "negative", "--max-calls", 60, "--top", 2
    status, out, err = run(*flags, "--format", "json", "--output", tmp_path / "a.json")
    assert (status, err) == (0, f"Saved: {tmp_path / 'a.json'}\n")
    assert Flips.from_dict(json.loads(out)) == whyword.read(tmp_path / "a.json") == expected
    assert run(*flags, "--output", tmp_path / "a.html")[1] == f"{expected}\n"
    assert (tmp_path / "a.html").read_text().count("<del") == sum(len(flip.edits) for flip in expected) > 0


def test_the_flag_max_calls_is_the_budget_of_a_function_and_no_flip_is_no_failure(run):
    flags = "--model", f"{__name__}:function", "--class", "no", "--class", "yes", "--format", "json"
    status, out, err = run("flip", "a b c d e f g h", *flags, "--max-calls", 150)
    assert (status, err, json.loads(out)["flips"], json.loads(out)["search"]["calls"]) == (0, "", [], 150)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--output", "a.csv"], "Unknown file ending"),
        (["--output", SAMPLE], "exists"),
        (["--format", "xml"], "Unknown format"),
        (["--max-calls", 0], "at least 1"),
        (["--long", "cut"], "Unknown value of long"),
    ],
)
def test_a_bad_flag_is_refused_before_the_model_loads(run, flags, message):
    status, out, err = run("flip", TEXT, "--model", "./gone", *flags)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_the_stored_sample_is_read_drawn_and_written_back(tmp_path):
    whyword.save(flips := whyword.read(SAMPLE), tmp_path / "a.json")
    assert "-]{+" in str(flips)
    assert without_kind((tmp_path / "a.json").read_bytes()) == SAMPLE.read_bytes()


def test_keys_of_the_user_s_own_are_kept():
    record = json.loads(SAMPLE.read_text()) | {"note": ["mine"]}
    assert without_kind(Flips.from_dict(record).to_dict()) == record


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda record: record.pop("search"), "'search' is missing"),
        (lambda record: record.update(format=2), "Upgrade"),
        (lambda record: record.update(focus=[5, 999]), "outside its text"),
        (lambda record: record["flips"][0].update(probability="high"), "'probability' cannot hold"),
        (lambda record: record["flips"][0].update(edits=[]), "'edits' cannot hold"),
        (lambda record: record["flips"][0]["edits"][0].update(segment=2), "outside its text"),
        (lambda record: record["flips"][0]["edits"].extend(record["flips"][0]["edits"]), "overlaps"),
    ],
)
def test_a_damaged_record_is_refused(damage, message):
    damage(record := json.loads(SAMPLE.read_text()))
    with pytest.raises(InputError, match=message):
        Flips.from_dict(record)


def test_the_terminal_marks_the_edits_and_says_how_far_the_search_looked():
    model = Counting(sentiment)
    assert said(model.flip("so good, so great")).startswith(
        "Now: yes 0.9890 so good, so great 2 edits: no 0.6225 so [-good-], so [-great-] "
        "No flip is shorter: every single deletion was tried."
    )
    assert "There is no flip: every set of deletions" in said(model.flip("so so"))
    assert "No flip to yes was found. Not every single deletion" in said(
        model.flip("a b c", target=1, max_calls=3)
    )
    assert "Every set of up to 2 deletions was tried" in said(model.flip("a b c d e f g", max_calls=60))
    assert "A shorter flip may exist. Every single deletion" in said(model.flip("good a good b " * 3))


def test_a_long_text_is_shown_around_its_edits():
    shown = said(Counting(sentiment).flip("filler " * 300 + "good " + "stuffing " * 300))
    assert "\u2026 filler filler" in shown
    assert "filler [-good-] stuffing" in shown
    assert len(shown) < 900


def test_the_user_s_text_stays_text(tmp_path):
    text = '<img src=x onerror="alert(1)"> \U0001f600 [bold]\x1b[2J good'
    found = Counting(sentiment, ["<b>no</b>", "yes"]).flip(text)
    edit = Edit(0, len(text) - 4, len(text), "<i>")
    flips = replace(found, flips=(replace(found[0], edits=(edit,)),), warnings=("<u>\x1b",))
    assert "[bold]\\x1b[2J [-good-]{+<i>+}" in said(flips)
    assert "\x1b" not in str(flips) + flips._repr_html_()
    assert "<img" not in flips._repr_html_()
    whyword.save(flips, tmp_path / "a.html")
    with browser.chromium() as chromium, browser.opened(chromium, tmp_path / "a.html", width=390) as page:
        assert page.locator("img, i, u").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        for tag, word, line in [("del", "good", "line-through"), ("ins", "<i>", "underline")]:
            assert page.locator(tag).inner_text() == word
            assert page.locator(tag).evaluate("e => getComputedStyle(e).textDecorationLine") == line
