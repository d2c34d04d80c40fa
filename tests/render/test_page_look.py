"""Every page is legible in both themes, in print and in notebooks, and fits a phone with whole words."""

import re
from dataclasses import replace

import audit_records
import page_samples
import pytest
from cited_records import agent, rag
from page_samples import EVERY_PAGE, comparison_of, review, reviews
from task_records import with_pairs

import whyword

show = page_samples.show
every_page = pytest.mark.parametrize("kind", EVERY_PAGE)
TEXTS = ["An incomprehensibly superb, dull film", "A dull and incomprehensibly long one", "So superb"]

# For each element with text of its own: its text, its ink, and the nearest background behind it.
COLOURS = """() => [...document.querySelectorAll("body *")].flatMap((node) => {
    const text = [...node.childNodes].map((child) => (child instanceof Text ? child.data : "")).join("");
    if (!(text.trim() || node.dataset.rank) || !node.checkVisibility()) return [];
    let behind = node;
    while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
    const ink = getComputedStyle(node)[node instanceof SVGElement ? "fill" : "color"];
    return [[text, ink, getComputedStyle(behind).backgroundColor]];
})"""
# The words that run over two lines.
CHOPPED = r"""() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), chopped = [];
    while (walker.nextNode()) {
        for (const word of walker.currentNode.data.matchAll(/\p{L}+/gu)) {
            const range = new Range();
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) chopped.push(word[0]);
        }
    }
    return chopped;
}"""


def luminance(colour):
    """As WCAG 2 defines it."""
    shares = [int(channel) / 255 for channel in re.findall(r"\d+", colour)]
    linear = [share / 12.92 if share <= 0.04045 else ((share + 0.055) / 1.055) ** 2.4 for share in shares]
    return sum(weight * share for weight, share in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


def is_dark(tab):
    """Requires a contrast of 4.5 for all text, and returns whether most of it is on a dark ground."""
    found = [(text, luminance(ink), luminance(ground)) for text, ink, ground in tab.evaluate(COLOURS)]
    assert [text for text, a, b in found if (max(a, b) + 0.05) / (min(a, b) + 0.05) < 4.5] == []
    return sum(ground < ink for _, ink, ground in found) > len(found) / 2


def samples():
    first, *others = reviews(TEXTS)
    paired = with_pairs(first, ("superb", "dull", -1.0), ("An", "film", 0.5))
    return [paired, *others, review("dull", 3), replace(review("superb", 4), method="gradient")]


@every_page
def test_a_page_has_whole_words_at_any_width_is_legible_in_both_themes_and_prints_light(show, kind):
    with show(EVERY_PAGE[kind](samples()).replace("<details", "<details open")) as tab:
        for width in (390, 1200):
            tab.set_viewport_size({"width": width, "height": 900})
            assert tab.evaluate(CHOPPED) == []
            assert tab.evaluate("document.documentElement.scrollWidth") == width
        dark = []
        for media, scheme in [("screen", "light"), ("screen", "dark"), ("print", "dark")]:
            tab.emulate_media(media=media, color_scheme=scheme)
            dark.append(is_dark(tab))
        assert dark == [False, True, False]


@pytest.mark.parametrize(
    ("host", "is_trusted", "expected"),
    [
        ("background:#fff;color:#000", True, False),
        ("background:#111;color:#fff;color-scheme:dark", True, True),
        ("background:#111;color:#fff", True, False),
        ("background:#111;color:#fff;color-scheme:dark", False, False),
    ],
)
def test_a_notebook_of_either_theme_is_legible(show, host, is_trusted, expected):
    records = [*samples(), rag(), agent()]
    records += [whyword.summarize(samples()), comparison_of(samples()), audit_records.audit()]
    html = "".join(each._repr_html_() for each in records).replace("<details", "<details open")
    if not is_trusted:  # Jupyter then keeps only the declarations that it knows
        html = re.sub(r'[\w-]+:[^;"]*(light-dark|var)\([^;"]*', "", html)
    with show(f'<meta charset="utf-8"><body style="{host}">{html}') as tab:
        assert is_dark(tab) == expected
        assert len({ground for _, _, ground in tab.evaluate(COLOURS)}) > 5


@pytest.mark.parametrize("kind", [kind for kind in EVERY_PAGE if kind not in ("study", "conversation")])
def test_a_word_wider_than_a_phone_does_not_widen_the_page(show, kind):
    wide = "w" * 120
    rows = [replace(each, id=wide + each.id, model=wide) for each in reviews([f"{wide} superb"] * 3)]
    rows = [replace(row, units=(replace(row.units[0], score=3.0), row.units[1])) for row in rows]
    rows = [with_pairs(row, (wide, "superb", 1.0)) for row in rows]
    with show(EVERY_PAGE[kind](rows).replace("<details", "<details open"), 390) as tab:
        assert tab.evaluate("document.documentElement.scrollWidth") == 390
