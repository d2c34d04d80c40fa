"""A keyword report as text, and as the plots of Bartička 2023, Figures 5.2 and 5.3."""

import io
from statistics import fmean
from typing import TYPE_CHECKING

from whyword.records.keyword_report import KeywordReport

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = 6  # keywords of each label
_MOST_BARS = 200
_BAR = "#4aa0e6"


def as_text(report: KeywordReport) -> str:
    left_out = ", ".join(f"{count:,} ({why.replace('_', ' ')})" for why, count in report.left_out.items())
    lines = [
        f"{report.pairs:,} class-keyword pairs with a PMI of {report.min_pmi:g} or more, "
        f"{report.mean_per_label:.1f} for each of {len(report.keywords):,} classes",
        f"Candidates: {report.candidates:,} pairs, stemmed as {report.language}",
        *([f"Left out: {left_out}"] if left_out else []),
        "",
        "Percentile" + "".join(f"{rank:>7}" for rank in report.percentiles),
        "PMI       " + "".join(f"{bits:>7.2f}" for bits in report.percentiles.values()),
        "",
    ]
    if counts := report.per_instance:
        lines += [
            f"{len(counts):,} instances (a text with one of its classes) hold {fmean(counts):.2f} distinct "
            f"keywords on average; {counts.count(0):,} ({counts.count(0) / len(counts):.0%}) hold none",
            "",
        ]
    width = max(len(_printable(label)) for label in ["Class", *report.keywords])
    lines.append(f"{'Class':<{width}}  Keywords  Strongest")
    for label, words in report.keywords.items():
        strongest = _printable(", ".join(words[:_SHOWN]))
        lines.append(f"{_printable(label):<{width}}  {len(words):>8,}  {strongest}".rstrip())
    return "\n".join(lines)


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def draw(report: KeywordReport, image_format: str) -> bytes:
    """Keywords by class and, where there are texts, by instance."""
    import matplotlib.style  # Matplotlib is an extra
    from matplotlib.figure import Figure

    from whyword.render.explanation.view import SIGNATURE  # which imports torch

    panels = 2 if report.per_instance else 1
    width = max(6.5, 0.16 * min(len(report.keywords), _MOST_BARS))
    settings = {"font.size": 8, "text.parse_math": False, "svg.hashsalt": "whyword"}
    with matplotlib.style.context(["default", settings]):
        figure = Figure(figsize=(width, 2.8 * panels), layout="constrained")
        _by_class(figure.add_subplot(panels, 1, 1), report)
        if report.per_instance:
            _by_instance(figure.add_subplot(panels, 1, 2), report)
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
            axes.locator_params(axis="y", integer=True)
            axes.set_ylim(0, max(1, axes.get_ylim()[1]))
            axes.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
        file = io.BytesIO()
        metadata = {"Software": SIGNATURE} if image_format == "png" else {"Creator": SIGNATURE, "Date": None}
        figure.savefig(file, format=image_format, dpi=300, metadata=metadata)
    return file.getvalue()


def _by_class(axes: "Axes", report: KeywordReport) -> None:
    labels = sorted(report.keywords, key=lambda label: -len(report.keywords[label]))
    axes.bar(range(len(labels)), [len(report.keywords[label]) for label in labels], color=_BAR)
    if len(labels) <= _MOST_BARS:  # more names would overlap, so the axis then shows ranks
        names = [_printable(label if len(label) <= 20 else label[:19] + "\u2026") for label in labels]
        axes.set_xticks(range(len(labels)), names, rotation=90 if len(labels) > 5 else 0)
    axes.axhline(
        report.mean_per_label, color="black", ls="--", lw=1, label=f"mean {report.mean_per_label:.1f}"
    )
    axes.set(xlabel="Class", ylabel="Keywords", xlim=(-0.8, len(labels) - 0.2))
    axes.set_title(f"Keywords with a PMI of {report.min_pmi:g} or more", loc="left")


def _by_instance(axes: "Axes", report: KeywordReport) -> None:
    counts, mean = report.per_instance, fmean(report.per_instance)
    # A few very long texts would squeeze every other bar into a corner.
    last = max(10, sorted(counts)[int(0.995 * len(counts))])
    gathered = [min(count, last) for count in counts]
    axes.hist(gathered, bins=[edge - 0.5 for edge in range(last + 2)], color=_BAR, rwidth=0.8)
    tail = f" (the last bar holds {last} to {max(counts)})" if max(counts) > last else ""
    axes.axvline(mean, color="black", ls="--", lw=1, label=f"mean {mean:.2f}")
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel=f"Distinct keywords{tail}", ylabel="Instances")
    axes.set_title("Keywords of a class in each of its texts", loc="left")
