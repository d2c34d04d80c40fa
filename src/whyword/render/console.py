"""Turns Rich's text and tables into a string for standard output."""

import sys
from collections.abc import Iterable
from functools import partial

from rich.console import Console, RenderableType
from rich.table import Table


def open_console() -> Console:
    """Returns a console that reads no markup, and uses styles only in a terminal without NO_COLOR."""
    create = partial(
        Console, file=sys.stdout, force_jupyter=False, highlight=False, markup=False, emoji=False
    )
    console = create()
    return create(color_system=None) if console.no_color else console


def capture(console: Console, parts: Iterable[RenderableType], wrap: bool = True) -> str:
    """Returns what the console would print. Without `wrap`, only tables are fitted to its width."""
    with console.capture() as output:
        for part in parts:
            console.print(part, soft_wrap=not wrap and not isinstance(part, Table))
    return "\n".join(line.rstrip(" ") for line in output.get().strip("\n").split("\n"))
