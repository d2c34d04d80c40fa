"""A study's page leads with the winners, and its tables can be read on a phone."""

import page_samples
from page_samples import RELEASE, both_widths, stored_study
from playwright.sync_api import expect

from whyword.render.study import as_html

show = page_samples.show
STORED = RELEASE.parent / "format-1" / "study"


@both_widths
def test_the_winner_comes_first_names_stay_in_view_and_columns_have_a_direction(show, width):
    record = stored_study(STORED)
    own = [row for row in record["rows"] if row["experiment"] == "methods" and row["metric"] == "auprc"]
    record["rows"] += [row | {"metric": f"deletion:steps={steps}"} for steps in range(9) for row in own]
    with show(as_html(record), width) as tab:
        expect(tab.locator(".winner")).to_have_text(["occlusion"])
        expect(tab.locator(".winner")).to_be_in_viewport()
        table = tab.locator("#table-1")
        names = table.locator("th[scope=row]")
        expect(names).to_have_text(
            ["occlusion best", "gradient_x_input", "random", "gradient not shown to beat random"]
        )
        expect(table.locator("th .small")).to_have_text(["higher is better"] * 3 + ["lower is better"] * 9)
        assert table.locator("td b").all_inner_texts()[2:4] == ["0.520 ± 0.032", "0.358 ± 0.035"]
        before = names.first.bounding_box()
        assert table.locator(".scroll").evaluate("box => ((box.scrollLeft = 9999), box.scrollLeft)") > 100
        assert names.first.bounding_box() == before


def test_a_winner_with_a_patent_notice_says_so_and_a_table_without_a_verdict_is_still_ranked(show):
    record = stored_study(STORED)
    for row in record["rows"]:
        row["spec"] = row["spec"].replace("occlusion", "attnlrp")
    assert "Patent notice for attnlrp" in as_html(record)
    with show(as_html(record | {"tables": []})) as tab:
        assert "No table has a verdict." in tab.inner_text("body")
        names = tab.locator("#table-1 th[scope=row]")
        expect(names).to_have_text(["occlusion", "gradient_x_input", "random", "gradient"])
