"""Plots a keyword report, as in Figures 5.2 and 5.3 of Bartička 2023."""

from typing import TYPE_CHECKING

import numpy as np

from whyword.records.keyword_report import Instances, KeywordReport
from whyword.render.colours import tint
from whyword.render.keywords.terminal import spelled_out
from whyword.render.plotting import image_bytes, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS = 200


def draw(report: KeywordReport, image_format: str) -> bytes:
    """Plots how many keywords each class has and, if the report has texts, how many each text has."""
    instances = report.statistics.instances
    panels = 2 if instances else 1
    width = max(6.5, 0.16 * min(len(report.keywords), _MOST_BARS))
    with new_figure(figsize=(width, 2.8 * panels), layout="constrained") as figure:
        _by_class(figure.add_subplot(panels, 1, 1), report)
        if instances:
            _by_instance(figure.add_subplot(panels, 1, 2), instances)
        for axes in figure.axes:
            axes.locator_params(axis="y", integer=True)
            axes.set_ylim(0, max(1, axes.get_ylim()[1]))
            axes.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
        return image_bytes(figure, image_format, dpi=300)


def _by_class(axes: "Axes", report: KeywordReport) -> None:
    labels = sorted(report.keywords, key=lambda label: -len(report.keywords[label]))
    axes.bar(range(len(labels)), [len(report.keywords[label]) for label in labels], color=tint(1))
    if len(labels) <= _MOST_BARS:  # more names would overlap, so the axis then shows ranks
        names = [spelled_out(label if len(label) <= 20 else label[:19] + "\u2026") for label in labels]
        axes.set_xticks(range(len(labels)), names, rotation=90 if len(labels) > 5 else 0)
    mean = report.statistics.mean_per_label
    axes.axhline(mean, color="black", ls="--", lw=1, label=f"mean {mean:.1f}")
    axes.set(xlabel="Class", ylabel="Keywords", xlim=(-0.8, len(labels) - 0.2))
    axes.set_title(f"Keywords with a PMI of {report.min_pmi:g} or more", loc="left")


def _by_instance(axes: "Axes", instances: Instances) -> None:
    histogram, mean, most = instances.histogram, instances.mean_keywords, len(instances.histogram) - 1
    # A few very long texts would squeeze every other bar into a corner.
    last = max(10, int(np.searchsorted(np.cumsum(histogram), 0.995 * sum(histogram), side="right")))
    axes.bar(
        range(last + 1), np.bincount(np.arange(most + 1).clip(max=last), histogram, last + 1), color=tint(1)
    )
    tail = f" (the last bar holds {last} to {most})" if most > last else ""
    axes.axvline(mean, color="black", ls="--", lw=1, label=f"mean {mean:.2f}")
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel=f"Distinct keywords{tail}", ylabel="Instances")
    axes.set_title("Keywords of a class in each of its texts", loc="left")
