"""Draws explanations for a terminal, readable with or without colour."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from whyword.records.explanation import Explanation
from whyword.render.colours import UNSEEN, tint
from whyword.render.console import capture, open_console
from whyword.render.explanation.view import Piece, View, by_text
from whyword.render.formatting import number, printable

_LONGEST_LISTED = 60


def as_text(explanations: Iterable[Explanation], warnings: bool = True) -> str:
    console = open_console()
    groups = (_group(views, console.color_system, warnings) for views in by_text(explanations))
    return capture(console, chain(*groups), wrap=console.is_terminal)  # in a pipe, a text stays on one line


def _group(views: list[View], colours: str | None, warnings: bool) -> Iterator[RenderableType]:
    first = views[0].explanation
    if first.error is not None:
        yield f"Not explained: {printable(first.error)}"
        return
    yield Text.assemble(("Prediction  ", "bold"), views[0].prediction)
    yield Text.assemble(("Explaining  ", "bold"), printable(first.target))
    for view in views:
        yield ""
        for segment in view.segments:
            yield _sentence(view, segment, colours)
        yield ""
        yield _strongest(view, colours)
        yield ""
        yield Text(printable(view.explanation.method), "dim")
        yield Text(view.cost, "dim")
        for message in view.explanation.warnings if warnings else ():
            yield Text.assemble(("Warning: ", "bold"), printable(message))
    yield ""


def _style(strength: float, signed: bool, colours: str | None) -> str:
    if colours in ("truecolor", "256"):
        return f"#000000 on {tint(strength, signed)}"
    if abs(strength) < 0.2:  # sixteen colours have no tints
        return ""
    return f"black on {'white' if not signed else 'cyan' if strength > 0 else 'yellow'}"


def _sentence(view: View, pieces: list[Piece], colours: str | None) -> Text:
    line = Text(style=_style(0, True, colours))
    for seen, run in groupby(pieces, key=lambda piece: piece.score is not None):
        for index, piece in enumerate(run):
            line.append(" " if piece.spaced and line else "")
            if seen:
                line.append(piece.text, _style(piece.strength, view.signed, colours))
            else:
                line.append(("" if index else "[not seen: ") + piece.text, UNSEEN)
        line.append("" if seen else "]", UNSEEN)
    return line


def _strongest(view: View, colours: str | None) -> Table:
    target = printable(view.explanation.target)
    sides = {1: f"For {target}", -1: f"Against {target}"} if view.signed else {1: "Strongest (no direction)"}
    table = Table.grid(padding=(0, 4))
    table.add_row(*(Text(title, "bold") for title in sides.values()))
    table.add_row(*(_listing(view, sign, colours) for sign in sides))
    return table


def _listing(view: View, sign: int, colours: str | None) -> RenderableType:
    listing = Table.grid(padding=(0, 1))
    listing.add_column(justify="right", no_wrap=True)
    listing.add_column(overflow="fold")
    # The number comes first, so that right-to-left words cannot move it.
    for piece in view.strongest(sign):
        text = piece.text if len(piece.text) <= _LONGEST_LISTED else piece.text[:_LONGEST_LISTED] + "..."
        style = _style(piece.strength, view.signed, colours)
        listing.add_row(number(piece.score), Text.assemble((text, style)))
    return listing if listing.rows else "none"
