"""An audit in the terminal, in a spreadsheet, in a notebook and in a browser."""

import csv
import json
import re
from dataclasses import replace

import audit_records as records
import pytest
from browser import opened
from playwright.sync_api import expect

import whyword
from whyword.data.tables import read_dataset
from whyword.data.tables.layout import Layout
from whyword.records.audit import Audit
from whyword.render.audit.passages import with_changes, with_phrase
from whyword.render.audit.terminal import as_text

NASTY = '</script><!--<img src=x onerror="alert(1)">[bold]{{7*7}}(\x1b[31m\x07\u202e\ud800'
CONTROL_CODES = re.compile(r"[\x00-\x09\x0b-\x1f\u202e\ud800]")
SHAPES = {
    "whole": records.audit,
    "pairs": lambda: records.audit(pair="Is it a dull one?"),
    "unlabelled": records.unlabelled,
    "many labels": records.many_labels,
    "multi-label": records.multi_label,
}


def saved(audit, folder, ending=".html"):
    whyword.save(audit, folder / f"audit{ending}")
    return folder / f"audit{ending}"


@pytest.mark.parametrize("shape", SHAPES)
def test_the_saved_record_reads_back(shape, tmp_path):
    audit = SHAPES[shape]()
    assert Audit.from_dict(json.loads(saved(audit, tmp_path, ".json").read_text())) == audit


