"""A comparison in the terminal, in a notebook and in a browser."""

import random
import re
from dataclasses import replace
from itertools import combinations, pairwise

import pytest
import task_records
from browser import opened
from hypothesis import given
from hypothesis import strategies as st
from page_samples import page_of
from playwright.sync_api import expect

from whyword import metrics as built_in
from whyword.records.comparison import Comparison
from whyword.render import SIGNATURE
from whyword.render.colours import AGAINST, FOR, UNSIGNED
from whyword.render.comparison.charts import linear, spread
from whyword.render.comparison.terminal import as_text
from whyword.render.comparison.view import labels
from whyword.render.formatting import printable
from whyword.render.glossary import definitions

NASTY = '</script><!--<img src=x onerror="alert(1)">[bold]{{7*7}}\x1b[31m\x07\u202e\ud800'
LONG = "integrated_gradients:steps={},rule=trapezoid,baseline=zero,specials=replace,output=probability"
METHODS = {"shapley:samples=200": 1000, "attnlrp": 10, "occlusion": 100, "gradient": 1, "random": 0}
METRICS = {
    "comprehensiveness:baseline=mask": "faithfulness",
    "sufficiency": "faithfulness",
    "cascade": "sanity",
}
SUMMARY = "Trust attnlrp."


def estimate(mean):
    return {"mean": mean, "low": mean - 0.02, "high": mean + 0.03}


def example(number, text, methods, pair=None):
    rng = random.Random(number)
    units = [
        [i, *word.span()] for i, part in enumerate([text, pair or ""]) for word in re.finditer(r"\S+", part)
    ]
    return {
        "id": f"r{number}",
        "text": text,
        "text_pair": pair,
        "target": "good",
        "probability": 0.9,
        "units": units,
        "truth": [index % 2 for index in range(len(units))],
        "scores": {method: [rng.gauss(0, 1) for _ in units] for method in methods},
        "metrics": {method: dict(zip(METRICS, [0.25, 0.75], strict=False)) for method in methods},
        "disagreement": number / 100,
    }


def sample(methods=METHODS, metrics=METRICS, step=0.1):
    names = list(methods)
    means = {method: 0.3 - step * place for place, method in enumerate(names)}
    unmeasured = {"summary": "No rationales.", "metrics": [], "n": 0, "best": None, "ranking": []}
    return Comparison(
        model="tiny",
        examples=23,
        skipped={"wrong_or_unsure": 4},
        rows=[
            {"method": method, "metric": metric, "n": 23, **estimate(means[method] + (index + 1) / 1000)}
            for method in reversed(names)
            for index, (metric, kind) in enumerate(metrics.items())
            if (method, kind) != ("random", "sanity")
        ],
        metrics={m: {"kind": kind, "higher_is_better": m != "sufficiency"} for m, kind in metrics.items()},
        cost={
            m: {"spec": m, "signed": m != "gradient", "forward": n / 2, "backward": n / 2, "seconds": n / 100}
            for m, n in methods.items()
        },
        verdict={
            "faithfulness": {
                "summary": SUMMARY,
                "metrics": [metric for metric, kind in metrics.items() if kind == "faithfulness"],
                "n": 23,
                "best": names[0],
                "tied": [names[1]],
                "cheapest": names[1],
                "no_better_than_random": [names[-2]],
                "ranking": [{"method": method, **estimate(mean)} for method, mean in means.items()],
            },
            "ground_truth": unmeasured,
        },
        curves={
            "mask": {"fractions": [0, 0.1, 0.5], "methods": {m: [1, 0.8, 0.5 - means[m]] for m in names}}
        },
        details=[
            example(number, f"A {'dull' if number % 10 else 'fine'} film", names) for number in range(23)
        ],
        warnings=["Mind this."],
    )


def crowded():
    methods = {LONG.format(steps): steps for steps in range(20, 43)}
    metrics = {f"comprehensiveness:baseline=mask,bins={bins}": "faithfulness" for bins in range(25)}
    return sample({**methods, "discretized_integrated_gradients": 30_000, "random": 0}, metrics, step=0.0001)


def hostile():
    comparison = sample({NASTY: 1, "attnlrp": 2, "random": 0}, {NASTY: "faithfulness"})
    comparison.verdict["faithfulness"]["summary"] = NASTY
    return replace(
        comparison,
        **dict.fromkeys(["model", "data", "protocol"], NASTY),
        skipped={NASTY: 1},
        warnings=[NASTY],
        curves={NASTY: comparison.curves["mask"]},
        details=[{**example(0, NASTY, comparison.cost, NASTY), "id": NASTY, "target": NASTY}],
    )


