"""The pages that list many texts: their search, their address, and the batch page's labels."""

from dataclasses import replace

import page_samples
import pytest
from page_samples import LISTS, batch_page, review, reviews
from playwright.sync_api import expect
from task_records import with_keys

show = page_samples.show
every_list = pytest.mark.parametrize("kind", LISTS)


def ids(tab):
    return tab.locator("#list .id")


@every_list
def test_whole_words_come_first_and_matches_are_marked(show, kind):
    texts = [
        "A romantic woman",
        "Nothing here",
        "One MAN, many men",
        "😍 a cafe\u0301 (c++)",
        "The man's dull",
    ]
    with show(LISTS[kind](reviews(texts)), 390) as tab:
        marks = tab.locator("#list mark")
        tab.fill("#search", "man")
        expect(ids(tab)).to_have_text(["r2", "r4", "r0"])
        assert marks.all_text_contents() == ["MAN", "man", "man", "man"]
        expect(tab.locator(".divider + article .id")).to_have_text("r0")
        for search, marked in [("CAFÉ  (c+", "cafe\u0301 (c+"), ("r1", "r1"), (".*", "")]:
            tab.fill("#search", search)
            assert "".join(marks.all_text_contents()) == marked
        expect(tab.locator("#position")).to_have_text("Nothing matches")


@pytest.mark.parametrize(
    ("kind", "menu", "value"),
    [("batch", "#filter", "Predicted bad"), ("compare", "#order", "disagreement"), ("audit", "#show", "all")],
)
def test_the_address_holds_the_state(show, kind, menu, value):
    rows = [
        review(f"A {'dull' if n % 6 else 'superb'} film", n, good=0.2 if n % 7 else 0.8) for n in range(44)
    ]
    with show(LISTS[kind](rows), 390) as tab:

        def state():
            controls = [tab.input_value(control) for control in (menu, "#search", "#page")]
            return (*controls, tab.inner_text("#position"), *ids(tab).all_text_contents())

        states = [state()]
        for step in (
            lambda: tab.select_option(menu, value),
            lambda: tab.locator("#search").press_sequentially("dull"),
            lambda: tab.click("#next"),
        ):
            step()
            states.append(state())
        assert states[-1][:3] == (value, "dull", "2")
        assert len(set(states)) == 4
        tab.reload()
        assert state() == states[3]
        for earlier in states[2::-1]:
            tab.go_back()
            assert state() == earlier
        tab.go_forward()
        assert state() == states[1]


def test_a_link_to_a_section_keeps_the_search(show):
    with show(LISTS["compare"](reviews(["A dull film", "A superb film"]))) as tab:
        tab.fill("#search", "superb")
        tab.get_by_role("link", name="Ranking").click()
        tab.reload()
        expect(tab.locator("#ranking h2")).to_be_in_viewport()
        expect(ids(tab)).to_have_text(["r1"])


@pytest.mark.parametrize("kind", ["compare", "audit"])
def test_back_returns_the_focus_to_the_link(show, kind):
    with show(LISTS[kind](reviews(["A dull film", "A superb film"]))) as tab:
        link = tab.locator("nav a").last
        link.press("Enter")
        expect(link).not_to_be_focused()
        tab.go_back()
        expect(link).to_be_focused()


def test_the_last_page_keeps_the_keyboards_place(show):
    with show(batch_page(reviews(["A film"] * 30))) as tab:
        for _ in range(2):
            tab.locator("#next").press("Enter")
        expect(tab.locator("#next")).to_be_focused()
        tab.go_back()
        expect(tab.locator("#position")).to_have_text("1 to 25 of 30")


def test_a_fixed_target_is_not_presented_as_the_prediction(show):
    both = replace(review("Both", 2), probabilities={"good": 0.6, "bad": 0.7})
    with show(batch_page([review("Fine", 0, good=0.9), review("Awful", 1, good=0.2), both])) as tab:
        facts = tab.locator("article").nth(1).locator(".fact")
        expect(facts).to_have_text(["prediction bad 0.8000, good 0.2000", "explaining good"])
        for name, rows in {"Predicted bad": "12", "Predicted good": "02", "Explaining good": "012"}.items():
            tab.select_option("#filter", name)
            expect(ids(tab)).to_have_text([f"r{number}" for number in rows])


@every_list
def test_apostrophes_are_equal(show, kind):
    with show(LISTS[kind](reviews(["I don\u2019t mind", "I don't care", "I dont know"]))) as tab:
        for search in ("don't", "don\u2019t"):
            tab.fill("#search", search)
            expect(ids(tab)).to_have_text(["r0", "r1"])
            assert "".join(tab.locator("#list mark").all_text_contents()) == "don\u2019tdon't"


@every_list
def test_a_list_has_a_pager_at_its_end_too(show, kind):
    with show(LISTS[kind](reviews(["A film"] * 30)), 390) as tab:
        first = tab.inner_text("#position")
        assert tab.inner_text("#position-below") == first
        tab.locator("#next-below").press("Enter")
        assert first != tab.inner_text("#position") == tab.inner_text("#position-below")
        expect(tab.locator("#next")).to_be_focused()
        expect(ids(tab).first).to_be_in_viewport()
        tab.click("#previous-below")
        assert tab.inner_text("#position") == first


def test_each_row_names_its_model_and_the_settings_that_differ(show):
    specs = [f"lime:baseline=mask,samples={count}" for count in (10, 99)]
    rows = [replace(review("Fine", n), model=f"m{n}", method=spec) for n, spec in enumerate(specs)]
    with show(batch_page(rows)) as tab:
        expect(tab.locator(".fact", has_text="model")).to_have_text(["model m0", "model m1"])
        expect(tab.locator(".row > .small")).to_have_text(["lime, samples=10", "lime, samples=99"])
        tab.select_option("#filter", "Model m1")
        expect(ids(tab)).to_have_text(["r1"])


def test_true_labels_give_a_filter_for_wrong_predictions(show):
    rows = [with_keys(review("Fine", n), label=label) for n, label in enumerate(["GOOD", "Bad", "1", None])]
    several = replace(review("Both", 4), probabilities={"good": 0.6, "bad": 0.7})
    numbered = replace(review("Fine", 6), probabilities={"LABEL_0": 0.2, "LABEL_1": 0.8})
    rows += [with_keys(several, label="good"), with_keys(replace(several, id="r5"), label=["bad", "good"])]
    with show(batch_page([*rows, with_keys(numbered, label="0")])) as tab:
        tab.select_option("#filter", "Wrong predictions")
        expect(ids(tab)).to_have_text(["r1", "r4", "r6"])
        expect(tab.locator("#unmatched")).to_contain_text("In 1 row the true label, such as 1, is none")
