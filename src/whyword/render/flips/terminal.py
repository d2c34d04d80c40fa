"""Draws flips for a terminal. The edits are marked as in a word diff, so that they show without colour."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from whyword.records.flips import Flip, Flips
from whyword.render.console import capture, open_console
from whyword.render.flips import view
from whyword.render.formatting import printable

_MARKS = {
    "plain": ("{}", ""),
    "focus": ("{}", "bold underline"),
    "deleted": ("[-{}-]", "bold red"),
    "inserted": ("{{+{}+}}", "bold green"),
}


def as_text(record: Flips, warnings: bool = True) -> str:
    return capture(open_console(), _parts(record, warnings))


def _parts(record: Flips, warnings: bool) -> Iterator[RenderableType]:
    yield Text.assemble("Now: ", (view.prediction(record), "bold"))
    yield from _texts(record, None)
    for flip in record:
        yield ""
        yield Text.assemble(f"{view.size(flip)}: ", (view.change(record, flip), "bold"))
        yield from _texts(record, flip)
    yield ""
    yield Text(view.verdict(record))
    yield Text(view.cost(record), "dim")
    for message in record.warnings if warnings else ():
        yield Text(f"Warning: {printable(message)}")


def _texts(record: Flips, flip: Flip | None) -> Iterator[RenderableType]:
    for name, pieces in view.texts(record, flip):
        marked = [(_MARKS[kind][0].format(text), _MARKS[kind][1]) for text, kind in pieces]
        yield Padding.indent(Text.assemble((f"{name}: " if name else "", "dim"), *marked), 2)
