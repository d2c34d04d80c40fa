"""Draws a study as a self-contained page, with its plots."""

import base64
from collections import defaultdict

from whyword.render.glossary import VERDICT_TERMS, definitions
from whyword.render.html import fill
from whyword.render.study.view import Record, tables
from whyword.render.study.winners import ranked
from whyword.render.training.figure import loss_curves, over_epochs


def as_html(record: Record) -> str:
    histories = {model: [run["epochs"] for run in runs] for model, runs in record["trainings"].items()}
    plots = {
        "Losses": histories and loss_curves(histories, "svg"),
        "Metrics over the epochs": metric_curves(record, "svg"),
    }
    images = {title: base64.b64encode(plot).decode() for title, plot in plots.items() if plot}
    terms = {"terms": definitions(row["metric"] for row in record["rows"]), "verdict_terms": VERDICT_TERMS}
    methods_first = sorted(tables(record), key=lambda table: not table.rows)
    shown = [ranked(record, table) for table in methods_first]
    return fill("study/page.html", record=record, tables=shown, images=images, **terms)


def metric_curves(record: Record, image_format: str) -> bytes | None:
    """Plots each metric over the epochs (Bartička 2023, Table 6.6). Returns None if no row has an epoch."""
    panels: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in record["rows"]:
        if row["epoch"] and row["mean"] is not None:
            title = f"{row['experiment']}: {row['model']}\n{row['metric']}"
            panels[title][row["method"]][row["epoch"]] = row["mean"]
    return over_epochs(panels, "Mean over the seeds", image_format) if panels else None