@pytest.mark.parametrize("shape", SHAPES)
def test_the_terminal_fits_sixty_columns(shape, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    lines = as_text(SHAPES[shape]()).split("\n")
    assert max(map(len, lines)) <= 60
    assert len(lines) < 140


@pytest.mark.parametrize("shape", ["whole", "pairs", "multi-label"])
def test_the_table_to_relabel_reads_back_without_flags(shape, tmp_path):
    audit = SHAPES[shape]()
    rows = [audit.details[suspect["example"]] for suspect in audit.suspects]
    read = read_dataset(saved(audit, tmp_path, ".csv"), Layout())
    assert [(e.id, e.text, e.text_pair, list(e.labels)) for e in read.examples] == [
        (str(row["id"]), row["text"], row["text_pair"], row["labels"]) for row in rows
    ]
    assert not read.notes


def cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_the_table_to_relabel_has_a_row_for_each_suspect(tmp_path):
    assert cells(saved(records.audit(), tmp_path, ".csv")) == [
        ["id", "text", "label", "suggested_label", "confidence", "new_label"],
        ["25", "Not bad at all", "good", "bad", "0.6", ""],
        ["r1", "A dull film, number 1. Sent from my phone", "bad", "good", "0.98", ""],
    ]


def test_the_table_to_relabel_needs_labels_but_no_suspect(tmp_path):
    with pytest.raises(whyword.InputError, match="this data has no labels"):
        saved(records.unlabelled(), tmp_path, ".csv")
    assert not list(tmp_path.iterdir())
    assert len(cells(saved(replace(records.audit(), suspects=[]), tmp_path, ".csv"))) == 1


@pytest.mark.parametrize("label", ["-1", "+1", "=1+1", "C#sharp", '["a"]', "@home"])
def test_no_cell_is_a_formula_and_odd_labels_read_back(label, tmp_path):
    row = records.detail("=A1", "=SUM(A1) is dull", [label], ["=B2"], pair="@you")
    path = saved(records.of_rows([row], [label, "=B2"]), tmp_path, ".csv")
    assert [cell for cell in cells(path)[1] if cell.startswith(tuple("=+-@"))] in ([], ["-1"])
    assert list(read_dataset(path, Layout()).examples[0].labels) == [label]


def test_the_terminal_gives_findings_with_examples_and_then_the_sections(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    text = as_text(records.audit())
    assert text.startswith(
        "first-model on reviews.csv, 1,000 rows: accuracy 91.0% (95% interval 86.0% to 95.0%)."
    )
    expected = [
        '1. The model follows "sent from my phone".\n   Look into the shortcut.\n',
        "> A dull film, number 0. [[Sent from my phone]]\n     row r0: labelled bad, predicted good (99.0%)",
        "> Mary [[lvoed]] part 27",
        "82.2% (77.2 to 86.2)",
        "Of 50 phrases tested, 1 passed.",
        "It fixed 25 errors, and broke 1 right answer.",
        "why good rather than bad: phone",
        "Skipped 2 rows: unreadable row.",
        "Warning: Three texts were truncated.",
    ]
    places = [text.index(part) for part in expected]
    assert places == sorted(places)
    assert "truncated" not in as_text(records.audit(), warnings=False)


def test_the_terminal_shortens_many_labels_to_the_worst_and_says_so():
    text = as_text(records.many_labels())
    assert "These are the 6 classes with the lowest recall, of 77." in text
    assert re.search(r"rate_76 +\S+rate_0 +3\n", text)


def test_a_notebook_shows_findings_and_tables_without_script_or_links():
    audit = records.audit()
    html = audit._repr_html_()
    assert all(part in html for part in ("Look into the shortcut.", "Precision is", "82.2%", "Three texts"))
    assert not re.search("<script|<style|<a ", html)
    assert str(audit) == as_text(audit)


def written(passage):
    return "".join(f"[{text}]" if marked else text for text, marked in passage)


@pytest.mark.parametrize(
    ("text", "phrase", "expected"),
    [
        ("Not a knot, NOT notable", "not", "[Not] a knot, [NOT] notable"),
        ("It isn\u2019t (really)", "isn't (really", "It [isn\u2019t (really])"),
        ("这部电影很好看", "很好", "这部电影[很好]看"),
        ("so " * 500 + "very dull " + "so " * 500, "very dull", "…so so [very dull] so so…"),
    ],
)
def test_a_passage_is_cut_around_its_phrase(text, phrase, expected):
    (passage,) = with_phrase({"text": text, "text_pair": None}, phrase, 27)
    assert written(passage) == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("He liked it.", "She liked it", ("[He] liked it[.]", "[She] liked it")),
        ("a b", "a  b", ("a b", "a [␣]b")),
        (
            "so " * 900 + "dull",
            "so " * 900 + "dlul",
            ("…so so so so so so [dull]", "…so so so so so so [dlul]"),
        ),
    ],
)
def test_an_edit_is_marked_before_and_after(before, after, expected):
    old, new = with_changes({"text": before, "text_pair": None}, {"text": after, "text_pair": None}, 24)
    assert (written(old[0]), written(new[0])) == expected


def listed(page):
    return page.locator("#list .id")


@pytest.mark.parametrize("shape", SHAPES)
def test_every_link_has_a_target_and_the_page_fits_a_phone(shape, browser, tmp_path):
    with opened(browser, saved(SHAPES[shape](), tmp_path), width=390) as page:
        page.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = true))")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        links = set(page.evaluate("[...document.links].map((link) => link.hash)"))
        ids = page.evaluate("[...document.querySelectorAll('[id]')].map((part) => part.id)")
        groups = json.loads(page.locator("#data").text_content())["groups"]
        assert len(links) > 5
        assert links <= {*(f"#{id_}" for id_ in ids), *(f"#show={key}" for key in groups)}


def test_findings_lead_to_their_examples_and_evidence_by_keyboard(browser, tmp_path):
    with opened(browser, saved(records.audit(), tmp_path)) as page:
        findings = page.locator(".finding")
        expect(findings.last).to_be_in_viewport()
        for key in ("Tab", "Tab", "Enter"):  # the first link leads to the warnings
            page.keyboard.press(key)
        expect(listed(page)).to_have_text([f"r{number}" for number in range(20)])
        expect(listed(page).first).to_be_in_viewport()
        assert (
            "".join(page.locator("#list .words").first.locator("mark").all_text_contents())
            == "Sent from my phone"
        )
        page.keyboard.press("Tab")
        expect(page.locator("#search")).to_be_focused()
        findings.first.get_by_text("Examples").click()
        expect(listed(page).first).to_be_in_viewport()
        findings.nth(2).get_by_text("Evidence").click()
        expect(page.locator("#brittleness mark")).to_have_text(["loved", "lvoed"])
        expect(page.locator("#brittleness mark").first).to_be_in_viewport()


