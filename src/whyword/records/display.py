"""Lets a record show itself. This is the one place where an import goes against the layers."""

from types import ModuleType


class Displayed:
    """A record that prints as text in a terminal, and as HTML in a notebook."""

    def __str__(self) -> str:
        return str(_display().as_text(self))

    def _repr_html_(self) -> str:
        return str(_display().as_html(self))


def _display() -> ModuleType:
    from whyword.render import display

    return display
