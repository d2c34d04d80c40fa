"""Explanations in terminals, pages and figures have the right colours, and users' text stays text."""

import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
import zoo
from browser import chromium, opened
from matplotlib.image import imread

import whyword
from whyword import Explanation, Unit
from whyword.render.colours import AGAINST, FOR
from whyword.render.explanation import batch
from whyword.render.explanation.view import View
from whyword.render.training import terminal as training

SAMPLE = Explanation(
    text="Thin, superb. End",
    method="occlusion",
    target="good",
    probabilities={"bad": 0.25, "good": 0.75},
    units=(
        Unit("Thin", 0, 0, 4, -2.0),
        Unit(",", 0, 4, 5, 0.0),
        Unit("superb", 0, 6, 12, 2.0),
        Unit(".", 0, 12, 13, 1.0),
        Unit("End", 0, 14, 17, None),
    ),
    warnings=("Mind this.",),
)
NASTY = '<script>"x"</script>[bold]$\\frac{$ {{7*7}} :smile: \x1b[31m\x07\u202e'
HOSTILE = Explanation(
    **dict.fromkeys(["id", "text", "model", "method", "target"], NASTY),
    probabilities={NASTY: 1.0},
    units=(Unit(NASTY, 0, 0, len(NASTY), 1.0),),
    warnings=(NASTY,),
)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_terminal_view_reads_without_colour():
    assert str(SAMPLE).splitlines()[:8] == [
        "Prediction  good 0.7500, bad 0.2500",
        "Explaining  good",
        "",
        "Thin, superb. [not seen: End]",
        "",
        "For good        Against good",
        "+2.00 superb    -2.00 Thin",
        "+1.00 .",
    ]
    assert str(SAMPLE).endswith("Warning: Mind this.")