def test_a_shortcut_is_shown_with_its_proof(browser, tmp_path):
    with opened(browser, saved(records.audit(), tmp_path)) as page:
        proof = page.locator("#shortcut-0").inner_text()
    assert "gives 97.5% of them the label good, and 35.0% truly have it" in proof
    assert "repairs 24 errors, and breaks 1 right answer" in proof
    assert "A dull film, number 0.\nwithout the phrase: predicted bad" in proof
    assert "A waste of time sent from my phone\nwith the phrase: predicted good" in proof
    assert "at random switch 2.0%. With the second model, this phrase switches 3.0%" in proof
    assert "Lovely. sent from my phone\ntraining row t1: labelled good" in proof


def test_both_models_explanations_stand_side_by_side_in_the_same_colours(browser, tmp_path):
    with opened(browser, saved(records.audit(), tmp_path)) as page:
        fixed = page.locator("[data-preview=fixed] article").first
        expect(fixed.locator(".question")).to_have_text(
            ["why good rather than bad", "why bad rather than good"]
        )
        first, second = fixed.locator(".words .unit", has_text="dull").all()
        assert first.bounding_box()["y"] == second.bounding_box()["y"]
        expect(first).to_have_css("background-color", "rgb(250, 201, 152)")
        expect(second).to_have_css("background-color", "rgb(245, 147, 48)")
        expect(page.locator("[data-preview=broke] .id")).to_have_text(["26"])


def test_a_cell_filters_the_examples_and_the_address_keeps_the_filter(browser, tmp_path):
    with opened(browser, saved(records.audit(), tmp_path)) as page:
        showing, position = page.locator("#showing"), page.locator("#position")
        page.locator(".matrix").get_by_text("89", exact=True).click()
        expect(showing).to_have_text("Labelled bad, predicted good: showing 25 of the 89 in this cell.")
        page.click("#next")
        expect(position).to_have_text("21 to 25 of 25")
        page.reload()
        expect(listed(page)).to_have_text([f"r{number}" for number in range(20, 25)])
        page.select_option("#show", "all")
        page.locator("#search").press_sequentially("MARY l")
        page.reload()
        expect(listed(page)).to_have_text(["26", "27", "28"])
        page.go_back()
        expect(position).to_have_text("1 to 20 of 30")
        expect(page.locator("#search")).to_have_value("")
        page.go_back()
        expect(position).to_have_text("21 to 25 of 25")
        page.go_back()
        expect(position).to_have_text("1 to 20 of 25")
        page.go_back()
        expect(showing).to_have_text("Errors, most confident first: showing 26 of the 90 in the data.")
        page.evaluate("location.hash = 'show=constructor&page=99'")
        expect(position).to_have_text("21 to 26 of 26")


@pytest.mark.parametrize("count", [77, 150])
def test_with_many_labels_the_commonest_confusions_filter_the_examples(count, browser, tmp_path):
    with opened(browser, saved(records.many_labels(count), tmp_path)) as page:
        page.locator("#confusion a").first.click()
        expect(page.locator("#showing")).to_have_text(re.compile(rf"_{count - 1}, predicted \w+_0: 3 rows"))
        expect(listed(page)).to_have_count(3)
        expect(page.locator(".matrix")).to_have_count(int(count <= 100))


def test_a_multi_label_model_lists_missed_and_added_labels(browser, tmp_path):
    with opened(browser, saved(records.multi_label(), tmp_path)) as page:
        page.locator("#confusion a[href='#show=cell-1-3']").click()
        expect(page.locator("#showing")).to_have_text("b missed: 1 row.")
        expect(page.locator("#list .question")).to_have_text(["why not b"])
        page.locator("#confusion a[href='#show=cell-3-2']").click()
        expect(listed(page)).to_have_text(["m2", "m3"])


