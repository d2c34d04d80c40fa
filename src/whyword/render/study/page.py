"""Draws a study as a self-contained page, with its plots."""

import base64
from collections import defaultdict

from whyword.render.html import fill
from whyword.render.study.view import Entry, tables
from whyword.render.study.winners import RankedTable
from whyword.render.training.figure import loss_curves, over_epochs


def as_html(record: Entry) -> str:
    histories = {model: [run["epochs"] for run in runs] for model, runs in record["trainings"].items()}
    plots = {
        "Losses": histories and loss_curves(histories, "svg"),
        "Metrics over the epochs": metric_curves(record, "svg"),
    }
    images = {title: base64.b64encode(plot).decode() for title, plot in plots.items() if plot}
    methods_first = [RankedTable(table) for table in sorted(tables(record), key=lambda table: not table.rows)]
    return fill("study/page.html", record=record, tables=methods_first, images=images)


def metric_curves(record: Entry, image_format: str) -> bytes | None:
    """Plots each metric over the epochs (Bartička 2023, Table 6.6). Returns None if no row has an epoch."""
    panels: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in record["rows"]:
        if row["epoch"] and row["mean"] is not None:
            title = f"{row['experiment']}: {row['model']}\n{row['metric']}"
            panels[title][row["method"]][row["epoch"]] = row["mean"]
    return over_epochs(panels, "Mean over the seeds", image_format) if panels else None
