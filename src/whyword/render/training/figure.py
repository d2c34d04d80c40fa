"""Plots values over epochs, as in Figures 6.1 and 6.2 of Bartička 2023."""

from collections.abc import Mapping, Sequence
from itertools import cycle, product
from statistics import fmean
from typing import Any

from whyword.render.formatting import printable
from whyword.render.plotting import image_bytes, new_figure

Lines = Mapping[str, Mapping[int, float]]  # each line's name -> epoch -> value

_COLOURS = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000"  # Okabe and Ito's
_COLUMNS = 3


def loss_curves(histories: Mapping[str, Sequence[Sequence[Mapping[str, Any]]]], image_format: str) -> bytes:
    """Plots a panel for each model, with its losses averaged over its training runs."""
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
    names = list(dict.fromkeys(name for lines in panels.values() for name in lines))
    looks = dict(zip(names, cycle(product(["-o", "--s", ":^"], _COLOURS)), strict=False))
    columns, rows = min(len(panels), _COLUMNS), -(-len(panels) // _COLUMNS)
    size = 1.6 + 3 * columns, max(2.6 * rows, 0.19 * len(names))
    with new_figure(figsize=size, layout="constrained") as figure:
        drawn = {}
        for index, (title, lines) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, index, xlabel="Epoch", ylabel=quantity)
            axes.set_title("\n".join(map(printable, title.split("\n"))), loc="left", fontsize=9)
            axes.set_xticks(sorted({epoch for line in lines.values() for epoch in line}))
            for name, line in lines.items():
                style, colour = looks[name]
                (drawn[name],) = axes.plot(list(line), list(line.values()), style, color=colour, ms=3, lw=1.2)
        figure.legend(drawn.values(), map(printable, drawn), loc="outside right upper", frameon=False)
        return image_bytes(figure, image_format, dpi=200)