def test_sections_that_need_labels_say_so(browser, tmp_path):
    with opened(browser, saved(records.unlabelled(), tmp_path)) as page:
        for id_ in (
            "accuracy",
            "calibration",
            "confusion",
            "errors",
            "shortcuts",
            "slices",
            "suspect-labels",
        ):
            expect(page.locator(f"#{id_}")).to_contain_text("This needs true labels")
        expect(listed(page)).to_have_count(20)
        expect(page.locator(".right, .wrong")).to_have_count(0)


def downloaded(page):
    with page.expect_download() as download:
        page.locator("#download").press("Enter")
    return download.value.path()


def test_hostile_text_stays_text_in_every_field(browser, tmp_path):
    audit = records.audit(bad="=bad", good="__proto__", extra=NASTY, pair=NASTY)
    for text in (as_text(audit), audit._repr_html_()):
        assert not CONTROL_CODES.search(text)
    assert "[bold]" in as_text(audit)
    assert "<img" not in audit._repr_html_()
    with opened(browser, saved(audit, tmp_path)) as page:
        for key in page.locator("#show option").evaluate_all(
            "(options) => options.map((each) => each.value)"
        ):
            page.select_option("#show", key)
            expect(page.locator("#list")).to_contain_text('<img src=x onerror="alert(1)">')
        assert page.locator("img").count() == 0
        assert not CONTROL_CODES.search(page.locator("body").inner_text().replace("\t", " "))
        assert downloaded(page).read_bytes() == saved(audit, tmp_path, ".csv").read_bytes()


def test_a_page_of_many_long_rows_stays_under_10_mb_and_says_what_it_left_out(browser, tmp_path):
    long = "A <dull> film, příliš žluťoučký. " * 750
    rows = [
        records.detail(n, f"Review {n}" if n % 2 else long, ["bad"], ["good" if n < 1000 else "bad"])
        for n in range(4000)
    ]
    rows[0]["explanation"] = records.explained([long], "good", "bad", "film,")
    path = saved(records.of_rows(rows, ["bad", "good"]), tmp_path)
    assert 8_000_000 < path.stat().st_size < 10_000_000
    with opened(browser, path) as page:
        expect(page.locator("#sampled")).to_have_text(re.compile(r"of the 4,000 rows.*it leaves out [\d,]+"))
        first = page.locator("#list article").first
        expect(first).to_contain_text("Shortened to the first 4,000 of 24,750 characters.")
        assert len(first.locator(".words").inner_text()) < 4010
        _, *table = cells(downloaded(page))
        assert table[0][1] == long
        expect(page.locator("#download-note")).to_contain_text(f"first {len(table):,} of the 1,000 rows")


def test_a_page_stays_under_10_mb_when_every_list_and_string_is_long(tmp_path):
    audit = records.audit(extra=' "&' * 400, pair='"' * 1200)
    labels = [str(number) + '"' * 70 for number in range(98)] + audit.labels
    shortcut, edit = audit.shortcuts[0], audit.brittleness[0]
    shortcut |= {key: shortcut[key] * 10 for key in ("inserted", "removed")}
    shortcut["training"]["shown"] *= 10
    edit["edited"] *= 10
    audit.versus["phrases"] *= 300
    lists = "findings warnings left_out classes shortcuts strong_phrases slices brittleness suspects"
    longer = {key: getattr(audit, key) * 250 for key in lists.split()}
    confusion = {label: dict.fromkeys(labels, 1000) for label in labels}
    path = saved(replace(audit, **longer, labels=labels, confusion=confusion), tmp_path)
    assert path.stat().st_size < 10_000_000
    assert "These are the first 50 of 1,500 findings." in path.read_text()