def test_a_terminal_gets_colour_unless_no_color_is_set(monkeypatch):
    for name, value in {"FORCE_COLOR": "1", "COLORTERM": "truecolor", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    assert "48;2;{};{};{}msuperb".format(*FOR) in str(SAMPLE)
    assert "48;2;{};{};{}mThin".format(*AGAINST) in str(SAMPLE)
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in str(SAMPLE)


def test_scores_without_a_direction_are_not_called_support(tiny):
    shown = str(whyword.explain(tiny, "dull film", method="gradient"))
    assert "no direction" in shown
    assert "For " not in shown


def test_the_terminal_shows_control_codes_and_markup_as_text():
    shown = str(HOSTILE)
    assert not re.search("[\x1b\x07\u202e]", shown)
    assert "[bold]$\\frac{$ {{7*7}} :smile: \\x1b[31m\\x07\\u202e" in shown


def test_byte_tokens_of_one_character_are_drawn_once_with_their_sum():
    explanation = whyword.explain(zoo.classifier("roberta"), "😍", unit="token", method="gradient")
    (piece,) = View(explanation).pieces
    assert (len(explanation.units), piece.text, piece.score) == (
        4,
        "😍",
        pytest.approx(zoo.scores(explanation).sum()),
    )


def test_the_page_sets_methods_side_by_side_and_needs_no_other_file(tmp_path):
    whyword.save([SAMPLE, replace(SAMPLE, method="gradient")], tmp_path / "page.html")
    html = (tmp_path / "page.html").read_text()
    page = Page(html)
    units = [attributes for _, attributes in page.tags if attributes.get("class") == "unit"]
    assert [unit["data-score"] for unit in units] == [
        "-2.00",
        "+0.00",
        "+2.00",
        "+1.00",
        "not seen by the model",
    ] * 2
    assert [re.search(r"#\w+", unit["style"])[0] for unit in units[:3]] == ["#f59330", "#ffffff", "#4aa0e6"]
    assert [[tag for tag, _ in page.tags].count(tag) for tag in ("h1", "h2")] == [1, 2]
    assert "Mind this." in page.text
    assert not re.search(r'src=|href="[^#]|url\(', html)


def test_markup_stays_text_in_a_page_and_a_notebook(tmp_path):
    whyword.save([HOSTILE, Explanation(id=NASTY, error=NASTY)], tmp_path / "page.html")
    for html in ((tmp_path / "page.html").read_text(), HOSTILE._repr_html_()):
        page = Page(html)
        assert [tag for tag, _ in page.tags].count("script") == html.startswith("<!doctype")
        assert '<script>"x"</script>[bold]$\\frac{$ {{7*7}}' in page.text
        assert not re.search("[\x1b\x07\u202e]", html)


def test_a_notebook_gets_inline_styles_and_users_text_gets_none():
    html = replace(SAMPLE, warnings=('class="unit"',))._repr_html_()
    page = Page(html)
    styles = [attributes["style"] for _, attributes in page.tags if attributes.get("class") == "unit"]
    assert all("border-radius" in style for style in styles)
    assert (len(styles), "background:#f59330;" in styles[0], "<style" in html) == (5, True, False)
    assert 'Warning: class="unit"\n' in page.text


def test_the_batch_page_has_a_small_head_and_is_not_replaced_without_overwrite(tmp_path):
    assert len(batch.head().encode()) < 60_000
    (path := tmp_path / "run.html").write_text(batch.head())
    with pytest.raises(whyword.InputError, match="--overwrite"):
        whyword.save(SAMPLE, path)


def test_the_batch_page_shows_the_rows_of_an_unfinished_run(tmp_path):
    (path := tmp_path / "run.html").write_text(batch.head() + (batch.entry([SAMPLE]) * 2)[:-50])
    with chromium() as browser, opened(browser, path) as page:
        assert page.inner_text("article .text") == SAMPLE.text
        assert "The run stopped here" in page.inner_text(".error")


def test_the_table_of_a_training_run():
    scores = {"accuracy": 0.5, "micro_f1": 0.25}
    epochs = [{"epoch": 1, "train_loss": 0.62877, "dev_loss": 1.6, **scores}]
    record = {"epochs": epochs, "planted": scores, "cross_validation": scores}
    assert training.as_text(record).split("\n") == [
        "Epoch  Train loss  Dev loss  Accuracy  Micro-F1",
        "    1      0.6288    1.6000     0.500     0.250",
        "Cross-validation                0.500     0.250",
        "Planted dev texts               0.500     0.250",
    ]


def test_the_png_colours_the_words_in_reading_order(tmp_path):
    whyword.save(SAMPLE, tmp_path / "figure.png")
    pixels = np.round(imread(tmp_path / "figure.png")[..., :3] * 255)
    against, support = (np.nonzero((pixels == colour).all(axis=-1))[1] for colour in (AGAINST, FOR))
    assert min(len(against), len(support)) > 2000
    assert np.median(against) < np.median(support)


def test_the_svg_holds_the_text_as_text(tmp_path):
    whyword.save([SAMPLE, HOSTILE], tmp_path / "figure.svg")
    texts = [node.text or "" for node in ElementTree.parse(tmp_path / "figure.svg").findall(".//{*}text")]
    assert {"Thin", "superb", "End", "Warning: Mind this."} <= set(texts)
    assert any(text.startswith('<script>"x"</script>[bold]$\\frac{$') for text in texts)


def test_a_png_warns_of_characters_that_no_font_has(tmp_path):
    text = "\U0010fffd"
    with pytest.warns(whyword.ExplanationWarning, match="No installed font"):
        whyword.save(replace(SAMPLE, text=text, units=(Unit(text, 0, 0, 1, 1.0),)), tmp_path / "figure.png")


def test_hard_texts_can_be_saved(tiny, tmp_path):
    pairs = [(case["text"], case.get("text_pair")) for case in zoo.HARD_TEXTS]
    explanations = list(whyword.explain_many(tiny, pairs, method="gradient_x_input", unit="token"))
    for ending in ("html", "svg", "jsonl"):
        whyword.save(explanations, tmp_path / f"hard.{ending}")
        assert "Dr" in (tmp_path / f"hard.{ending}").read_text()
    assert whyword.read(tmp_path / "hard.jsonl") == explanations
    whyword.save([e for e in explanations if not "".join(e.texts).isascii()], tmp_path / "hard.png")
    assert (tmp_path / "hard.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("ending", ["html", "svg", "png", "jsonl"])
def test_only_whywords_own_pictures_are_replaced_without_overwrite(tmp_path, ending):
    path = tmp_path / f"file.{ending}"
    path.write_text("mine")
    with pytest.raises(whyword.InputError, match="--overwrite"):
        whyword.save(SAMPLE, path)
    assert path.read_text() == "mine"
    whyword.save(SAMPLE, path, overwrite=True)
    first = path.read_bytes()
    if ending == "jsonl":
        with pytest.raises(whyword.InputError, match="--overwrite"):
            whyword.save(HOSTILE, path)
    else:
        whyword.save(HOSTILE, path)
    assert (path.read_bytes() == first) == (ending == "jsonl")


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(path, content):
        path.write_text("part")
        raise OSError(28, "No space left on device")

    path = tmp_path / "page.html"
    whyword.save(SAMPLE, path)
    before = path.read_bytes()
    monkeypatch.setattr(type(path), "write_bytes", full)
    with pytest.raises(whyword.InputError, match="No space left"):
        whyword.save(HOSTILE, path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)
