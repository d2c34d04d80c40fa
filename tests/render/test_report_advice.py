"""A comparison's first screen says what to do, and its tables hold all that the verdict rests on."""

import shlex
from dataclasses import replace
from statistics import fmean

import page_samples
import pytest
import task_records
from page_samples import RELEASE, both_widths, page_of
from playwright.sync_api import expect
from tests.render.test_report import sample, undecided

import whyword
from whyword.methods import METHODS
from whyword.metrics import METRICS
from whyword.render import glossary, method_notes
from whyword.render.comparison.advice import advice
from whyword.render.comparison.view import Report
from whyword.render.method_notes import PATENT_NOTICE

show = page_samples.show


def advised(comparison):
    return advice(Report(comparison))


def test_the_notes_agree_with_the_methods_and_the_metrics():
    assert method_notes.DESCRIPTIONS.keys() == METHODS.keys()
    assert {name for name, each in METHODS.items() if each.derives_from_lrp} == method_notes.DERIVED_FROM_LRP
    assert {name: glossary.is_higher_better(name) for name in METRICS} == {
        name: each.higher_is_better for name, each in METRICS.items()
    }
    for name in ("deletion", "insertion"):
        reversed_order = METRICS[name](order="lowest")
        assert glossary.is_higher_better(f"{name}:order=lowest") == reversed_order.higher_is_better
        assert reversed_order.higher_is_better != METRICS[name]().higher_is_better


@both_widths
def test_the_first_screen_says_what_to_use_at_what_cost_and_how(show, width):
    expected = [
        "Use attnlrp.",
        "One example costs 10 passes and 0.100 seconds. The top scorer, shapley, costs 1,000 passes",
        "whyword explain --model tiny --method attnlrp 'Your text'",
        f"Patent notice for attnlrp: {PATENT_NOTICE} The best method here without this notice is shapley.",
    ]
    with show(page_of(sample()), width) as tab:
        expect(tab.locator(".advice")).to_be_in_viewport(ratio=1)
        expect(tab.locator(".terms")).to_be_in_viewport()
        tab.click(".command")
        assert tab.evaluate("String(getSelection())").strip() == expected[2]
        shown = tab.inner_text("body")
    for text in (" ".join(shown.split()), " ".join(str(sample()).split())):
        assert [part for part in expected if part not in text] == []
        assert all(term in text for term in ("really drive the prediction", "ranks the words at random"))
        assert "not shown to beat random" in text
        assert "better than random" not in text


def test_the_command_of_a_released_comparison_runs(run, monkeypatch, tmp_path):
    folder = tmp_path / "it's my $model; (1)"
    folder.symlink_to(RELEASE.parent / "reference" / "tiny-bert")
    monkeypatch.setenv("COLUMNS", "40")
    text = str(replace(whyword.read(RELEASE / "comparison.json"), model=str(folder)))
    (command,) = [line for line in text.splitlines() if "whyword explain" in line]
    status, out, _ = run(*shlex.split(command)[1:])
    assert (status, "occlusion" in out, "Patent" in text) == (0, True, False)


def test_the_command_fits_the_task_and_is_left_out_for_a_users_own_method():
    answers = replace(sample(), details=[task_records.detail(task_records.generated(), ["attnlrp"])])
    assert advised(answers).command.endswith(
        "--task text-generation --method attnlrp 'Your context' --pair 'Your question'"
    )
    named = sample({"shapley": 9, "ig 100": 5, "gradient": 2, "random": 0})
    named.cost["ig 100"]["spec"] = "integrated_gradients:steps=100"
    assert "--method integrated_gradients:steps=100 " in advised(named).command
    own = advised(sample({"shapley": 9, "mine:peak": 5, "gradient": 2, "random": 0}))
    assert (own.headline, own.command) == ("Use mine:peak.", "")


def test_without_a_winner_nothing_is_recommended():
    comparison = undecided()
    comparison.verdict["faithfulness"]["summary"] = "No method beats random on these examples."
    text = " ".join(str(comparison).split())
    assert "No method is shown to beat random" in text
    assert "No method can be recommended yet." in text
    assert "whyword explain" not in text


def test_an_added_metric_has_the_figures_that_it_has_when_it_is_named(tiny):
    def rows(*metrics):
        compared = whyword.compare(
            tiny, RELEASE / "reviews.csv", methods=["occlusion"], metrics=metrics, limit=6
        )
        return {(row["method"], row["metric"]): row for row in compared.all_rows}

    added, named = rows("sufficiency"), rows("sufficiency", "sufficiency:baseline=delete")
    assert (len(added), added) == (4, {key: pytest.approx(row) for key, row in named.items()})


def test_a_stored_verdict_keeps_the_added_metrics_interval():
    comparison = whyword.read(RELEASE.parent / "format-1" / "comparison-with-verdict-rows.json")
    added = next(row for row in comparison.verdict["faithfulness"]["rows"] if "delete" in row["metric"])
    assert "{mean:.3f} [{low:.3f}, {high:.3f}]".format_map(added) in str(comparison)


def test_a_released_comparisons_table_adds_up_to_its_verdict(show):
    comparison = whyword.read(RELEASE / "comparison.json")
    verdict = comparison.verdict["faithfulness"]
    with show(page_of(comparison)) as tab:
        table = tab.locator("#table table").first
        headings = table.locator("thead th").all_inner_texts()[2:]
        score, *means = (
            float(cell.split()[0]) for cell in table.locator("tbody tr").first.locator("td").all_inner_texts()
        )
    assert len(means) == len(verdict["metrics"]) == 18
    assert sum("baseline=delete" in heading for heading in headings) == 9
    signed = [-mean if "lower is" in heading else mean for mean, heading in zip(means, headings, strict=True)]
    assert fmean(signed) == pytest.approx(score, abs=0.001) == verdict["ranking"][0]["mean"]
    assert all(heading.split()[0] in "".join(str(comparison).split()) for heading in headings)
