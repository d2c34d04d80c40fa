"""Plots over epochs: losses as in Figures 6.1 and 6.2 of Bartička 2023, and metrics as in its Table 6.6."""

import io
from collections.abc import Mapping, Sequence
from itertools import cycle, product
from statistics import fmean
from typing import Any

from whyword.errors import InputError
from whyword.render.explanation.view import SIGNATURE, safe

Lines = Mapping[str, Mapping[int, float]]  # by name, the value at each epoch

_COLOURS = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000"  # Okabe and Ito's
_COLUMNS = 3


def loss_curves(histories: Mapping[str, Sequence[Sequence[Mapping[str, Any]]]], image_format: str) -> bytes:
    """A panel for each model, with the mean over its trainings."""
    panels = {
        model: {
            part: {
                same[0]["epoch"]: fmean(e[f"{part}_loss"] for e in same) for same in zip(*runs, strict=True)
            }
            for part in ("train", "dev")
        }
        for model, runs in histories.items()
    }
    return over_epochs(panels, "Loss", image_format)


def over_epochs(panels: Mapping[str, Lines], quantity: str, image_format: str) -> bytes:
    try:
        import matplotlib.style
        from matplotlib.figure import Figure
    except ImportError:
        raise InputError("Plots need Matplotlib. Install it with: pip install matplotlib") from None

    names = list(dict.fromkeys(name for lines in panels.values() for name in lines))
    looks = dict(zip(names, cycle(product(["-o", "--s", ":^"], _COLOURS)), strict=False))
    columns, rows = min(len(panels), _COLUMNS), -(-len(panels) // _COLUMNS)
    with matplotlib.style.context(["default", {"font.size": 8, "text.parse_math": False}]):
        figure = Figure(figsize=(1.6 + 3 * columns, max(2.6 * rows, 0.19 * len(names))), layout="constrained")
        drawn = {}
        for index, (title, lines) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, index, xlabel="Epoch", ylabel=quantity)
            axes.set_title("\n".join(map(safe, title.split("\n"))), loc="left", fontsize=9)
            axes.set_xticks(sorted({epoch for line in lines.values() for epoch in line}))
            axes.spines[["top", "right"]].set_visible(False)
            for name, line in lines.items():
                style, colour = looks[name]
                (drawn[name],) = axes.plot(list(line), list(line.values()), style, color=colour, ms=3, lw=1.2)
        figure.legend(drawn.values(), map(safe, drawn), loc="outside right upper", frameon=False)
        file = io.BytesIO()
        metadata = {"Software": SIGNATURE} if image_format == "png" else {"Creator": SIGNATURE, "Date": None}
        figure.savefig(file, format=image_format, dpi=200, metadata=metadata)
    return file.getvalue()
