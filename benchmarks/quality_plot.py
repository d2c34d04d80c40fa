"""Plots each method's quality against its passes, with a row for each model and a column for each metric."""

from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure


def draw(summaries: dict[str, dict[str, Any]], metrics: list[str], path: Path) -> None:
    figure = Figure(figsize=(3.3 * len(metrics), 2.7 * len(summaries) + 0.5), layout="constrained")
    panels = figure.subplots(len(summaries), len(metrics), sharex=True, squeeze=False)
    for row, (model, summary) in zip(panels, summaries.items(), strict=True):
        specs = sorted(summary.keys() - {"random"}, key=lambda spec: (_name(spec), summary[spec]["passes"]))
        for panel, metric in zip(row, metrics, strict=True):
            for marker, (name, family) in zip("osD^vP" * 4, groupby(specs, _name), strict=False):
                passes, mean, low, high = np.array(
                    [[summary[s]["passes"], *summary[s][metric]] for s in family]
                ).T
                panel.errorbar(passes, mean, [mean - low, high - mean], marker=marker, capsize=3, label=name)
            panel.axhline(summary["random"][metric][0], color="grey", linestyle=":", label="random")
            panel.set(xscale="log", title=metric if row[0] is panels[0, 0] else "")
            panel.set_xticks([2, 8, 16, 50, 200], ["2", "8", "16", "50", "200"])
            panel.minorticks_off()
            panel.spines[["top", "right"]].set_visible(False)
        row[0].set_ylabel(model)
    figure.supxlabel("Passes for a sentence, forward plus backward", fontsize="medium")
    figure.legend(
        *panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False
    )
    figure.savefig(path, dpi=110)


def _name(spec: str) -> str:
    return spec.partition(":")[0]
