"""Plots a keyword report, as in Figures 5.2 and 5.3 of Bartička 2023."""

from statistics import fmean
from typing import TYPE_CHECKING

from whyword.records.keyword_report import KeywordReport
from whyword.render.colours import tint
from whyword.render.keywords.terminal import spelled_out
from whyword.render.plotting import image_bytes, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS = 200


def draw(report: KeywordReport, image_format: str) -> bytes:
    """Plots how many keywords each class has and, if the report has texts, how many each text has."""
    panels = 2 if report.per_instance else 1
    width = max(6.5, 0.16 * min(len(report.keywords), _MOST_BARS))
    with new_figure(figsize=(width, 2.8 * panels), layout="constrained") as figure:
        _by_class(figure.add_subplot(panels, 1, 1), report)
        if report.per_instance:
            _by_instance(figure.add_subplot(panels, 1, 2), report)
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
    mean = report.mean_per_label
    axes.axhline(mean, color="black", ls="--", lw=1, label=f"mean {mean:.1f}")
    axes.set(xlabel="Class", ylabel="Keywords", xlim=(-0.8, len(labels) - 0.2))
    axes.set_title(f"Keywords with a PMI of {report.min_pmi:g} or more", loc="left")


def _by_instance(axes: "Axes", report: KeywordReport) -> None:
    counts, mean = report.per_instance, fmean(report.per_instance)
    # A few very long texts would squeeze every other bar into a corner.
    last = max(10, sorted(counts)[int(0.995 * len(counts))])
    gathered = [min(count, last) for count in counts]
    axes.hist(gathered, bins=[edge - 0.5 for edge in range(last + 2)], color=tint(1), rwidth=0.8)
    tail = f" (the last bar holds {last} to {max(counts)})" if max(counts) > last else ""
    axes.axvline(mean, color="black", ls="--", lw=1, label=f"mean {mean:.2f}")
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel=f"Distinct keywords{tail}", ylabel="Instances")
    axes.set_title("Keywords of a class in each of its texts", loc="left")