def bare():
    row = {"method": "mine", "metric": "agreement", "mean": 0.5, "low": None, "high": None, "n": 2}
    return Comparison.from_dict({"format": 1, "examples": 2, "rows": [row]})


def undecided():
    """Too few examples for an interval, equal scores and no known cost."""
    comparison = sample(step=0)
    verdict = comparison.verdict["faithfulness"]
    verdict.update(best=None, cheapest=None, tied=[], no_better_than_random=[])
    for entry in comparison.rows + verdict["ranking"]:
        entry.update(low=None, high=None)
    for cost in comparison.cost.values():
        cost.update(forward=None, backward=None, seconds=None)
    return replace(comparison, curves={}, details=[])


@pytest.fixture
def show(browser, tmp_path):
    def show(comparison, width=1200):
        path = tmp_path / "report.html"
        path.write_text(page_of(comparison), encoding="utf-8")
        return opened(browser, path, width)

    return show


def test_labels_keep_the_options_that_tell_specs_apart():
    specs = {
        LONG.format(20): "integrated_gradients:steps=20",
        LONG.format(50): "integrated_gradients:steps=50",
        "shapley": "shapley",
        "shapley:samples=9": "shapley:samples=9",
        "lime:samples=9": "lime",
        "mine:Method": "mine:Method",
        "twin:a=1,b=2": "twin:a=1,b=2",
        "twin:b=2,a=1": "twin:b=2,a=1",
    }
    assert labels(specs) == specs


def test_the_terminal_ranks_and_marks_without_colour(monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    text = str(sample())
    lines = [" ".join(line.split()) for line in text.splitlines()]
    start = lines.index("method score passes seconds") + 2
    assert lines[start : start + 5] == [
        "* shapley 0.300 [0.280, 0.330] 1,000 10.000",
        "=$ attnlrp 0.200 [0.180, 0.230] 10 0.100",
        "occlusion 0.100 [0.080, 0.130] 100 1.000",
        "! gradient 0.000 [-0.020, 0.030] 1 0.010",
        "random -0.100 [-0.120, -0.070] 0 0.000",
    ]
    assert {"Skipped 4 wrong or unsure", "shapley:samples=200", "Warning: Mind this.", SUMMARY} <= set(lines)
    assert "sufficiency (negated)" in " ".join(lines)
    assert "overlapping intervals do not imply a tie" in " ".join(lines)
    assert "Mind this." not in as_text(sample(), warnings=False)


@pytest.mark.parametrize("width", [60, 80, 200])
def test_wide_tables_are_split_and_lose_nothing(monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    comparison = crowded()
    text = str(comparison)
    assert max(len(line) for line in text.splitlines() if "whyword explain" not in line) <= width
    assert len(re.findall(r"\d\.\d{3} \[\d\.\d{3}, \d\.\d{3}\]", text)) == 25 * 25 + 25
    assert all(method in "".join(text.split()) for method in comparison.cost)


def test_a_terminal_gets_colour_unless_no_color_is_set(monkeypatch):
    plain = str(sample())
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b[1;36m*  shapley" in str(sample())
    monkeypatch.setenv("NO_COLOR", "1")
    assert str(sample()) == plain


def test_the_terminal_shows_control_codes_and_markup_as_text():
    text = str(hostile())
    assert not re.search("[\x1b\x07\u202e\ud800]", text)
    assert "[bold]{{7*7}}\\x1b[31m\\x07\\u202e" in text


def test_the_terminal_shows_only_what_a_record_has():
    assert str(bare()).splitlines()[-1].split() == ["mine", "0.500"]
    assert not re.search(r"None|passes|\[|\*", str(bare()) + str(undecided()))
    assert str(Comparison(examples=0, rows=[])) == "Scored   0 examples, protocol default, seed 0"


def test_every_built_in_metric_is_defined_before_a_report_uses_it():
    assert "log-probability per token" in definitions(["log_probability_drop:k=3"])[0]
    assert len(definitions(built_in.METRICS)) == len(built_in.METRICS)
    for shown in (str(sample()), sample()._repr_html_(), page_of(sample())):
        assert shown.index("sufficiency") == shown.index("sufficiency: how far the probability falls")


def test_a_notebook_gets_the_verdict_and_tables_without_scripts():
    html = sample()._repr_html_()
    assert html.index(SUMMARY) < html.index("[0.280, 0.330]") < html.index("<table")
    assert "0.500" in bare()._repr_html_()
    assert not re.search("<script|<style|<img|[\x1b\x07\u202e\ud800]", html + hostile()._repr_html_())


def test_the_signature_is_in_the_first_2048_bytes_even_with_a_long_model_name():
    assert SIGNATURE.encode() in page_of(replace(sample(), model="m" * 5000)).encode()[:2048]


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=5))
def test_an_axis_holds_its_values_and_a_few_ticks(values):
    axis = linear(values)
    assert all(0 <= axis.share(value) <= 100 for value in [*values, *axis.ticks])
    assert 2 <= len(axis.ticks) <= 6


@given(st.lists(st.tuples(st.integers(0, 500), st.integers(10, 50)), min_size=1, max_size=10))
def test_spread_labels_stay_in_order_apart_and_inside(boxes):
    wanted, sizes = zip(*sorted(boxes), strict=True)
    placed = zip(spread(wanted, sizes, 500), sizes, strict=True)
    edges = [0, *(middle + side * size / 2 for middle, size in placed for side in (-1, 1)), 500]
    assert all(upper <= lower + 0.11 for upper, lower in pairwise(edges))


def test_only_labels_that_collide_are_moved():
    assert spread([20, 100, 100], [10, 10, 10], 200) == [20, 95, 105]


def test_the_report_starts_with_the_verdict_and_draws_the_numbers(show):
    with show(sample()) as tab:
        assert tab.inner_text("body").index(SUMMARY) < tab.inner_text("body").index("Ranking")
        places = [place.split()[:3] for place in tab.locator(".place").all_inner_texts()]
        assert places[:2] == [["shapley", "best", "0.300"], ["attnlrp", "tied", "cheapest"]]
        low, high = (float(tab.locator(".interval").first.get_attribute(end)[:-1]) for end in ("x1", "x2"))
        mean = float(tab.locator(".place circle").first.get_attribute("cx")[:-1])
        assert (mean - low) / (high - low) == pytest.approx(0.4, abs=0.01)

        across = sorted(float(dot.get_attribute("cx")[:-1]) for dot in tab.locator(".plot circle").all())
        decades = [right - left for left, right in pairwise(across[1:])]
        assert decades == pytest.approx([decades[0]] * 3, abs=0.02)
        assert tab.locator(".frontier").count() == 3  # occlusion costs more than attnlrp and scores less
        assert tab.locator(".curve").first.get_attribute("points") == "0.0,0.0 20.0,20.0 100.0,80.0"
        assert tab.locator("#table td").count() == 19


def test_a_tie_that_does_not_beat_random_is_drawn_hollow(show):
    comparison = sample()
    comparison.verdict["faithfulness"]["tied"].append("gradient")
    with show(comparison) as tab:
        hollow = ["hollow" in dot.get_attribute("class") for dot in tab.locator(".place circle").all()]
    assert hollow == [False, False, False, True, True]


def test_examples_are_paged_searched_and_ordered(show):
    with show(sample()) as tab:
        ids = tab.locator("article .id").all_inner_texts
        assert (ids(), tab.is_disabled("#previous")) == ([f"r{n}" for n in range(10)], True)
        tab.click("#next")
        tab.click("#next")
        assert (tab.inner_text("#position"), tab.is_disabled("#next")) == ("21 to 23 of 23", True)
        tab.click("#previous")
        assert ids()[0] == "r10"
        tab.fill("#search", "a FINE")
        assert ids() == ["r0", "r10", "r20"]
        tab.select_option("#order", "disagreement")
        assert ids() == ["r20", "r10", "r0"]
        assert tab.locator(".value").nth(1).inner_text() == "0.250"
        tab.select_option("#metric", label="sufficiency")
        assert tab.locator(".value").nth(1).inner_text() == "0.750"
        tab.fill("#search", "(absent")
        assert (ids(), tab.inner_text("#position")) == ([], "Nothing matches")


def test_words_are_cut_in_code_points_and_show_their_scores(show):
    detail = example(0, "😍😍 thin", METHODS, pair="👍🏽 end")
    detail["scores"] = {"attnlrp": [2.0, -2.0, 0.12345, None], "gradient": [1.0, 0.0, 0.0, None]}
    with show(replace(sample(), details=[detail])) as tab:
        assert tab.locator(".method").all_inner_texts() == ["ground truth", "attnlrp", "gradient"]
        words = tab.locator(".unit")
        assert words.all_inner_texts() == ["😍😍", "thin", "👍🏽", "end"] * 3
        colours = [
            words.nth(index).evaluate("word => getComputedStyle(word).backgroundColor") for index in (4, 5, 8)
        ]
        assert colours == [f"rgb{colour}" for colour in (FOR, AGAINST, UNSIGNED)]
        for index, tip in {1: "1", 5: "-2", 6: "+0.123", 7: "not seen by the model"}.items():
            words.nth(index).hover()
            assert (tab.is_visible("#tip"), tab.inner_text("#tip")) == (True, tip)


def test_examples_show_the_answer_the_focus_and_the_output_of_each_task(show):
    records = [
        task_records.generated(f" Eiffel {NASTY}", phrase="Eiffel"),
        task_records.extracted(task_records.SENTENCE),
        task_records.tagged("Berlin"),
        task_records.similar(),
        task_records.reranked(),
    ]
    with show(replace(sample(), details=[task_records.detail(each, ["attnlrp"]) for each in records])) as tab:
        assert tab.locator("article h3 .small").all_inner_texts() == [
            "explaining the marked phrase, log-probability -3.000",
            "explaining the answer, log-probability -0.250",
            'explaining "Berlin" as B-LOC, probability 0.900',
            "explaining similarity, cosine similarity -0.1250",
            "explaining LABEL_0, raw score 8.500, probability 1.000",
        ]
        assert tab.locator(".answer").all_inner_texts() == [f"Eiffel {printable(NASTY)}", "Gustave Eiffel"]
        assert tab.locator("mark").all_inner_texts() == ["Eiffel", "Gustave Eiffel", "Berlin"]
        names = tab.locator(".words .part").all_inner_texts()
        assert names == ["Context", "Question"] * 2 + ["First text", "Second text"] * 2
        strongest = tab.locator(".unit", has_text="Eiffel").first
        assert strongest.evaluate("word => getComputedStyle(word).backgroundColor") == f"rgb{FOR}"
        tab.locator("mark").nth(1).hover()
        assert tab.inner_text("#tip") == "+2"


def test_deletion_curves_of_a_cosine_reach_below_zero_and_need_no_mask(show):
    curves = {"delete": {"fractions": [0, 0.5], "methods": {"attnlrp": [1, -0.5]}}}
    details = [task_records.detail(task_records.similar(), ["attnlrp"])]
    with show(replace(sample(metrics={"deletion": "faithfulness"}), curves=curves, details=details)) as tab:
        assert tab.locator(".curve").get_attribute("points") == "0.0,0.0 100.0,75.0"
        assert tab.locator("figure text").all_text_contents()[::2] == ["1", "0", "-1"]
        assert "mean similarity" in tab.inner_text("#curves")
        assert "mask" not in tab.inner_text("body")


def test_long_documents_come_one_at_a_time_and_scroll_together(show):
    details = [example(number, "word " * 1500, METHODS) for number in range(3)]
    with show(replace(sample(), details=details)) as tab:
        assert tab.inner_text("#position") == "1 of 3"
        tab.locator(".words").first.hover()
        tab.mouse.wheel(0, 300)
        expect(tab.locator(".words").last).to_have_js_property("scrollTop", 300)


def test_hostile_text_stays_text_in_the_browser(show):
    with show(hostile()) as tab:
        assert (tab.locator("img").count(), tab.locator("script").count()) == (0, 2)
        for place in (".facts", ".verdict", ".warning", ".place", "figcaption", "thead", ".id", ".words p"):
            assert printable(NASTY) in tab.locator(place).first.text_content(), place
        assert not re.search("[\x1b\x07\u202e]", tab.content())


def test_the_policy_forbids_everything_but_the_reports_own_script():
    policy = re.search(r'Content-Security-Policy" content="(.*?)"', page_of(sample()))[1]
    assert re.match(r"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-[^' ]+';", policy)


@pytest.mark.parametrize("width", [380, 1200])
def test_a_crowded_report_fits_the_window_and_no_labels_overlap(show, width):
    with show(crowded(), width) as tab:
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        boxes = tab.locator("svg text").evaluate_all(
            "all => all.map(t => t.getBoundingClientRect().toJSON())"
        )
    assert len(boxes) > 25
    for a, b in combinations(boxes, 2):
        beside = a["right"] <= b["left"] or b["right"] <= a["left"]
        assert beside or a["bottom"] <= b["top"] or b["bottom"] <= a["top"], (a, b)


@pytest.mark.parametrize(
    ("make", "headings"), [(bare, ["Every metric"]), (undecided, ["Ranking", "Every metric"])]
)
def test_the_report_leaves_out_what_a_record_lacks(show, make, headings):
    with show(make()) as tab:
        assert tab.locator("h2").all_inner_texts() == tab.locator("nav a").all_inner_texts() == headings
        assert "None" not in tab.content()
